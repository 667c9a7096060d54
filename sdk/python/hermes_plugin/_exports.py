"""The WIT exports, in Hermes's terms. componentize-py takes the classes that the plugin's world names."""

import io
import json
from contextlib import redirect_stderr, redirect_stdout
from typing import Any

from wit_world import exports
from wit_world.imports import context, types

from ._calling import exported, invoke
from ._context import registered
from ._host import as_str

__all__ = [
    "ArgumentRewriter",
    "Cli",
    "Commands",
    "ContextAdder",
    "Events",
    "Guard",
    "MemoryProvider",
    "Observer",
    "ReplyRewriter",
    "ResultRewriter",
    "TerminalRewriter",
    "Tools",
    "Worker",
]

Fields = dict[str, Any]


def _hook(name: str, /, **fields: object) -> Any:
    return invoke(registered["hooks"][name], **fields)


def _text(parts: list[Any]) -> str:
    return "\n".join(part.value for part in parts if isinstance(part, types.Part_Text))


def _optional(value: object) -> str | None:
    return None if value is None else as_str(value)


def _parse(text: str | None) -> Any:
    return json.loads(text or "[]")


def _call(call: Any) -> Fields:
    values = {argument.name: argument.value for argument in call.arguments}
    args = {name: v.value if isinstance(v, types.Value_Text) else json.loads(v.value) for name, v in values.items()}
    return {"tool_name": call.tool, "args": args}


def _turn(turn: Any) -> Fields:
    history = _parse(turn.history)
    return {"user_message": _text(turn.message), "conversation_history": history, "is_first_turn": turn.first}


def _case(variant: object) -> tuple[str, Any]:
    return type(variant).__name__.partition("_")[2], getattr(variant, "value", None)


class Guard:
    @exported
    def check(self, call: Any) -> Any:
        match answer := _hook("pre_tool_call", **_call(call)):
            case None:
                return exports.guard.Verdict_Pass()
            case {"action": "block"}:
                return exports.guard.Verdict_Block(as_str(answer.get("message", "")))
            case {"action": "approve"}:
                message = as_str(answer.get("message", ""))
                question = exports.guard.Question(message, as_str(answer.get("rule_key", message)))
                return exports.guard.Verdict_Ask(question)
        raise ValueError(f'a guard answers None, or a dict whose "action" is "block" or "approve", not {answer!r}')


class ArgumentRewriter:
    @exported
    def rewrite(self, call: Any) -> list[Any]:
        # Parsed twice, since a handler may change what it is given.
        before, answer = _call(call)["args"], _hook("tool_request", **_call(call))
        after = answer["args"] if answer else before
        if removed := before.keys() - after.keys():
            raise ValueError(f"an argument can be changed but not removed: {', '.join(sorted(removed))}")
        changed = {name: value for name, value in after.items() if name not in before or before[name] != value}
        return [types.Argument(as_str(name), types.Value_Json(json.dumps(value))) for name, value in changed.items()]


class ResultRewriter:
    @exported
    def rewrite(self, call: Any, outcome: list[Any]) -> list[Any] | None:
        text = _optional(_hook("transform_tool_result", **_call(call), result=_text(outcome)))
        return None if text is None else [types.Part_Text(text)]


class TerminalRewriter:
    @exported
    def rewrite(self, run: Any) -> str | None:
        fields = {"command": run.command, "output": run.output, "returncode": run.exit_code}
        return _optional(_hook("transform_terminal_output", **fields))


class ReplyRewriter:
    @exported
    def rewrite(self, reply: str) -> str | None:
        return _optional(_hook("transform_llm_output", response_text=reply))


class ContextAdder:
    @exported
    def add(self, turn: Any) -> str | None:
        answer = _hook("pre_llm_call", **_turn(turn))
        return _optional(answer.get("context") if isinstance(answer, dict) else answer)


class Events:
    @exported
    def notify(self, event: Any) -> None:
        match _case(event):
            case "SessionStarted", _:
                _hook("on_session_start")
            case "TurnStarted", turn:
                _hook("pre_llm_call", **_turn(turn))
            case "Replied", turn:
                fields = {"user_message": _text(turn.message), "conversation_history": _parse(turn.history)}
                _hook("post_llm_call", assistant_response=_text(turn.reply), **fields)
            case "TurnEnded", end:
                fields = {name: getattr(end, name) for name in ("completed", "interrupted", "failed", "reason")}
                _hook("on_session_end", turn_exit_reason=end.exit_reason, **fields)
            case "RequestFailed", failure:
                fields = {name: getattr(failure, name) for name in ("status_code", "retryable", "reason")}
                _hook("api_request_error", error={"message": failure.message}, **fields)
            case "InputRequested", wait:
                _hook("on_human_input_request", **vars(wait))
            case "InputResolved", wait:
                _hook("on_human_input_resolved", **vars(wait))
            case "SessionReset", _:
                _hook("on_session_reset")
            case "SessionFinalized", _:
                _hook("on_session_finalize")


class Observer:
    @exported
    def observe(self, hook: str, fields: str) -> None:
        _hook(hook, **json.loads(fields))


class Tools:
    @exported
    def call(self, name: str, arguments: str) -> list[Any]:
        answer = invoke(registered["tools"][name], json.loads(arguments))
        return [types.Part_Text(as_str(answer if isinstance(answer, str) else json.dumps(answer, ensure_ascii=False)))]


class Commands:
    @exported
    def run(self, name: str, arguments: str) -> str:
        return _optional(registered["commands"][name](arguments)) or ""


class Cli:
    @exported
    def run(self, name: str, arguments: list[str]) -> Any:
        with redirect_stdout(io.StringIO()) as stdout, redirect_stderr(io.StringIO()) as stderr:
            try:
                status = registered["cli"][name](arguments)
            except SystemExit as end:
                status = end.code
        if isinstance(status, str):
            print(status, file=stderr)
            status = 1
        return exports.cli.Output(as_str(stdout.getvalue()), as_str(stderr.getvalue()), int(status or 0) % 256)


class Worker:
    @exported
    def run(self, name: str, payload: str) -> None:
        registered["tasks"][name](payload)


def _memory(method: str, /, *arguments: object, **fields: object) -> Any:
    handler = getattr(registered["memory"][""], method, None)
    return handler and invoke(handler, *arguments, **fields)


class MemoryProvider:
    @exported
    def initialize(self) -> None:
        _memory("initialize", session_id=context.session_id(), agent_context=context.agent_context())

    @exported
    def system_prompt(self) -> str:
        return _optional(_memory("system_prompt_block")) or ""

    @exported
    def recall(self, message: list[Any]) -> Any:
        text = _optional(_memory("prefetch", _text(message))) or ""
        return exports.memory_provider.Recollection(text, 1 if text else 0)

    @exported
    def notify(self, event: Any) -> None:
        match _case(event):
            case "TurnStarted", message:
                _memory("on_turn_start", turn_number=None, message=_text(message))
            case "TurnCompleted", turn:
                _memory("sync_turn", _text(turn.message), _text(turn.reply), messages=_parse(turn.history))
            case "PrepareRecall", message:
                _memory("queue_prefetch", _text(message))
            case "MemoryWritten", write:
                metadata = {"previous_content": write.previous, "old_text": write.fragment}
                _memory("on_memory_write", write.action, write.target, write.content, metadata=metadata)
            case "Delegated", work:
                _memory("on_delegation", work.task, work.outcome)
            case "Compressing", history:
                _memory("on_pre_compress", _parse(history))
            case "SessionSwitched", (previous, reset):
                _memory("on_session_switch", context.session_id(), parent_session_id=previous, reset=reset)
            case "SessionEnded", history:
                _memory("on_session_end", _parse(history))
