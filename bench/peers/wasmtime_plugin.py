"""The bare guard as a core module, called through wasmtime-py."""

import json
import threading
from pathlib import Path
from typing import Any

import wasmtime


def register(ctx: Any) -> None:
    store = wasmtime.Store()
    module = wasmtime.Module.from_file(store.engine, Path(__file__).with_name("guest.wasm"))
    exports = wasmtime.Instance(store, module, []).exports(store)
    memory, reserve, run = exports["memory"], exports["reserve"], exports["check"]
    lock = threading.Lock()

    def check(tool_name: str, args: dict[str, Any], **_: object) -> Any:
        if tool_name != "terminal":
            return None
        data = json.dumps({"args": {"command": args["command"]}}).encode()
        with lock:
            memory.write(store, data, reserve(store, len(data)))
            address, length = divmod(run(store), 1 << 32)
            return json.loads(memory.read(store, address, address + length)) if length else None

    ctx.register_hook("pre_tool_call", check)
