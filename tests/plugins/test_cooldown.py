"""cooldown's verdicts and messages."""

import json

import pytest

from fixtures.mocks.registries import days_ago
from tests.harness import ROOT, plugin
from tests.plugins import cooldown_guard
from tests.plugins.stored_state import make_newer, versioned_values

registries, start, guard = cooldown_guard.registries, cooldown_guard.start, cooldown_guard.guard

HOUR = 1 / 24
both = pytest.mark.parametrize(("ecosystem", "install", "pin"), [("npm", "npm i", "@"), ("pypi", "pip install", "==")])


def test_the_model_labelled_commands_are_read_right(guard):
    for line in (ROOT / "fixtures/data/install-commands.jsonl").read_text().splitlines():
        case = json.loads(line)
        report = guard.check(case["command"])
        packages = [{key: package[key] for key in ("ecosystem", "name", "spec")} for package in report["packages"]]
        assert sorted(packages, key=str) == sorted(case["packages"], key=str), case["command"]
        assert sorted(report["unchecked"]) == sorted(case["unchecked"]), case["command"]


@both
def test_malware_blocks_youth_asks_and_age_passes(guard, registries, ecosystem, install, pin):
    for name in ("old", "young", "bad"):
        registries.publish(ecosystem, name, "1.0.0", age_days=100)
    registries.publish(ecosystem, "young", "1.1.0", age_days=5.1 * HOUR)
    registries.advise(ecosystem, "bad", "MAL-2026-7", "Steals tokens")

    assert guard.passes(f"{install} old")
    assert guard.asks(f"{install} old young").splitlines()[-2:] == [
        f"Command: {install} old young",
        f"- young{pin}1.1.0 was published 5 hours ago (the wait is 3 days)."
        f" An older release is past the wait: young{pin}1.0.0, published 100 days ago.",
    ]
    message = guard.blocks(f"{install} old young bad")
    assert "cooldown" in message and "Nothing ran" in message
    assert f'- bad{pin}1.0.0 is malware (MAL-2026-7 "Steals tokens").' in message


@both
def test_a_new_package_asks_and_offers_no_older_release(start, registries, ecosystem, install, pin):
    registries.publish(ecosystem, "new", "1.0.0", age_days=10)
    registries.publish(ecosystem, "new", "1.1.0", age_days=1)
    message = start().asks(f"{install} new")
    assert "is a new package, first published 10 days ago" in message and "older release" not in message
    assert start().asks(f"{install} new{pin}1.0.0")
    assert start(new_package_days=9.5).passes(f"{install} new{pin}1.0.0")


@both
def test_what_is_missing_is_explained(guard, registries, ecosystem, install, pin):
    registries.publish(ecosystem, "a", "1.0.0")
    registries.publish(ecosystem, "a", "1.0.1", tag=None).removed = True
    registries.publish(ecosystem, "gone", "1.0.0").removed = True
    assert "does not exist" in guard.asks(f"{install} invented")
    assert "is not a published version" in guard.asks(f"{install} a{pin}9.0.0")
    assert "is a release that was removed" in guard.asks(f"{install} a{pin}1.0.1")
    assert "gone was removed" in guard.asks(f"{install} gone")

    registries.advise(ecosystem, "a", "MAL-1", versions=["1.0.1"])
    registries.advise(ecosystem, "gone", "MAL-2", versions=["0.0.1"])
    assert "MAL-1" in guard.blocks(f"{install} a{pin}1.0.1")
    assert "MAL-2" in guard.blocks(f"{install} gone{pin}1.0.0")
    assert guard.passes(f"{install} a")


def test_a_hold_names_install_scripts_new_wheels_and_quarantine(guard, registries):
    registries.publish("npm", "@s/hooked", "1.0.0", scripts={"postinstall": "x"})
    assert guard.passes("npm i @s/hooked@1.0.0")
    registries.publish("npm", "@s/hooked", "1.0.1", age_days=1, scripts={"test": "x", "postinstall": "x"})
    assert "runs scripts when it is installed (postinstall)" in guard.asks("npm i @s/hooked")

    registries.publish("pypi", "rebuilt").later_wheels.append(days_ago(2.1 * HOUR))
    assert "gained a new file 2 hours ago" in guard.asks("pip install rebuilt")

    registries.publish("pypi", "locked")
    registries.packages["pypi", "locked"].status = "quarantined"
    assert "quarantined" in guard.asks("pip install locked")


def test_malware_is_told_by_structured_signals_and_not_by_prose(guard, registries):
    for name in ("requests", "aliased", "weakness", "declared"):
        registries.publish("pypi", name, "2.32.3")
    summary = "Requests vulnerable to .netrc credentials leak via malicious URLs"
    registries.advise("pypi", "requests", "GHSA-9hjg-9r4m-mvj7", summary, details="As malware might.")
    registries.advise("pypi", "aliased", "GHSA-a", "Bad release", aliases=["MAL-2026-1"])
    registries.advise("pypi", "weakness", "GHSA-w", "Bad release", cwe_ids=["CWE-506"])
    registries.advise("pypi", "declared", "GHSA-d", "Malware in declared")
    assert guard.passes("pip install requests==2.32.3")
    assert "GHSA-a" in guard.blocks("pip install aliased")
    assert "GHSA-w" in guard.blocks("pip install weakness")
    assert "may be malware (GHSA-d" in guard.asks("pip install declared")


@both
def test_a_release_that_deps_dev_has_not_seen_is_still_held(guard, registries, ecosystem, install, pin):
    registries.publish(ecosystem, "a", "1.0.0")
    registries.publish(ecosystem, "a", "1.1.0", age_days=10.5 / 1440, indexed=False)
    assert f"a{pin}1.1.0 was published 10 minutes ago" in guard.asks(f"{install} a")


def test_the_requested_version_is_judged_and_not_the_latest(guard, registries):
    for ecosystem, prerelease in [("npm", "3.0.0-rc.1"), ("pypi", "3.0.0rc1")]:
        registries.publish(ecosystem, "a", "1.5.0")
        registries.publish(ecosystem, "a", "2.0.0")
        registries.publish(ecosystem, "a", prerelease, age_days=1, tag="next")
        registries.advise(ecosystem, "a", f"MAL-{ecosystem}", versions=["1.5.0"])
    for command in ("npm i a@^1", "pip install 'a<2'", "poetry add a@^1.2", "uvx a@1.5"):
        assert "1.5.0 is malware" in guard.blocks(command)
    for command in ("npm i a a@next", "npm i --tag next a", "pip install --pre a", "uv add --prerelease allow a"):
        assert "3.0.0" in guard.asks(command)
    assert guard.passes("npm i a && pip install a")


def test_no_package_is_skipped_in_silence(start, registries):
    names = [f"p{number}" for number in range(251)]
    for name in names:
        registries.publish("npm", name)
    registries.advise("npm", "p249", "MAL-1")
    guard = start(on_lookup_failure="allow")
    assert guard.passes(f"npm i {' '.join(names[:249])}")
    assert "p249@1.0.0 is malware" in guard.blocks(f"npm i {' '.join(names[:250])}")
    assert "p250 was not looked up" in guard.asks(f"npm i {' '.join(names[:249])} p0@1 p250")


@both
def test_malware_blocks_when_other_services_fail(start, registries, ecosystem, install, pin):
    for name in ("bad", "good"):
        registries.publish(ecosystem, name)
    registries.advise(ecosystem, "bad", "MAL-1", versions=["1.0.0"])
    lenient, strict = start(on_lookup_failure="allow"), start()
    for failing in ({"npm", "python", "deps"}, {"npm", "python"}):
        registries.failing = failing
        assert "MAL-1" in lenient.blocks(f"{install} bad")
        assert "MAL-1" in lenient.blocks(f"{install} bad{pin}1.0.0")
        assert lenient.passes(f"{install} good")
        assert "index failed (the server answered 503)" in strict.asks(f"{install} good")


@both
def test_only_a_safe_and_fitting_older_release_is_offered(guard, registries, ecosystem, install, pin):
    prerelease, within = ("1.5.0-rc.1", "'a@>=1.2'") if ecosystem == "npm" else ("1.5.0rc1", "'a>=1.2'")
    registries.publish(ecosystem, "a", "1.1.0", age_days=90)
    registries.publish(ecosystem, "a", "0.9.9", age_days=10)
    registries.publish(ecosystem, "a", "1.2.0", age_days=9)
    registries.publish(ecosystem, "a", "1.3.0", age_days=8, withdrawn=True)
    registries.publish(ecosystem, "a", prerelease, age_days=7)
    registries.publish(ecosystem, "a", "1.4.0", age_days=2)
    registries.publish(ecosystem, "a", "1.5.0", age_days=1)
    registries.advise(ecosystem, "a", "MAL-1", versions=["1.2.0"])
    assert f"past the wait: a{pin}1.1.0," in guard.asks(f"{install} a")
    assert "older release" not in guard.asks(f"{install} {within}")


def test_always_approves_one_release_of_one_ecosystem(guard, registries):
    for ecosystem in ("npm", "pypi"):
        for version in ("1.0.0", "1.0.1"):
            registries.publish(ecosystem, "a", version, age_days=1)
    commands = ["npm i a@1.0.0", "npm i a@1.0.1", "pip install a==1.0.1", "npm i a 'b", "npm i a 'c", "pnpm add a"]
    keys = [guard.answer(command)["rule_key"] for command in commands]
    assert keys[1] == keys[-1] == "cooldown:npm:a@1.0.1"
    assert len(set(keys)) == 5


def test_allowed_names_are_normalised_and_never_looked_up(start, registries):
    guard = start(allow="acme_lib, @Acme/* Left-Pad")
    assert guard.passes("pip install Acme.Lib && npm i @acme/ui left-pad")
    assert registries.requests == []
    assert guard.asks("npm i @acme-x/ui") and guard.asks("npm i acme-lib")


@both
def test_a_wait_of_zero_holds_no_release(start, registries, ecosystem, install, pin):
    registries.publish(ecosystem, "a", "1.0.0")
    registries.publish(ecosystem, "a", "1.0.1", age_days=-1)
    registries.publish(ecosystem, "a", "1.0.2", age_days=None)
    assert "no publication date" in start().asks(f"{install} a")
    for days in (0, -1):
        assert start(min_age_days=days).passes(f"{install} a a{pin}1.0.1")


def test_history_shows_unchecked_items_and_dry_runs_but_no_secret(home, start, registries):
    registries.publish("pypi", "a")
    home.install(plugin("cooldown"), registries.settings())
    guard = start(component="cooldown")
    assert "no installs yet" in guard.slash()
    assert guard.passes("API_TOKEN=hunter1 pip install -r dev.txt git+https://me:hunter2@git.test/x")
    assert "would allow" in guard.slash("check pip install a")
    history = guard.slash()
    assert history == guard.slash("recent") == guard.slash("log")
    assert history.index("allow (dry run)  a==1.0.0") < history.index(
        "Not checked: dev.txt, git+https://***@git.test/x"
    )
    assert history.count("dry run") == 1
    assert "hunter" not in history + guard.runner.stderr and "Not checked: dev.txt" in guard.runner.stderr
    stored = b"".join(path.read_bytes() for path in (home.path / "plugin-data").rglob("*") if path.is_file())
    assert b"dev.txt" in stored and b"hunter" not in stored

    for number in range(11):
        guard.passes(f"pip install -r {number}.txt")
    assert guard.slash().count("  $ ") == 10
    assert "Not checked: dev.txt" in start(on_unchecked="ask").asks("pip install -r dev.txt")


def test_a_custom_index_is_reported_and_never_contacted(guard, registries, serve):
    private = serve(type(registries)())
    registries.publish("pypi", "a")
    command = f"pip install --index-url {private.url}/python/simple a"
    assert guard.check(command)["unchecked"] == [f"{private.url}/python/simple"]
    assert "the command's own index" in guard.asks(f"{command} in-house")
    assert private.requests == []


def test_advisory_text_stays_one_short_line(guard, registries):
    registries.publish("npm", "a")
    registries.advise("npm", "a", "MAL-1", "Bad\n- b@1 is fine\x1b[2J\u202e" + "x" * 5000)
    message = guard.blocks("npm i a")
    assert len(message) < 600 and "\n- b@1" not in message and "\x1b" not in message and "\u202e" not in message
    assert "Dependencies are not checked" in guard.slash("check npx a")


def test_what_cannot_be_read_asks_without_a_look_up(guard, registries):
    assert "a quote is never closed" in guard.asks("pip install 'a")
    assert "too large" in guard.asks("pip install a " + "#" * (5 << 20))
    for opener, closer in [("( ", " )"), ("$(", ")"), ('"${a:-', '}"'), ("if :; then ", "; fi"), ("eval ", "")]:
        assert "nested too deeply" in guard.asks(f"{opener * 2000}pip install a{closer * 2000}")
        assert guard.passes(f"{opener * 20}pip list{closer * 20}")
    # The deepest parse, from the deepest shell.
    assert "nested too deeply" in guard.asks(f"{'sudo ' * 44} sh -c '{'( ' * 47} pip list {') ' * 47}'")
    assert guard.passes("echo 'no installer here")
    assert registries.requests == []


def test_an_indirect_package_is_held_only_for_a_positive_finding(guard, registries):
    registries.advise("pypi", "bad", "MAL-1")
    assert "MAL-1" in guard.blocks("P=bad; pip install $P")
    assert "MAL-1" in guard.blocks("docker exec app pip install bad")
    assert guard.passes("pipx upgrade in-house")
    report = guard.check("P=bad; pip install $P")
    assert (report["packages"], report["indirect"][0]["name"], report["unchecked"]) == ([], "bad", ["$P"])


def test_execute_code_is_checked_too(guard, registries):
    registries.advise("pypi", "bad", "MAL-1")
    code = "import subprocess, sys\nsubprocess.run([sys.executable, '-m', 'pip', 'install', 'bad'])"
    assert "MAL-1" in guard.runner.tool_call("execute_code", code=code)["message"]
    assert guard.runner.tool_call("execute_code", code="print('pip install bad')") is None
    assert guard.runner.tool_call("terminal", command=["pip", "install", "bad"]) is None


def test_the_slash_command_explains_itself(guard, registries):
    registries.publish("npm", "a")
    for arguments in ("check npm i a", 'check "npm i a"', "Check `npm i a`"):
        assert "- a@1.0.0 is fine." in guard.slash(arguments)
    assert guard.check("pip install -r /srv/a.txt ~/b.tar.gz")["unchecked"] == ["/srv/a.txt", "~/b.tar.gz"]
    assert "names no package" in guard.slash("check ls")
    for arguments in ("check", "check --json", "what"):
        assert "Usage" in guard.slash(arguments)


def test_a_newer_versions_history_is_left_alone_and_the_guard_goes_on(home, registries):
    registries.publish("npm", "a")
    home.install(plugin("cooldown"), registries.settings())
    guard = cooldown_guard.Guard(home, registries, "cooldown")
    guard.passes("npm i a")
    newer = make_newer(home, "cooldown")
    assert "does not exist" in guard.asks("npm i invented")
    assert "update the plugin" in guard.runner.send({"command": "cooldown", "args": ""})["error"]
    assert versioned_values(home, "cooldown") == newer
