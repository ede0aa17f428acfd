"""Projects that write files, and readers for those files that are not Pactline's."""

import csv
import io
import itertools
import json
import time
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
from projects import ITEM

FORMATS = ["csv", "tsv", "jsonl", "parquet"]
OLD = "id,name\n1,a\n2,b\n"
NEW = "id,name\n2,B\n3,c\n"
numbers = itertools.count()


def file_sink(path, mode="replace", **options):
    return {"path": path, "write_mode": mode, **options}


def define(project, sinks, contract=ITEM, source=None, sql=None, rejects=None, **more):
    """in.csv or `source`, through `sql` if it is given, into `sinks`, whose nodes have their names.

    `rejects` is the asset that quarantines the source's invalid rows.
    """
    pipeline = {"raw": {"extract": "in", "contract": "Row"}}
    assets = {"in": source or {"path": "in.csv"}, **sinks}
    if sql:
        pipeline["step"] = {"sql": sql}
    if rejects:
        pipeline["raw"] |= {"on_invalid": "quarantine", "quarantine": "rejects"}
        assets["rejects"] = rejects
    pipeline |= {name: {"load": name, "from": "step" if sql else "raw"} for name in sinks}
    project.define(contracts={"Row": contract}, pipeline=pipeline, assets=assets, **more)


def outcomes(report):
    return {name: load["outcome"] for name, load in report["loads"].items()}


def codes(answer):
    return [d["code"] for d in answer["diagnostics"] if d["severity"] == "error"]


def wait_until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def as_csv(rows):
    """Null is an empty cell, and all else is quoted."""
    text = io.StringIO()
    csv.writer(text, quoting=csv.QUOTE_NOTNULL).writerows(rows)
    return text.getvalue()


def unpack(name, content):
    codec = {"gz": "gzip", "zst": "zstd"}.get(name.rpartition(".")[2])
    return pa.input_stream(pa.py_buffer(content), compression=codec).read()


def records(name, content):
    """A dict for each row of a file, in the types of the format that `name` says."""
    if name.endswith(".parquet"):
        return pq.read_table(pa.BufferReader(content)).to_pylist()
    text = unpack(name, content).decode()
    if ".jsonl" in name:
        return [json.loads(line, parse_float=Decimal) for line in text.split("\n")[:-1]]
    dialect = {"delimiter": "\t" if ".tsv" in name else ",", "quoting": csv.QUOTE_NOTNULL}
    return list(csv.DictReader(io.StringIO(text, newline=""), strict=True, **dialect))


def dump(name, content):
    """The rows in order, as in `1:a 2:b`."""
    return " ".join(":".join(map(str, row.values())) for row in records(name, content))


class Folder:
    """A prefix of its own in a bucket, seen through boto3."""

    def __init__(self, client, bucket="lake"):
        self.client = client
        self.bucket = bucket
        self.prefix = f"test{next(numbers)}/"

    def url(self, name):
        return f"s3://{self.bucket}/{self.prefix}{name}"

    def put(self, name, content):
        self.client.put_object(Bucket=self.bucket, Key=self.prefix + name, Body=content)
        return {"path": self.url(name)}

    def get(self, name):
        return self.client.get_object(Bucket=self.bucket, Key=self.prefix + name)["Body"].read()

    def rows(self):
        """Of each object, by its name."""
        listed = self.client.list_objects_v2(Bucket=self.bucket, Prefix=self.prefix)
        names = [each["Key"].removeprefix(self.prefix) for each in listed.get("Contents", [])]
        return {name: dump(name, self.get(name)) for name in names}

    def uploads(self):
        listed = self.client.list_multipart_uploads(Bucket=self.bucket).get("Uploads", [])
        return [each["Key"] for each in listed if each["Key"].startswith(self.prefix)]
