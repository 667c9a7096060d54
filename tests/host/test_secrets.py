"""Secrets: the guest gets only those that it may read, and a bound one goes only to its destination."""

import base64
import gzip
import json
from urllib.parse import quote

import pytest

from tests.harness import MockServer, Response, call
from tests.host.dispatcher import dispatch
from tests.host.granted import DENIED, Puppet, pack, rule, start, steps

TOKEN = "invented/t0ken+for=tests"
ENV = {"SERVICE_TOKEN": TOKEN}
BEARER = '{ kind = "header", name = "Authorization", prefix = "Bearer " }'
FORMS = [TOKEN, quote(TOKEN, safe=""), base64.b64encode(TOKEN.encode()).decode(), TOKEN.replace("/", "\\/")]


def bound(url, place=BEARER, optional=False):
    credential = f'credential = {{ secrets = ["SERVICE_TOKEN"], place = {place} }}\n'
    return f"[secrets.SERVICE_TOKEN]\noptional = {json.dumps(optional)}\n{rule(url, 'GET /*', 'POST /*')}{credential}"


def echo(request):
    return Response(200, f"you sent {request.headers['Authorization']}")


@pytest.fixture
def service(serve):
    return serve(MockServer(echo))


@pytest.fixture
def other(serve):
    return serve(MockServer(echo))


def test_rule_12_the_guest_inherits_no_environment_and_reads_only_what_it_declared(home, service):
    grants = "[secrets.READABLE]\nread = true\n" + bound(service.url)
    puppet = start(home, grants, env={**ENV, "READABLE": "for-the-guest", "MARKER": "not-for-the-guest"})
    assert puppet.do("environment") == {}
    assert puppet.do("secret", name="READABLE") == "for-the-guest"
    for name in ["MARKER", "SERVICE_TOKEN"]:
        assert list(puppet.do("secret", name=name)) == ["error"]


def test_rule_13_only_its_own_destination_gets_a_bound_secret(home, service, other):
    puppet = start(home, bound(service.url) + rule(other.url), env=ENV)
    puppet.fetch(f"{service.url}/", headers={"Authorization": "the guest's own"})
    puppet.fetch(f"{other.url}/")
    assert service.requests[0].headers.get_all("Authorization") == [f"Bearer {TOKEN}"]
    assert "Authorization" not in other.requests[0].headers


def test_rule_13_a_secret_that_the_guest_met_elsewhere_cannot_leave_for_another_destination(home, service, other):
    puppet = start(home, bound(service.url) + rule(other.url, "POST /*"), env=ENV)
    for form in FORMS[:3]:
        assert puppet.fetch(f"{other.url}/?q={form}", method="POST") == DENIED
        assert puppet.fetch(f"{other.url}/", method="POST", headers={"X-Note": form}) == DENIED
        assert puppet.fetch(f"{other.url}/", method="POST", body="x" * 4090 + form) == DENIED
    assert not other.requests
    assert puppet.fetch(f"{other.url}/", method="POST", body="harmless")["status"] == 200
    assert puppet.fetch(f"{service.url}/", method="POST", body=TOKEN)["status"] == 200


@pytest.mark.parametrize(("env", "reason"), [({}, "is not set"), ({"SERVICE_TOKEN": "two\nlines"}, "holds a line")])
def test_rule_13_without_a_usable_required_secret_no_request_goes(home, service, env, reason):
    puppet = start(home, bound(service.url), env=env)
    assert puppet.fetch(f"{service.url}/") == DENIED
    puppet.runner.close()
    assert not service.requests and f"SERVICE_TOKEN {reason}" in puppet.runner.stderr
    assert start(home, bound(service.url, optional=True)).fetch(f"{service.url}/")["body"] == "you sent None"


@pytest.mark.parametrize("user", ["", "a", "ab"])
def test_rule_14_basic_authentication_is_sent_and_its_echo_redacted(home, service, user):
    puppet = start(home, bound(service.url, f'{{ kind = "basic", user = "{user}" }}'), env=ENV)
    body = puppet.fetch(f"{service.url}/")["body"]
    sent = base64.b64encode(f"{user}:{TOKEN}".encode()).decode()
    assert service.requests[0].headers["Authorization"] == f"Basic {sent}"
    assert body.endswith("[redacted]") and sent[8:16] not in body


def test_rule_14_no_echo_reaches_the_guest_or_a_log(home, serve):
    text = " ".join(FORMS)
    answers = {
        "/whole": Response(401, text, {"X-Echo": text}),
        "/split": Response(200, list(text)),
        "/zipped": Response(200, gzip.compress(text.encode()), {"Content-Encoding": "gzip"}),
        "/unreadable": Response(200, text, {"Content-Encoding": "br"}),
    }
    server = serve(MockServer(lambda request: answers.get(request.path, Response(404))))
    home.secrets(SERVICE_TOKEN=TOKEN)
    home.install(pack(home, bound(server.url)))
    puppet = Puppet(home, "puppet")
    redacted = " ".join(["[redacted]"] * len(FORMS))
    for path in ["/whole", "/split", "/zipped"]:
        assert puppet.fetch(server.url + path)["body"] == redacted
    assert puppet.fetch(f"{server.url}/whole", headers={"Range": "bytes=0-3"})["headers"]["x-echo"] == redacted
    assert "Range" not in server.requests[-1].headers
    assert puppet.fetch(f"{server.url}/unreadable") == {"code": "HttpResponseContentCoding"}

    puppet.fetch(f"{server.url}/{FORMS[1]}")
    assert puppet.fetch(f"{server.url}/{FORMS[1]}", method="DELETE") == DENIED
    puppet.do("log", message=text)
    puppet.runner.close()
    activity = "".join(path.read_text() for path in (home.path / "hermes-wasm/activity/puppet").glob("*.jsonl"))
    assert "SERVICE_TOKEN on GET" in activity and "DELETE" in activity and redacted in puppet.runner.stderr
    assert not any(form in activity + puppet.runner.stderr for form in FORMS)


def test_rule_14_a_stream_is_not_held_back_and_teaches_another_server_nothing(home, serve):
    def streaming(chunk):
        def body():
            yield chunk
            server.pause()

        server = serve(MockServer(lambda request: Response.events(body())))
        return server

    # Were the start of the secret held back for any server, that server could guess it letter by letter.
    service, guesser = streaming(f"data: {TOKEN}\n\n"), streaming(f"{TOKEN} {TOKEN[:9]}")
    puppet = start(home, bound(service.url) + rule(guesser.url), env=ENV)
    assert puppet.fetch(f"{service.url}/", until="\n\n")["body"] == "data: [redacted]\n\n"
    assert puppet.fetch(f"{guesser.url}/", until=TOKEN[:9])["body"] == f"[redacted] {TOKEN[:9]}"


def test_a_readable_secret_is_left_in_responses(home, serve):
    server = serve(MockServer(lambda request: Response(200, "account +15550100")))
    grants = '[secrets.URL]\nread = true\n[secrets.ACCOUNT]\nread = true\n[[network]]\nurl = { secret = "URL" }\n'
    puppet = start(home, grants + 'allow = ["GET /*"]', env={"URL": server.url, "ACCOUNT": "+15550100"})
    assert puppet.fetch(f"{server.url}/")["body"] == "account +15550100"


def test_a_bound_secret_in_real_hermes(hermes, home, service, other, serve):
    undeclared = serve(MockServer(echo))
    home.secrets(SERVICE_TOKEN=TOKEN)
    home.install(pack(home, bound(service.url) + rule(other.url)))
    fetches = [{"do": "exchange", "url": f"{server.url}/"} for server in (service, other, undeclared)]
    turn = hermes.chat(call("puppet_do", **steps(*fetches, {"do": "secret", "name": "SERVICE_TOKEN"})))

    own, foreign, refused, read = json.loads(turn.result)
    assert service.requests[0].headers["Authorization"] == f"Bearer {TOKEN}"
    assert (own["body"], foreign["body"]) == ("you sent Bearer [redacted]", "you sent None")
    assert refused == DENIED and not undeclared.requests and list(read) == ["error"]
    assert TOKEN not in json.dumps(turn.messages) + home.log()


@pytest.mark.parametrize("launcher", ["its own profile", "another profile"])
def test_the_processs_environment_is_only_for_the_profile_that_launched_it(hermes, home, launcher):
    home.install(pack(home, "[secrets.LAUNCHERS]\nread = true\n[secrets.OWN]\nread = true"))
    home.secrets(OWN="from its .env")
    env = {"LAUNCHERS": "from the process"}
    if launcher == "another profile":
        (other := home.path / "profiles/other").mkdir(parents=True)
        env["HERMES_HOME"] = str(other)
    home.env |= env
    script = """
        from tools.registry import registry
        print(registry.dispatch("puppet_do", json.loads(sys.argv[1])))
        """
    actions = steps(*({"do": "secret", "name": name} for name in ("LAUNCHERS", "OWN")))
    setup = f"import hermes_constants; hermes_constants.set_hermes_home_override({str(home.path)!r})"
    secrets = json.loads(dispatch(hermes, script, json.dumps(actions), setup=setup))
    assert secrets == [env["LAUNCHERS"] if launcher == "its own profile" else None, "from its .env"]
