"""Keys and lists of keys, compared by meaning: Label Studio's import and spreadsheets respell both."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

from graphcue.core.arrays import Array
from graphcue.spelling import spelled_key

LIST_ITEM = re.compile(r'"((?:[^"\\]|\\.)*)"|\'((?:[^\'\\]|\\.)*)\'|([^,;\s\[\]][^,;\[\]]*)')
SEQUENCES = (list, tuple, set, frozenset, np.ndarray)


def is_missing(value: object) -> bool:
    if isinstance(value, str):
        return not value.strip()
    return value is None or value is pd.NA or value is pd.NaT or (isinstance(value, float) and value != value)


def key_of(value: object) -> str | None:
    """One spelling for 7, "7", 7.0, " 7 " and "007". None where there is no key."""
    if is_missing(value):
        return None
    if isinstance(value, float | np.floating) and float(value).is_integer():
        return str(int(value))
    return spelled_key(str(value))


def items_in(value: object) -> list[object]:
    """The items of a list, whether it is one or is spelled `["a", "b"]`, `['a', 'b']`, `a,b` or `a;b`."""
    if isinstance(value, SEQUENCES):
        return list(value)
    if not isinstance(value, str):
        return [] if is_missing(value) else [value]
    text = value.strip()
    if text.startswith("[") and text.endswith("]"):
        found = LIST_ITEM.findall(text)
        return [None if bare.strip() in ("None", "null") else bare or _unescaped(a or b) for a, b, bare in found]
    return list(text.split(";" if ";" in text else ",")) if text else []  # "Doe, J.; Roe, R." is two names


def _unescaped(quoted: str) -> str:
    if "\\" not in quoted:
        return quoted
    text = quoted.replace("\\/", "/").encode("latin-1", "backslashreplace").decode("unicode_escape", "replace")
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")  # JSON spells emoji as two halves


def keys_in(value: object) -> list[str]:
    return [key for item in items_in(value) if (key := key_of(item)) is not None]


def coded_keys(values: Iterable[object]) -> tuple[Array, Array]:
    """A code for each value (-1 for none) and the key of each code. Each distinct value is parsed once."""
    series = values if isinstance(values, pd.Series) else pd.Series(list(values), dtype=object)
    try:
        codes, distinct = pd.factorize(series)
    except TypeError:  # a list or an object where a key belongs
        codes, distinct = pd.factorize(series.map(key_of))
    merged, keys = pd.factorize(np.array([key_of(value) for value in distinct.tolist()], dtype=object))
    return np.append(merged, -1)[codes], keys
