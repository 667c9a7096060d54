"""`config`, and what every command must leave alone in config.yaml and .env."""

import json
import os
import stat
import termios

import pytest
import yaml
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.harness import BINARY, Terminal, wait_until
from tests.host.installing import guard, refused, stored

MANIFEST = """
[inject]
[settings.text]
type = "string"
variable = "GUARD_TEXT"
[settings.days]
type = "integer"
default = 3
file_key = "days"
[settings.ratio]
type = "number"
[settings.words]
type = "list"
[settings.mode]
type = "string"
choices = ["off", "on"]
[secrets.GUARD_TOKEN]
read = true
file_key = "auth_token"
"""

COMMENTED = """\
# My Hermes.
model:   { default: 'x' }  # odd spacing
phone: +15551234567
pin: 007
tools: {tool_search: {enabled: off}}

plugins:
  enabled:
  - other  # needed for work
  disabled:
  - guard
  - old  # broke once
  entries:
    guard:
      settings:
        days: 5  # a week is too long

# The end.
notes: |
  kept
"""

LAYOUTS = {
    "empty": "",
    "comment only": "# nothing yet\n",
    "no last newline": "a: 1",
    "bom and crlf": "\ufeff# c\r\na: 1\r\nplugins:\r\n  enabled:\r\n    - x\r\n",
    "null section": "plugins:  # none\nb: 1\n",
    "empty collections": "plugins:\n  enabled: []\n  entries: {}\n",
    "flow": "{a: 1, plugins: {enabled: [x]}}\n",
    "markers": "---\na: 1\n...\n",
    "wide indent": "plugins:\n      enabled:\n            - x\n",
    "quoted keys": "'plugins':\n  \"enabled\": [x]\n",
    "anchors elsewhere": "a: &shared {x: 1}\nb:\n  <<: *shared\n  y: .inf\n1: one\nwhen: 2026-01-02\n",
    "aliased list": "a: &none []\nplugins:\n  enabled: *none\n",
    "block scalar last": "a: |\n  text\n",
    "wrapped scalars": "a: \"one\\\n  \\ two\"\nb: three\n  four\nc: 'five\n\n  six'\n",
    "repeated key": "plugins:\n  enabled: [x]\na: 1\na: 2\n",
}


@pytest.fixture
def config(home):
    """Runs `config` on an installed plugin."""
    home.install(guard(home, MANIFEST))
    return lambda *args, **options: home.cli("config", "guard", *args, **options)


def test_only_our_lines_change(home):
    (home.path / "config.yaml").write_text(COMMENTED)
    home.install(guard(home, MANIFEST), {"days": 9, "text": "+15551234567"})

    expected = COMMENTED.replace("  disabled:\n  - guard\n", "  - guard\n  disabled:\n")
    expected = expected.replace("5  # a week is too long\n", '9  # a week is too long\n        text: "+15551234567"\n')
    assert (home.path / "config.yaml").read_text() == expected


def test_any_layout_keeps_its_other_values(home, config):
    path = home.path / "config.yaml"
    for layout, text in LAYOUTS.items():
        path.write_bytes(text.encode())
        expected = yaml.safe_load(text) or {}
        plugins = expected.get("plugins") or {}
        entries = {"guard": {"settings": {"words": ["a", "no"]}}}
        expected["plugins"] = {"enabled": [*plugins.get("enabled", []), "guard"], "entries": entries}

        home.cli("enable", "guard")
        config("words", "a", "no")

        edited = path.read_bytes().decode()
        assert yaml.safe_load(edited) == expected, layout
        assert edited.count("#") == text.count("#"), layout
        assert edited.count("\r") in (0, edited.count("\n")), layout


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"api_key: invented-key\n  bad: [\n", "line"),
        (b"plugins:\n  enabled: '[\"x\"]'\n", "is not a list"),
        (b"plugins: everything\n", "`plugins`"),
        (b"- a\n- b\n", "key: value"),
        (b"plugins:\n  enabled: &both [x]\nmine: *both\n", "left as it is"),
        ("a: 1\n".encode("utf-16"), "UTF-8"),
    ],
)
def test_a_file_that_cannot_be_edited_safely_is_left_alone(home, content, cause):
    (home.path / "config.yaml").write_bytes(content)
    said = refused(home, "install", guard(home), "--yes")
    assert "config.yaml" in said and cause in said and "invented-key" not in said


def test_mode_and_symlink_are_kept(home, config):
    link, real = home.path / "config.yaml", home.user / "hermes.yaml"
    link.rename(real)
    link.symlink_to(real)
    real.chmod(0o640)
    config("days", "-4")

    assert link.is_symlink() and stat.S_IMODE(real.stat().st_mode) == 0o640
    assert stored(home) == {"days": -4}
    assert [path.name for path in home.user.iterdir()] == ["hermes.yaml"]
    real.chmod(0o440)
    assert "read-only" in refused(home, "config", "guard", "days", "5")


def test_text_that_looks_like_something_else_stays_text_for_hermes(hermes, home):
    texts = [
        "+15551234567",
        "007",
        "off",
        "y",
        "1.10",
        "1e3",
        "12:30",
        "null",
        "~",
        "2026-01-02",
        "a: b #c",
        "\x85\u2028",
    ]
    manifest = "".join(f'[settings.s{number}]\ntype = "string"\n' for number in range(len(texts)))
    values = {f"s{number}": text for number, text in enumerate(texts)}
    home.install(guard(home, manifest + '[settings.big]\ntype = "number"\n'), {**values, "big": "1e21"})

    read = "import json, hermes_cli.config as c; print(json.dumps(c.load_config()['plugins']['entries']))"
    assert json.loads(hermes.python(read))["guard"]["settings"] == {**values, "big": 1e21}


@settings(max_examples=40, derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck))
@given(st.text(st.characters(codec="utf-8", exclude_characters="\0")))
def test_any_text_is_stored_as_it_is(home, config, text):
    config("--", "text", text)
    assert stored(home) == {"text": text}


def test_values_are_shown_with_their_sources(home, config):
    def origins():
        return {
            key: (found["value"], found["origin"])
            for key, found in json.loads(config("--json").stdout)["settings"].items()
        }

    assert origins()["days"] == (3, "default") and origins()["text"] == (None, None)
    (home.path / "guard.json").write_text('{"days": 4, "auth_token": "invented-token"}')
    assert origins()["days"] == (4, "file")
    config("DAYS=5")
    assert origins()["days"] == (5, "stored") and config("days").stdout == "5\n"
    assert "from guard.json" in config("days", "--unset").stdout

    home.secrets(GUARD_TEXT="from the variable")
    assert "variable GUARD_TEXT" in config("text", "stored").stderr
    table = config().stdout
    assert "from the variable" in table and "(secret, set)" in table and "invented-token" not in table


def test_values_are_checked_against_their_types(home, config):
    assert "whole number" in refused(home, "config", "guard", "days", "1.5")
    assert "one of off, on" in refused(home, "config", "guard", "mode", "loud")
    assert "one value" in refused(home, "config", "guard", "text", "two", "words")
    assert "days, mode" in refused(home, "config", "guard", "colour", "red")
    assert "true or false" in refused(home, "config", "guard", "allow_gateway_injection", "maybe")
    config("mode", "OFF")
    config("ratio", "0.5")
    config("allow_gateway_injection", "true")
    entry = home.config["plugins"]["entries"]["guard"]
    assert entry == {"settings": {"mode": "off", "ratio": 0.5}, "allow_gateway_injection": True}


def test_a_secret_given_as_an_argument_is_refused_and_not_repeated(home, config):
    for words in (
        ["GUARD_TOKEN", "invented-token"],
        ["GUARD_TOKEN=invented-token"],
        ["auth_token", "invented-token"],
        ["GUARD_TOKEN", "-invented-token"],
        ["mistyped", "invented-token"],
        ["invented-token"],
    ):
        assert "invented-token" not in refused(home, "config", "guard", *words)
    assert "invented-token" not in refused(home, "install", "guard", "--yes", "--set", "GUARD_TOKEN=invented-token")


def test_a_secret_is_typed_without_echo(home, config):
    # Opening the terminal makes it the controlling one, as it is in a person's shell.
    terminal = Terminal(home, ["sh", "-c", 'exec "$0" config guard GUARD_TOKEN <"$(tty)"', BINARY])
    terminal.expect("(not shown):")
    device = os.open(f"/proc/{terminal.process.pid}/fd/0", os.O_RDONLY | os.O_NOCTTY)
    wait_until(lambda: not termios.tcgetattr(device)[3] & termios.ECHO, "echo to be off")
    os.close(device)
    terminal.type("invented-token\r")

    assert terminal.wait() == 0 and "invented-token" not in terminal.screen
    assert (home.path / ".env").read_text() == "GUARD_TOKEN=invented-token\n"
    assert stat.S_IMODE((home.path / ".env").stat().st_mode) == 0o600


def test_only_the_secrets_line_changes(home, config):
    path = home.path / ".env"
    path.write_bytes(b"\xef\xbb\xbfexport GUARD_TOKEN = old\r\n# caf\xe9\r\nGUARD_TOKEN=older\r\nGUARD_TOKEN_2=x")
    config("GUARD_TOKEN", input="new\r\n")
    assert path.read_bytes() == b"\xef\xbb\xbfexport GUARD_TOKEN=new\r\n# caf\xe9\r\nGUARD_TOKEN_2=x"
    config("GUARD_TOKEN", "--unset")
    config("GUARD_TOKEN", input="last")
    assert path.read_bytes() == b"\xef\xbb\xbf# caf\xe9\r\nGUARD_TOKEN_2=x\r\nGUARD_TOKEN=last\r\n"

    for value, cause in [("", "no value"), ("a\nB=b", "line break"), ("a${B}", "${")]:
        assert cause in refused(home, "config", "guard", "GUARD_TOKEN", input=value)


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_variables_are_read_as_hermes_reads_them(home, config, newline):
    for written, value in [("a b#c # note", "a b#c"), ("'a # b'", "a # b"), ('"say \\"$hi\\"" # note', 'say "$hi"')]:
        lines = ["\ufeff# keys", "GUARD_TEXT=earlier", "", f"export GUARD_TEXT = {written}", "OTHER=1"]
        (home.path / ".env").write_bytes(newline.join(lines).encode())
        assert config("text", env={"GUARD_TEXT": "from the shell"}).stdout == f"{value}\n"


def test_hermes_reads_back_the_secrets_that_were_stored(hermes, home):
    values = ["a b #c", "$HOME`x`", "it's", 'say "hi"', "back\\slash\\n", "x=y=="]
    secrets = {f"GUARD_S{number}": value for number, value in enumerate(values)}
    home.install(guard(home, "".join(f"[secrets.{name}]\nread = true\n" for name in secrets)))
    for name, value in secrets.items():
        home.cli("config", "guard", name, input=value)

    read = """
        import json, os
        from hermes_cli.env_loader import load_hermes_dotenv
        load_hermes_dotenv()
        print(json.dumps({name: value for name, value in os.environ.items() if name.startswith("GUARD_S")}))
    """
    assert json.loads(hermes.python(read)) == secrets
