"""`doctor`: each problem is found, and its remedy mends it."""

import re
import shlex

from tests.host.installing import guard, header, refused, snapshot


def doctor(home, **options):
    done = home.cli("doctor", check=False, **options)
    return done.returncode, done.stdout + done.stderr


def test_an_untouched_home_stays_untouched(home):
    before = snapshot(home.path)
    status, said = doctor(home, env={"PATH": str(home.bin)})
    assert status == 0 and "Hermes was not found" in said and "No sandboxed plugin" in said
    assert snapshot(home.path) == before


def test_it_names_the_hermes_and_what_that_lacks(hermes, home):
    _, said = doctor(home)
    assert f"Hermes {hermes.version}" in said
    assert ("start turns in messaging chats" in said) == hermes.is_old

    # As Hermes's own installer leaves it: a script that runs the real launcher.
    wrapper = home.program("wrapped", f'exec "{hermes.executable}" "$@"')
    _, said = doctor(home, env={"PATH": "/nowhere", "HERMES_BIN": str(wrapper)})
    assert f"Hermes {hermes.version}, at {wrapper}" in said


def test_following_the_remedies_mends_everything(home):
    home.install(guard(home, "[inject]\n[secrets.GUARD_TOKEN]\nread = true\n"))
    (home.path / "plugins/guard/plugin.wasm").write_bytes(b"changed")

    remedies = []
    while (found := doctor(home))[0] and len(remedies) < 5:
        assert found[0] == 1
        remedies.append(shlex.split(re.search(r"to do: .*?`hermes-wasm (.+?)`", found[1])[1]))
        home.cli(*remedies[-1], *(["--yes"] if remedies[-1][0] == "update" else []), input="invented-token")

    assert [remedy[0] for remedy in remedies] == ["update", "config", "config"]
    assert "guard 1.0.0 is ready" in found[1] and "No problems found" in found[1]


def test_wrong_values_and_refused_folders_are_problems(home):
    rest = """
        [settings.days]
        type = "integer"
        [settings.notes]
        type = "path"
        [files.notes]
        kind = "folder"
        path = { setting = "notes" }
    """
    home.install(guard(home, rest), {"notes": home.work})
    assert doctor(home)[0] == 0
    home.configure({"plugins.entries.guard.settings": {"days": "soon", "notes": str(home.path)}})
    status, said = doctor(home)
    assert status == 1 and "`days`" in said and "[files.notes] is refused" in said

    home.cli("disable", "guard")
    status, said = doctor(home)
    assert status == 0 and "is disabled" in said


def test_a_memory_provider_that_is_not_chosen_is_told_how(home):
    assert "hermes memory setup" in home.install(home.pack("puppet", header("recall") + "[memory]\n")).stdout
    assert doctor(home)[0] == 1
    home.configure({"memory.provider": "recall"})
    assert doctor(home)[0] == 0
    assert "still the chosen memory provider" in home.cli("remove", "recall").stdout


def test_python_plugins_are_listed_as_unsandboxed(home):
    home.python_plugin("older", "def register(ctx): pass")
    assert "Unsandboxed Python plugins: older" in doctor(home)[1]


def test_a_python_package_that_hermes_would_load_instead_is_a_problem(hermes_old, home):
    # A second environment, with Hermes's code and one more package.
    venv = home.root / "venv"
    home.execute(hermes_old.executable.with_name("python"), "-m", "venv", "--without-pip", venv)
    [site], [real] = venv.glob("lib/*/site-packages"), hermes_old.executable.parents[1].glob("lib/*/site-packages")
    (site / "hermes.pth").write_text(str(real))
    (site / "guard-1.0.dist-info").mkdir()
    (site / "guard-1.0.dist-info/METADATA").write_text("Name: guard\nVersion: 1.0\n")
    (site / "guard-1.0.dist-info/entry_points.txt").write_text("[hermes_agent.plugins]\nguard = guard\n")
    env = {"HERMES_BIN": str(home.program("launcher", f'exec {venv}/bin/python -m hermes_cli.main "$@"'))}

    assert "--take-over" in refused(home, "install", guard(home), "--yes", env=env)
    home.cli("install", guard(home), "--yes", "--take-over", env=env)
    status, said = doctor(home, env=env)
    assert status == 1 and "loads a Python package of this name instead" in said
    assert doctor(home)[0] == 0
