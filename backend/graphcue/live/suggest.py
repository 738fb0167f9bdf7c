"""Fields that look like links."""

from collections import Counter
from typing import Any

import pandas as pd

from graphcue.core.keys import key_of, keys_in
from graphcue.live.tables import OWN_ID

SAMPLE = 3000
LONGEST_KEY = 100


def suggest_links(table: pd.DataFrame, taken: set[str], classes: list[str]) -> list[dict[str, Any]]:
    """Each suggestion has the settings that would use the field, and the evidence."""
    sample = table.iloc[:: max(1, len(table) // SAMPLE)].drop(columns="id")
    lists = {name: [keys_in(value) for value in sample[name]] for name in sample.columns if name not in taken}
    keys = {name: Counter(key for keys in rows for key in keys) for name, rows in lists.items()}
    unique = [
        name for name, rows in lists.items() if {len(row) for row in rows} == {1} and len(keys[name]) == len(rows)
    ]
    targets = {name: set(map(key_of, table[name])) for name in sorted(unique, key=lambda name: name != OWN_ID)[:5]}
    suggestions = []
    for name, counts in keys.items():
        if len(counts) < 2 or name == OWN_ID or set(counts) <= set(classes) or not all(map(_could_be_key, counts)):
            continue
        shares = {key: len(known & counts.keys()) / len(counts) for key, known in targets.items() if key != name}
        key = max(shares, key=shares.__getitem__, default=None)
        # A few small numbers, such as a rating, match the first ids by chance.
        if key and shares[key] >= 0.5 and name not in unique and len(counts) > min(10, len(sample) // 5):
            key = "id" if key == OWN_ID else key
            settings = {"link_to": [name]} | ({} if key == "id" else {"key": key})
            suggestions.append({"field": name, "settings": settings, "why": f"its values are the {key} of other tasks"})
        elif counts.total() >= 1.2 * len(counts) and len(counts) > 2:
            why = "tasks share its values"
            suggestions.append({"field": name, "settings": {"link_by": [name]}, "why": why})
    return suggestions


def _could_be_key(key: str) -> bool:
    """Neither a sentence nor a measurement."""
    return (
        len(key) <= LONGEST_KEY
        and key.count(" ") < 6
        and not ("." in key and key.lstrip("-").replace(".", "").isdigit())
    )
