"""Real trouble in the middle of a run: networks, restarts, disks, locks, privileges and signals."""

import itertools
import json
import resource
import signal
import socket
import sqlite3
import subprocess
import time
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import pytest
from databases import Postgres
from projects import ITEM, UNKEYED, Answer, sink, table
from relay import Relay
from sessions import finish, session, wait_for_lock_waits, wait_until

from scripts.postgres import restartable_server

OLD = "id,name\n1,a\n"
NEW = "id,name\n2,b\n"
CUT_STRIDE = 6  # So many tests share the messages of a run, since each retry waits.
SESSIONS = "select 1 from pg_stat_activity where datname = current_database() and application_name = 'pactline'"


def numbered(count):
    return "id,name\n" + "".join(f"{n},name {n}\n" for n in range(1, count + 1))


def define_appends(project, db, names=("one", "two"), **settings):
    """in.csv is appended to each table, so a load that lands twice shows."""
    project.define(
        contracts={"Row": UNKEYED},
        pipeline={"raw": {"extract": "in", "contract": "Row"}}
        | {name: {"load": name, "from": "raw"} for name in names},
        assets={"in": {"path": "in.csv"}} | {name: sink(name, mode="append") for name in names},
        resources={"db": db},
        settings=settings,
    )


def prepare_appends(project, db, names=("one", "two"), through=None, **settings):
    """The tables hold OLD, and the next run brings NEW."""
    define_appends(project, db, names)
    project.run(OLD)
    define_appends(project, through or db, names, **settings)
    project.write("in.csv", NEW)


def contents(db):
    """The distinct contents of all tables, staging ones too."""
    return {db.dump(name) for name in db.tables()}


def outcomes(report):
    return {load["outcome"] for load in report["loads"].values()}


@contextmanager
def locked(db, on_postgres="lock table two in row exclusive mode"):
    """Another writer is at work."""
    if db.engine == "sqlite":
        with closing(sqlite3.connect(db.path)) as holder:
            holder.execute("begin immediate")
            yield
    elif db.engine == "duckdb":
        with session(["duckdb", "-csv", "-noheader", db.path], "set threads = 1"):
            yield
    else:
        with session(db.psql, on_postgres):
            yield


def assert_keeps_running(process):
    with pytest.raises(subprocess.TimeoutExpired):
        process.wait(timeout=0.3)


def wait_until_blocked(db, runs):
    if db.engine == "postgresql":
        return wait_for_lock_waits(db, len(runs))

    # Waiting for a file leaves no trace in it, but a run opens its input just before.
    def has_input(run):
        return any(
            link.resolve().name == "in.csv" for link in Path(f"/proc/{run.pid}/fd").iterdir()
        )

    def is_ready():
        with suppress(FileNotFoundError):
            return all(map(has_input, runs))

    wait_until(is_ready)
    return assert_keeps_running(runs[-1])


@pytest.mark.parametrize(("fate", "retries"), [("reply_lost", 0), ("never_arrives", 1)])
def test_a_commit_with_no_answer_lands_once(project, postgres, fate, retries):
    with Relay(postgres, fate) as relay:
        prepare_appends(project, postgres, through=relay)
        report = project.run()
    assert relay.has_cut
    assert (report["retries"], outcomes(report)) == (retries, {"committed"})
    assert contents(postgres) == {"1:a 2:b"}


@pytest.mark.parametrize("first", range(1, CUT_STRIDE + 1))
def test_a_connection_that_is_lost_at_any_message_is_retried(project, postgres, first):
    postgres.run("create table source (id bigint, name text)")

    def load_one_more(db, key):
        postgres.run(f"insert into source values ({key}, 'a'), (-{key}, 'invalid')")
        quarantine = {"on_invalid": "quarantine", "quarantine": "bad", "max_invalid": "100%"}
        project.define(
            contracts={"Row": {"columns": ITEM["columns"], "key": ["id"]}},
            pipeline={
                "raw": {"extract": "in", "contract": "Row", **quarantine},
                "out": {"load": "out", "from": "raw"},
            },
            assets={
                "in": table("source", cursor="id"),
                "out": sink("target", mode="append"),
                "bad": table("bad"),
            },
            resources={"db": db},
        )
        project.run()
        assert postgres.dump("target") == postgres.dump("(select * from source where id > 0) t")

    with Relay(postgres, "never_arrives") as relay:
        load_one_more(relay, 1)
        for message in itertools.count(first, CUT_STRIDE):
            relay.cut_at(message)
            load_one_more(relay, message + 1)
            if not relay.has_cut:
                break
    assert message > 30


def test_a_commit_that_never_arrives_is_known_to_be_rolled_back(project, postgres):
    with Relay(postgres, "never_arrives") as relay:
        prepare_appends(project, postgres, through=relay, retries=0)
        assert outcomes(project.run(exits=13)) == {"rolled_back"}
    assert contents(postgres) == {"1:a"}


@pytest.mark.parametrize("is_first_run", [False, True])
def test_a_commit_still_on_its_way_is_waited_for(project, postgres, start, is_first_run):
    with Relay(postgres, "late") as relay:
        if is_first_run:
            define_appends(project, relay)
            project.write("in.csv", NEW)
        else:
            prepare_appends(project, postgres, through=relay)
        run = start()
        wait_for_lock_waits(postgres)
        relay.deliver.set()
        report = finish(run)
    assert (report["retries"], outcomes(report)) == (0, {"committed"})
    assert contents(postgres) == {"2:b" if is_first_run else "1:a 2:b"}


@pytest.mark.parametrize(
    ("fate", "rows", "then"),
    [("reply_lost", "1:a 2:b", "skipped"), ("never_arrives", "1:a", "committed")],
)
def test_the_same_id_settles_an_unknown_outcome(project, postgres, fate, rows, then):
    with Relay(postgres, fate, goes_down=True) as relay:
        prepare_appends(project, postgres, through=relay)
        report = project.run(exits=14)
        assert (report["status"], outcomes(report)) == ("partial", {"unknown"})
        assert f"--run-id {report['run_id']}" in report.messages()
        assert contents(postgres) == {rows}
        relay.is_down = False
        assert outcomes(project.call("run", "--run-id", report["run_id"])) == {then}
    assert contents(postgres) == {"1:a 2:b"}


def before_insert_into_two(postgres, action):
    postgres.run(
        f"create function act() returns trigger language plpgsql as $$begin {action}; return new; end$$;"
        "create trigger act before insert on two for each row execute function act()"
    )


@pytest.mark.parametrize("mode", ["fast", "immediate"])
def test_a_run_outlasts_a_restart_of_the_server(project, start, mode):
    with restartable_server() as server:
        postgres = Postgres(server.port, "postgres")
        prepare_appends(project, postgres, retries=8)
        [born] = postgres.column("select pg_postmaster_start_time()")
        before_insert_into_two(
            postgres, f"perform pg_sleep(60) where pg_postmaster_start_time() = '{born}'"
        )
        run = start()
        wait_until(lambda: postgres.query(SESSIONS + " and wait_event = 'PgSleep'"))
        server.stop(mode)
        server.start()
        report = finish(run)
        assert report["retries"] >= 1
        assert (outcomes(report), contents(postgres)) == ({"committed"}, {"1:a 2:b"})


@pytest.mark.parametrize("engine", ["sqlite", "duckdb"])
def test_files_that_cannot_grow_keep_their_old_rows(project, make_database, engine):
    """A limit on the size of files stands in for a full disk. It rises until the run fits."""
    db = make_database(engine)
    prepare_appends(project, db)
    project.write("in.csv", numbered(60_000))

    def run_within(size):
        def limit():
            signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
            resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))

        words = ["pactline", "run", "--run-id=big", "--format=json"]
        where = {"cwd": project.folder, "env": project.environment}
        done = subprocess.run(words, **where, preexec_fn=limit, capture_output=True, timeout=60)
        return done.returncode, Answer(json.loads(done.stdout))

    size = first_size = 1 << 16
    while (result := run_within(size))[0] != 0:
        exit_code, report = result
        assert (exit_code, report["retries"]) == (13, 0), report.messages()
        assert "free some space" in report.messages()
        assert (contents(db), db.tables()) == ({"1:a"}, ["one", "two"])
        size *= 2
    assert size > first_size
    assert [db.column(f"select count(*) from {name}") for name in db.tables()] == [["60001"]] * 2


def test_postgresql_s_code_for_a_full_disk_is_not_retried(project, postgres):
    """No disk is full here: a trigger raises the error that the server would."""
    prepare_appends(project, postgres)
    before_insert_into_two(postgres, "raise 'could not extend file' using errcode = 'disk_full'")
    report = project.call("run", "--run-id=new", exits=13)
    assert (report["retries"], report["diagnostics"][0]["backend_code"]) == (0, "53100")
    assert "free some space" in report.messages()
    assert contents(postgres) == {"1:a"}
    postgres.run("drop trigger act on two")
    project.call("run", "--run-id=new")
    assert contents(postgres) == {"1:a 2:b"}


def test_a_deadlock_is_retried(project, postgres, start):
    prepare_appends(project, postgres, ["a", "b", "c"])
    postgres.run(f"alter database {postgres.name} set deadlock_timeout = '50ms'")
    # The run is held up at `b`, so that it is the one to close the circle and be the victim.
    with session(postgres.psql, "set deadlock_timeout = '1h'; lock table c") as rival:
        with session(postgres.psql, "lock table b"):
            run = start()
            wait_for_lock_waits(postgres)
            rival("lock table a; rollback")
            wait_for_lock_waits(postgres, 2)
        report = finish(run)
    assert (report["retries"], report["diagnostics"][0]["backend_code"]) == (1, "40P01")
    assert contents(postgres) == {"1:a 2:b"}


def assert_needs_exactly(project, postgres, role, grants):
    """The run is refused without any one of the grants, and succeeds with all."""
    before = postgres.dump("target")
    postgres.run("".join(f"grant {grant} to {role};" for grant in grants))
    for grant in grants:
        postgres.run(f"revoke {grant} from {role}")
        report = project.run(exits=None)
        assert (project.exit_code, report["retries"]) == (13, 0), (grant, report.messages())
        assert report["diagnostics"][0]["backend_code"] == "42501", grant
        assert postgres.dump("target") == before
        postgres.run(f"grant {grant} to {role}")
    project.call("doctor")
    project.run()


def make_role(postgres):
    """One that can only connect, and its resource."""
    role = f"{postgres.name}_loader"
    postgres.run(
        f"create role {role} login; create schema own;"
        f"revoke temporary on database {postgres.name} from public"
    )
    return role, {"url": postgres.url_as(role), "state_schema": "own"}


STAGING = ["usage on schema own", "create on schema own"]


# To lock a table against other writers takes UPDATE, DELETE, TRUNCATE or MAINTAIN.
@pytest.mark.parametrize(
    ("options", "privileges", "names"),
    [
        ({"mode": "replace"}, "select insert update delete", "B c"),
        ({"mode": "replace", "contract": UNKEYED}, "select insert delete", "B c"),
        ({"mode": "append", "contract": UNKEYED}, "insert maintain", "B a b c"),
        ({"mode": "merge"}, "select insert update", "B a c"),
        ({"mode": "update"}, "select update", "B a"),
        ({"mode": "delete_insert", "partition_by": ["id"]}, "select insert delete", "B a c"),
        ({"mode": "append_snapshot"}, "insert maintain", "B a b c"),
        ({"mode": "history"}, "select insert update", "B a b c"),
    ],
    ids=lambda value: value["mode"] if isinstance(value, dict) else "",
)
def test_the_least_privileges_of_a_write_mode(project, postgres, options, privileges, names):
    role, limited = make_role(postgres)
    project.csv_to_table(postgres, **({} if options["mode"] == "update" else options))
    project.run("id,name\n1,a\n2,b\n")
    project.csv_to_table(limited, **options)
    project.write("in.csv", "id,name\n2,B\n3,c\n")
    grants = [f"{privilege} on target" for privilege in privileges.split()]
    assert_needs_exactly(project, postgres, role, STAGING + grants)
    assert sorted(postgres.column("select name from target")) == names.split()


def test_the_least_privileges_of_a_swap(project, postgres):
    role, limited = make_role(postgres)
    project.csv_to_table(postgres)
    project.run(OLD)
    project.csv_to_table(limited, replace_strategy="swap")
    project.write("in.csv", NEW)
    postgres.run(f"alter table target owner to {role}")
    assert_needs_exactly(project, postgres, role, [*STAGING, "create on schema public"])
    assert postgres.dump("target") == "2:b"


def test_the_least_privileges_on_a_ledger_that_someone_else_made(project, postgres):
    role, limited = make_role(postgres)

    def define(db):
        project.define(
            contracts={"Row": ITEM},
            pipeline={
                "raw": {"extract": "in", "contract": "Row"},
                "out": {"load": "out", "from": "raw"},
            },
            assets={"in": table("source", cursor="id"), "out": sink("target", mode="merge")},
            resources={"db": db},
        )

    postgres.run("create table source (id bigint, name text); insert into source values (1, 'a')")
    define(limited | {"url": postgres.url})
    project.run()
    postgres.run("insert into source values (2, 'b')")
    postgres.run(f"grant select, insert, update on target to {role}")
    define(limited)
    grants = [*STAGING, "select on source"]
    grants += [f"{it} on own._pactline_runs" for it in ["select", "insert"]]
    grants += [f"{it} on own._pactline_state" for it in ["select", "insert", "delete"]]
    assert_needs_exactly(project, postgres, role, grants)
    assert postgres.dump("target") == "1:a 2:b"
    assert postgres.column("select cursor_value from own._pactline_state") == ["2"]


def test_a_role_that_cannot_create_tables_is_told_of_state_schema(project, postgres):
    role, _ = make_role(postgres)
    prepare_appends(project, postgres, through={"url": postgres.url_as(role)})
    postgres.run(f"grant all on all tables in schema public to {role}")
    assert "state_schema" in project.run(exits=13).messages()
    assert contents(postgres) == {"1:a"}


def prepare_endless(project, db, work, **settings):
    """NEW is appended to `one`, and then `two` takes hours: in a `statement`, or in a `load`."""
    prepare_appends(project, db)
    project.write("many.csv", numbered(3000))
    if work == "statement":
        values = ", ".join(f"({n}, 'x')" for n in range(1, 3001))
        db.run(f"create table many (id bigint, name text); insert into many values {values}")
        many = table("many")
        sql = "select count(*) as id, 'x' as name from many a, many b, many c where a.id + b.id <> c.id"
    else:
        many = {"path": "many.csv"}
        sql = "select a.id, c.name from many a, many b, many c"
    project.define(
        contracts={"Row": UNKEYED},
        pipeline={
            "raw": {"extract": "in", "contract": "Row"},
            "many": {"extract": "many", "contract": "Row"},
            "slow": {"sql": sql},
            "one": {"load": "one", "from": "raw"},
            "two": {"load": "two", "from": "slow"},
        },
        assets={"in": {"path": "in.csv"}, "many": many}
        | {name: sink(name, mode="append") for name in ["one", "two"]},
        resources={"db": db},
        settings=settings,
    )


def assert_untouched(db):
    assert (db.dump("one"), db.dump("two")) == ("1:a", "1:a")
    assert set(db.tables()) <= {"one", "two", "many"}


def assert_no_session_stays(db):
    if db.engine == "postgresql":
        wait_until(lambda: not db.query(SESSIONS))


@pytest.mark.parametrize("work", ["statement", "load"])
def test_statement_timeout(project, db, work):
    prepare_endless(project, db, work, statement_timeout="1s")
    report = project.run(exits=13)
    assert (report["retries"], report["diagnostics"][0]["code"]) == (0, "PMEXEC106")
    assert_no_session_stays(db)
    assert_untouched(db)


def test_lock_timeout(project, db):
    prepare_appends(project, db, lock_timeout="300ms")
    with locked(db):
        report = project.run(exits=13)
    assert (report["retries"], report["diagnostics"][0]["code"]) == (0, "PMEXEC104")
    assert 0.3 <= report["seconds"] < 20
    assert_untouched(db)


def test_a_reader_that_holds_up_sqlite_s_commit_times_it_out(project, sqlite):
    prepare_appends(project, sqlite, lock_timeout="300ms")
    with closing(sqlite3.connect(sqlite.path)) as reader:
        reader.executescript("begin; select * from one")
        report = project.run(exits=13)
    assert (outcomes(report), report["diagnostics"][0]["code"]) == ({"rolled_back"}, "PMEXEC104")
    assert_untouched(sqlite)


@pytest.mark.parametrize("ids", ["abc", "aaa"], ids=["own_ids", "same_id"])
@pytest.mark.parametrize("is_first_run", [False, True], ids=["later", "first"])
def test_overlapping_runs_take_turns(project, db, start, is_first_run, ids):
    if is_first_run:
        define_appends(project, db)
        project.write("in.csv", NEW)
    else:
        prepare_appends(project, db)
    with locked(db, "create table two ()" if is_first_run else "lock table two"):
        runs = [start("--run-id", run_id) for run_id in ids]
        wait_until_blocked(db, runs)
    published = [outcomes(finish(run)) for run in runs].count({"committed"})
    assert published == len(set(ids))
    assert contents(db) == {" ".join(["1:a"] * (not is_first_run) + ["2:b"] * published)}
    assert db.column("select count(*) from _pactline_runs") == [
        str(2 * (published + (not is_first_run)))
    ]


def test_first_runs_into_different_tables_share_one_new_ledger(project, postgres, start):
    names = ["a", "b", "c", "d"]
    define_appends(project, postgres, names)
    project.write("in.csv", NEW)
    with locked(postgres, "create table _pactline_runs ()"):
        runs = [start("--select", f"+{name}") for name in names]
        wait_until_blocked(postgres, runs)
    assert [outcomes(finish(run)) for run in runs] == [{"committed"}] * 4
    assert postgres.dump("(select sink from _pactline_runs) t") == "a b c d"
    assert contents(postgres) == {"2:b"}


def interrupt(run, number):
    sent = time.monotonic()
    run.send_signal(number)
    report = finish(run, exits=128 + number)
    assert time.monotonic() - sent < 2
    assert report["status"] == "cancelled"
    return report


def assert_stops_tidily(db, run, number):
    report = interrupt(run, number)
    assert "PMEXEC109 the run was cancelled" in report.messages()
    assert outcomes(report) <= {"rolled_back", "skipped"}
    assert_no_session_stays(db)


SIGNALS = pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM], ids=lambda s: s.name)


@SIGNALS
@pytest.mark.parametrize("work", ["statement", "load"])
def test_a_signal_cancels_long_work(project, db, start, work, number):
    prepare_endless(project, db, work)
    run = start("--verbose")
    if db.engine == "postgresql":
        is_long = " and state = 'active' and query_start < now() - interval '0.2s'"
        wait_until(lambda: db.query(SESSIONS + is_long))
    else:
        for _ in ["one", "two"]:  # The long work fills the second staging table.
            lines = itertools.pairwise(run.stderr)
            assert any(" in db," in head and sql.startswith("CREATE") for head, sql in lines)
        assert_keeps_running(run)
    assert_stops_tidily(db, run, number)
    assert_untouched(db)


@SIGNALS
def test_a_signal_ends_a_wait_for_a_lock(project, db, start, number):
    prepare_appends(project, db)
    with locked(db):
        run = start()
        wait_until_blocked(db, [run])
        assert_stops_tidily(db, run, number)
    assert_untouched(db)


def test_a_signal_ends_a_wait_for_a_server_that_says_nothing(project, start):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.settimeout(30)
        define_appends(project, {"url": f"postgresql://me@127.0.0.1:{listener.getsockname()[1]}/x"})
        project.write("in.csv", NEW)
        run = start()
        with listener.accept()[0]:
            assert "PMEXEC109" in interrupt(run, signal.SIGTERM).messages()


def test_a_signal_during_an_unsettled_commit_does_not_hide_it(project, postgres, start):
    with Relay(postgres, "late") as relay:
        prepare_appends(project, postgres, through=relay)
        run = start()
        wait_for_lock_waits(postgres)
        run.terminate()
        report = finish(run, exits=14)
    assert (report["status"], outcomes(report)) == ("partial", {"unknown"})
    wait_until(lambda: contents(postgres) == {"1:a 2:b"})
