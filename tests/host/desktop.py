"""Hermes's own `computer_use` tool without a model around it, driven line by line. Every input is approved."""

import hashlib
from concurrent.futures import ThreadPoolExecutor

import psutil

from fixtures.mocks.workspace_router import png
from tests.harness import Runner, wait_until

DRIVER = """
import contextlib, hashlib, io, json, sys
from plugins.computer_use import get_active_provider
from tools.computer_use import tool

def use(session, **arguments):
    result = tool.handle_computer_use(arguments, session_id=session)
    if isinstance(result, str):
        return json.loads(result)
    text, image = result["content"]
    return {"text": text["text"], "image": hashlib.sha256(image["image_url"]["url"].encode()).hexdigest()}

def doctor():
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        return get_active_provider().doctor(), printed.getvalue()

def is_available():
    return get_active_provider().is_available()

def release(session):
    return tool.release_computer_use_session(session)

for line in sys.stdin:
    function, arguments = json.loads(line).popitem()
    tool.reset_screenshot_dedup("one")
    print(json.dumps({"result": globals()[function](**arguments)}), flush=True)
"""


class Desktop(Runner):
    def __init__(self, hermes, **env):
        home = hermes.home
        home.configure({"model.supports_vision": True})
        command = [hermes.executable.with_name("python"), "-c", DRIVER]
        super().__init__(command, {**home.env, "HERMES_YOLO_MODE": "1", **env}, home.work, home.new_log("desktop"))
        home.cleanup.callback(self.kill)

    def use(self, action, session="one", **arguments):
        return self.result({"use": {"session": session, "action": action, **arguments}})

    def begin(self, action, **arguments):
        self._pending = ThreadPoolExecutor().submit(self.use, action, **arguments)

    def finish(self):
        return self._pending.result()

    def diagnosis(self):
        return self.result({"doctor": {}})

    def doctor(self):
        """The exit status, and the first word."""
        status, text = self.diagnosis()
        return status, text.split()[0]

    def is_available(self):
        return self.result({"is_available": {}})

    def release(self, session):
        return self.result({"release": {"session": session}})

    @staticmethod
    def digest_of_picture(padding):
        return hashlib.sha256(f"data:image/png;base64,{png(padding)}".encode()).hexdigest()


def is_running(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def wait_until_gone(process):
    """Wait for the end of a router and of its helper."""
    pids = [process[key] for key in ("pid", "helper") if key in process]
    wait_until(lambda: not any(map(is_running, pids)), "the router to end")
