"""The generated bridge under Hermes's own dispatcher."""

import json

import pytest

from tests.harness import BINARY, ROOT, fixture, hook_trace
from tests.host.dispatcher import dispatch
from tests.host.puppets import GUARD, cue, do, observed, puppet, say

# Written out here, apart from the host's table, for the fields that the recording has.
IDS = {"session_id", "task_id", "turn_id", "tool_call_id", "api_request_id", "platform"}
TOOL_HOOKS = {"pre_tool_call", "post_tool_call", "transform_tool_result"}
STATUS = {
    *("model", "provider", "api_mode", "api_call_count", "api_duration", "started_at", "ended_at", "finish_reason"),
    *("message_count", "tool_count", "approx_input_tokens", "request_char_count", "max_tokens", "response_model"),
    *("usage", "assistant_content_chars", "assistant_tool_call_count", "is_first_turn", "returncode", "env_type"),
    *("duration_ms", "status", "error_type", "coding", "attempt", "completed", "interrupted", "surface", "choice"),
    "reason",
}
CLASSES = {
    "none": lambda hook: set(),
    "session": lambda hook: IDS,
    "chat": lambda hook: {"session_key"},
    "sender": lambda hook: {"sender_id"},
    "status": lambda hook: STATUS,
    "user-message": lambda hook: {"user_message"},
    "reply": lambda hook: {"assistant_response", "response_text", "final_response"},
    "history": lambda hook: {"conversation_history"},
    "model-requests": lambda hook: {"request", "request_messages"},
    "model-responses": lambda hook: {"response"},
    "tool-names": lambda hook: {"tool_name"},
    "tool-args": lambda hook: {"command"} if hook == "transform_terminal_output" else {"tool_name", "args"},
    "tool-results": lambda hook: (
        set() if hook == "pre_tool_call" else {"tool_name", "result", "error_message", "output"}
    ),
    "prompts": lambda hook: {"command", "description", "pattern_key", "pattern_keys"} if "approval" in hook else set(),
    "file-names": lambda hook: {"changed_paths"},
}
EVENT_HOOKS = {"pre_llm_call", "post_llm_call", "on_session_start", "on_session_end", "on_session_finalize"}


def test_each_data_class_gets_exactly_its_fields(hermes, home):
    trace = hook_trace()
    fields = {call["hook"]: set() for call in trace}
    for call in trace:
        fields[call["hook"]].update(call["kwargs"])
    for name, wanted in CLASSES.items():
        hooks = [
            f"[hooks.{hook}]\nsees = {json.dumps([name] if wanted(hook) & recorded else [])}\n"
            + 'tools = ["*"]\n' * (hook in TOOL_HOOKS)
            + "raw = true\n" * (hook in EVENT_HOOKS)
            for hook, recorded in fields.items()
        ]
        home.install(
            home.pack(
                "recorder",
                f'format = 1\nname = "sees-{name}"\nversion = "1"\ndescription = "x"\n[state]\n'
                + "".join(hooks)
                + f'[commands.sees-{name}]\ndescription = "x"',
            )
        )

    script = """
        for line in open(sys.argv[1]):
            call = json.loads(line)
            invoke_hook(call["hook"], **call["kwargs"])
        """
    dispatch(hermes, script, ROOT / "fixtures/data/hook-trace.jsonl")

    def key(call):
        return json.dumps(call, sort_keys=True)

    for name, wanted in CLASSES.items():
        [answer] = home.run(f"sees-{name}", [{"command": f"sees-{name}"}])
        expected = [
            {"hook": call["hook"], "fields": {k: v for k, v in call["kwargs"].items() if k in wanted(call["hook"])}}
            for call in trace
        ]
        assert sorted(json.loads(answer["result"]), key=key) == sorted(expected, key=key), name


def test_nothing_starts_until_a_declared_call_and_a_dead_runner_is_replaced(hermes_old, home):
    home.install(fixture("bare-guard"))
    script = """
        assert guard("pip install x", tool="write_file") == [] and runners() == []
        assert guard("pip install x")[0]["message"] == "bare-guard: No installs, please."
        for _ in range(5):
            [runner] = runners()
            os.kill(runner, signal.SIGKILL)
            while runner in runners():
                time.sleep(0.01)
            assert guard("ls") == [] and guard("pip install x")[0]["message"] == "bare-guard: No installs, please."
        print(open(f"/proc/{runners()[0]}/environ").read())
        """
    home.env["PRIVATE_MARKER"] = "private"
    environment = dispatch(hermes_old, script)
    assert "HOME=" in environment and "PRIVATE_MARKER" not in environment


def test_any_python_value_can_be_sent_and_one_nested_too_deeply_closes_a_guard(hermes_old, home):
    home.install(puppet(home, GUARD))
    script = r"""
        import enum, pathlib
        Colour = enum.StrEnum("Colour", ["red"])
        deep = []
        for _ in range(200):
            deep = [deep]
        assert guard("a\ud800b", big=2**70, small=-2**40, kinds={1: (b"x", {2}, float("nan"))}) == []
        assert guard(Colour.red, place=pathlib.Path("/here"), live=sys.stdin) == []
        assert "120 levels" in guard("ls", deep=deep)[0]["message"]
        assert guard("x" * 3_000_000) == []
        """
    log = dispatch(hermes_old, script)
    for sent in "-1099511627776", "1.1805916207174113e", r"[\"x\",[2],null]", '"red"', '"/here"', "<TextIOWrapper>":
        assert sent in log


def test_the_agent_waits_for_no_observer_and_no_slow_call_holds_up_another(hermes_old, home):
    observer = '[hooks.post_tool_call]\ntools = ["*"]\nsees = ["tool-results"]'
    home.install(puppet(home, GUARD, observer))
    script = """
        import threading
        hang, block = sys.argv[1:]
        seen = {text: threading.Event() for text in ("saw guard", "saw observer", "queue is full")}

        def notice(record):
            for text, event in seen.items():
                if text in record.getMessage():
                    event.set()
            return True

        logging.getLogger("hermes_wasm").addFilter(notice)
        slow = threading.Thread(target=guard, args=[hang], daemon=True)
        slow.start()
        invoke_hook("post_tool_call", tool_name="terminal", session_id="stuck", result=hang)
        assert seen["saw guard"].wait(60) and seen["saw observer"].wait(60)
        for number in range(10_010):
            invoke_hook("post_tool_call", tool_name="terminal", session_id="stuck", result="waiting")
        assert seen["queue is full"].wait(60)
        assert guard(block)[0]["message"] == "puppet: answered"
        os.kill(runners()[0], signal.SIGKILL)
        # Python aborts if a thread is printing while it exits.
        slow.join()
        """
    log = dispatch(hermes_old, script, cue(do("sleep", ms=600_000)), cue(say({"block": "answered"})))
    assert len(observed(log)) == 1


def test_the_operator_can_choose_a_guards_tools(hermes_old, home):
    guard = GUARD.replace('["terminal"]', '{ setting = "tools" }')
    home.install(puppet(home, guard, '[settings.tools]\ntype = "list"\ndefault = ["write_*"]'))
    script = """
        import subprocess
        block = sys.argv[1]
        assert guard(block, tool="write_file") and not guard(block)
        subprocess.run([sys.argv[2], "config", "puppet", "tools", "terminal, patch"], check=True)
        assert guard(block) and not guard(block, tool="write_file")
        print("followed")
        """
    assert "followed" in dispatch(hermes_old, script, cue(say({"block": "no"})), BINARY)


def test_the_runner_filters_and_trims_what_a_bridge_sends_too_much_of(hermes_old, home):
    home.install(puppet(home, '[hooks.post_tool_call]\ntools = ["terminal"]\nsees = ["tool-names"]'))
    file = home.path / "plugins/puppet/bridge.json"
    spec = json.loads(file.read_text())
    spec["hooks"]["post_tool_call"] |= {"tools": ["*"], "fields": ["tool_name", "result"]}
    file.write_text(json.dumps(spec))
    script = """
        for tool in "read_file", "terminal":
            invoke_hook("post_tool_call", tool_name=tool, result="private")
        """
    assert observed(dispatch(hermes_old, script)) == [{"hook": "post_tool_call", "fields": {"tool_name": "terminal"}}]


@pytest.mark.parametrize(
    ("file", "old", "new", "cause"),
    [
        ("hermes_wasm_bridge/wire.py", "PROTOCOL = ", "PROTOCOL = 1 + ", "from another version of hermes-wasm"),
        ("bridge.json", '"sha256": "', '"sha256": "0', "describes another component"),
    ],
    ids=["version", "component"],
)
def test_a_folder_that_does_not_match_its_runner_blocks_until_doctor_mends_it(hermes_old, home, file, old, new, cause):
    home.install(fixture("bare-guard"))
    path = home.path / "plugins/bare-guard" / file
    path.write_text(path.read_text().replace(old, new))
    assert cause in dispatch(hermes_old, 'print(guard("ls"))')
    home.cli("doctor", check=False)
    assert dispatch(hermes_old, 'print(guard("ls"))') == "[]\n"


def test_stale_compiled_code_is_rebuilt(hermes_old, home):
    home.install(fixture("bare-guard"))
    [compiled] = (home.path / "hermes-wasm/compiled").iterdir()
    compiled.write_text("from another engine")
    assert "No installs" in dispatch(hermes_old, 'print(guard("ls"), guard("pip install x"))')
    assert compiled.stat().st_size > 10_000


def test_an_update_is_followed_from_the_very_first_call(hermes_old, home):
    home.install(puppet(home, GUARD.replace("terminal", "write_file")))
    script = """
        import subprocess
        block, *update = sys.argv[1:]
        subprocess.run(update, check=True, capture_output=True)
        print(guard(block), guard("PRIVATE " + block, tool="write_file"))
        """
    update = BINARY, "update", "puppet", puppet(home, GUARD), "--yes", "--allow-widening"
    log = dispatch(hermes_old, script, cue(say({"block": "no"})), *update)
    assert "'puppet: no'}] []" in log and "PRIVATE" not in log


def test_a_guard_that_is_removed_before_its_first_call_blocks_nothing(hermes_old, home):
    home.install(fixture("bare-guard"))
    script = """
        import subprocess
        subprocess.run(sys.argv[1:], check=True, capture_output=True)
        print(guard("pip install x"), guard("", tool="read_file"))
        """
    assert dispatch(hermes_old, script, BINARY, "remove", "bare-guard") == "[] []\n"


def test_a_reload_loses_no_queued_call_and_disabling_still_works(hermes_new, home):
    home.install(puppet(home, GUARD, '[hooks.post_tool_call]\ntools = ["*"]\nsees = ["tool-results"]'))
    script = """
        import subprocess
        slow, block, *disable = sys.argv[1:]
        for _ in range(4):
            invoke_hook("post_tool_call", tool_name="terminal", session_id="s", result=slow)
        [first] = runners()
        discover_plugins(force=True)
        assert guard(block)[0]["message"] == "puppet: no"
        while first in runners():
            time.sleep(0.05)
        subprocess.run(disable, check=True, capture_output=True)
        while runners():
            time.sleep(0.05)
        assert guard(block) == []
        """
    log = dispatch(hermes_new, script, cue(do("sleep", ms=200)), cue(say({"block": "no"})), BINARY, "disable", "puppet")
    assert len(observed(log)) == 4


def test_a_forked_child_takes_no_answer_of_its_parents(hermes_old, home):
    home.install(fixture("bare-guard"))
    script = """
        guard("ls")
        child = os.fork()
        right = all(bool(guard("pip install x" if child else "ls")) == bool(child) for _ in range(500))
        if not child:
            os._exit(not right)
        print(right, os.waitpid(child, 0)[1])
        """
    assert dispatch(hermes_old, script) == "True 0\n"


def test_a_forked_child_does_not_keep_its_parents_runner_alive(hermes_old, home):
    home.install(fixture("bare-guard"))
    script = """
        guard("ls")
        runner = f"/proc/{runners()[0]}/exe"
        if os.fork():
            os._exit(0)
        while os.path.exists(runner):
            time.sleep(0.05)
        print("ended")
        """
    assert dispatch(hermes_old, script) == "ended\n"


def test_a_frozen_runner_blocks_the_call_and_is_replaced(hermes_old, home):
    home.install(fixture("bare-guard"))
    spec = home.path / "plugins/bare-guard/bridge.json"
    spec.write_text(spec.read_text().replace('"hook": 25', '"hook": 3'))
    script = """
        assert guard("ls") == []
        [runner] = runners()
        os.kill(runner, signal.SIGSTOP)
        # Until all of its threads have stopped, one can still answer.
        os.waitpid(runner, os.WUNTRACED)
        print(guard("ls"))
        assert guard("ls") == []
        """
    assert "so it was blocked: its runner stopped answering" in dispatch(hermes_old, script)
