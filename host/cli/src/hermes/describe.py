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

description = {
    "version": version[1] if version else launcher and launcher.dist and launcher.dist.version,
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
