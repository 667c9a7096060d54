"""An installed plugin's state on disk."""

import sqlite3
from contextlib import closing


def _execute(home, name, statement):
    with closing(sqlite3.connect(home.path / "plugin-data" / name / "state.sqlite3")) as state, state:
        return state.execute(statement).fetchall()


def versioned_values(home, name):
    return _execute(home, name, """SELECT key, value FROM entries WHERE CAST(value AS TEXT) LIKE '{"format":%'""")


def make_newer(home, name):
    """Mark the values as a later version's, and return them."""
    _execute(home, name, """UPDATE entries SET value = CAST(replace(value, '{"format":1', '{"format":2') AS BLOB)""")
    values = versioned_values(home, name)
    assert values
    return values
