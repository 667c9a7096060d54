"""`install`: consent, the generated folder, names, and where a plugin can come from."""

import hashlib
import json
import stat
import tomllib

import pytest
import yaml

from tests.harness import BINARY, ROOT, MockServer, Response, Terminal, plugin
from tests.host.installing import GUARD, blocks, guard, header, installed_bytes, refused, snapshot, stored, verdicts

INDEXES = """
[settings.registry]
type = "url"
default_from = "npm"

[settings.index]
type = "url"
default_from = "python"

[[network]]
url = { setting = "registry" }
allow = ["GET /*"]
"""

PIP_HELP = """cat <<'END'
Package Index Options:
  -i, --index-url <url>       Base URL of the Python Package Index (default
                              https://user:****@pip.example.test/a-long-
                              path/simple/). This should point to a repository
END"""


def only_our_programs(home):
    """An environment whose PATH has the test's programs, and what they need."""
    home.program("cat", 'exec /bin/cat "$@"')
    return {"PATH": str(home.bin)}


def test_install_shows_the_audit_writes_the_folder_and_enables(home):
    file = guard(home)
    shown = home.install(file).stdout

    assert home.cli("audit", file, check=False).stdout.strip() in shown
    assert "\x1b" not in shown
    assert installed_bytes(home) == file.read_bytes()
    assert home.config["plugins"] == {"enabled": ["guard"]}
    assert [path.name for path in (home.path / "plugins").iterdir()] == ["guard"]
    assert stat.S_IMODE((home.path / "hermes-wasm").stat().st_mode) == 0o700
    assert blocks(home)


def test_without_a_terminal_or_yes_nothing_changes(home):
    assert "--yes" in refused(home, "install", guard(home), input="y\n")


def test_a_dry_run_shows_the_audit_and_changes_nothing(home):
    file, before = guard(home), snapshot(home.path)
    shown = home.cli("install", file, "--dry-run", "--yes").stdout
    assert "terminal" in shown and "dry run" in shown
    assert snapshot(home.path) == before


@pytest.mark.parametrize(("answer", "installs"), [("y", True), ("", False), ("yes please not", False)])
def test_on_a_terminal_only_a_yes_installs(home, answer, installs):
    file, before = guard(home), snapshot(home.path)
    terminal = Terminal(home, [BINARY, "install", file])
    terminal.expect("Install guard 1.0.0? [y/N]")
    terminal.type(answer + "\r")
    assert (terminal.wait() == 0) == installs
    assert (snapshot(home.path) != before) == installs


def test_no_enable_holds_even_where_the_name_was_left_enabled(home):
    home.configure({"plugins.enabled": ["guard", "other"]})
    home.cli("install", guard(home), "--yes", "--no-enable")
    assert home.config["plugins"]["enabled"] == ["other"]


def test_bad_input_is_named_and_leaves_nothing_behind(home):
    file = guard(home, '[settings.days]\ntype = "integer"\n')
    cut = home.root / "cut.wasm"
    cut.write_bytes(file.read_bytes()[:5000])

    assert "missing.wasm" in refused(home, "install", "missing.wasm", "--yes")
    assert "cut.wasm" in refused(home, "install", cut, "--yes")
    assert "is a folder" in refused(home, "install", home.work, "--yes")
    assert "hermes-wasm list" in refused(home, "install", "nothing", "--yes")
    assert "whole number" in refused(home, "install", file, "--yes", "--set", "days=soon")
    assert "`weeks`" in refused(home, "install", file, "--yes", "--set", "weeks=1")
    assert "KEY=VALUE" in refused(home, "install", file, "--yes", "--set", "days")


def test_a_component_that_lacks_what_its_manifest_needs_is_not_installed(home):
    done = home.cli("install", guard(home, '[commands.hello]\ndescription = "Hi."\n'), "--yes", check=False)
    assert done.returncode == 1 and "commands" in done.stderr
    assert "plugins" not in home.config and not (home.path / "plugins" / "guard").exists()


def test_what_is_missing_is_named_and_does_not_stop_it(home):
    needs = """
        [inject]
        [secrets]
        GUARD_TOKEN = { read = true }
        GUARD_SET = { read = true }
        [settings]
        to = { type = "string", required = true }
    """
    home.secrets(GUARD_SET="invented-value")
    shown = home.install(guard(home, needs)).stdout
    to_do = "\n".join(line for line in shown.splitlines() if "to do:" in line)

    assert "hermes-wasm config guard GUARD_TOKEN" in to_do and "GUARD_SET" not in to_do
    assert "allow_gateway_injection" in to_do and "`to`" in to_do
    assert "invented-value" not in shown


def test_author_text_stays_text_in_the_generated_files(home):
    nasty = "a: b # c \"d\" \\ --- {e} &f *g !h 'i'"
    rest = f"""
        [settings.off]
        type = "string"
        description = {json.dumps(nasty)}
        default = "007"
        [skills.how]
        description = {json.dumps(nasty)}
        text = "---\\nname: other\\n---\\nBody."
    """
    manifest = f'format = 1\nname = "no"\nversion = "1.10"\ndescription = {json.dumps(nasty)}\n{GUARD}{rest}'
    home.install(home.pack("bare-guard", manifest))

    generated = yaml.safe_load((home.path / "plugins/no/plugin.yaml").read_text())
    assert (generated["name"], generated["version"], generated["description"]) == ("no", "1.10", nasty)
    assert generated["config_schema"] == {
        "off": {"type": "str", "description": nasty, "default": "007", "required": False}
    }
    _, front_matter, body = (home.path / "plugins/no/skills/how/SKILL.md").read_text().split("---\n", 2)
    assert yaml.safe_load(front_matter) == {"name": "how", "description": nasty}
    assert body.strip() == "---\nname: other\n---\nBody."
    assert home.config["plugins"]["enabled"] == ["no"]


def test_the_generated_folder_passes_hermes_own_validation(hermes_new, home):
    rest = """
        [tools.lookup]
        description = "Looks."
        [commands.look]
        description = "Looks."
        [cli.looker]
        description = "Looks."
        [skills.how]
        description = "How to look."
        text = "Look."
        [hooks.post_llm_call]
        sees = ["reply"]
        [settings.days]
        type = "integer"
        default = 3
        [secrets.LOOK_TOKEN]
        read = true
    """
    home.install(home.pack("puppet", header("looker") + GUARD + rest))
    report = json.loads(hermes_new.cli("plugins", "validate", home.path / "plugins/looker", "--json").stdout)
    assert report["ok"], report
    form = hermes_new.python(
        """
        import json, sys, pathlib
        from hermes_cli.plugins_settings import plugin_settings_fields
        print(json.dumps(plugin_settings_fields("looker", pathlib.Path(sys.argv[1]))))
        """,
        home.path / "plugins/looker",
    )
    days, token = json.loads(form)
    assert (days["type"], days["value"], token["type"], token["env"]) == ("number", 3, "secret", "LOOK_TOKEN")


def test_indexes_come_from_the_users_installers_without_credentials(home):
    home.program("npm", "echo https://user:invented@npm.example.test/mirror/")
    home.program("pip", PIP_HELP)
    shown = home.cli("install", guard(home, INDEXES), "--yes", env=only_our_programs(home)).stdout

    assert stored(home) == {
        "registry": "https://npm.example.test/mirror",
        "index": "https://pip.example.test/a-long-path",
    }
    assert shown.count("npm.example.test/mirror") >= 2 and "invented" not in shown


def test_uvs_index_and_the_operators_value_come_first(home):
    home.program("npm", "echo https://npm.example.test")
    home.program("pip", PIP_HELP)
    (home.user / ".config/uv").mkdir(parents=True)
    (home.user / ".config/uv/uv.toml").write_text('[[index]]\nurl = "https://uv.example.test/simple"\ndefault = true\n')
    arguments = ["install", guard(home, INDEXES), "--yes", "--set", "registry=https://mine.example.test"]
    home.cli(*arguments, env=only_our_programs(home))
    assert stored(home) == {"registry": "https://mine.example.test", "index": "https://uv.example.test"}


def test_real_pip_is_understood(home):
    (home.user / ".config/pip").mkdir(parents=True)
    (home.user / ".config/pip/pip.conf").write_text("[global]\nindex-url = https://u:p@pip.example.test/team/simple\n")
    home.program("pip", f'exec "{ROOT}/.tools/dev/bin/python" -m pip "$@"')
    home.cli("install", guard(home, INDEXES), "--yes", env=only_our_programs(home))
    assert stored(home) == {"index": "https://pip.example.test/team"}


def test_where_no_index_is_found_it_is_asked_for(home):
    file = guard(home, INDEXES)
    home.env.update(only_our_programs(home))
    terminal = Terminal(home, [BINARY, "install", file])
    for prompt, keys in [("URL for index", "nonsense"), ("not an http", "https://typed.example.test/simple")]:
        terminal.expect(prompt)
        terminal.type(keys + "\r")
    for prompt, keys in [("URL for registry", ""), ("[y/N]", "y")]:
        terminal.expect(prompt)
        terminal.type(keys + "\r")

    assert terminal.wait() == 0
    assert stored(home) == {"index": "https://typed.example.test"}
    assert "registry is not set" in terminal.screen


@pytest.mark.parametrize(
    ("table", "named"),
    [("tools.terminal", "tool terminal"), ("commands.model", "/model"), ("cli.gateway", "hermes gateway")],
)
def test_rule_20_a_name_of_hermes_own_is_refused(home, table, named):
    file = home.pack("puppet", header("clash") + f'[{table}]\ndescription = "Mine."\n')
    assert named in refused(home, "install", file, "--yes")


def test_a_name_of_another_plugin_is_refused(home):
    def having(name, table):
        return home.pack("puppet", header(name) + f'[{table}]\ndescription = "Mine."\n')

    home.install(having("first", "commands.look-up"))
    home.python_plugin("older", "def register(ctx): pass")
    (home.path / "plugins/older/plugin.yaml").write_text("name: older\nprovides_tools: [find_it]\n")

    assert "first already has the command /look-up" in refused(
        home, "install", having("second", "commands.look-up"), "-y"
    )
    assert "older already has the tool find_it" in refused(home, "install", having("second", "tools.find_it"), "-y")
    home.cli("install", having("second", "commands.look-down"), "--dry-run")


def test_the_list_of_builtin_names_covers_this_hermes(hermes):
    printed = hermes.python(
        """
        import json
        from hermes_cli.commands import COMMAND_REGISTRY
        from hermes_cli.main import _BUILTIN_SUBCOMMANDS
        from toolsets import TOOLSETS
        print(json.dumps({
            "tools": [tool for toolset in TOOLSETS.values() for tool in toolset.get("tools", [])],
            "commands": [name for command in COMMAND_REGISTRY for name in (command.name, *command.aliases)],
            "cli": list(_BUILTIN_SUBCOMMANDS),
        }))
        """
    )
    known = tomllib.loads((ROOT / "host/cli/src/lifecycle/builtin_names.toml").read_text())
    for kind, names in json.loads(printed.splitlines()[-1]).items():
        assert names and set(names) <= set(known[kind])


def test_what_this_hermes_lacks_is_said(hermes, home):
    hooks = "[hooks.pre_command]\nsees = []\n[hooks.on_human_input_request]\nsees = []\n"
    file = home.pack("puppet", header("modern") + 'requires_hermes = "0.22"\n' + hooks)
    shown = home.cli("install", file, "--dry-run").stdout

    for sentence in (
        "needs Hermes 0.22 or later, and this is 0.19.0",
        "never calls these hooks: pre_command",
        "no sudo",
    ):
        assert (sentence in shown) == hermes.is_old


def test_the_name_of_a_plugin_that_comes_with_hermes_is_not_taken_quietly(hermes, home):
    assert "--take-over" in refused(home, "install", guard(home, name="disk-cleanup"), "--yes")


def test_a_url_is_installed_only_with_its_hash(home, serve):
    content = guard(home).read_bytes()
    server = serve(MockServer(lambda request: Response(200 if "guard" in request.path else 404, content)))
    url, sha256 = f"{server.url}/guard.wasm?token=invented", hashlib.sha256(content).hexdigest()

    assert "--sha256" in refused(home, "install", url, "--yes") and not server.requests
    assert sha256 in refused(home, "install", url, "--yes", "--sha256", "0" * 64)
    assert "404" in refused(home, "install", f"{server.url}/gone.wasm", "--yes", "--sha256", sha256)
    shown = home.cli("install", url, "--yes", "--sha256", sha256.upper()).stdout

    assert installed_bytes(home) == content
    assert "invented" not in shown + (home.path / "hermes-wasm/consents/guard.json").read_text()


def test_a_download_follows_a_redirect_to_a_private_address_only_on_the_typed_host(home, serve):
    content = guard(home).read_bytes()
    store = serve(MockServer(lambda request: Response(200, content)))
    page = serve(MockServer(lambda request: Response(302, headers={"Location": f"http:/{request.path}:{store.port}"})))
    flags = "--yes", "--sha256", hashlib.sha256(content).hexdigest()

    assert "redirects to a private address" in refused(home, "install", f"{page.url}/localhost", *flags)
    assert not store.requests
    home.cli("install", f"{page.url}/127.0.0.1", *flags)
    assert installed_bytes(home) == content


def test_a_bundled_plugin_is_the_packed_one(home):
    shown = home.cli("install", "cooldown", "--dry-run", env=only_our_programs(home)).stdout
    assert "Source: bundled" in shown
    sha256 = hashlib.sha256(plugin("cooldown").read_bytes()).hexdigest()
    home.cli("install", "cooldown", "--dry-run", "--sha256", sha256, env=only_our_programs(home))


def test_profiles_are_chosen_as_hermes_chooses_them(home):
    file = guard(home)
    for name in ("work", "play"):
        (home.path / "profiles" / name).mkdir(parents=True)

    def has_it():
        return sorted(str(path.relative_to(home.path).parents[1]) for path in home.path.rglob("plugins/guard"))

    assert "no profile `nope`" in refused(home, "--profile", "nope", "install", file, "--yes")
    home.cli("install", file, "--yes", "--profile", "Work")
    assert has_it() == ["profiles/work"]
    (home.path / "active_profile").write_text("play\n")
    home.install(file)
    assert has_it() == ["profiles/play", "profiles/work"]
    home.cli("-p", "default", "install", file, "--yes", env={"HERMES_HOME": str(home.path / "profiles/work")})
    assert has_it() == [".", "profiles/play", "profiles/work"]


def test_a_dropped_in_file_does_nothing_until_it_is_approved(hermes_old, home):
    inbox = home.path / "hermes-wasm/inbox"
    inbox.mkdir(parents=True)
    guard(home).rename(inbox / "Download (1).wasm")
    (home.path / "plugins").mkdir()
    (home.path / "plugins/page.wasm").write_text("<html>")

    rows = {row["name"]: row["status"] for row in json.loads(home.cli("list", "--json").stdout)}
    assert (rows["guard"], rows["page.wasm"]) == ("waiting", "broken")
    assert "waiting for approval" in home.cli("doctor").stdout
    assert not list(home.path.rglob("*.cwasm"))
    assert verdicts(hermes_old, "pip install x") == [None]
    assert "needs the name" in refused(home, "approve", "--yes")

    home.cli("approve", "guard", "--yes")
    assert not list(inbox.iterdir())
    allowed, blocked = verdicts(hermes_old, "ls", "pip install x")
    assert blocked and not allowed
