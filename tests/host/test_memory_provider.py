"""The bridge's memory provider in real Hermes, for a plugin that asks for everything and one that asks for nothing."""

import json

import pytest

from tests.harness import call
from tests.host.puppets import TOOL, cue, puppet, say

EVERYTHING = 'sees = ["user-message", "reply", "history", "memory-writes"]\nmay = ["add-context"]'


@pytest.mark.parametrize("is_granted", [True, False], ids=["allowed", "refused"])
def test_a_provider_sees_and_adds_only_what_it_declares(hermes, home, is_granted):
    home.install(puppet(home, "[memory]", EVERYTHING if is_granted else "", TOOL))
    home.configure({"memory.provider": "puppet"})
    turn = hermes.chat(
        call("puppet", **say("pulled")),
        call("memory", action="add", target="memory", content="AN ENTRY"),
        "A REPLY",
        prompt=f"A MESSAGE {cue(say('A MEMORY'))}",
    )
    assert "pulled" in turn.results[0]
    assert ("A MEMORY" in turn.user_message.partition("<memory-context>")[2]) == is_granted
    assert ("The puppet remembers." in turn.system_prompt) == is_granted

    seen = "\n".join(line for line in home.log().splitlines() if "saw memory" in line)
    assert seen.count("saw memory initialize") == 1
    assert seen.index("TurnStarted") < seen.index("TurnCompleted") < seen.index("SessionEnded")
    assert [text in seen for text in ("A MESSAGE", "A REPLY", "AN ENTRY", "history: Some")] == [is_granted] * 4


def test_the_wizard_gets_plain_questions_and_a_provider_says_what_it_lacks(hermes_old, home):
    settings = """
        [settings.size]
        type = "integer"
        description = "Size\\u001b[2J"
        required = true
        [settings.shelves]
        type = "list"
        default = ["a"]
        """
    home.install(puppet(home, "[memory]", settings))
    printed = hermes_old.python("""
        import json
        from plugins.memory import load_memory_provider

        provider = load_memory_provider("puppet")
        facts = [[field["description"] for field in provider.get_config_schema()], provider.unavailable_reason()]
        try:
            provider.save_config({"size": "large", "shelves": "x, y"}, "")
        except Exception as error:
            facts.append(str(error))
        provider.save_config({"size": "-3"}, "")
        print(json.dumps([*facts, provider.is_available()]))
    """)
    questions, lack, refusal, is_available = json.loads(printed.splitlines()[-1])
    assert questions == ["shelves", "Size [2J"]
    assert lack.startswith("size must be set") and "size" in refusal and is_available
    assert home.config["plugins"]["entries"]["puppet"]["settings"] == {"shelves": ["x", "y"], "size": -3}
