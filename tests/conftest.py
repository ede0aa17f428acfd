import itertools

import pytest
from databases import DuckDb, Postgres, Sqlite
from projects import Project

from scripts.postgres import postgres_server

ENGINES = ["sqlite", "duckdb", "postgresql"]
numbers = itertools.count()


@pytest.fixture(scope="session")
def server():
    # Settings that Pactline must not depend on are made unusual.
    unusual = ["timezone = 'Asia/Kathmandu'", "datestyle = 'ISO, DMY'", "extra_float_digits = 0"]
    with postgres_server("fsync = off", *unusual) as port:
        yield Postgres(port, "postgres")


@pytest.fixture(scope="session")
def make_database(request, tmp_path_factory):
    def make(engine):
        name = f"db{next(numbers)}"
        if engine == "postgresql":
            server = request.getfixturevalue("server")
            server.run(f"create database {name}")
            return Postgres(server.port, name)
        path = tmp_path_factory.mktemp("a database") / f"{name}.{engine}"
        return Sqlite(path) if engine == "sqlite" else DuckDb(path)

    return make


@pytest.fixture(params=ENGINES)
def db(request, make_database):
    return make_database(request.param)


@pytest.fixture(params=ENGINES)
def other_db(request, make_database):
    return make_database(request.param)


@pytest.fixture
def postgres(make_database):
    return make_database("postgresql")


@pytest.fixture
def sqlite(make_database):
    return make_database("sqlite")


@pytest.fixture
def duckdb(make_database):
    return make_database("duckdb")


@pytest.fixture
def project(tmp_path):
    folder = tmp_path / "my project [1]"
    folder.mkdir()
    return Project(folder)
