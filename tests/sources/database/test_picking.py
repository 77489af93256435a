import pytest

from server.accounts.viewers import Viewer
from server.catalog.models import Resource
from server.common.errors import Refusal
from server.sources import defining
from tests.support.databases import add, by_name, rows, run, said, shell
from tests.support.worlds import names

HASH = "$2b$12$" + "Qx" * 26
CLUB = f"""
    CREATE TABLE clubs (id integer PRIMARY KEY, name text, about text, logo bytea);
    CREATE TABLE members (
        email text PRIMARY KEY, name text, city text, hobby text, password_hash text, "apiKey" text, misc text,
        club integer REFERENCES clubs (id), updated_at text
    );
    CREATE TABLE auth_tokens (value text PRIMARY KEY);
    CREATE VIEW roster AS SELECT name, hobby FROM members;
    INSERT INTO clubs VALUES (1, 'Rowers', NULL, NULL);
    INSERT INTO members VALUES ('hidden@example.org', 'Oarsman', 'Helsinki', 'sculling', 'opensesame', 'k3y',
        '{HASH}', 1, '2031-01-02');
    INSERT INTO auth_tokens VALUES ('t0ken');
"""


def everything_stored():
    return " ".join(f"{each.own_id} {each.record}" for each in Resource.objects.all())


def test_with_nothing_picked_nothing_is_indexed_and_the_schema_is_shown(database, capsys):
    report = said(add(database, CLUB))
    assert rows() == {}
    assert "hereabouts source set town --tables all" in report
    run(tables="members(name)")
    listing = " ".join(shell(capsys, "source", "schema", "town").split())
    for text in (" ".join(report.split()), listing):
        assert "clubs: 1 row, 1 foreign key points to it id integer key" in text
        assert "club integer points to clubs" in text
        assert "password_hash text looks like a secret" in text
        assert "roster: a view" in text
    assert "email text key + name text city" in listing


def test_a_column_that_is_not_picked_leaves_no_trace(database):
    add(database, CLUB, tables="members(name, hobby)", modified_column="updated_at")
    assert names("sculling", viewer=Viewer.OPERATOR) == ["Oarsman"]
    assert names("sculling") == []
    (record,) = rows().values()
    assert (record.kind, record.tags) == ("page", {"table": "members", "name": "Oarsman", "hobby": "sculling"})
    assert not any(value in everything_stored() for value in ("hidden", "Helsinki", "2031", "Rowers"))
    for options in ({"link": "https://example.org/{email}"}, {"link": "", "town_column": "members.city"}):
        with pytest.raises(Refusal, match="which is not picked"):
            run(**options)


def test_all_tables_leave_out_what_looks_like_secrets_unless_it_is_named(database):
    assert "as they look like secrets: password_hash, apiKey." in said(add(database, CLUB, tables="all"))
    assert sorted(rows()) == ["clubs/1", "members/hidden%40example.org"]
    assert not any(value in everything_stored() for value in ("opensesame", "k3y", HASH, "t0ken"))
    run(tables="all, -clubs, Members(*, apikey, misc, -email), roster, auth_tokens")
    assert all(value in everything_stored() for value in ("k3y", HASH, "t0ken", "roster/"))
    assert not any(value in everything_stored() for value in ("opensesame", "hidden", "Rowers"))


def test_what_is_no_longer_picked_goes_however_much_it_is(sqlite):
    add(sqlite, CLUB, tables="all")
    run(tables="clubs.name")
    assert list(by_name()) == ["Rowers"]
    run(tables="")
    assert rows() == {}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (
            "ALTER TABLE clubs DROP COLUMN about",
            "names the column about, which clubs does not have. Its columns are id",
        ),
        ("ALTER TABLE clubs RENAME TO teams", "names clubs, but the database has no such table"),
    ],
)
def test_a_pick_that_is_gone_is_named_and_nothing_is_removed(database, change, message):
    add(database, CLUB, tables="clubs(name, about)")
    database.execute(change)
    with pytest.raises(Refusal, match=message):
        run()
    assert list(by_name()) == ["Rowers"]


@pytest.mark.parametrize(
    "options",
    [
        {"tables": "clubs(name"},
        {"tables": 'clubs, "members'},
        {"tables": "clubs()"},
        {"link": "/clubs/{id}"},
        {"link": "https://{id}.example.org/"},
        {"link": "https://example.org/clubs"},
    ],
)
def test_what_is_badly_written_is_refused_at_once(sqlite, options):
    sqlite.execute(CLUB)
    with pytest.raises(Refusal, match=f"--{next(iter(options))} takes"):
        defining.add(sqlite.url, wishes=defining.Wishes(options=options))


def test_odd_names_and_keys(database):
    table, column = '"Guest ""book"", 100% (old); --"', '"a.b :c %s"'
    script = f"""
        CREATE TABLE {table} (
            "select" integer, {column} text, "Title" text, stamp text, PRIMARY KEY ("select", {column})
        );
        INSERT INTO {table} VALUES (1, 'x/y', 'First', '1'), (1, 'x''', 'Second', '2');
        CREATE TABLE "loose notes" (note text);
        INSERT INTO "loose notes" VALUES ('Twice'), ('Twice'), ('Once'), (NULL);
    """
    add(database, script, tables=f"{table}(select, {column}, title), Loose Notes", modified_column=f"{table}.stamp")
    assert sorted(by_name()) == ["First", "Loose notes", "Once", "Second", "Twice"]
    assert by_name()["First"].source_id == f"{table}/1/x%2Fy"
    database.execute(f"""UPDATE {table} SET "Title" = 'Third', stamp = '0' WHERE "Title" = 'First'""")
    assert +run().outcome == {"changed": 1, "unchanged": 4}
    assert by_name()["Third"].source_id == f"{table}/1/x%2Fy"


def test_other_schemas_partitions_and_what_the_user_may_not_read(postgresql):
    postgresql.execute(f"""
        CREATE SCHEMA "Old Town";
        CREATE TABLE sights (id int PRIMARY KEY, name text, cost text) PARTITION BY RANGE (id);
        CREATE TABLE sights_1 PARTITION OF sights DEFAULT;
        CREATE TABLE "Old Town".sights (name text, successor int REFERENCES public.sights);
        CREATE TABLE closed (name text);
        INSERT INTO sights VALUES (1, 'Tower', 'dear');
        INSERT INTO "Old Town".sights VALUES ('Keep', 1);
        CREATE USER guest_{postgresql.name} PASSWORD 'guest';
        GRANT USAGE ON SCHEMA "Old Town" TO PUBLIC;
        GRANT SELECT (id, name) ON sights TO PUBLIC;
        GRANT SELECT ON sights_1, "Old Town".sights TO PUBLIC;
    """)
    defining.add(postgresql.bare_url.replace("keeper", f"guest_{postgresql.name}:guest"), "town")
    run(tables="all")
    assert sorted(each.tags["table"] for each in rows().values()) == ["Old Town.sights", "sights"]
    assert (by_name()["Tower"].prominence > by_name()["Keep"].prominence, "dear" in everything_stored()) == (
        True,
        False,
    )
    run(tables='"Old Town".sights.name, public.sights(name)')
    assert sorted(by_name()) == ["Keep", "Tower"]
