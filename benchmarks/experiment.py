"""The command line and the result files that the benchmarks of published methods share."""

import json
import re
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

RESULTS = Path(__file__).parent / "results"


def command_line(description: str | None, seeds: int) -> ArgumentParser:
    parser = ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="the folder of public data sets")
    parser.add_argument("--seeds", type=int, default=seeds)
    parser.add_argument("--workers", type=int, help="processes; by default one a core")
    parser.add_argument("--cluster", help="the address of a Dask scheduler")
    parser.add_argument("--journal", type=Path, help="a file of finished runs, to resume from")
    return parser


def save(name: str, results: Any) -> None:
    """As JSON with four decimals, and each list of numbers on one line."""
    rounded = json.loads(json.dumps(results), parse_float=lambda number: round(float(number), 4))
    text = re.sub(r"\[[-\d.,\s\[\]]*\]", lambda found: "".join(found[0].split()), json.dumps(rounded, indent=1))
    (RESULTS / f"{name}.json").write_text(text + "\n")
