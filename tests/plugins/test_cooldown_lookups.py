"""What cooldown asks its services, and how it takes their failures."""

import gzip
import re
import sqlite3
import threading
import time
from contextlib import closing

from tests.harness import ROOT, MockServer, Response, plugin
from tests.plugins import cooldown_guard

registries, start, guard = cooldown_guard.registries, cooldown_guard.start, cooldown_guard.guard

MANIFEST = (ROOT / "components/cooldown/manifest.toml").read_text()


def full_documents(registries):
    return [request.path for request in registries.requests_to("npm") if "install-v1" not in request.headers["Accept"]]


def test_an_ordinary_command_touches_neither_network_nor_disk(home, start, registries):
    home.install(plugin("cooldown"), registries.settings())
    guard = start(component="cooldown")
    for command in ("ls -la", "git add x && npm test", "npm ci", "echo pip install a"):
        assert guard.passes(command)
    assert registries.requests == [] and not list(home.path.glob("plugin-data/cooldown/*"))
    assert guard.asks("npm i a")
    assert registries.requests and list(home.path.glob("plugin-data/cooldown/*"))


def test_without_its_network_rules_it_makes_no_request(home, start, registries):
    registries.publish("npm", "a")
    offline = home.pack(plugin("cooldown"), MANIFEST[: MANIFEST.index("[[network]]")])
    assert "does not allow this request" in start(component=offline).asks("npm i a && pip install b")
    assert registries.requests == []
    assert start().passes("npm i a") and registries.requests


def test_an_internal_error_asks(home, start):
    broken = home.pack(plugin("cooldown"), MANIFEST.replace("[settings.min_age_days]", "[settings.other]"))
    answer = start(component=broken).answer("npm i a")
    assert (answer["action"], answer["rule_key"]) == ("approve", "cooldown:error")
    assert "min_age_days" in answer["message"]


def test_packages_are_looked_up_together_and_osv_is_asked_once(guard, registries):
    names = [f"p{number}" for number in range(20)]
    for name in names:
        registries.publish("pypi", name)
    everyone, answer = threading.Barrier(20, timeout=30), registries.handle

    def answer_once_all_have_asked(request):
        if "/simple/" in request.path:
            everyone.wait()
        return answer(request)

    registries.handle = answer_once_all_have_asked
    assert guard.passes(f"pip install {' '.join(names)}")
    [batch] = registries.requests_to("osv")
    assert len(batch.json()["queries"]) == 20 and len(registries.requests) == 21


def test_the_full_npm_document_is_fetched_only_for_a_release_that_may_be_young(guard, registries):
    for name in ("quiet", "busy", "young"):
        registries.publish("npm", name)
    registries.publish("npm", "busy", "2.0.0-canary.1", age_days=0, tag="canary")
    registries.publish("npm", "young", "2.0.0", age_days=1)
    assert "busy@" not in guard.asks("npm i quiet busy young young@1")
    assert full_documents(registries) == ["/npm/young"]


def test_a_40_megabyte_document_fits(guard, registries):
    for number in range(4000):
        registries.publish("npm", "big", f"1.{number}.0", readme="x" * 10_000)
    registries.publish("npm", "big", "2.0.0", age_days=1)
    assert "past the wait: big@1.3999.0" in guard.asks("npm i big")
    assert full_documents(registries) == ["/npm/big"]


def test_an_oversized_or_malformed_answer_is_a_failed_look_up(start, registries, serve):
    registries.publish("pypi", "a")
    huge = gzip.compress(b" " * (61 << 20), compresslevel=1)
    for response, reason in [
        (Response(body=huge, headers={"Content-Encoding": "gzip", "Content-Type": "text/html"}), "too large"),
        (Response(body="[" * 100_000), "not the documented JSON"),
        (Response.json({}), "not the documented JSON"),
        (Response(302, headers={"Location": registries.url}), "answered 302"),
    ]:
        index = serve(MockServer(lambda _, response=response: response))
        assert reason in start(python_index=index.url).asks("pip install a")


def test_malware_blocks_while_the_index_hangs(start, registries, serve):
    registries.advise("npm", "bad", "MAL-1")
    index = serve(MockServer())
    index.delay = float("inf")
    message = start(npm_registry=index.url).blocks("npm i bad@1.0.0 other")
    assert "MAL-1" in message and "other could not be checked: the npm index failed (timed out)" in message


def test_a_failure_of_osv_asks_and_one_of_deps_dev_alone_does_not(guard, registries):
    registries.publish("npm", "a", age_days=50)
    registries.publish("npm", "a", "2.0.0", age_days=5)
    registries.failing = {"osv"}
    assert "OSV failed" in guard.asks("npm i a")
    registries.failing = {"deps"}
    assert guard.passes("npm i a")


def test_every_page_of_advisories_is_read(guard, registries):
    registries.publish("npm", "a")
    for number in range(5):
        registries.advise("npm", "a", f"GHSA-{number}", "Prototype pollution")
    registries.advise("npm", "a", "GHSA-last", "Bad release", cwe_ids=["CWE-506"])
    registries.osv_page_size = 2
    assert "GHSA-last" in guard.blocks("npm i a")


def test_an_id_from_the_batch_blocks_even_if_its_record_cannot_be_had(start, registries):
    registries.publish("npm", "a")
    registries.advise("npm", "a", "MAL-1")
    answer = registries.handle
    registries.handle = lambda request: Response(500) if request.path.endswith("/query") else answer(request)
    assert "is malware (MAL-1)" in start(on_lookup_failure="allow").blocks("npm i a")


def test_without_its_indexes_it_works_from_deps_dev_and_says_so(start, registries):
    for ecosystem in ("npm", "pypi"):
        registries.publish(ecosystem, "a", "1.0.0")
        registries.publish(ecosystem, "a", "2.0.0", age_days=1)
        registries.advise(ecosystem, "bad", f"MAL-{ecosystem}")
    guard = start(npm_registry=None, python_index=None)
    assert guard.passes("npm i a@1 && pip install 'a<2'")
    assert re.search("a@2.0.0 was published.*npm_registry is unset", guard.asks("npm i a"), re.S)
    assert re.search("a==2.0.0 was published.*python_index is unset", guard.asks("pip install a"), re.S)
    assert "unknown to deps.dev" in guard.asks("npm i a@next")
    assert guard.blocks("npm i bad") and guard.blocks("pip install bad")
    assert registries.requests_to("npm") == registries.requests_to("python") == []


def test_an_html_index_gets_its_dates_from_deps_dev(start, registries):
    registries.python_html_only = True
    registries.publish("pypi", "a", "1.0")
    registries.publish("pypi", "a", "2.0", age_days=1)
    registries.publish("pypi", "a", "3.0", withdrawn=True)
    guard = start(python_index=f"{registries.url}/python/simple/")
    assert "a==2.0 was published 24 hours ago" in guard.asks("pip install a")
    assert guard.passes("pip install a==1.0")


def test_processes_share_look_ups_but_not_across_settings(home, start, registries):
    registries.publish("pypi", "a", age_days=50)
    home.install(plugin("cooldown"), registries.settings())
    assert start(component="cooldown").passes("pip install a")
    registries.requests.clear()
    assert start(component="cooldown").passes("pip install -U a")
    assert registries.requests == []
    assert start(component="cooldown", min_age_days=60).asks("pip install a")


def test_no_look_up_is_kept_for_over_ten_minutes(home, start, registries):
    registries.publish("pypi", "a")
    home.install(plugin("cooldown"), registries.settings())
    assert start(component="cooldown").passes("pip install a a==1.0.0")
    [database] = [path for path in home.path.glob("plugin-data/cooldown/*") if path.read_bytes().startswith(b"SQLite")]
    with closing(sqlite3.connect(database)) as state:
        rows = state.execute("SELECT expires_ms FROM entries WHERE key LIKE 'evidence/%' ORDER BY 1").fetchall()
    floating, pinned = (expires_ms / 1000 - time.time() for (expires_ms,) in rows)
    assert floating <= 120 < pinned <= 600
