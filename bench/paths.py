"""Where the benchmark finds its inputs and keeps its caches."""

from pathlib import Path

BENCH = Path(__file__).resolve().parent
EXAMPLES = BENCH.parent / "examples"
BUILD = BENCH.parent / "build"
