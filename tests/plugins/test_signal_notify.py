"""signal-notify through `hermes-wasm run`, against the signal-cli mock."""

import itertools
import json
import math

import pytest

from fixtures.mocks.signal_cli import ACCOUNT, HOME_CHANNEL, SignalCli, Text
from tests.harness import Disconnect, MockServer, Response, hook, hook_trace, plugin, wait_until

SESSION = {"session_id": "20270102_171156_835e00", "platform": "cli"}
HERE = "[cli …6_835e00]"
TEST_COMMAND = {"cli": "signal-notify", "args": ["test"]}
AWAIT_QUEUE = {"cli": "signal-notify", "args": ["--help"]}
turn_ids = (f"turn-{number}" for number in itertools.count())


@pytest.fixture
def signal(serve):
    return serve(SignalCli())


@pytest.fixture
def play(home, signal):
    """Run hook lines to their end, and return the messages that were delivered."""

    def play(lines, **settings):
        answers = home.run(plugin("signal-notify"), lines, settings, signal.variables())
        assert answers == [{"result": None}] * len(lines)
        return signal.messages

    return play


@pytest.fixture
def runner(home, signal):
    return home.runner(plugin("signal-notify"), env=signal.variables())


def turn(reply="Done.", session=SESSION, **end):
    ids = {**session, "turn_id": next(turn_ids)}
    return [
        hook("pre_llm_call", user_message="Go.", **ids),
        hook("post_llm_call", assistant_response=reply, **ids),
        hook("on_session_end", **{"completed": True, "interrupted": False, **ids, **end}),
    ]


def question(kind, prompt):
    return hook("on_human_input_request", kind=kind, prompt=prompt, **SESSION)


def failure(turn_id, status, retryable, retry_count=0):
    error = {"type": "APIError", "message": "Out of\ncredit."}
    attempt = {"retryable": retryable, "retry_count": retry_count, "max_retries": 3}
    return hook(
        "api_request_error", turn_id=turn_id, status_code=status, reason="billing", error=error, **attempt, **SESSION
    )


def send_all(runner, lines):
    for line in [*lines, AWAIT_QUEUE]:
        runner.result(line)


def test_a_recorded_conversation_sends_each_reply_as_signal_cli_expects(play, signal):
    wanted = ("pre_llm_call", "post_llm_call", "on_session_end")
    play([line for line in hook_trace() if line["hook"] in wanted])
    assert signal.messages[1:] == [
        f"⏸ Hermes paused {HERE}\nThe release is on Friday; Ana is the contact.",
        f"⏸ Hermes paused {HERE}\nThe build directory is gone.",
    ]
    call = signal.requests[0].json()
    assert call["id"].removeprefix("signal_notify_").isdigit()
    assert call["params"] == {"account": ACCOUNT, "recipient": [HOME_CHANNEL], "message": signal.messages[0]}


def test_each_kind_of_question_has_its_label(play):
    kinds = {"clarify": "Which  branch?", "approval": "rm -rf build", "sudo": "", "pairing": "Code?"}
    assert play([question(kind, prompt) for kind, prompt in kinds.items()]) == [
        f"❓ Hermes is asking {HERE}\nWhich branch?",
        f"🔐 Hermes needs approval {HERE}\nrm -rf build",
        f"🔑 Hermes needs a sudo password {HERE}",
        f"❓ Hermes is waiting (pairing) {HERE}\nCode?",
    ]


def test_a_turns_end_is_sent_once_though_exit_reports_it_again(play):
    stopped = turn(completed=False, interrupted=True, turn_exit_reason="interrupted_by_user")
    again = {**stopped[-1]["kwargs"], "turn_exit_reason": None, "reason": "shutdown"}
    lines = [*stopped, hook("on_session_end", **again), hook("on_session_end", **{**again, "turn_id": ""})]
    assert play([*lines, *turn(completed=False, turn_exit_reason="max_iterations_reached(4/4)")]) == [
        f"⏹ Hermes stopped {HERE}\ninterrupted_by_user",
        f"❌ Hermes errored {HERE}\nmax_iterations_reached(4/4)",
    ]


def test_a_provider_failure_is_sent_once_a_turn_and_only_when_final(play):
    lines = [
        failure("recovers", 503, retryable=True),
        failure("rejected", 402, retryable=False),
        failure("rejected", 401, retryable=False),
        hook("on_session_end", turn_id="rejected", completed=False, failed=True, **SESSION),
        *(failure("exhausted", 500, retryable=True, retry_count=count) for count in range(3)),
    ]
    assert play(lines) == [
        f"❌ Hermes errored {HERE}\nbilling (HTTP {status}): Out of credit." for status in (402, 500)
    ]


def test_sessions_keep_their_own_replies(play):
    first, second = (turn(f"For {name}.", {"session_id": name, "platform": "telegram"}) for name in "ab")
    assert sorted(play([line for pair in zip(first, second, strict=True) for line in pair])) == [
        f"⏸ Hermes paused [telegram …{name}]\nFor {name}." for name in "ab"
    ]


def test_keys_never_leave_in_a_preview(play):
    key = "sk-" + "invented0" * 4
    assert play([*turn(f"Your key is {key}."), question("approval", f"curl -H 'Authorization: Bearer {key}'")]) == [
        f"⏸ Hermes paused {HERE}\nYour key is ***.",
        f"🔐 Hermes needs approval {HERE}\ncurl -H 'Authorization: Bearer ***'",
    ]


@pytest.mark.parametrize(("chars", "quoted"), [(6, "\nOne t…"), (0, ""), (-5, "")])
def test_reply_chars_limits_the_conversation_but_not_a_reason(play, chars, quoted):
    assert play([*turn("One\n\ntwo three"), *turn(failed=True)], reply_chars=chars) == [
        f"⏸ Hermes paused {HERE}{quoted}",
        f"❌ Hermes errored {HERE}\nturn failed",
    ]


def test_by_default_cron_subagents_and_signal_itself_send_nothing(play):
    platforms = ["cron", "subagent", "Signal", "tui"]
    lines = [line for name in platforms for line in turn(session={"session_id": name, "platform": name})]
    assert play(lines) == ["⏸ Hermes paused [tui …tui]\nDone."]


def test_lists_may_be_typed_with_commas_and_in_any_case(play):
    cron = turn(session={"session_id": "job", "platform": "cron"}, failed=True)
    lines = [*turn(failed=True), *cron, *turn(session={"session_id": "x", "platform": "tui"})]
    messages = play(lines, notify_on="FAILED, question", skip_platforms="CLI,signal")
    assert messages == ["❌ Hermes errored [cron …job]\nturn failed"]


@pytest.mark.parametrize(("seconds", "ends_sent"), [(3600, 0), (1e-9, 1)])
def test_the_threshold_holds_back_short_turns_but_no_question(play, seconds, ends_sent):
    start, *rest = turn()
    messages = play([start, question("clarify", "Sure?"), *rest], min_turn_seconds=seconds)
    assert [message[0] for message in messages] == ["❓"] + ["⏸"] * ends_sent


def test_a_group_gets_the_text_though_one_member_does_not(play, signal):
    signal.groups["aGVsbG8="] = ["+12025550102", "+12025550103"]
    signal.failures["+12025550102"] = "UNREGISTERED_FAILURE"
    play([*turn(), *turn()], recipient="group:aGVsbG8=")
    assert signal.texts == [Text("group:aGVsbG8=", f"⏸ Hermes paused {HERE}\nDone.")]


def test_a_repeat_is_suppressed_but_not_after_a_failed_send(runner, signal):
    signal.failures[HOME_CHANNEL] = "RATE_LIMIT_FAILURE"
    send_all(runner, turn())
    assert "RATE_LIMIT_FAILURE" in runner.stderr
    assert len(signal.requests) == 1

    signal.failures.clear()
    send_all(runner, [*turn(), *turn()])
    assert (len(signal.requests), len(signal.texts)) == (2, 1)
    assert "duplicate suppressed" in runner.stderr
    assert "Done." not in runner.stderr


def test_a_text_that_never_left_is_retried_and_then_given_up(runner, signal):
    signal.stop()
    send_all(runner, turn("Lost."))
    assert "send failed: could not connect" in runner.stderr

    for line in turn("Delayed."):
        runner.result(line)
    wait_until(lambda: runner.stderr.count("trying again") >= 3, "a retry")
    signal.start()
    runner.close()
    assert signal.messages == [f"⏸ Hermes paused {HERE}\nDelayed."]


def test_a_text_that_may_have_arrived_is_not_sent_again(home, serve, signal):
    def drop(_):
        raise Disconnect

    daemon = serve(MockServer(drop))
    home.run(plugin("signal-notify"), turn(), env={**signal.variables(), "SIGNAL_HTTP_URL": daemon.url + "//"})
    assert [request.path for request in daemon.requests] == ["/api/v1/rpc"]


def test_hooks_return_while_signal_cli_hangs(runner, signal):
    signal.delay = math.inf
    for line in turn("First."):
        runner.result(line)
    signal.wait_for()
    assert [runner.result(line) for line in turn("Second.")] == [None] * 3
    assert len(signal.requests) == 1
    assert "timed out" not in runner.stderr


def test_the_test_command_sends_a_message(runner, signal):
    assert "Sent." in json.dumps(runner.result(TEST_COMMAND))
    assert signal.texts == [Text(HOME_CHANNEL, "✅ Hermes can reach you on Signal")]


@pytest.mark.parametrize(
    ("variables", "cause"),
    [
        ({"SIGNAL_HOME_CHANNEL": "2025550101"}, "lacks its + and country code"),
        ({"SIGNAL_HOME_CHANNEL": "group:unknown"}, "Group not found"),
        ({"SIGNAL_HOME_CHANNEL": ""}, "neither recipient nor SIGNAL_HOME_CHANNEL is set"),
        ({"SIGNAL_ACCOUNT": "+12025550199"}, "-32602"),
        ({"SIGNAL_HTTP_URL": ""}, "SIGNAL_HTTP_URL is not set"),
    ],
)
def test_the_test_command_names_what_is_wrong(home, signal, variables, cause):
    [answer] = home.run(plugin("signal-notify"), [TEST_COMMAND], env={**signal.variables(), **variables})
    assert cause in json.dumps(answer)
    assert not signal.texts


def test_another_service_at_the_url_is_no_success(home, serve, signal):
    other = serve(MockServer(lambda _: Response.json({"ok": True})))
    [answer] = home.run(
        plugin("signal-notify"), [TEST_COMMAND], env={**signal.variables(), "SIGNAL_HTTP_URL": other.url}
    )
    assert "not signal-cli's" in json.dumps(answer)
