"""examples/sql-to-sql on large tables, with the summary in the same database as its sources."""

from functools import partial

from bench import peer_tools
from bench.cases import shop
from bench.paths import EXAMPLES
from bench.report import count
from bench.trial import Contender, Trial
from bench.workspace import Workspace

TABLE = "customer_order_summary"
# In cents, because the unchecked statement sums floats on SQLite.
COLUMNS = [
    *shop.CUSTOMER_COLUMNS,
    "paid_order_count",
    "cast(round(paid_order_total * 100) as bigint)",
]


def prepare(workspace: Workspace) -> Trial:
    workspace.copy(EXAMPLES / "sql-to-sql")
    project = workspace.folder / "pactline.yaml"
    one_file = (
        project.read_text().replace("source.db", "shop.db").replace("warehouse.db", "shop.db")
    )
    project.write_text(one_file)

    orders = workspace.scaled(5_000_000)
    database = workspace.database("shop")
    shop.create(database, "customers", orders // 10)
    shop.create(database, "orders", orders)
    database.settle()

    query = (workspace.folder / "sql/summary.sql").read_text().replace(":included_status", "'paid'")
    unchecked = database.client(f"create table {TABLE} as {query}")
    digest = partial(database.digest, TABLE, COLUMNS)
    rivals = [Contender("CREATE TABLE AS", unchecked, digest)]
    if workspace.with_peers and workspace.engine in peer_tools.DBT_ENGINES:
        workspace.copy(peer_tools.PEERS / "dbt/summary", "dbt")
        rivals.append(peer_tools.dbt(workspace, "build", digest))
    return Trial(
        f"Summary of {count(orders)} orders",
        Contender("Pactline", workspace.pactline_run(), digest),
        rivals,
        reset=database.snapshot(),
        environment=database.environment(),
    )
