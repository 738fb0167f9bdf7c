"""The speed table of docs/benchmarks.md. Run it on a machine that is doing nothing else."""

import json
from argparse import ArgumentParser
from functools import partial
from pathlib import Path

import speed_auto
import speed_live
import speed_methods
from experiment import RESULTS, save
from rig import live


def parts(data):
    return {
        "perbal": speed_methods.perbal_rows,
        "default": partial(speed_auto.rows, (10_000, 100_000)),
        "million": partial(speed_auto.rows, (1_000_000,)),
        "facebook": partial(speed_auto.public_rows, data / "facebook_pages"),
        "wiki": partial(live, speed_live.wiki_science_rows, data),
        "live": partial(live, speed_live.project_rows, 10_000, 100),
        "large": partial(live, speed_live.project_rows, 100_000, 100),
        "busy": partial(live, speed_live.busy_rows),
        "start": speed_live.start_rows,
        "methods": speed_methods.every_method_rows,
        "growth": speed_auto.growth_rows,
    }


def main():
    parser, names = ArgumentParser(description=__doc__), list(parts(Path()))
    parser.add_argument("data", type=Path, help="the folder of public data sets")
    parser.add_argument("--only", nargs="*", choices=names, default=names, help="keep the other parts' last figures")
    options, path = parser.parse_args(), RESULTS / "speed.json"
    for name in options.only:
        rows = parts(options.data)[name]()
        save("speed", (json.loads(path.read_text()) if path.exists() else {}) | {name: rows})
    results = json.loads(path.read_text())
    print("| what | target | graphcue | peer | met |\n| --- | --- | --- | --- | --- |")
    for row in (row for name in names for row in results.get(name, [])):
        print("|", " | ".join([*list(row.values())[:-1], "yes" if row["met"] else "**no**"]), "|")


if __name__ == "__main__":
    main()
