"""Tables that no profile describes, in SQLite and in PostgreSQL."""

import json

import pytest

from memgc_core import StoreConfig, StoreError
from memgc_core.stores.base import Changes, Removed
from memgc_core.stores.registry import open_store
from tests.stores.sites import Memory, files_in, ms, records_of
from tests.stores.table_sites import put_back, remove

DARK = "Prefers dark mode in every editor"
PAIR = [Memory(1, "alice", DARK), Memory(2, "alice", DARK)]

both = pytest.mark.parametrize("site", ["sqlite", "postgres"], indirect=True)
only_sqlite = pytest.mark.parametrize("site", ["sqlite"], indirect=True)
only_postgres = pytest.mark.parametrize("site", ["postgres"], indirect=True)


@pytest.fixture
def site(request, new_site):
    return new_site(request.param)


def round_trip(site, collector, config=None):
    """The ids that a prune removes, once undo has been seen to give everything back."""
    contents = site.contents()
    pruned = [record.id for record in collector(site, config).prune().pruned]
    if pruned:
        assert site.contents() != contents
        assert collector(site).undo().skipped == []
    assert site.contents() == contents
    return pruned


def refused(site, collector):
    contents = site.contents()
    assert collector(site).scan().health.duplicate_count == 1
    with pytest.raises(StoreError, match=r"[Nn]othing was changed") as caught:
        collector(site).prune()
    assert site.contents() == contents
    return str(caught.value)


@both
def test_columns_are_matched_by_name_and_the_rest_are_kept_as_fields(site):
    site.sql(
        """CREATE TABLE facts ("Fact ID" integer PRIMARY KEY, fact text, "createdAt" timestamp,
             hits integer, tags text, meta json, mood text, weight numeric, embedding text);
           INSERT INTO facts VALUES (7, 'Rows', '2025-01-02 03:04:05', 3, '["sport"]',
             '{"user_id": "dana"}', NULL, 1.5, '[0.1]')"""
    )
    (record,) = records_of(site.open())
    assert (record.id, record.content, record.access_count) == ("facts/7", "Rows", 3)
    assert (record.created_at, record.tags) == (ms("2025-01-02T03:04:05"), ["sport"])
    assert (record.metadata, record.extra) == ({"user_id": "dana"}, {"mood": None, "weight": 1.5})


@both
@pytest.mark.parametrize(
    ("columns", "values"),
    [
        ("id integer PRIMARY KEY, ward text", ["1, 'north'", "2, 'south'"]),
        ("id integer PRIMARY KEY, photo bytea", ["1, 'a'", "2, 'b'"]),
        ("user_id text PRIMARY KEY", ["'alice'", "'bob'"]),
        ("name text PRIMARY KEY", ["'home'", "'work'"]),
        ("tenant text, id integer, PRIMARY KEY (tenant, id)", ["'a/b', 1", "'a', 1"]),
    ],
)
def test_rows_that_differ_in_any_column_or_a_telling_key_both_stay(
    site, collector, columns, values
):
    rows = ", ".join(f"('{DARK}', {row})" for row in values)
    site.sql(f"CREATE TABLE memories (content text, {columns}); INSERT INTO memories VALUES {rows}")
    assert len(site.open().fetch([record.id for record in records_of(site.open())])) == 2
    assert collector(site).prune().pruned == []


@only_sqlite
def test_an_owners_id_is_no_row_id_even_in_the_table_named_for_it(site, collector):
    site.sql(
        f"""CREATE TABLE users (user_id integer PRIMARY KEY, memory text);
            INSERT INTO users VALUES (1, '{DARK}'), (2, '{DARK}')"""
    )
    assert collector(site).prune().pruned == []


@both
def test_a_merge_is_written_in_the_tables_own_forms_and_undone_exactly(site, collector):
    site.sql(
        f"""CREATE TABLE memories (id integer PRIMARY KEY, content text, use_count integer,
              tags text, created_at timestamp, metadata json);
            INSERT INTO memories VALUES
              (1, '{DARK}', 5, '[ "ui" ]', '2099-01-02 09:30:00', '{{"k":  1.10}}'),
              (2, '{DARK}', 2, '["work"]', '2099-01-01 09:30:00', '{{"k":  1.10}}')"""
    )
    contents = site.contents()
    collector(site).prune()
    ((count, tags, created),) = site.sql("SELECT use_count, tags, created_at FROM memories")
    assert (count, json.loads(tags)) == (7, ["ui", "work"])
    assert str(created) in ("2099-01-01 09:30:00", "2099-01-02 09:30:00")
    collector(site).undo()
    assert site.contents() == contents


@both
def test_names_from_the_database_stay_names(site, collector):
    name, column = 'x"; DROP TABLE kept; -- %s {} $1 ?/é', 'the "text"; --'
    table, text = ('"' + each.replace('"', '""') + '"' for each in (name, column))
    site.sql(
        f"""CREATE TABLE kept (id integer);
            CREATE TABLE {table} (id text PRIMARY KEY, {text} text, "select" text);
            INSERT INTO {table} VALUES ('a''); --', '{DARK}', 'x'), ('b/%2F', '{DARK}', 'x')"""
    )
    config = StoreConfig(collection=name, fields={"content": column})
    assert len(round_trip(site, collector, config)) == 1


@both
def test_only_tables_named_for_memories_are_read_unasked(site, collector):
    for name in ("messages", "memory_history"):
        site.sql(
            f"""CREATE TABLE {name} (id integer PRIMARY KEY, content text);
                INSERT INTO {name} VALUES (1, '{DARK}'), (2, '{DARK}')"""
        )
        with pytest.raises(StoreError, match=f"--collection NAME: .*{name}"):
            collector(site).prune()
    site.put(PAIR[:1])
    report = collector(site).scan()
    assert (report.total, [p.where for p in report.problems]) == (1, ["memory_history", "messages"])
    assert collector(site, StoreConfig(collection="messages")).scan().total == 2
    with pytest.raises(StoreError, match="no table named 'typo'"):
        collector(site, StoreConfig(collection="typo")).scan()


@both
def test_an_unknown_text_column_is_suggested(site):
    site.sql(
        f"""CREATE TABLE memories (id integer PRIMARY KEY, lesson text);
            INSERT INTO memories VALUES (1, '{DARK}')"""
    )
    with pytest.raises(StoreError, match="--field content=lesson"):
        records_of(site.open())


@both
@pytest.mark.parametrize(
    "column",
    [
        "about integer REFERENCES memories ON DELETE CASCADE",
        "about integer REFERENCES memories (id)",
        "memory_id text",
    ],
)
def test_a_row_that_another_table_refers_to_is_named_and_never_removed(site, collector, column):
    site.put([*PAIR, Memory(3, "bob", DARK), Memory(4, "bob", DARK)])
    site.sql(f"CREATE TABLE ratings ({column}); INSERT INTO ratings VALUES (1), (2)")
    store = site.open()
    assert {id for page in store.read() for id in page.named} == {"memories/1", "memories/2"}
    with store.transaction() as transaction:
        transaction.fetch(["memories/2", "memories/4"])
        assert transaction.prepare(Changes(delete=["memories/4"])).saved
        with pytest.raises(StoreError, match="the table ratings refers to it"):
            transaction.prepare(Changes(delete=["memories/2"]))


@only_sqlite
@pytest.mark.parametrize(
    ("schema", "cause"),
    [
        ("CREATE TRIGGER t AFTER DELETE ON memories BEGIN DELETE FROM log; END", "the table log"),
        ("CREATE TRIGGER t AFTER INSERT ON memories BEGIN DELETE FROM log; END", "the table log"),
        ("CREATE TRIGGER t AFTER DELETE ON memories BEGIN SELECT own(); END", "no such function"),
        ("CREATE TRIGGER t BEFORE DELETE ON memories BEGIN SELECT RAISE(IGNORE); END", "0 rows"),
        ("CREATE VIRTUAL TABLE memory_fts USING fts5(content)", "search index memory_fts"),
        ("CREATE VIRTUAL TABLE words USING fts5(content, content='memories')", "index words"),
    ],
)
def test_sqlite_refuses_what_undo_could_not_put_right(site, collector, schema, cause):
    site.put(PAIR)
    site.sql(f"CREATE TABLE log (entry); INSERT INTO log VALUES (1); {schema}")
    assert cause in refused(site, collector)


@only_sqlite
def test_vectors_in_an_extensions_table_are_not_left_behind(site, collector):
    site.put(PAIR)
    connection = pytest.importorskip("sqlean").connect(site.location)
    connection.enable_load_extension(True)
    pytest.importorskip("sqlite_vec").load(connection)
    connection.execute("CREATE VIRTUAL TABLE meanings USING vec0(embedding float[2])")
    connection.close()
    assert "vector index meanings" in refused(site, collector)


@only_postgres
@pytest.mark.parametrize(
    ("schema", "cause"),
    [
        ("CREATE TRIGGER t AFTER DELETE ON memories EXECUTE FUNCTION f()", "trigger t"),
        ("CREATE TRIGGER t AFTER INSERT ON memories EXECUTE FUNCTION f()", "trigger t"),
        ("CREATE RULE r AS ON DELETE TO memories DO INSTEAD NOTHING", "rule r"),
        ("CREATE TABLE older () INHERITS (memories)", "inheriting table older"),
        ("ALTER TABLE memories DROP CONSTRAINT memories_pkey", "no primary key"),
    ],
)
def test_postgres_refuses_what_undo_could_not_put_right(site, collector, schema, cause):
    site.put(PAIR)
    site.sql("CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NULL; END'")
    site.sql(schema)
    assert cause in refused(site, collector)


@only_sqlite
def test_a_trigger_on_updates_stops_only_updates(site, collector):
    site.put(PAIR)
    site.sql(
        """CREATE TRIGGER stamp AFTER UPDATE ON memories
           BEGIN UPDATE memories SET created_at = CURRENT_TIMESTAMP WHERE id = new.id; END"""
    )
    store = site.open()
    records_of(store)
    assert store.writable == frozenset()
    assert len(round_trip(site, collector)) == 1


@only_sqlite
@pytest.mark.parametrize(
    ("create", "keys"),
    [
        ("TABLE memories (id, content)", ("NULL", "NULL")),
        ("TABLE memories (id PRIMARY KEY, content)", ("1", "2")),
        ("TABLE memories (id text PRIMARY KEY, content)", ("NULL", "NULL")),
        ("TABLE memories (id blob PRIMARY KEY, content)", ("x'00ff'", "x'ff00'")),
        ("TABLE memories (id text PRIMARY KEY, content) WITHOUT ROWID", ("'1'", "'01'")),
        ("VIRTUAL TABLE memories USING fts5(id, content)", ("NULL", "NULL")),
    ],
)
def test_every_sort_of_sqlite_key_is_pruned_and_restored(site, collector, create, keys):
    rows = ", ".join(f"({key}, '{DARK}')" for key in keys)
    site.sql(f"CREATE {create}; INSERT INTO memories VALUES {rows}")
    before = site.sql("SELECT * FROM memories")
    assert len(round_trip(site, collector)) == 1
    assert site.sql("SELECT * FROM memories") == before


@only_sqlite
def test_a_foreign_key_to_no_column_is_passed_over(site, collector):
    site.put(PAIR)
    site.sql("CREATE TABLE ratings (about REFERENCES memories (gone))")
    assert len(round_trip(site, collector)) == 1


@only_sqlite
def test_a_truncated_file_is_an_error(site):
    site.put(PAIR)
    site.path.write_bytes(site.path.read_bytes()[:4200])
    with pytest.raises(StoreError, match=r"Cannot read .*(damaged|malformed)"):
        records_of(site.open())


@only_sqlite
def test_a_damaged_text_is_reported_and_the_rest_are_read(site, collector):
    site.put(PAIR)
    site.sql("INSERT INTO memories (content) VALUES (CAST(x'ff41' AS text)), (NULL)")
    report = collector(site).scan()
    assert (report.total, bool(report.problems)) == (2, True)


@only_postgres
def test_every_type_of_postgres_column_comes_back_exactly(site, collector):
    values = rf"""'{DARK}', '{{a,"b c"}}', '{{"b": 1,  "a": 2}}', 'null', 0.1, 1.000, '\x00ff',
             '[0.1,0.2]', '1 day 2 seconds', '2024-03-01 09:30:00.123456+05:30'"""
    site.sql(
        f"""CREATE SCHEMA "My App";
            CREATE TABLE "My App".memories (
              content varchar(99), tags text[], a json, b jsonb, c real, d numeric, e bytea,
              f vector(2), g interval, created_at timestamptz,
              id uuid PRIMARY KEY DEFAULT gen_random_uuid(),
              words tsvector GENERATED ALWAYS AS (to_tsvector('simple', content)) STORED);
            INSERT INTO "My App".memories VALUES ({values}), ({values})"""
    )
    (id,) = round_trip(site, collector, StoreConfig(collection="memories"))
    assert id.startswith("My App.memories/")


@both
def test_recovery_knows_a_restore_under_a_fresh_id(site):
    site.put(PAIR[:1])
    store = site.open()
    (record,) = records_of(store)
    saved = remove(store, record)
    site.put([Memory(1, "bob", DARK)])
    with store.transaction() as transaction:
        unapplied = transaction.prepare(Changes(restore=[Removed(record, saved)])).receipt
    with store.transaction() as transaction:
        assert not transaction.recover(unapplied)
    prepared = put_back(store, record, saved)
    assert prepared.renamed == {"memories/1": "memories/2"}
    with store.transaction() as transaction:
        assert transaction.recover(prepared.receipt)


@only_postgres
def test_a_fresh_id_is_drawn_from_the_owners_sequence(site, collector):
    site.sql(
        f"""CREATE TABLE memories (id integer GENERATED BY DEFAULT AS IDENTITY PRIMARY KEY,
              content text);
            INSERT INTO memories (content) VALUES ('{DARK}'), ('{DARK}')"""
    )
    (gone,) = collector(site).prune().pruned
    site.sql(f"INSERT INTO memories VALUES ({gone.id[-1]}, 'Keeps bees')")
    assert [record.id for record in collector(site).undo().restored] == ["memories/3"]
    assert site.sql("INSERT INTO memories (content) VALUES ('Rows') RETURNING id") == [(4,)]


@both
def test_a_row_that_a_constraint_keeps_out_does_not_stop_the_others(site, collector):
    site.sql(
        """CREATE TABLE memories (id integer PRIMARY KEY, content text UNIQUE);
           INSERT INTO memories VALUES (1, 'Keeps bees'), (2, 'Keeps  bees'),
                                       (3, 'Plays chess'), (4, 'Plays  chess')"""
    )
    first, second = collector(site).prune().pruned
    site.sql(f"INSERT INTO memories VALUES (9, '{first.content}')")
    outcome = collector(site).undo()
    assert [record.id for record in outcome.restored] == [second.id]
    assert "unique" in outcome.skipped[0].reason.lower()


@only_sqlite
def test_a_text_spread_over_columns_is_read_whole(site, collector):
    row = "'wren', 'The parser is lenient', 'The parser keeps comments', '[]', '2099-01-01'"
    site.sql(
        f"""CREATE TABLE observations (id integer PRIMARY KEY, project, title, narrative, facts,
                                       created_at);
            INSERT INTO observations VALUES (1, {row}), (2, {row})"""
    )
    assert records_of(site.open())[0].content == "The parser is lenient\nThe parser keeps comments"
    assert len(round_trip(site, collector)) == 1


@only_sqlite
@pytest.mark.parametrize(
    ("owner", "schema"),
    [
        (
            "Open WebUI",
            f"""CREATE TABLE auth (id); CREATE TABLE chat (id, title, chat);
                CREATE TABLE memory (id text PRIMARY KEY, user_id, content, created_at, updated_at);
                INSERT INTO memory VALUES ('a', 'u', '{DARK}', 1700000000, 1700000000),
                                          ('b', 'u', '{DARK}', 1700000000, 1700000000)""",
        ),
        (
            "claude-mem",
            f"""CREATE TABLE observations (id integer PRIMARY KEY, project, title, narrative, facts,
                                           created_at, created_at_epoch);
                INSERT INTO observations VALUES
                  (1, 'wren', '{DARK}', NULL, '[]', '2023-11-14T22:13:20Z', 1700000000000),
                  (2, 'wren', '{DARK}', NULL, '[]', '2023-11-14T22:13:21Z', 1700000001000)""",
        ),
    ],
)
def test_the_sql_half_of_a_store_is_reviewed_and_pinned_but_not_written(
    site, collector, owner, schema
):
    site.sql(schema)
    assert owner in refused(site, collector)
    with pytest.raises(StoreError, match=owner):
        collector(site).prune(dry_run=True)
    with pytest.raises(StoreError, match=owner):
        remove(site.open(), records_of(site.open())[0])
    files = files_in(site.folder)
    collector(site).pin([record.id for record in records_of(site.open())])
    assert collector(site).prune().pruned == []
    assert files_in(site.folder) == files


def test_a_table_beside_langgraphs_is_chosen_by_its_name(new_site):
    site = new_site("langgraph-sqlite")
    site.put(PAIR)
    site.sql("CREATE TABLE notes AS SELECT 'Rows' AS note")
    assert len(records_of(site.open())) == 2
    notes = open_store(site.location, StoreConfig(collection="notes"))
    assert [record.content for record in records_of(notes)] == ["Rows"]
    assert notes.key != site.open().key
