"""Removes from a binary its demand for a new C++ runtime, where the package brings that runtime.

A binary lists the symbol versions that it needs, such as GLIBCXX_3.4.35. auditwheel takes each for a
demand on the user's system, even if the wheel has its own libstdc++. So the versions that
manylinux_2_28 lacks are taken off the list, and their symbols are left with no version. The loader
then binds the same definitions as before, which `unversion` checks.
"""

import struct
import sys
from collections import defaultdict
from functools import cache
from pathlib import Path
from typing import Any

from elftools.elf.elffile import ELFFile

NEWEST_IN_MANYLINUX = {"GLIBCXX": (3, 4, 24), "CXXABI": (1, 3, 11), "GCC": (7, 0, 0)}

NO_VERSION = 1
FIRST_VERSION = 2
HIDDEN = 0x8000

# Where Elf64_Verneed has vn_cnt and vn_aux, and Elf64_Vernaux has vna_next.
COUNT, FIRST, NEXT = 2, 8, 12


def is_too_new(version: str) -> bool:
    family, _, number = version.partition("_")
    if family not in NEWEST_IN_MANYLINUX or not number[0].isdigit():
        return False
    return tuple(map(int, number.split("."))) > NEWEST_IN_MANYLINUX[family]


def version_indexes(elf: Any) -> list[int]:
    """That of each dynamic symbol."""
    table = elf.get_section_by_name(".gnu.version").data()
    return [index for (index,) in struct.iter_unpack("<H", table)]


@cache
def versions_bound_by_default(library: Path) -> dict[str, str]:
    """For each symbol, the version that glibc gives to a reference that names none: the library's
    first version if the symbol has it, and otherwise the one that is not hidden."""
    with library.open("rb") as file:
        elf = ELFFile(file)
        definitions = elf.get_section_by_name(".gnu.version_d").iter_versions()
        names = {version["vd_ndx"]: next(words).name for version, words in definitions}
        candidates = defaultdict(list)
        symbols = elf.get_section_by_name(".dynsym").iter_symbols()
        for symbol, index in zip(symbols, version_indexes(elf), strict=True):
            if index in names or index == FIRST_VERSION | HIDDEN:
                candidates[symbol.name].append(index & ~HIDDEN)
    return {symbol: names[min(indexes)] for symbol, indexes in candidates.items()}


def drop_needs(elf: Any, content: bytearray) -> dict[int, tuple[str, str]]:
    """Unlinks the new versions from their lists. Gives the library and the version of each index."""
    needs = elf.get_section_by_name(".gnu.version_r")
    dropped = {}
    head = needs["sh_offset"]
    for library, versions in needs.iter_versions():
        kept, at = [], head + library["vn_aux"]
        for version in versions:
            if is_too_new(version.name):
                dropped[version["vna_other"]] = (library.name, version.name)
            else:
                kept.append(at)
            at += version["vna_next"]
        struct.pack_into("<H", content, head + COUNT, len(kept))
        struct.pack_into("<I", content, head + FIRST, kept[0] - head)
        for entry, following in zip(kept, [*kept[1:], kept[-1]], strict=True):
            struct.pack_into("<I", content, entry + NEXT, following - entry)
        head += library["vn_next"]
    return dropped


def unversion(binary: Path, runtime: Path) -> None:
    """`runtime` is the folder of the libstdc++ and libgcc_s that the binary will load."""
    content = bytearray(binary.read_bytes())
    with binary.open("rb") as file:
        elf = ELFFile(file)
        if elf.get_section_by_name(".gnu.version_r") is None:
            return
        dropped = drop_needs(elf, content)
        table = elf.get_section_by_name(".gnu.version")["sh_offset"]
        symbols = elf.get_section_by_name(".dynsym")
        for position, index in enumerate(version_indexes(elf)):
            if index not in dropped:
                continue
            name, (library, version) = symbols.get_symbol(position).name, dropped[index]
            if versions_bound_by_default(runtime / library).get(name) != version:
                sys.exit(f"dev: without {version}, {binary.name} would get another {name}")
            struct.pack_into("<H", content, table + 2 * position, NO_VERSION)
    binary.write_bytes(content)
