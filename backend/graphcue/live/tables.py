"""A project's tasks and annotations in the Learner's terms."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

import pandas as pd

from graphcue.core.keys import is_missing
from graphcue.settings import FIELD_LISTS, SINGLE_FIELDS, Settings, match_field
from graphcue.studio.interface import Interface
from graphcue.studio.mirror import Annotation, Task

OWN_ID = "data.id"  # the column `id` holds Label Studio's id, so a data field of that name goes here
LIVE_ONLY = {"paused", "prefill", "prefill_confidence", "window", "question", "audit_share", "target_accuracy"}
Votes = dict[str, float]


def task_table(tasks: dict[int, Task]) -> pd.DataFrame:
    ids = sorted(tasks)
    table = pd.DataFrame([tasks[task].data for task in ids], index=range(len(ids)), dtype=object)
    table = table.rename(columns={match_field("id", table.columns): OWN_ID})
    table["id"] = pd.Series(ids, dtype="int64")
    return table


def data_fields(table: pd.DataFrame) -> list[str]:
    return ["id" if name == OWN_ID else name for name in table.columns if name != "id"]


def learner_settings(settings: Settings, interface: Interface, table: pd.DataFrame) -> dict[str, Any]:
    """Content is what the interface shows, unless the settings say otherwise."""
    values = settings.model_dump(exclude=LIVE_ONLY)
    structural = {settings.key, settings.subject, settings.time, *settings.link_to, *settings.link_by}
    shown = [name for name in interface.text if name in table.columns and name not in {"id", *structural}]
    numeric = [name for name in shown if _holds_numbers(table[name])]
    defaults = {
        "text": [name for name in shown if name not in numeric and name not in (settings.features or [])],
        "image": [name for name in interface.image if name in table.columns],
        "features": list(dict.fromkeys([*numeric, *filter(None, [match_field("features", table.columns)])])),
    }
    values |= {kind: fields for kind, fields in defaults.items() if values[kind] is None}

    def column(name: Any) -> Any:
        return OWN_ID if name and OWN_ID in table.columns and match_field(name, ["id"]) else name

    values |= {name: column(values[name]) for name in SINGLE_FIELDS}
    values |= {name: [column(field) for field in values[name]] for name in FIELD_LISTS}
    return values | {"filter": {column(name): wanted for name, wanted in settings.filter.items()}}


def _holds_numbers(values: pd.Series) -> bool:
    present = (value for value in values if not is_missing(value))
    return all(isinstance(value[0] if isinstance(value, list) and value else value, int | float) for value in present)


@dataclass
class Answer:
    """What the annotations of one task amount to."""

    votes: Votes  # the share of annotators who chose each class; empty after only skips and empty submits
    several: bool  # someone chose more than one class
    lost: list[str]  # chosen, but no longer a class

    def label(self, several: bool) -> Any:
        """The class with most votes, the first given on a tie; or where there may be several, those with half."""
        best = max(self.votes.values())
        chosen = [name for name, share in self.votes.items() if share >= min(best, 0.5 if several else 1)]
        return chosen if several else chosen[0]


def answer_of(annotations: list[Annotation], interface: Interface) -> Answer:
    """Each annotator's latest answer has one vote. One marked as ground truth overrules the others."""
    given = [annotation for annotation in annotations if not annotation.skipped]
    given = [annotation for annotation in given if annotation.ground_truth] or given
    ballots: dict[tuple[Any, Any], list[str]] = {}
    lost = []
    for place, annotation in enumerate(given):
        chosen, unknown = interface.read(annotation.result)
        lost += unknown
        if chosen:  # imported annotations all bear the importer's name, whoever made them
            ballots[(None, place) if annotation.imported else (annotation.author, None)] = chosen
    counts = Counter(name for chosen in ballots.values() for name in chosen)
    votes = {name: count / len(ballots) for name, count in counts.items()}
    return Answer(votes, any(len(chosen) > 1 for chosen in ballots.values()), lost)
