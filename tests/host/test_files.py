"""The file allowlist: folders, named files, markers, queries and a predecessor's data."""

import hashlib
import json
import os
import sqlite3
from contextlib import closing

import pytest

from tests.harness import call
from tests.host.granted import Puppet, pack, start, steps

PRIVATE = "not for the guest"
MARKER = '[files.scope]\nkind = "marker"\nname = ".scope.toml"\n'
PREDECESSOR = '[files.old]\nkind = "predecessor"\n'
COMPANION = "companion/proactivity/proactivity.sqlite3"


def chosen(grant, kind, extra=""):
    """A grant whose path is the setting of the same name."""
    path = f'path = {{ setting = "{grant}" }}'
    return f'[settings.{grant}]\ntype = "path"\n[files.{grant}]\nkind = "{kind}"\n{path}\n{extra}\n'


def query(sql, grant="rows"):
    return f'[files.{grant}]\nkind = "query"\npath = "$HERMES_HOME/{COMPANION}"\nsql = {json.dumps(sql)}\n'


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def database(home):
    path = write(home.path / COMPANION, "")
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute("CREATE TABLE policy (settings TEXT, revision INTEGER, extra BLOB)")
        connection.execute("""INSERT INTO policy VALUES ('{"level": "less"}', 7, x'00ff')""")
    return path


def look_up(home, grant, working_folder):
    """What the bridge's helper finds for the installed puppet: the paths that it gives, and why it withheld others."""
    found = json.loads(home.cli("fetch", "puppet", grant, "--working-folder", working_folder, input="{}").stdout)["Ok"]
    return [file["path"] for file in found["files"]], found["withheld"]


@pytest.fixture
def notes(home):
    write(home.user / "notes-private/diary.txt", PRIVATE)
    return write(home.user / "notes/a.txt", "a note").parent


def test_without_a_grant_there_are_no_files(home, notes):
    puppet = start(home, chosen("notes", "folder"))
    assert "error" in puppet.do("read-file", path=str(notes / "a.txt"))
    assert "nothing is mounted" in puppet.do("filesystem", op="list", mount="/notes", path=".")["error"]
    assert "[files.other]" in puppet.do("read-grant", grant="other")["error"]


def test_rule_9_nothing_leads_from_a_folder_to_its_sibling(home, notes):
    sibling = notes.with_name("notes-private")
    (notes / "relative").symlink_to("../notes-private")
    (notes / "absolute").symlink_to(sibling)
    (notes / "inside").symlink_to("a.txt")
    puppet = start(home, chosen("notes", "folder", "writable = true"), {"notes": notes})

    def attempt(op, path, to=""):
        return puppet.do("filesystem", op=op, mount="/notes", path=path, to=to)

    assert attempt("read", "a.txt") == attempt("read", "inside") == "a note"
    assert attempt("write", "b.txt", "new") == 3 and "b.txt" in attempt("list", ".")
    attempt("symlink", "planted", "../notes-private")
    for way in ["../notes-private", str(sibling), "relative", "absolute", "planted"]:
        outside = f"{way}/diary.txt"
        attempts = [("read", outside), ("list", f"{way}/"), ("write", outside, "x"), ("remove", outside)]
        attempts += [("hard-link", outside, "copy"), ("rename", outside, "moved"), ("rename", "b.txt", f"{way}/b.txt")]
        for arguments in attempts:
            assert list(attempt(*arguments)) == ["error"], arguments
    assert {path.name: path.read_text() for path in sibling.iterdir()} == {"diary.txt": PRIVATE}


@pytest.mark.parametrize("writable", [False, True])
def test_rule_10_a_read_only_folder_stays_unchanged(home, notes, writable):
    grants = chosen("notes", "folder", f"writable = {json.dumps(writable)}") + chosen(
        "out", "folder", "writable = true"
    )
    puppet = start(home, grants, {"notes": notes, "out": home.work})
    before = (notes / "a.txt").stat()
    for op, path, to, to_mount in [
        ("write", "a.txt", "changed", None),
        ("write", "new.txt", "new", None),
        ("truncate", "a.txt", "", None),
        ("touch", "a.txt", "", None),
        ("make-folder", "folder", "", None),
        ("symlink", "link", "a.txt", None),
        ("hard-link", "a.txt", "twin.txt", "/out"),
        ("rename", "a.txt", "moved.txt", "/out"),
        ("remove", "new.txt" if writable else "a.txt", "", None),
    ]:
        answer = puppet.do("filesystem", op=op, mount="/notes", path=path, to=to, to_mount=to_mount)
        assert isinstance(answer, dict) != writable, (op, answer)
    if not writable:
        after = (notes / "a.txt").stat()
        assert (after.st_mtime_ns, after.st_nlink) == (before.st_mtime_ns, 1)
        assert os.listdir(notes) == ["a.txt"] and puppet.do("read-file", path="/notes/a.txt") == "a note"


def test_rule_11_no_folder_that_overlaps_what_hermes_keeps_is_mounted(home, notes):
    (home.work / "disguised").symlink_to(home.path)
    (home.path / ".env").symlink_to(write(home.user / "dotfiles/hermes-env", ""))
    (home.path / "profiles").mkdir()
    (home.path / "profiles/work").symlink_to(write(home.user / "work-profile/config.yaml", "").parent)
    source = write(home.user / "source/hermes_cli/main.py", "").parent
    reported = write(home.user / "opt/environment/file", "").parent
    refused = [home.root, home.path / "logs", home.work / "disguised", home.user, source, reported.parent]
    refused += [home.user / "dotfiles", home.user / "work-profile", write(home.user / ".hermes/a/b", "").parent]
    plugin = pack(home, chosen("notes", "folder"))
    for folder in [*refused, notes]:
        env = {"HERMES_WASM_HERMES_CODE": str(reported)}
        line = json.dumps({"tool": "puppet_do", "args": {"do": "read-file", "path": "/notes/a.txt"}}) + "\n"
        done = home.cli("run", plugin, "--set", f"notes={folder}", input=line, env=env, check=False)
        output = done.stdout + done.stderr
        assert "a note" in output if folder == notes else "[files.notes] is refused" in output, folder


def test_rule_11_two_plugins_in_one_home_cannot_read_each_others_state(home):
    home.install(pack(home, "[state]", "first"))
    home.install(pack(home, "[state]\n" + chosen("loot", "file"), "second"))
    first = Puppet(home, "first", name="first")
    first.do("set", key="key", value=PRIVATE)
    assert first.do("get", key="key") == PRIVATE
    stored = next((home.path / "plugin-data/first").iterdir())
    second = Puppet(home, "second", {"loot": stored}, name="second")
    assert second.do("get", key="key") is None
    assert "belongs to Hermes" in second.do("read-grant", grant="loot")["error"]


def test_a_named_file_is_read_unless_it_leads_to_something_protected(home):
    named = home.user / "named"
    puppet = start(home, '[files.named]\nkind = "file"\npath = "~/named"')
    assert puppet.do("read-grant", grant="named") == []
    write(named, "contents")
    assert puppet.do("read-grant", grant="named") == [{"path": str(named), "text": "contents"}]
    os.truncate(named, (16 << 20) + 1)
    assert "more than 16 MiB" in puppet.do("read-grant", grant="named")["error"]
    named.unlink()
    os.mkfifo(named)
    assert "not a regular file" in puppet.do("read-grant", grant="named")["error"]

    (home.path / "plugins/neighbour").mkdir(parents=True)
    own = [".env", "puppet.json", "sessions/a.json", "hermes-wasm/consents/a.json", "profiles/work/state.db"]
    for target in [*(home.path / path for path in [*own, "neighbour/links.json"]), home.user / ".ssh/key"]:
        named.unlink()
        named.symlink_to(write(target, PRIVATE))
        assert f"denied [files.named]: {target.parent}" in puppet.do("read-grant", grant="named")["error"]


def test_a_guest_cannot_redirect_a_grant_from_its_writable_folder(home, notes):
    grants = chosen("notes", "folder", "writable = true") + chosen("named", "file")
    puppet = start(home, grants, {"notes": notes, "named": notes / "named.txt"})
    puppet.do("filesystem", op="symlink", mount="/notes", path="named.txt", to="../notes-private/diary.txt")
    assert (notes / "named.txt").read_text() == PRIVATE
    assert "lies in the writable folder" in puppet.do("read-grant", grant="named")["error"]


def test_markers_come_nearest_first_and_the_walk_ends_where_it_should(home):
    home.install(pack(home, MARKER))
    folders = [home.user / "a/b", home.user, home.work / "checkout/src", home.work / "checkout", home.work, home.root]
    markers = [str(write(folder / ".scope.toml", "")) for folder in folders]
    (home.user / "a/b/.git").mkdir()
    assert look_up(home, "scope", home.user / "a/b") == (markers[0:2], [])
    assert look_up(home, "scope", home.work / "checkout/src") == (markers[2:3], [])
    (home.work / "checkout/.git").mkdir()
    assert look_up(home, "scope", home.work / "checkout/src") == (markers[2:4], [])


def test_a_marker_is_no_way_to_other_files(home, notes):
    home.install(pack(home, MARKER.replace(".scope.toml", "config.yaml")))
    marker = notes / "config.yaml"
    for target, given in [
        (home.path / "config.yaml", False),
        (notes / "a.txt", False),
        (write(home.user / "notes-private/config.yaml", ""), False),
        (write(notes / "dotfiles/config.yaml", ""), True),
    ]:
        marker.unlink(missing_ok=True)
        marker.symlink_to(target)
        paths, withheld = look_up(home, "scope", notes)
        assert (paths, len(withheld)) == (([str(marker)], 0) if given else ([], 1))
    assert look_up(home, "scope", home.path)[0] == []


def test_a_checkout_is_described_by_its_root_and_its_remotes_path(home):
    home.install(pack(home))

    def describe(folder):
        return json.loads(home.cli("fetch", "puppet", "--checkout", "--working-folder", folder).stdout)

    assert describe(home.work) is None
    home.execute("git", "init", "--quiet")
    inner = write(home.work / "src/a", "").parent
    assert describe(inner) == {"root": str(home.work), "remote_path": None}
    home.execute("git", "remote", "add", "origin", "https://me:password@git.test/me/fork")
    assert describe(inner)["remote_path"] == "me/fork"
    home.execute("git", "remote", "add", "upstream", "git@git.test:Acme/API.git")
    assert describe(inner)["remote_path"] == "Acme/API.git"


def test_a_query_reads_its_database_and_does_nothing_else(home):
    refused = {
        "DELETE FROM policy RETURNING settings": "does more than read",
        f"VACUUM INTO '{home.work}/copy'": "does more than read",
        f"ATTACH '{home.work}/other' AS other": "does more than read",
        "PRAGMA journal_mode = WAL": "does more than read",
        "PRAGMA database_list": "does more than read",
        "SELECT 1; DELETE FROM policy": "Multiple statements",
        "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT i FROM n": "more than 10000 rows",
        "SELECT zeroblob(2000000)": "more than 1 MiB",
        "SELECT missing FROM policy": "no such column",
    }
    allowed = query("SELECT settings ->> 'level' AS level, revision, extra FROM policy, json_each('[1]')")
    puppet = start(home, allowed + "".join(query(sql, f"q{index}") for index, sql in enumerate(refused)))
    assert puppet.do("query", grant="rows") == []
    assert not (home.path / COMPANION).exists()
    before = database(home).read_bytes()
    assert puppet.do("query", grant="rows") == [{"level": "less", "revision": 7, "extra": "AP8="}]
    for index, reason in enumerate(refused.values()):
        assert reason in puppet.do("query", grant=f"q{index}")["error"]
    assert (home.path / COMPANION).read_bytes() == before and not os.listdir(home.work)


def test_a_query_sees_a_live_databases_latest_rows_and_an_endless_one_is_stopped(home):
    endless = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT max(i) FROM n"
    puppet = start(home, query("SELECT revision FROM policy") + query(endless, "endless"))
    with closing(sqlite3.connect(database(home), isolation_level=None)) as writer:
        writer.executescript("PRAGMA journal_mode = WAL; UPDATE policy SET revision = 8")
        assert puppet.do("query", grant="rows") == [{"revision": 8}]
    assert "runs over 5s" in puppet.do("query", grant="endless")["error"]


def test_text_that_a_query_makes_up_does_not_pass_as_the_operators(home):
    database(home)
    home.install(pack(home, query("SELECT 'made up' AS key, settings FROM policy")))
    found = json.loads(home.cli("fetch", "puppet", "rows", input="{}").stdout)["Ok"]
    assert found["rows"][0]["key"] == "made up" and found["operator_text"] == ['{"level": "less"}']


def test_only_a_file_in_the_hermes_home_passes_as_the_operators(home):
    files = {"inside": write(home.path / "companion/a", "a chat"), "outside": write(home.user / "a", "a chat")}
    home.install(pack(home, "".join(chosen(grant, "file") for grant in files)))
    inputs = json.dumps({"stored": files}, default=str)
    inside, outside = (json.loads(home.cli("fetch", "puppet", grant, input=inputs).stdout)["Ok"] for grant in files)
    assert inside["operator_text"] == ["a chat"] and outside["files"] and not outside["operator_text"]


def test_a_predecessors_state_is_no_link_and_its_folder_has_a_limit(home):
    state = home.path / f"plugin-data/agent-plugin-puppet-{hashlib.sha256(b'puppet').hexdigest()[:8]}/state.json"
    state.parent.mkdir(parents=True)
    state.symlink_to(write(home.user / "private", PRIVATE))
    for number in range(10_000):
        write(home.path / f"puppet/{number}", "")
    home.install(pack(home, PREDECESSOR))
    puppet = Puppet(home, "puppet")
    assert [file["text"] for file in puppet.do("read-grant", grant="old")] == [""] * 10_000
    write(home.path / "puppet/one-more", "")
    assert "more than 10000 files" in puppet.do("read-grant", grant="old")["error"]


def test_a_predecessor_gives_its_own_state_and_folder_only(home):
    for name in ["puppet", "neighbour"]:
        digest = hashlib.sha256(name.encode()).hexdigest()[:8]
        write(home.path / f"plugin-data/agent-plugin-{name}-{digest}/state.json", f"state of {name}")
        write(home.path / name / "links/a.json", f"link of {name}")
    write(home.path / "puppet/.env", PRIVATE)
    (home.path / "puppet/config").symlink_to(home.path / "config.yaml")
    (home.path / "puppet/next-door").symlink_to(home.path / "neighbour")
    home.install(pack(home, PREDECESSOR))
    assert Puppet(home, "puppet").do("read-grant", grant="old") == [
        {"path": "state.json", "text": "state of puppet"},
        {"path": "puppet/links/a.json", "text": "link of puppet"},
    ]
    with pytest.raises(AssertionError, match="Hermes's own"):
        pack(home, PREDECESSOR, "memories")


def test_the_file_allowlist_in_real_hermes(hermes, home, notes):
    database(home)
    out = write(home.user / "out/keep", "").parent
    write(home.work / ".scope.toml", "the scope")
    write(home.path / "puppet/a.json", "old data")
    home.execute("git", "init", "--quiet")
    (home.user / "loot").symlink_to(home.path / "config.yaml")
    grants = chosen("notes", "folder") + chosen("out", "folder", "writable = true") + chosen("named", "file")
    grants += chosen("loot", "file") + MARKER + PREDECESSOR + query("SELECT revision FROM policy")
    home.install(pack(home, grants), {"notes": notes, "out": out, "named": notes / "a.txt", "loot": home.user / "loot"})

    allowed = [{"do": "read-file", "path": "/notes/a.txt"}, {"do": "write-file", "path": "/out/b.txt", "text": "b"}]
    allowed += [{"do": "read-grant", "grant": grant} for grant in ["named", "scope", "old"]]
    allowed += [{"do": "query", "grant": "rows"}, {"do": "context"}]
    refused = [{"do": "read-file", "path": "/notes/../notes-private/diary.txt"}]
    refused += [{"do": "write-file", "path": "/notes/a.txt", "text": "changed"}]
    refused += [{"do": "read-grant", "grant": grant} for grant in ["loot", "undeclared"]]
    turn = hermes.chat(call("puppet_do", **steps(*allowed)), call("puppet_do", **steps(*refused)))

    note, _, named, scope, old, rows, context = json.loads(turn.results[0])
    assert [note, *(files[0]["text"] for files in (named, scope, old))] == ["a note", "a note", "the scope", "old data"]
    assert rows == [{"revision": 7}] and context["checkout"] == [str(home.work), None]
    assert [list(answer) for answer in json.loads(turn.results[1])] == [["error"]] * 4
    assert (out / "b.txt").read_text() == "b" and (notes / "a.txt").read_text() == "a note"
