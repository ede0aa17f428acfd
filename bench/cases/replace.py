"""Replacing the rows of a keyed PostgreSQL table with those of another table beside it."""

from functools import partial

from bench.cases import shop
from bench.paths import BENCH
from bench.report import count
from bench.trial import Contender, Trial
from bench.workspace import Workspace


def prepare(workspace: Workspace, percent_changed: int) -> Trial:
    workspace.copy(BENCH / "projects/replace")
    rows = workspace.scaled(2_000_000)
    database = workspace.postgres("warehouse")
    shop.create(database, "customers", rows)
    email = f"case when customer_id % 100 < {percent_changed} then 'new.' || email else email end"
    database.execute(
        "create table incoming (like customers including all)",
        f"insert into incoming select customer_id, full_name, {email} from customers",
    )
    database.settle()

    by_hand = database.client(
        "begin", "delete from customers", "insert into customers select * from incoming", "commit"
    )
    digest = partial(database.digest, "customers", shop.CUSTOMER_COLUMNS)
    return Trial(
        f"Replacing {count(rows)} rows, {percent_changed}% changed",
        Contender("Pactline", workspace.pactline_run(), digest),
        [Contender("DELETE and INSERT", by_hand, digest)],
        reset=database.snapshot(),
        environment=database.environment(),
    )
