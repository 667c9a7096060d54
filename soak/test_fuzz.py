"""Runs each target in fuzz/ under libFuzzer for FUZZ_SECONDS, on stable Rust and without a sanitizer."""

import marshal
import os
import re
import subprocess
from pathlib import Path

import pytest

from tests.harness import ROOT, fixture, hook_trace

FUZZ = ROOT / "fuzz"
SECONDS = int(os.environ.get("FUZZ_SECONDS", "600"))

# The coverage options that cargo-fuzz gives rustc.
COVERAGE = [
    "--cfg=fuzzing",
    "-Cpasses=sancov-module",
    "-Cllvm-args=-sanitizer-coverage-level=4",
    "-Cllvm-args=-sanitizer-coverage-inline-8bit-counters",
    "-Cllvm-args=-sanitizer-coverage-pc-table",
    "-Cllvm-args=-sanitizer-coverage-trace-compares",
]


def manifests():
    paths = [*ROOT.glob("components/*/manifest.toml"), ROOT / "host/policy/tests/everything.toml"]
    return [path.read_bytes() for path in paths]


def packages():
    # A plugin's start has imports, and its end has exports and the manifest. The code between is never read.
    header, code = b"\0asm\x0d\0\x01\0", fixture("bare-guard").read_bytes()
    text = (ROOT / "fixtures/guests/bare-guard/manifest.toml").read_bytes()
    body = b"\x0fhermes-manifest" + text
    manifest = bytes([0, len(body) & 0x7F | 0x80, len(body) >> 7]) + body
    imports, exports = b"\x0a\x0a\x01\x00\x05a:b/c\x05\x00", b"\x0b\x0b\x01\x00\x05a:b/d\x05\x00\x00"
    return [header + imports + exports + manifest, code[:2048]]


def requests():
    return [
        b"https://good.test/v1\nGET /items/*\nGET\nhttps://good.test/v1/items/@a%2fb?q=1",
        b"https://*.good.test:8443\nPOST /*\nPOST\nhttps://a.good.test:8443/x/%252e%2e/y",
        b"http://[::1]:9/\nGET /\nGET\nhttp://me@[::1]:9/..;/",
    ]


def frames():
    return [marshal.dumps(call, 2) for call in [*hook_trace()[:20], (2**70, -0.5, {1: {None}}, b"\xff")]]


SEEDS = {"manifest": manifests, "package": packages, "url_matcher": requests, "wire": frames}


@pytest.fixture(scope="module")
def binaries() -> Path:
    # Naming the target keeps the options away from build scripts, and the result away from the real build.
    host = subprocess.check_output(["rustc", "--print", "host-tuple"], text=True).strip()
    build = [
        "cargo",
        "build",
        "--profile=fuzz",
        "--offline",
        "--locked",
        "--target",
        host,
        "--target-dir",
        ROOT / "target",
    ]
    subprocess.run(build, cwd=FUZZ, env={**os.environ, "RUSTFLAGS": " ".join(COVERAGE)}, check=True)
    return ROOT / "target" / host / "fuzz"


@pytest.mark.parametrize("target", sorted(path.stem for path in FUZZ.glob("fuzz_targets/*.rs")))
def test_fuzzing_finds_nothing(binaries, target):
    corpus, artifacts = FUZZ / "corpus" / target, FUZZ / "artifacts" / target
    corpus.mkdir(parents=True, exist_ok=True)
    artifacts.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(SEEDS[target]()):
        (corpus / f"seed-{number}").write_bytes(seed)

    limits = [f"-max_total_time={SECONDS}", "-max_len=8192", "-timeout=20", "-rss_limit_mb=1024"]
    command = [binaries / target, corpus, f"-artifact_prefix={artifacts}/", *limits]
    done = subprocess.run(command, capture_output=True, text=True, errors="replace")

    assert done.returncode == 0, done.stderr[-4000:]
    runs, edges = re.findall(r"#(\d+)\s+DONE\s+cov: (\d+)", done.stderr)[-1]
    print(f"{target}: {runs} runs reached {edges} edges")
    assert int(edges) > 50, "the build has no coverage feedback"
