"""A CSV file, normalized into SQLite. Run it with `pactline run customers.py:CustomerWarehouse`."""

from pydantic import PositiveInt

from pactline import (
    DataContractModel,
    Extract,
    Input,
    Load,
    Output,
    Parameter,
    Pipeline,
    Profile,
    Transformation,
)


class RawCustomer(DataContractModel):
    customer_id: PositiveInt
    first_name: str
    last_name: str
    email: str


class Customer(DataContractModel):
    contract_config = {"key": ["customer_id"]}

    customer_id: PositiveInt
    full_name: str
    email: str


class Normalize(Transformation):
    customers: Input[RawCustomer]
    lowercase_email: Parameter[bool] = True
    result: Output[Customer]


@Normalize.implementation("local")
def normalize(customers: list[RawCustomer], lowercase_email: bool) -> list[Customer]:
    return [
        Customer(
            customer_id=raw.customer_id,
            full_name=f"{raw.first_name.strip()} {raw.last_name.strip()}",
            email=raw.email.strip().lower() if lowercase_email else raw.email.strip(),
        )
        for raw in customers
    ]


class CustomerWarehouse(Pipeline):
    raw: Extract[RawCustomer] = Extract(asset="customers_csv")
    normalized = Normalize.step(customers=raw)
    curated: Load[Customer] = Load(input=normalized.result, asset="customers_table")


local = Profile(
    name="local",
    assets={
        "customers_csv": {"path": "customers.csv"},
        "customers_table": {
            "url": "sqlite:///database/customers.db",
            "table": "customers",
            "write_mode": "replace",
        },
    },
)
