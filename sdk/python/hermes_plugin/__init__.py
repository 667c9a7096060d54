"""Write a sandboxed Hermes Agent plugin as a `register(ctx)` in plugin.py.

`register` runs once, while the plugin is built, and each instance starts from the memory that it left. So every
import belongs at the top of a module, settings are read inside handlers, and what must outlive a call goes into
`ctx.state`.
"""

from ._context import Chat, Checkout, Context, ctx
from ._host import Denied, HostError
from ._http import HTTPError, Response
from ._state import State

__all__ = ["Chat", "Checkout", "Context", "Denied", "HTTPError", "HostError", "Response", "State", "ctx"]
