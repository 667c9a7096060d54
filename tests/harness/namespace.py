"""A network namespace with loopback alone, so that neither Hermes nor a plugin can reach anything but our mocks."""

import fcntl
import os
import shutil
import socket
import struct
import subprocess
import sys

UNAVAILABLE = "needs a network namespace (Linux, with `unshare -rn` permitted)"

_OUTSIDE = "HERMES_WASM_OUTER_NETWORK"
_SIOCSIFFLAGS = 0x8914
_IFF_UP = 1


def is_isolated() -> bool:
    return _OUTSIDE in os.environ and os.environ[_OUTSIDE] != _current()


def isolate() -> bool:
    """Start this program again inside a new namespace. Returns True once there, or False if none can be made."""
    if is_isolated():
        with socket.socket() as control:
            fcntl.ioctl(control, _SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", _IFF_UP))
        return True
    unshare = ["unshare", "-n" if os.geteuid() == 0 else "-rn"]
    if not shutil.which("unshare") or subprocess.run([*unshare, "true"], capture_output=True).returncode:
        return False
    # A proxy is out of reach in there, and would take the requests that are meant for the mocks.
    env = {name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")}
    sys.stdout.flush()
    os.execvpe("unshare", [*unshare, sys.executable, *sys.orig_argv[1:]], {**env, _OUTSIDE: _current()})


def _current() -> str:
    return os.readlink("/proc/self/ns/net")
