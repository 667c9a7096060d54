# Run these through ./dev, which installs the tools and puts them on PATH.

set positional-arguments
set shell := ["bash", "-euo", "pipefail", "-c"]

components := `for crate in components/*/Cargo.toml; do [ ! -e "$crate" ] || basename "${crate%/*}"; done | xargs`
fixtures := `for crate in fixtures/guests/*/Cargo.toml; do [ ! -e "$crate" ] || basename "${crate%/*}"; done | xargs`
guests := trim(components + " " + fixtures)
for_guests := "--profile guest --target wasm32-wasip2"
peers := "--manifest-path bench/peers/Cargo.toml --target-dir target --profile guest --examples"

# The binary embeds the plugins from here, so they are compiled first.
export HERMES_WASM_GUESTS := justfile_directory() / "target/wasm32-wasip2/guest"

# The crates with native tests. Those that need wasmtime are tested through the release binary, so it is compiled once.
pure := "--workspace --exclude hermes-wasm --exclude hermes-wasm-runtime " + prepend("--exclude ", fixtures)

[private]
default:
    @just --list --unsorted --list-heading $'Usage: ./dev RECIPE [ARGUMENTS]\n'

# Watch a sandboxed plugin guard real Hermes, in a scratch home
demo *args: build _hermes
    @python -m demo "$@"

# Build the binary, and every plugin and fixture
build *args: (_compile guests) && (_pack guests)
    cargo build --release -p hermes-wasm "$@"

# Rebuild and pack only the named plugins or fixtures, with the binary as it is
guest +names: (_compile names) (_pack names)

# Run all tests or, given arguments, pytest alone with them
test *args: build _hermes _toolchains
    {{ if args == "" { "cargo test --quiet " + pure } else { "" } }}
    python -m pytest --numprocesses auto --maxprocesses 4 "$@"

# Run the long checks
soak *args: build _hermes
    cargo fetch --quiet --locked
    cargo fetch --quiet --locked --manifest-path fuzz/Cargo.toml
    python -m pytest --override-ini testpaths=soak --timeout 0 "$@"

# Measure hermes-wasm beside its peers; a name runs only the cases that hold it
bench *args: build _hermes _peers _toolchains
    @python -m bench "$@"

# Build the wheel and the tarball into dist/
dist *args: build
    python host/cli/packaging/dist.py "$@"

# Check formatting, lints and types
lint: (_compile guests)
    cargo fmt --all --check
    rustfmt --edition 2024 --check host/cli/templates/rust/lib.rs
    cargo fmt --manifest-path bench/peers/Cargo.toml --check
    cargo fmt --manifest-path fuzz/Cargo.toml --check
    ruff format --check
    ruff check
    mypy
    cargo clippy --quiet --all-targets {{ pure }} -- -D warnings
    cargo clippy --quiet {{ for_guests }} {{ prepend("-p ", guests) }} -- -D warnings
    cargo clippy --quiet {{ peers }} --target wasm32-wasip2 -- -D warnings
    cargo clippy --quiet --release -p hermes-wasm -p hermes-wasm-runtime -- -D warnings

# Format all code
fmt:
    cargo fmt --all
    cargo fmt --manifest-path bench/peers/Cargo.toml
    cargo fmt --manifest-path fuzz/Cargo.toml
    ruff check --quiet --select I --fix
    ruff format

# Install a third party's build of Hermes 0.22.2, pinned by its hash, for the tests that need a newer Hermes
community-hermes: (_venv "hermes-0.22")

_hermes: (_venv "hermes-0.19")

_venv name:
    @[ -e .tools/$1/bin/hermes ] || { echo "Installing Hermes into .tools/$1" >&2; uv venv --quiet --clear --no-project --python '>=3.11,<3.14' .tools/$1; }
    @uv pip install --quiet --python .tools/$1 --requirements fixtures/hermes/$1.txt

# The tests have no network, so the compilers of `hermes-wasm build` are installed beforehand.
_toolchains:
    @XDG_CACHE_HOME="$PWD/.tools/cache" target/release/hermes-wasm build --prepare python
    @! command -v node >/dev/null || XDG_CACHE_HOME="$PWD/.tools/cache" target/release/hermes-wasm build --prepare js

_compile names:
    @cargo build {{ for_guests }} {{ prepend("-p ", names) }}

_pack names:
    #!/usr/bin/env bash
    set -euo pipefail
    mkdir -p target/plugins target/fixtures
    for name in {{ names }}; do
        if [ -d "components/$name" ]; then from=components to=plugins; else from=fixtures/guests to=fixtures; fi
        target/release/hermes-wasm pack "$HERMES_WASM_GUESTS/${name//-/_}.wasm" \
            --manifest "$from/$name/manifest.toml" -o "target/$to/$name.wasm" >/dev/null
    done

_peers:
    @uv pip install --quiet --python .tools/hermes-0.19 --target .tools/peers --requirements bench/peers/requirements.txt
    @[ -d "$(rustc --print target-libdir --target wasm32-unknown-unknown)" ] || rustup target add wasm32-unknown-unknown
    cargo build --quiet {{ peers }} --target wasm32-unknown-unknown
