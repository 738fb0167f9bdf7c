"""Ranking a file, with no Label Studio."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from graphcue.cli.options import Changes, LinkFile, print_csv
from graphcue.cli.reports import graph_lines


def rank(
    tasks_file: Annotated[Path, typer.Argument(help="CSV, JSON, JSON Lines, Parquet or xlsx, with an id column.")],
    links: LinkFile = None,
    top: Annotated[int, typer.Option(min=0, help="How many tasks to list.")] = 50,
    changes: Changes = None,
    label: Annotated[str, typer.Option(help="The column of labels known so far; '' for none.")] = "label",
    classes: Annotated[str, typer.Option(help="All the classes, comma-separated. By default, those seen.")] = "",
    now: Annotated[str | None, typer.Option(help="The day to ask on, where tasks have a time.")] = None,
) -> None:
    """List the tasks of a file that are most worth labeling next, as CSV."""
    from graphcue.core.fields import column, labels_in
    from graphcue.core.keys import key_of, keys_in
    from graphcue.core.learner import Learner
    from graphcue.files import read_links, read_table
    from graphcue.settings import Settings, match_field, parse_pairs

    settings = Settings.of(parse_pairs(changes or []))
    tasks, names = read_table(tasks_file), keys_in(classes)
    # Ids are printed as the file spells them, less a spreadsheet's padding.
    tasks["id"] = [task.strip() or None if isinstance(task, str) else key_of(task) for task in tasks["id"].tolist()]
    known = {}
    if label and (label != "label" or match_field(label, tasks.columns)):
        labels, names = labels_in(column(tasks, label), names)
        known = {task: answer for task, answer in zip(tasks["id"], labels) if answer is not None}
    unseen = [f"(class {number}, not seen yet)" for number in range(len(names) + 1, 3)]
    learner = Learner(tasks, read_links(links), classes=[*names, *unseen], **settings.chosen())
    learner.teach(known)
    picks = learner.explain(top, now=now)
    print(*graph_lines(learner.round(now).graph.findings), sep="\n", file=sys.stderr)
    if known and len(known) == len(tasks):
        print("Every task has a label. To rank them as if none had, pass --label ''.", file=sys.stderr)
    print_csv(["id", "rank", "reason"], ([pick.id, place, pick.reason] for place, pick in enumerate(picks, 1)))
