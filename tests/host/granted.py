"""The puppet guest, packed with the grants that a test gives it."""

import json
import ssl
import textwrap

HEADER = """\
format = 1
name = "{name}"
version = "0.1.0"
description = "Does as it is told."
sees = ["working-folder"]

[tools.{name}_do]
description = "Performs an action."
parameters = {{ type = "object", properties = {{ do = {{ type = "string" }} }} }}
"""

DENIED = {"code": "HttpRequestDenied"}

# No resolver can send a label this long, so not even a faulty host could look it up.
UNRESOLVABLE = "x" * 64 + ".test"


def pack(home, grants="", name="puppet"):
    return home.pack("puppet", HEADER.format(name=name) + textwrap.dedent(grants))


def rule(url, *allow):
    return f"\n[[network]]\nurl = {json.dumps(url)}\nallow = {json.dumps(allow or ['GET /*'])}\n"


def steps(*actions):
    """The tool's arguments for several actions. Each one's failure is its own `{"error": ...}`."""
    return {"do": "all", "steps": list(actions)}


def private_tls(home):
    """A TLS context for a mock, and the file of the authority that a client must trust."""
    authority, certificate = home.root / "authority.pem", home.root / "certificate.pem"

    def issue(path, *flags):
        key = ["-nodes", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-keyout", f"{path}.key"]
        home.execute("openssl", "req", "-x509", "-subj", f"/CN={path.stem}", *key, "-out", path, *flags)

    issue(authority)
    extensions = ["-addext", "subjectAltName=IP:127.0.0.1,DNS:localhost", "-addext", "basicConstraints=CA:FALSE"]
    issue(certificate, "-CA", authority, "-CAkey", f"{authority}.key", *extensions)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, f"{certificate}.key")
    return context, authority


class Puppet:
    """A running puppet. `plugin` is a packed file, or the name of an installed one."""

    def __init__(self, home, plugin, settings=None, env=None, name="puppet"):
        self.runner = home.runner(plugin, settings=settings, env=env)
        self.tool = f"{name}_do"

    def do(self, action, /, **fields):
        return json.loads(self.runner.tool(self.tool, **steps({"do": action, **fields})))[0]

    def fetch(self, url, **options):
        return self.do("exchange", url=url, **options)


def start(home, grants="", settings=None, env=None):
    return Puppet(home, pack(home, grants), settings, env)
