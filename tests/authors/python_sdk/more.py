"""The parts of the Python SDK that docs/capabilities.md has no example of. It shares that plugin's build."""

import datetime
import logging
import random


def register(ctx):
    ctx.register_middleware("tool_request", lambda args: {"args": {**args, "timeout": 5}})
    ctx.register_hook("transform_tool_result", lambda args, result: f"{args['path']}: {result}")
    ctx.register_hook(
        "transform_terminal_output", lambda command, output, returncode: f"{command} {output} {returncode}"
    )
    ctx.register_hook("transform_llm_output", lambda response_text: response_text.upper() or 5)
    ctx.register_hook("pre_llm_call", lambda **fields: {"context": repr(sorted(fields.items()))})
    for hook in ("post_llm_call", "api_request_error", "on_human_input_request", "on_session_start", "post_tool_call"):
        ctx.register_hook(hook, lambda **fields: logging.warning("saw %s", sorted(fields.items())))

    names = {"ctx": ctx, "datetime": datetime, "random": random, "seen": []}
    ctx.register_tool(name="evaluate", toolset="more", schema={}, handler=lambda args: eval(args["code"], names))
