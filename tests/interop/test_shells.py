"""Completion in zsh and fish. bash is among the integration tests."""

import subprocess

import pytest

# zsh completes only inside its line editor, so the functions that it would call there are stand-ins.
ZSH = """compdef() {}; compadd() { print -l -- ${(P)2} }; _files() { print files }
source <(pactline completion zsh); words=("${(@s: :)1}"); CURRENT=$#words; _pactline"""
FISH = "pactline completion fish | source; complete --do-complete $argv[1]"


@pytest.mark.parametrize(
    "shell", [["zsh", "-fc", ZSH, "zsh"], ["fish", "--no-config", "-c", FISH]], ids=["zsh", "fish"]
)
@pytest.mark.parametrize(
    ("line", "offered"),
    [
        ("pactline ge", ["generate"]),
        ("pactline generate ", ["contracts", "docs", "lineage", "schema"]),
        ("pactline run --profile d", ["duckdb"]),
        ("pactline show sto", ["stock", "stock_levels"]),
    ],
)
def test_completes(webshop, shell, line, offered):
    done = subprocess.run(
        [*shell, line], cwd=webshop.folder, capture_output=True, text=True, check=True
    )
    assert sorted(done.stdout.split()) == offered
