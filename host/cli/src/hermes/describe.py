"""Print what the Hermes of this interpreter has. Its source is read, not imported, which would take seconds."""

import importlib.metadata
import importlib.util
import json
import re
import sys
from pathlib import Path

spec = importlib.util.find_spec("hermes_cli")
if not spec or not spec.origin:
    sys.exit(1)
package = Path(spec.origin).parent
bundled = package.parent / "plugins"
source = (package / "plugins.py").read_text(encoding="utf-8")
hooks = re.search(r"^VALID_HOOKS\b[^{]*\{(.*?)^\}", re.sub(r"#.*", "", source), re.MULTILINE | re.DOTALL)
version = re.search(r'^__version__ = "(.+)"', Path(spec.origin).read_text(encoding="utf-8"), re.MULTILINE)
entry_points = importlib.metadata.entry_points()
(launcher, *_) = [*entry_points.select(group="console_scripts", name="hermes"), None]

stamp = package.parent / "install-stamp.json"
versions = [
    stamp.exists() and json.loads(stamp.read_bytes()).get("baseVersion"),
    version and version[1],
    launcher and launcher.dist and launcher.dist.version,
]

description = {
    # A checkout of a newer Hermes calls itself 0.0.0 until it is stamped.
    "version": next((found for found in versions if found and found != "0.0.0"), "(unnumbered)"),
    "hooks": re.findall(r'"(\w+)"', hooks[1]) if hooks else None,
    "injects_into_chats": "allow_gateway_injection" in source,
    "has_computer_providers": (bundled / "computer_use").is_dir(),
    "bundled_plugins": [
        manifest.parent.name
        for kind in ("*", "memory/*", "computer_use/*")
        for manifest in bundled.glob(f"{kind}/plugin.yaml")
    ],
    "packaged_plugins": [
        point.name
        for kind in ("plugins", "memory_providers")
        for point in entry_points.select(group=f"hermes_agent.{kind}")
    ],
}
print(json.dumps(description))
