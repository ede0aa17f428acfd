"""Checks each #include against the table of layers in docs/architecture.md.

A layer may use only those above it in the table. The installed headers at the top of
include/pactline are the layer `api`, and the table names the layer of each header in `core`.
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

ROW = re.compile(r"^\| `([\w/]+)` \|.*\|(.*)\|$", re.M)
INCLUDE = re.compile(r'^#include (?:"|<(?=pactline/))(.*)[">]', re.M)


class Layers:
    def __init__(self, page: str) -> None:
        rows = ROW.findall(page.partition("## Layers")[2].partition("\n## ")[0])
        self.order = [layer for layer, _ in rows]
        self.of_core_header = {
            header: layer for layer, headers in rows for header in re.findall(r"`(\w+)`", headers)
        }

    def of(self, name: str) -> str | None:
        """The layer of a file, which is named as in an #include."""
        path = Path(name)
        if path.is_relative_to("pactline/core"):
            return self.of_core_header.get(path.stem)
        if path.is_relative_to("pactline"):
            return "api"
        return next((str(folder) for folder in path.parents if str(folder) in self.order), None)

    def objection(self, user: str, used: str) -> str | None:
        """Why one layer may not use another, if it may not."""
        if self.order.index(used) > self.order.index(user):
            return f"`{user}` cannot use `{used}`, which comes after it"
        if used.startswith("engines/") and not user.startswith("engines"):
            return f"`{user}` must reach `{used}` through the interfaces of `driver`"
        return None


def violations(root: Path) -> Iterator[str]:
    layers = Layers((root / "docs/architecture.md").read_text())
    for top in [root / "src", root / "include"]:
        for path in sorted([*top.rglob("*.[ch]pp"), *top.rglob("*.h")]):
            place = path.relative_to(root)
            user = layers.of(str(path.relative_to(top)))
            if user is None:
                yield f"{place}: docs/architecture.md gives it no layer"
                continue
            for name in INCLUDE.findall(path.read_text()):
                used = layers.of(name)
                if used and (objection := layers.objection(user, used)):
                    yield f"{place}: includes {name}, but {objection}"


if __name__ == "__main__":
    sys.exit("\n".join(violations(Path())) or None)
