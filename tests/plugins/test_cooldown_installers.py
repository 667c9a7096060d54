"""cooldown beside the real installers: the same options take values, and the same versions are chosen.

pip and uv are development tools. npm, pnpm, Yarn and Bun take part where they are on PATH.
"""

import json
import re
import shlex
import shutil
import sys
from pathlib import Path

import pytest
from pip._internal.commands import create_command

from fixtures.mocks.registries import days_ago
from tests.harness.artifacts import TOOLS
from tests.plugins import cooldown_guard

registries, start, guard = cooldown_guard.registries, cooldown_guard.start, cooldown_guard.guard

UV = TOOLS / "dev/bin/uv"
NPM_CLIENTS = [client for client in ("npm", "pnpm", "yarn", "bun") if shutil.which(client)]

# Oldest first, 100 days apart. A `!` marks a yanked or deprecated release, and `:` a tag.
PYTHON_CASES = {
    "0.9 1.0 1.0.post1 1.1! 1.9 1.10 2.0a1 2.0rc1 2.0 2.1! 3.0.dev1 3.0b1": [
        *["", "==1.0", "==1.0.0", "==1.1", "===1.1", "==1.*", "~=1.0", "~=1.0.0", "<2", "<=1.1", ">1.0,<1.10"],
        *["!=2.0", "!=2.0rc1", ">=2.0a1", "<2.0rc1", "<=2.0rc1", "==2.0rc1", "==2.*", "[x]>=1; os_name!='x'"],
    ],
    "1.0 2.0b1 2.0b2": ["", ">1.0", ">=1.0"],
    "1.0a1 1.0a2": [""],
    "2024.1 1!0.1 2025.1": ["", "<2030"],
    "1.0 1.0+cpu 1.1.dev1": ["", "==1.0"],
}
NPM_CASES = {
    "0.1.0 0.1.5 1.0.0 1.2.0 1.2.9! 1.10.0:legacy 2.0.0-rc.1 2.0.0 2.1.0:latest 2.2.0 3.0.0-beta.1 3.0.0-beta.2:next": [
        *["", "@latest", "@next", "@legacy", "@*", "@1", "@1.x", "@1.2", "@~1.2.0", "@1.2.9", "@v1.0.0", "@=1.0.0"],
        *["@^0.1.0", "@^1.0.0", "@^2", "@>=2.2", "@>=1 <2", "@1.0.0 - 1.2", "@^1 || ^2", "@^3.0.0-beta.1", "@<2"],
        *["@>=1.2.1 <1.3"],
    ],
    "1.0.0 1.1.0!:latest": ["", "@latest", "@^1"],
    "1.0.0! 1.1.0!:latest": ["", "@^1"],
    "0.9.0 1.0.0-rc.1:latest": ["", "@*", "@>=0"],
}
CUTOFF = days_ago(150)[:19] + "Z"


def without_cutoff(parameter):
    """A test's id. Parallel workers must agree on it, and each reads the clock at another moment."""
    return str(parameter).replace(CUTOFF, "CUTOFF")


def publish(registries, ecosystem, cases):
    """Publish a package for each constraint, and return the operands that ask for them."""
    operands = []
    for releases, constraints in cases.items():
        for constraint in constraints:
            name = f"p{len(operands)}"
            for age, release in reversed(list(enumerate(reversed(releases.split()), 1))):
                version, _, tag = release.partition(":")
                withdrawn = version.endswith("!")
                registries.publish(ecosystem, name, version.rstrip("!"), age * 100, tag=tag, withdrawn=withdrawn)
            operands.append(name + constraint)
    return operands


def assert_same_choice(guard, command, operands, installed):
    packages = guard.check(shlex.join([*command, *operands]))["packages"]
    ours = {operand: package["version"] for operand, package in zip(operands, packages, strict=True)}
    assert ours == {operand: installed[f"p{number}"] for number, operand in enumerate(operands)}


@pytest.mark.parametrize("options", [[], ["--pre"], ["--uploaded-prior-to", CUTOFF]], ids=without_cutoff)
def test_pip_picks_the_same_versions(home, guard, registries, options):
    operands = publish(registries, "pypi", PYTHON_CASES)
    quiet = ["--dry-run", "--quiet", "--report", "-", "--disable-pip-version-check", "--no-cache-dir"]
    command = [sys.executable, "-m", "pip", "install", *quiet, "-i", f"{registries.url}/python/simple", *options]
    report = json.loads(home.execute(*command, *operands, env={"PIP_CONFIG_FILE": "/dev/null"}).stdout)
    installed = {item["metadata"]["name"]: item["metadata"]["version"] for item in report["install"]}
    assert_same_choice(guard, command, operands, installed)


@pytest.mark.parametrize(
    "options", [[], ["--prerelease", "allow"], ["--resolution", "lowest"], ["--exclude-newer", "150 days"]], ids=str
)
def test_uv_picks_the_same_versions(home, guard, registries, options):
    operands = publish(registries, "pypi", PYTHON_CASES)
    place = ["--no-config", "--python", sys.executable, "--target", "lib", "-i", f"{registries.url}/python/simple"]
    command = [str(UV), "pip", "install", "--dry-run", *place, *options]
    installed = dict(re.findall(r"\+ (p\d+)==(\S+)", home.execute(*command, *operands).stderr))
    assert_same_choice(guard, command, operands, installed)


def assert_same_options(guard, command, options, naming=()):
    """`options` maps each name to whether it takes a value. Those in `naming` take a package, or stop the command."""
    assert len(options) > 40

    def takes_a_value(option):
        return guard.check(f"{command} {option} value last")["packages"][0]["name"] != "value"

    options = {option: takes for option, takes in options.items() if option not in ("-h", "--help", *naming)}
    assert {option: takes_a_value(option) for option in options} == options


def test_pip_has_the_same_options(start):
    parser = create_command("install").parser
    options = {name: option.takes_value() for option in parser.option_list_all for name in str(option).split("/")}
    assert_same_options(start(allow="value last"), "pip install", options)


@pytest.mark.parametrize("command", ["pip install", "add", "tool install", "tool run"])
def test_uv_has_the_same_options(home, start, command):
    lines = re.findall(r"(?m)^ +(?:(-\w), )?(--[\w-]+)( <)?", home.execute(UV, *command.split(), "--help").stdout)
    options = {name: bool(value) for *names, value in lines for name in names if name}
    assert_same_options(start(allow="value last"), f"uv {command}", options, naming=["--from"])


if NPM_CLIENTS:
    NPM_OPTIONS = [["--tag", "next"], ["--before", CUTOFF]]

    @pytest.mark.parametrize(
        ("client", "options"),
        [(client, options) for client in NPM_CLIENTS for options in [[], *(NPM_OPTIONS if client == "npm" else [])]],
        ids=without_cutoff,
    )
    def test_npm_clients_pick_the_same_versions(home, guard, registries, client, options):
        operands = publish(registries, "npm", NPM_CASES)
        (home.work / "package.json").write_text("{}")
        command = [client, "add", "--registry", f"{registries.url}/npm/", *options]
        env = {f"npm_config_{name}": "false" for name in ("audit", "fund", "update_notifier")}
        home.execute(*command, *operands, env=env | {"YARN_DISABLE_SELF_UPDATE_CHECK": "true"})
        manifests = [json.loads(path.read_text()) for path in home.work.glob("node_modules/p*/package.json")]
        assert_same_choice(guard, command, operands, {manifest["name"]: manifest["version"] for manifest in manifests})


if "npm" in NPM_CLIENTS:

    def test_npm_has_the_same_options(home, start):
        script = """
            const config = process.argv[1] + "/node_modules/@npmcli/config"
            const { definitions, shorthands } = require(config + "/lib/definitions")
            const takes = (name) => name in definitions && ![].concat(definitions[name].type).includes(Boolean)
            console.log(JSON.stringify(Object.fromEntries([
                ...Object.keys(definitions).map((name) => ["--" + name, takes(name)]),
                ...Object.entries(shorthands).map(([name, [long, value]]) =>
                    ["-" + name, !value && takes(long.slice(2))]),
            ])))
        """
        options = json.loads(home.execute("node", "-e", script, Path(shutil.which("npm")).resolve().parents[1]).stdout)
        stopping = ["--usage", "-help", "-H", "-?"]
        assert_same_options(start(allow="value last"), "npm install", options | {"--browser": True}, stopping)
