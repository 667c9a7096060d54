"""Hermes's computer-use provider, for any plugin with `[computer_use]`. Hermes makes a backend for each session."""

from __future__ import annotations

import json
from collections.abc import Sequence
from typing import Any

from tools.computer_use.backend import ActionResult, CaptureResult, ComputerUseBackend, ComputerUseProvider, UIElement

from . import mcp_child
from .mcp_process import Command, StartError
from .plugin import Fields, Plugin, PluginError

HELD_IMAGES = 8
IMAGE_TYPES = ("image/png", "image/jpeg")


class InvalidArgumentsError(PluginError):
    """The model's arguments make no sense, so the plugin never got them."""


class Provider(ComputerUseProvider):  # type: ignore[misc]
    def __init__(self, plugin: Plugin) -> None:
        self._plugin = plugin

    @property
    def name(self) -> str:
        return self._plugin.name

    def create_backend(self, *, permission_mode: str) -> Backend:
        return Backend(self._plugin)

    def is_available(self) -> bool:
        try:
            if grant := self._plugin.spec["mcp"]:
                Command.configured(grant["server"], {})
        except StartError:
            return False
        return not self._plugin.operator.is_switched_off()

    def doctor(self) -> int:
        try:
            diagnosis = self._plugin.call(("computer", "doctor", {}, {}), _probe)["answer"]
        except PluginError as error:
            diagnosis = {"text": f"FAIL {self.name}: {error}", "healthy": False}
        print(diagnosis["text"])
        return 0 if diagnosis["healthy"] else 1


def _probe(question: Fields) -> tuple[int, str, str] | str:
    try:
        return mcp_child.probe(question["server"], question["env"], question["arguments"], question["seconds"])
    except StartError as error:
        return str(error)


class Exchange:
    """The MCP calls of one backend method. Images stay here, and the plugin gets a number for each."""

    def __init__(self, child: mcp_child.Child) -> None:
        self._child = child
        self._images: dict[int, Fields] = {}
        self._image_count = 0
        self.has_acted = False

    def answer(self, question: Fields) -> Fields:
        if question["is_action"]:
            # The runner counts too, but it is the process that runs the plugin's code.
            if self.has_acted:
                raise PluginError("one approved input allows one action")
            self.has_acted = True
        try:
            result = self._child.call(*(question[key] for key in ("server", "env", "tool", "arguments", "seconds")))
        except mcp_child.NotSentError as error:
            return {"not_sent": str(error)}
        except mcp_child.LostError as error:
            return {"lost": str(error)}
        except mcp_child.RejectedError as error:
            return {"rejected": str(error)}
        content = result.pop("content", [])
        return {
            "answered": {
                "texts": [str(item.get("text", "")) for item in content if item.get("type") == "text"],
                "images": [self._hold(item) for item in content if item.get("type") == "image"],
                "is_error": bool(result.pop("isError", False)),
                "extra": json.dumps(result),
            }
        }

    def picture(self, screenshot: int | Sequence[str]) -> tuple[str, str]:
        """The media type and base64 of a held image, or of one that the plugin supplied."""
        if isinstance(screenshot, int):
            if screenshot not in self._images:
                raise PluginError("its screenshot is no image of this call")
            screenshot = self._images[screenshot].get("mimeType", ""), self._images[screenshot].get("data", "")
        media_type, base64 = screenshot
        if media_type not in IMAGE_TYPES or not isinstance(base64, str):
            raise PluginError("a screenshot must be a PNG or JPEG")
        return media_type, base64

    def _hold(self, image: Fields) -> tuple[int, str]:
        self._image_count += 1
        self._images[self._image_count] = image
        self._images.pop(self._image_count - HELD_IMAGES, None)
        return self._image_count, str(image.get("mimeType", ""))


class Backend(ComputerUseBackend):  # type: ignore[misc]
    """Hermes lets one call at a time in, and calls a method that gives input only after its approval gate."""

    def __init__(self, plugin: Plugin) -> None:
        self._plugin = plugin
        self._child = mcp_child.Child()
        self._notes = ""
        # Hermes reads this, to refuse input that names another app and to capture after an input.
        self._last_app: str | None = None

    def start(self) -> None:
        """The child starts on first need: Hermes holds every session's lock during this."""

    def stop(self) -> None:
        self._child.stop()

    def is_available(self) -> bool:
        return Provider(self._plugin).is_available()

    def list_apps(self) -> Any:
        return self._call("list_apps", {}, Exchange(self._child))

    def list_windows(self) -> Any:
        return self._call("list_windows", {}, Exchange(self._child))

    def capture(self, mode: str = "som", app: str | None = None, pid: Any = None, window_id: Any = None) -> Any:
        exchange = Exchange(self._child)
        screen = self._call("capture", {"mode": mode, "app": app, "pid": pid, "window_id": window_id}, exchange)
        self._last_app = screen["app"] or None
        screenshot = screen.pop("screenshot")
        media_type, base64 = (None, None) if screenshot is None else exchange.picture(screenshot)
        screen["elements"] = [
            UIElement(index=number, role=role, label=label, bounds=tuple(bounds))
            for number, (role, label, bounds) in enumerate(screen["elements"], 1)
        ]
        size = len(base64 or "") * 3 // 4
        return CaptureResult(mode=mode, png_b64=base64, image_mime_type=media_type, png_bytes_len=size, **screen)

    def click(self, *, x: Any = None, y: Any = None, **fields: Any) -> Any:
        return self._perform("click", coordinate=[x, y], **fields)

    def drag(self, *, from_xy: Any = None, to_xy: Any = None, **fields: Any) -> Any:
        return self._perform("drag", from_coordinate=from_xy, to_coordinate=to_xy, **fields)

    def scroll(self, *, x: Any = None, y: Any = None, **fields: Any) -> Any:
        return self._perform("scroll", coordinate=[x, y], **fields)

    def type_text(self, text: str, **fields: Any) -> Any:
        return self._perform("type_text", text=text, **fields)

    def key(self, keys: str, **fields: Any) -> Any:
        return self._perform("key", keys=keys, **fields)

    def set_value(self, value: str, element: Any = None) -> Any:
        return self._perform("set_value", value=value, element=element)

    def focus_app(self, app: str, raise_window: bool = False) -> Any:
        return self._perform("focus_app", app=app, bring_to_front=raise_window)

    def _perform(self, method: str, **fields: Any) -> Any:
        exchange, action = Exchange(self._child), method.removesuffix("_text")
        try:
            outcome = self._call(method, fields, exchange)
        except InvalidArgumentsError as error:
            return ActionResult(ok=False, action=action, code="bad_request", message=str(error))
        except PluginError as error:
            outcome = {"code": "failed", "message": f"{self._plugin.name}: {error}", "uncertain": exchange.has_acted}
        self._last_app = outcome.get("target", self._last_app)
        return ActionResult(
            ok=outcome["code"] is None,
            action=action,
            code=outcome["code"],
            message=outcome["message"],
            meta=outcome.get("details") or {},
            # Without this, Hermes advises the model to give the input again in another way.
            effect="unverifiable" if outcome["uncertain"] else None,
        )

    def _call(self, method: str, fields: Fields, exchange: Exchange) -> Any:
        spec = self._plugin.spec
        context = self._plugin.context.describe([*spec["sees"], *spec["computer_use"]["sees"]], {})
        # A call that ends without an answer leaves no notes: they may no longer be true.
        notes, self._notes = self._notes, ""
        reply = self._plugin.call(("computer", method, {**fields, "notes": notes}, context), exchange.answer)
        self._notes = reply["notes"]
        if "invalid" in reply:
            raise InvalidArgumentsError(reply["invalid"])
        if "error" in reply:
            raise PluginError(reply["error"])
        return reply["answer"]
