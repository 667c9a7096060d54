"""The network allowlist and the sender, through a real guest. Address classes are tested in the policy crate."""

import gzip
import hashlib
import itertools
import json
import socket
import subprocess
import threading
from collections import Counter

import psutil
import pytest

from tests.harness import BINARY, Disconnect, MockServer, Response, Runner, wait_until
from tests.host.granted import DENIED, UNRESOLVABLE, Puppet, pack, private_tls, rule, start, steps

FROM_SETTING = """
[settings.server]
type = "url"
{default}
[[network]]
url = {{ setting = "server" }}
allow = ["GET /*"]
"""
MEBIBYTE = 1 << 20


@pytest.fixture
def mock(serve):
    return serve(MockServer(lambda request: Response(200, "hello")))


@pytest.fixture
def silent():
    """A port that lets connections in and never reads or answers."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setblocking(False)
        yield listener


def streaming(serve, *chunks):
    """A server that sends `chunks` and then keeps its response open."""

    def body():
        yield from chunks
        server.pause()

    server = serve(MockServer(lambda request: Response.events(body())))
    return server


def connections(puppet):
    return psutil.Process(puppet.runner.process.pid).net_connections("tcp")


def test_rule_1_without_a_rule_nothing_is_sent_and_the_denial_names_the_lines(home, mock):
    puppet = start(home)
    assert puppet.fetch(f"{mock.url}/v1/x?q=private") == DENIED
    puppet.runner.close()
    assert not mock.requests
    assert "GET /v1/x" in puppet.runner.stderr and "[[network]]" in puppet.runner.stderr
    assert "private" not in puppet.runner.stderr
    assert start(home, rule(mock.url, "GET /v1/x")).fetch(f"{mock.url}/v1/x?q=1")["body"] == "hello"


@pytest.mark.parametrize("granted", [False, True])
def test_rule_2_sockets_give_nothing_even_where_http_is_allowed(home, silent, granted):
    port = silent.getsockname()[1]
    puppet = start(home, rule(f"http://127.0.0.1:{port}") if granted else "")
    assert puppet.do("sockets", port=port) == {"connect": False, "listen": False, "datagram": False, "lookup": False}
    with pytest.raises(BlockingIOError):
        silent.accept()
    answer = puppet.fetch(f"http://127.0.0.1:{port}/", first_byte_ms=50)
    assert answer == ({"code": "ConnectionReadTimeout"} if granted else DENIED)


def test_rule_3_scheme_host_port_and_method_must_all_match(home, mock, serve):
    other = serve(MockServer())
    puppet = start(home, rule(mock.url))
    for url in [other.url, mock.url.replace("http", "https"), mock.url.replace("127.0.0.1", "localhost")]:
        assert puppet.fetch(f"{url}/") == DENIED
    assert puppet.fetch(f"{mock.url}/", method="POST") == DENIED
    assert not mock.requests and not other.requests
    assert puppet.fetch(f"{mock.url}/")["status"] == 200


def test_rule_4_the_path_that_is_checked_is_the_path_that_is_sent(home, mock):
    puppet = start(home, rule(mock.url, "GET /v1/*"))
    for path in ["/v10", "/v1/../x", "/v1/%2e%2e/x", "/v1/..%2fx", "/v1/%252e%252e/x", "/v1/..;/x"]:
        assert puppet.fetch(mock.url + path) == DENIED, path
    assert puppet.fetch(f"http://user@127.0.0.1:{mock.port}/v1/x") == DENIED
    for path in ["/v1/@scope%2fname", "/v1/%40scope%2Fname", "/x/../v1/a?b=../c"]:
        assert puppet.fetch(mock.url + path)["status"] == 200
    assert [request.target for request in mock.requests] == ["/v1/@scope%2fname", "/v1/%40scope%2Fname", "/v1/a?b=../c"]


def test_rule_5_no_redirect_is_followed(home, mock, serve):
    redirecting = serve(MockServer(lambda request: Response(307, headers={"Location": f"{mock.url}/"})))
    answer = start(home, rule(redirecting.url) + rule(mock.url)).fetch(f"{redirecting.url}/")
    assert (answer["status"], answer["headers"]["location"]) == (307, f"{mock.url}/")
    assert not mock.requests


def test_rules_6_and_7_a_name_reaches_this_machine_only_if_the_operator_chose_it(home, mock):
    hosts = home.root / "hosts"
    hosts.write_text("127.0.0.1 service.test\n")
    own_hosts = ["unshare", "-rm", "sh", "-c", 'mount --bind "$0" /etc/hosts && exec "$@"', hosts]
    if subprocess.run([*own_hosts, "true"], capture_output=True).returncode:
        pytest.skip("a private /etc/hosts needs a mount namespace")
    url = f"http://service.test:{mock.port}"

    def fetch(grants, *flags):
        command = [*own_hosts, BINARY, "run", pack(home, grants), *flags]
        with Runner(command, home.env, home.work, home.new_log("run")) as runner:
            answer = json.loads(runner.tool("puppet_do", **steps({"do": "exchange", "url": f"{url}/"})))[0]
        return answer, runner.stderr

    for authors in [rule(url), FROM_SETTING.format(default=f'default = "{url}"')]:
        answer, log = fetch(authors)
        assert answer == DENIED and "resolves to 127.0.0.1" in log
    assert not mock.requests
    assert fetch(FROM_SETTING.format(default=""), "--set", f"server={url}")[0]["body"] == "hello"


def test_rule_7_a_rule_may_name_localhost(home, mock):
    url = f"http://localhost:{mock.port}"
    assert start(home, rule(url)).fetch(f"{url}/")["body"] == "hello"


def test_hermes_own_api_server_is_out_of_reach_even_for_the_operator(home, mock):
    home.install(pack(home, FROM_SETTING.format(default="")), {"server": mock.url})
    assert Puppet(home, "puppet", env={"API_SERVER_PORT": str(mock.port)}).fetch(f"{mock.url}/") == DENIED
    assert not mock.requests
    assert Puppet(home, "puppet").fetch(f"{mock.url}/")["status"] == 200


def test_rule_8_the_host_sets_the_headers_that_route_a_request(home, mock):
    forged = {"Host": "other.test", "X-Forwarded-Host": "other.test", "X-HTTP-Method-Override": "DELETE"}
    headers = {**forged, "Accept-Encoding": "br", "X-Own": "kept"}
    start(home, rule(mock.url, "POST /")).fetch(f"{mock.url}/", method="POST", headers=headers)
    [request] = mock.requests
    assert request.headers.get_all("Host") == [f"127.0.0.1:{mock.port}"]
    assert not set(forged.values()) & set(request.headers.values())
    assert [request.headers[name] for name in ["Accept-Encoding", "X-Own", "Content-Length"]] == ["gzip", "kept", "0"]


def test_connections_are_reused_and_no_request_is_repeated(home, serve):
    def handle(request):
        if request.path == "/cut":
            raise Disconnect
        return Response(503)

    server = serve(MockServer(handle))
    puppet = start(home, rule(server.url))
    assert puppet.fetch(f"{server.url}/a")["status"] == 503
    assert puppet.fetch(f"{server.url}/cut") == {"code": "ConnectionTerminated"}
    assert [request.path for request in server.requests] == ["/a", "/cut"]
    for _ in range(10):
        puppet.fetch(f"{server.url}/a")
    assert max(Counter(request.connection for request in server.requests).values()) > 2


def test_a_request_that_was_never_sent_says_so(home, mock, silent):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        codes = {
            f"http://127.0.0.1:{closed.getsockname()[1]}": "ConnectionRefused",
            f"http://{UNRESOLVABLE}": "DnsError",
            f"https://127.0.0.1:{mock.port}": "TlsProtocolError",
        }
        stalling = f"https://127.0.0.1:{silent.getsockname()[1]}"
        puppet = start(home, "".join(map(rule, [*codes, stalling])))
        for url, code in codes.items():
            assert puppet.fetch(f"{url}/") == {"code": code}
    # The clock for the first byte waits for the connection.
    assert puppet.fetch(f"{stalling}/", connect_ms=300, first_byte_ms=100) == {"code": "ConnectionTimeout"}
    assert not mock.requests


def test_https_trusts_the_systems_authorities_and_no_others(home, serve):
    context, authority = private_tls(home)
    server = serve(MockServer(lambda request: Response(200, "secure"), tls=context))

    assert start(home, rule(server.url)).fetch(f"{server.url}/") == {"code": "TlsCertificateError"}
    assert not server.requests
    trusting = start(home, rule(server.url), env={"SSL_CERT_FILE": str(authority)})
    assert trusting.fetch(f"{server.url}/")["body"] == "secure"


def test_the_users_proxy_carries_what_is_allowed_except_to_this_machine(home, mock, serve):
    proxy = serve(MockServer(lambda request: Response(200, "proxied")))
    remote = f"http://{UNRESOLVABLE}"
    puppet = start(home, rule(remote, "GET /a") + rule(mock.url), env={"HTTP_PROXY": f"http://localhost:{proxy.port}"})
    assert puppet.fetch(f"{remote}/a")["body"] == "proxied"
    assert puppet.fetch(f"{remote}/b") == DENIED
    assert puppet.fetch(f"{mock.url}/")["body"] == "hello"
    assert [request.target for request in proxy.requests] == [f"{remote}/a"]


def test_rule_15_a_guests_own_timeouts_are_honoured(home, serve):
    server = streaming(serve, "data: one\n\n")
    puppet = start(home, rule(server.url))
    assert puppet.fetch(f"{server.url}/", until="\n\n", first_byte_ms=2**63)["body"] == "data: one\n\n"
    assert puppet.fetch(f"{server.url}/", between_bytes_ms=50) == {"code": "ConnectionReadTimeout"}
    wait_until(lambda: not connections(puppet))


def test_rule_16_a_discarded_instance_closes_its_connections(home, serve, silent):
    server, waiting = streaming(serve, "data: one\n\n"), f"http://127.0.0.1:{silent.getsockname()[1]}"
    puppet = start(home, rule(server.url) + rule(waiting) + "[tasks.listen]")
    payloads = [json.dumps({"do": "exchange", "url": f"{url}/"}) for url in (server.url, waiting)]
    for payload in payloads:
        puppet.do("spawn", name="listen", payload=payload)
    server.wait_for()
    wait_until(lambda: len(connections(puppet)) == 2)
    for payload in payloads:
        puppet.do("cancel", name="listen", payload=payload)
    wait_until(lambda: not connections(puppet))
    assert puppet.fetch(f"{server.url}/", until="\n\n")["status"] == 200


def test_rule_16_no_request_outlives_its_call(home, serve):
    server = streaming(serve, "data: one\n\n")
    puppet = start(home, rule(server.url))
    assert puppet.fetch(f"{server.url}/", leak=True) is True
    wait_until(lambda: not connections(puppet))


def test_an_idle_connection_that_the_server_closed_is_not_used(home, mock):
    puppet = start(home, rule(mock.url))
    assert puppet.fetch(f"{mock.url}/")["status"] == 200
    mock.stop()
    wait_until(lambda: not connections(puppet))
    mock.start()
    assert puppet.fetch(f"{mock.url}/")["status"] == 200


def test_gzip_does_not_break_empty_responses_or_ranges(home, serve):
    server = serve(MockServer(lambda request: Response(int(request.path[1:]), b"", {"Content-Encoding": "gzip"})))
    puppet = start(home, rule(server.url, "GET /*", "HEAD /*"))
    for method, status in [("HEAD", 200), ("GET", 204), ("GET", 304)]:
        assert puppet.fetch(f"{server.url}/{status}", method=method)["bytes"] == 0
    puppet.fetch(f"{server.url}/206", headers={"Range": "bytes=0-9"})
    assert [server.requests[-1].headers[name] for name in ["Range", "Accept-Encoding"]] == ["bytes=0-9", "identity"]


def test_a_download_follows_a_few_redirects_but_not_to_another_private_host(home, serve):
    component = pack(home).read_bytes()

    def handle(request):
        moves = {"/moved": "/file", "/loop": "/loop", "/elsewhere": f"http://localhost:{server.port}/file"}
        return (
            Response(302, headers={"Location": moves[request.path]})
            if request.path in moves
            else Response(200, component)
        )

    server = serve(MockServer(handle))

    def install(path):
        digest = hashlib.sha256(component).hexdigest()
        return home.cli("install", server.url + path, "--sha256", digest, "--yes", check=False)

    assert "more than 5 times" in install("/loop").stderr
    assert "private address" in install("/elsewhere").stderr
    assert "/file" not in [request.path for request in server.requests]
    assert install("/moved").returncode == 0


def test_rule_17_a_response_is_capped_while_it_is_read_and_after_gzip(home, serve):
    zipped = {"Content-Encoding": "gzip"}
    answers = {
        "/document": lambda: Response(200, b"x" * 40_000_000),
        "/zipped": lambda: Response(200, gzip.compress(b"x" * 40_000_000, 1), zipped),
        "/endless": lambda: Response(200, itertools.repeat(b"x" * MEBIBYTE)),
        "/bomb": lambda: Response(200, gzip.compress(bytes(129 * MEBIBYTE), 1), zipped),
        "/announced": lambda: Response(200, b"", {"Content-Length": str(129 * MEBIBYTE)}),
        "/headers": lambda: Response(200, b"", {"X-Long": "x" * MEBIBYTE}),
    }
    server = serve(MockServer(lambda request: answers[request.path]()))
    puppet = start(home, rule(server.url))
    for path in ["/document", "/zipped"]:
        answer = puppet.fetch(server.url + path, discard=True)
        assert answer["bytes"] == 40_000_000 and "content-encoding" not in answer["headers"]
    for path in ["/endless", "/bomb", "/announced"]:
        assert puppet.fetch(server.url + path, discard=True) == {"code": "HttpResponseBodySize"}
    assert puppet.fetch(f"{server.url}/headers") == {"code": "HttpProtocolError"}
    assert psutil.Process(puppet.runner.process.pid).memory_info().rss < 128 * MEBIBYTE


def test_a_cut_response_is_an_error_and_not_a_shorter_body(home, serve):
    def body():
        yield "half"
        raise Disconnect

    server = serve(MockServer(lambda request: Response(200, body())))
    assert start(home, rule(server.url)).fetch(f"{server.url}/") == {"code": "HttpResponseIncomplete"}


def test_rule_17_a_request_body_is_capped_before_any_of_it_is_sent(home, mock):
    puppet = start(home, rule(mock.url, "PUT /"))
    upload = {"method": "PUT", "body": "x" * 4096}
    assert puppet.fetch(f"{mock.url}/", body_times=32 * 256 + 1, **upload) == {"code": "HttpRequestBodySize"}
    assert not mock.requests
    assert puppet.fetch(f"{mock.url}/", body_times=32 * 256, **upload)["status"] == 200
    assert len(mock.requests[0].body) == 32 * MEBIBYTE


def test_rule_17_open_requests_are_capped_and_take_no_threads(home, serve):
    released, threads = threading.Event(), []

    def handle(request):
        if len(server.requests) == 256:
            threads.append(psutil.Process(puppet.runner.process.pid).num_threads())
            released.set()
        released.wait()
        return Response(200, "unread")

    server = serve(MockServer(handle))
    puppet = start(home, rule(server.url))
    assert puppet.fetch(f"{server.url}/", times=260) == {"200": 256, "ConnectionLimitReached": 4}
    assert threads[0] < 32 + psutil.cpu_count()
    assert puppet.fetch(f"{server.url}/")["status"] == 200


def test_an_instance_can_make_more_requests_than_it_has_handles(home, mock):
    request = {"do": "exchange", "url": f"{mock.url}/"}
    assert start(home, rule(mock.url)).do("repeat", times=5000, step=request)["status"] == 200
    assert len(mock.requests) == 5000
