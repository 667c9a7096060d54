"""Package the release build into dist/, or into the folder given: a wheel, a tarball and their checksums."""

import hashlib
import json
import os
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]
BINARY = ROOT / "target" / "release" / ("hermes-wasm.exe" if os.name == "nt" else "hermes-wasm")


def output(*command: str | Path) -> str:
    return subprocess.run(command, cwd=ROOT, check=True, stdout=subprocess.PIPE, text=True).stdout


def require_every_plugin() -> None:
    """The build leaves out a guest that is not built, with only a warning."""
    with tempfile.TemporaryDirectory() as home:
        carried = {row["name"] for row in json.loads(output(BINARY, "--home", home, "list", "--json"))}
    wanted = {manifest.parent.name for manifest in ROOT.glob("components/*/manifest.toml")}
    if missing := wanted - carried:
        sys.exit(f"The binary lacks {', '.join(sorted(missing))}. Run ./dev build first.")


def write_tarball(folder: Path) -> None:
    version = output(BINARY, "--version").split()[-1]
    name = f"hermes-wasm-{version}-{output('rustc', '--print', 'host-tuple').strip()}"

    def without_owner(entry: tarfile.TarInfo) -> tarfile.TarInfo:
        entry.uid, entry.gid, entry.uname, entry.gname = 0, 0, "", ""
        return entry

    with tarfile.open(folder / f"{name}.tar.gz", "w:gz", compresslevel=6) as tarball:
        for path in (BINARY, *ROOT.glob("README*"), *ROOT.glob("LICENSE*")):
            tarball.add(path, f"{name}/{path.name}", filter=without_owner)


def main(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for old in folder.glob("hermes[-_]wasm-*"):
        old.unlink()
    # maturin runs the same cargo build, so it finds the binary up to date.
    maturin = Path(sys.executable).with_name("maturin")
    output(maturin, "build", "--release", "--locked", "--manifest-path", "host/cli/Cargo.toml", "--out", folder)
    require_every_plugin()
    write_tarball(folder)
    packages = sorted(folder.glob("hermes[-_]wasm-*"))
    sums = "".join(f"{hashlib.sha256(path.read_bytes()).hexdigest()}  {path.name}\n" for path in packages)
    (folder / "SHA256SUMS").write_text(sums)
    print(sums, end="")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve() if sys.argv[1:] else ROOT / "dist")
