"""`new` and `build`, where something is wrong."""

import pytest

from tests.authors.workshop import NEEDS_NODE


@pytest.mark.parametrize("name", ["My Plugin", "Hello", "9lives", 'a"b', "x" * 65])
def test_new_refuses_a_bad_name(home, name):
    done = home.cli("new", name, check=False)
    assert done.returncode == 1 and "cannot name a plugin" in done.stderr
    assert not list(home.work.iterdir())


def test_new_overwrites_nothing(home):
    home.cli("new", "mine")
    (home.work / "mine/plugin.py").write_text("my work")
    assert "exists already" in home.cli("new", "mine", check=False).stderr
    assert (home.work / "mine/plugin.py").read_text() == "my work"


def test_build_needs_a_project_with_a_sound_manifest(home):
    assert "has no manifest.toml" in home.cli("build", check=False).stderr
    home.cli("new", "mine")
    (home.work / "mine/manifest.toml").write_text('format = 1\nnmae = "mine"\n')
    error = home.cli("build", "mine", check=False).stderr
    assert "manifest.toml" in error and "line 2" in error


@pytest.mark.parametrize(("language", "remedy"), [("rust", "rustup"), ("python", "Python 3"), ("js", "Node.js 20")])
def test_build_renews_the_sdk_and_names_a_missing_toolchain(home, language, remedy):
    home.cli("new", "mine", "--lang", language)
    wit = next((home.work / "mine/.hermes-wasm").rglob("exports.wit"))
    current = wit.read_text()
    wit.write_text("from an older hermes-wasm")
    done = home.cli("build", "mine", env={"PATH": str(home.bin)}, check=False)
    assert done.returncode == 1 and "is not on PATH" in done.stderr and remedy in done.stderr
    assert wit.read_text() == current


def test_a_failed_toolchain_install_is_tried_again(home):
    home.program("npm", "echo ran >> $HOME/npm.log; exit 1")
    for _ in range(2):
        assert "cannot install componentize-js" in home.cli("build", "--prepare", "js", check=False).stderr
    assert (home.user / "npm.log").read_text() == "ran\nran\n"


def test_a_python_plugin_that_does_not_load_gets_its_own_traceback(workshop, home):
    home.cli("new", "mine")
    (home.work / "mine/plugin.py").write_text('def register(ctx):\n    ctx.get_config("api_url")\n')
    error = workshop.cli(home.work, "build", "mine", check=False).stderr
    assert 'File "plugin.py", line 2, in register' in error and "Move this into a handler" in error
    assert len(error.splitlines()) < 10


def test_python_handlers_must_be_those_of_the_manifest(workshop, home):
    home.cli("new", "mine")
    project = home.work / "mine"
    # It gets that far only if the project's own packages are found.
    packages = project / ".venv/lib/python3.11/site-packages"
    packages.mkdir(parents=True)
    (packages / "helper.py").write_text("answer = str\n")
    source = 'import helper\n\ndef register(ctx):\n    ctx.register_command("other", helper.answer)\n'
    (project / "plugin.py").write_text(source)
    error = workshop.cli(project, "build", check=False).stderr
    assert "manifest.toml has [tools.mine_stars], for which register() has no handler" in error


@NEEDS_NODE
def test_a_javascript_plugin_must_export_what_the_manifest_needs(workshop, home):
    home.cli("new", "mine", "--lang", "js")
    (home.work / "mine/plugin.js").write_text("export const tool = {};\n")
    assert "needs plugin.js to have `export const tools" in workshop.cli(home.work, "build", "mine", check=False).stderr
