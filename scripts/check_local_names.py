"""Checks that a function or a type that is local to a .cpp file has a name that no neighbour uses.

The files of a folder are compiled together, as a unity build, so each sees the anonymous namespaces
of the others. The compiler would quietly take a neighbour's function for one more overload, or let
a neighbour's type hide one of an outer namespace.
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

NOT_CODE = re.compile(r'R"(\w*)\(.*?\)\1"|"(?:\\.|[^"\\\n])*"|\'(?:\\.|[^\'\\])\'|//[^\n]*', re.S)
ANONYMOUS = re.compile(r"^namespace \{$(.*?)^\}  // namespace$", re.S | re.M)
NAMED = re.compile(r"^namespace (\w+) \{$.*?^\}  // namespace \1$", re.S | re.M)
FUNCTION = re.compile(r"^(?!template|static_assert)[\w\[][^=({\n]*[ &*](\w+)\(", re.M)
TYPE = re.compile(r"^(?:class|struct|enum class) (\w+)", re.M)
CALL_OR_TYPE = re.compile(r"(?<![\w.>:])(\w+(?=\()|[A-Z]\w*)")


def local_names(text: str) -> set[str]:
    code = NOT_CODE.sub("", NAMED.sub("", "".join(ANONYMOUS.findall(text))))
    return {*FUNCTION.findall(code), *TYPE.findall(code)}


def clashes_in(folder: Path) -> Iterator[str]:
    texts = {path: path.read_text() for path in sorted(folder.glob("*.cpp"))}
    used = {path: set(CALL_OR_TYPE.findall(NOT_CODE.sub("", text))) for path, text in texts.items()}
    for owner, text in texts.items():
        names = local_names(text)
        for other in sorted(texts.keys() - {owner}):
            for name in sorted(names & used[other]):
                yield f"{owner}: rename the local `{name}`, since {other.name} uses that name too"


def clashes_under(*tops: Path) -> list[str]:
    folders = sorted({path.parent for top in tops for path in top.rglob("*.cpp")})
    return [clash for folder in folders for clash in clashes_in(folder)]


if __name__ == "__main__":
    sys.exit("\n".join(clashes_under(*map(Path, sys.argv[1:]))) or None)
