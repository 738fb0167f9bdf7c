"""Call and SMS logs as GRAIL's daily features and a contact graph (Khalid and Sano 2025, appendix A.3.3)."""

from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd

from graphcue.core.fields import column, numbers
from graphcue.core.keys import key_of
from graphcue.errors import GraphcueError, unknown
from graphcue.settings import Settings, match_field

WINDOWS = ("00_06", "06_12", "12_18", "18_24")
TYPES = {"calls": ("incoming", "outgoing", "missed"), "sms": ("incoming", "outgoing")}
SEEN_BY_OTHER = {"incoming": "outgoing", "outgoing": "incoming", "missed": "outgoing"}
MOST_DAYS = 3660  # a longer study is a wrong date, such as a phone's clock at 1970


def daily_tasks(
    calls: pd.DataFrame | None, sms: pd.DataFrame | None, timezone: str = "UTC"
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Tasks and links for `Learner(tasks, links, subject="subject", time="time", ...)`.

    Each log has the columns `subject`, `time` and `type` (incoming, outgoing, or for calls missed), and perhaps
    `other` (the other party, if they are in the study) and `duration`. A time with no offset is local to `timezone`.
    An event with an `other` also counts for them, the other way round, so list each event once.

    There is a task for each subject and day, silent days included, with a column for each feature, for the whole day
    and for each six hours, and all of them in `features`. A link's weight is its day's number of events.
    """
    zone = ZoneInfo(Settings.of({"timezone": timezone}).timezone)
    logs = [_events(log, kind, zone) for kind, log in (("calls", calls), ("sms", sms)) if log is not None and len(log)]
    if not logs:
        raise GraphcueError("Both logs are empty.")
    events = pd.concat(logs, ignore_index=True)
    mutual = events[events["other"].notna() & (events["other"] != events["subject"])]
    reverse = mutual.assign(subject=mutual["other"], type=mutual["type"].map(SEEN_BY_OTHER))
    features = _features(pd.concat([events, reverse], ignore_index=True))
    tasks = features.reset_index().assign(features=list(features.to_numpy(np.float32)))
    tasks.insert(0, "id", tasks["subject"] + "_" + tasks["time"])
    ends = np.sort(mutual[["subject", "other"]].to_numpy(object), axis=1)
    pairs = pd.DataFrame({"source": ends[:, 0], "target": ends[:, 1], "time": mutual["time"]})
    return tasks, pairs.groupby(list(pairs.columns)).size().reset_index(name="weight")


def _events(log: pd.DataFrame, kind: str, zone: ZoneInfo) -> pd.DataFrame:
    types = column(log, "type").map(lambda value: str(value).strip().lower())
    if wrong := set(types) - set(TYPES[kind]):
        raise unknown(f"type in the {kind} log:", min(wrong), TYPES[kind])
    moments = pd.DatetimeIndex([_local(value, zone) for value in column(log, "time")])
    events = pd.DataFrame({"kind": kind, "type": types.to_numpy(), "time": moments.strftime("%Y-%m-%d")})
    events["window"] = np.array(WINDOWS)[moments.hour // 6]
    events["subject"] = [key_of(value) for value in column(log, "subject")]
    events["other"] = [key_of(value) for value in column(log, "other")] if match_field("other", log.columns) else None
    timed = kind == "calls" and match_field("duration", log.columns)
    events["duration"] = np.nan_to_num(numbers(log, "duration")[:, 0]) if timed else 0.0
    if events["subject"].isna().any():
        raise GraphcueError(f"Row {events['subject'].isna().argmax() + 1} of the {kind} log has no subject.")
    return events


def _local(value: object, zone: ZoneInfo) -> pd.Timestamp:
    """Only ISO dates are taken: 01/02/2024 has two readings, and a bare number has several."""
    if str(value).strip()[4:5] == "-":
        try:
            moment = pd.Timestamp(value)
            return moment.tz_convert(zone).tz_localize(None) if moment.tzinfo else moment
        except (ValueError, TypeError):
            pass
    raise GraphcueError(f"{str(value)[:80]!r} is not a time. Write it as 2024-02-01T09:30.")


def _features(events: pd.DataFrame) -> pd.DataFrame:
    counts = pd.DataFrame({"events": 1, "call_duration": events["duration"]})
    for kind, types in TYPES.items():
        counts[kind] = (events["kind"] == kind) & (events["type"] != "missed")
        for one in types:
            counts[f"{kind}_{one}"] = (events["kind"] == kind) & (events["type"] == one)
    windows = [counts.mul(events["window"] == window, axis=0).add_suffix(f"_{window}") for window in WINDOWS]
    sums = pd.concat([counts, *windows], axis=1).astype(float).groupby([events["subject"], events["time"]]).sum()
    days = pd.date_range(events["time"].min(), events["time"].max()).strftime("%Y-%m-%d")
    if len(days) > MOST_DAYS:
        raise GraphcueError(f"The logs run from {days[0]} to {days[-1]}, over ten years. One of these is likely wrong.")
    grid = pd.MultiIndex.from_product([sorted(set(events["subject"])), days], names=["subject", "time"])
    return sums.reindex(grid, fill_value=0)
