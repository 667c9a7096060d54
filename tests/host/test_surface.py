"""Each export and effect in real Hermes: it works where the manifest declares it, and not where it does not."""

import json

from tests.harness import call, wait_until
from tests.host.puppets import COMMAND, SCRIPT, TOOL, cue, do, observed, puppet, say, steps

PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="


def rewriters(may):
    """The hooks that can change text, with or without leave to."""
    hooks = {
        "tool_request": ('tools = ["write_file"]\nsees = ["tool-args"]', "rewrite-args"),
        "transform_tool_result": ('tools = ["read_file"]\nsees = ["tool-results"]', "rewrite-results"),
        "transform_terminal_output": ('sees = ["tool-results"]', "rewrite-results"),
        "pre_llm_call": ('sees = ["user-message"]', "add-context"),
        "transform_llm_output": ('sees = ["reply"]', "rewrite-reply"),
    }
    if not may:
        keys = 'may = ["rewrite-args"]\nrewrites = ["path"]'
        return [f"[hooks.{name}]\n{sees}\n{keys * (name == 'tool_request')}" for name, (sees, _) in hooks.items()]
    return [f'[hooks.{name}]\n{sees}\nmay = ["{effect}"]' for name, (sees, effect) in hooks.items()]


def play_rewrites(hermes, home, may):
    home.install(puppet(home, *rewriters(may), SCRIPT), {"script": json.dumps(say("NEW TEXT"))})
    return hermes.chat(
        call("write_file", path="note", content=cue(say({"content": "new content"}))),
        call("read_file", path="missing"),
        call("terminal", command="echo old output"),
        "old reply",
    )


def test_declared_effects_change_what_hermes_does(hermes, home):
    turn = play_rewrites(hermes, home, may=True)
    assert (home.work / "note").read_text() == "new content"
    assert turn.results[1] == "NEW TEXT" and json.loads(turn.results[2])["output"] == "NEW TEXT"
    assert turn.user_message.endswith("NEW TEXT")
    assert "NEW TEXT" in turn.output


def test_undeclared_effects_change_nothing(hermes, home):
    turn = play_rewrites(hermes, home, may=False)
    assert (home.work / "note").read_text().startswith("PUPPET")
    assert "NEW TEXT" not in json.dumps(turn.messages) + turn.output and "old reply" in turn.output
    assert "denied rewriting the argument content" in home.log()
    # The same hooks still reached the plugin, as events that were flushed at the exit.
    seen = {call["hook"] for call in observed(home.log())}
    assert seen == {"transform_tool_result", "transform_terminal_output", "transform_llm_output"}
    assert "saw events Event::TurnStarted" in home.log()


def test_tools_skills_and_cli_commands(hermes, home):
    offers = """
        [cli.puppet]
        description = "Performs 100% of an action."
        aliases = { config = "config" }
        [skills.strings]
        description = "How to pull them."
        text = "Pull gently."
        [settings.colour]
        type = "string"
        default = "red"
        """
    home.install(puppet(home, 'sees = ["session"]', TOOL, offers))
    turn = hermes.chat(
        call("puppet", **do("context")),
        call("puppet", **do("fail", message="no luck")),
        call("puppet", **say({"image": PIXEL})),
        call("puppet", **say("MEDIA:/etc/hostname")),
        call("skill_view", name="puppet:strings"),
        call("skill_view", name="puppet:undeclared"),
    )
    context, failure, image, attachment, skill, no_skill = turn.results
    assert json.loads(context)["platform"] == "cli" and json.loads(context)["session_id"]
    assert json.loads(failure) == {"error": "puppet: no luck"}
    assert "error" not in image
    assert "MEDIA:/" not in attachment
    assert "Pull gently." in skill and "not found" in no_skill

    done = hermes.cli("puppet", json.dumps(say({"exit": 3})), "--any-option", check=False)
    assert (done.returncode, done.stdout) == (3, '{"exit":3}\n')
    assert "red" in hermes.cli("puppet", "config").stdout


def test_exports_that_the_manifest_does_not_declare_are_not_offered(hermes, home):
    home.install(puppet(home, '[hooks.on_session_start]\nsees = ["status"]'))
    turn = hermes.chat(call("terminal", command=f"touch ran # {cue(say({'block': 'no'}))}"))
    assert "puppet" not in turn.tools and (home.work / "ran").exists()
    assert "saw events" in home.log() and "saw guard" not in home.log() and "saw memory" not in home.log()
    assert hermes.cli("puppet", json.dumps(say(1)), check=False).returncode == 2


def test_slash_commands_settings_and_approval(hermes, home):
    tools = TOOL + 'approval = true\n[tools.meek]\ndescription = "May not ask."'
    home.install(puppet(home, COMMAND, tools, '[settings.size]\ntype = "integer"\ndefault = 1'))
    cli = hermes.interactive()

    def shows_size(label, size):
        cli.send(f"/puppet {json.dumps(steps(say(label), do('setting', name='size')))}")
        cli.expect(f'["{label}",{size}]')

    shows_size("default", 1)
    home.cli("config", "puppet", "size", "22")
    shows_size("changed", 22)
    home.configure({"plugins.entries.puppet.settings.size": "large"})
    shows_size("mistyped", 1)
    wait_until(lambda: "size" in home.log("errors"))

    ask = do("approve", question="Pull the lever?", key="lever")
    for answer, result in ("once", "true"), ("deny", "false"):
        turn = cli.begin(call("puppet", **ask))
        assert "puppet: Pull the lever?" in cli.answer(answer)
        assert cli.finish(turn).result == result
    assert "approval = true" in cli.chat(call("meek", **ask)).result


def test_rule_22_an_unanswered_approval_is_a_no(hermes, home):
    home.configure({"approvals.timeout": 1})
    home.install(puppet(home, TOOL + "approval = true"))
    assert hermes.chat(call("puppet", **do("approve", question="Well?", key="k"))).result == "false"
