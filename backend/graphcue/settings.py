"""The one settings model. Python, the CLI, the admin page, the docs and Label Studio's box derive from it."""

import json
import re
from collections.abc import Iterable, Mapping
from typing import Annotated, Any, Literal, Self
from zoneinfo import ZoneInfo, available_timezones

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, field_validator, model_validator

from graphcue import registry
from graphcue.errors import GraphcueError, unknown

MAX_TEXT = 20_000


def _as_list(value: Any) -> Any:
    if isinstance(value, str):
        return [name for part in re.split("[,;]", value) if (name := part.strip(" []'\""))]
    return [] if value is None else value


Fields = Annotated[list[str], BeforeValidator(_as_list)]
Count = Annotated[int, Field(ge=0, le=100)]


def _setting(default: Any, group: str, description: str, **limits: Any) -> Any:
    return Field(default, description=description, json_schema_extra={"group": group}, **limits)


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True, allow_inf_nan=False)

    strategy: str = _setting("auto", "Queue", "How the next tasks are chosen.")
    model: str = _setting("auto", "Queue", "The model that learns from the labels.")
    paused: bool = _setting(False, "Queue", "Stop all writing to Label Studio. The last window stays.")
    prefill: bool = _setting(False, "Queue", "Tick confident answers for the annotator. A wrong tick sways people.")
    prefill_confidence: float = _setting(0.9, "Queue", "The least probability that is ticked.", ge=0, le=1)
    window: int = _setting(50, "Queue", "How many tasks are published at a time.", ge=5, le=1000)
    urgent: str | None = _setting(None, "Queue", "A field: tasks where it is true or above 0 go first, highest first.")
    filter: dict[str, Any] = _setting(
        {}, "Queue", 'Tasks that match go first, after urgent ones: {"lang": ["de", "fr"]}.'
    )
    question: str | None = _setting(None, "Queue", "The name of the tag to learn, where the interface has several.")

    key: str = _setting("id", "Links", "The task field that links refer to.")
    link_to: Fields = _setting([], "Links", "Fields that list the keys of other tasks (cites, replies to).")
    link_by: Fields = _setting([], "Links", "Fields whose shared values join tasks (author, shared by).")

    text: Fields | None = _setting(None, "Content", "Text fields. By default, those that the interface shows.")
    image: Fields | None = _setting(None, "Content", "Image fields. By default, those that the interface shows.")
    features: Fields | None = _setting(None, "Content", "Fields that hold a number or a vector.")
    embeddings: Literal["auto", "on", "off"] = _setting(
        "auto", "Content", "Pretrained embeddings: auto uses them where installed; on insists."
    )
    text_model: str = _setting(
        "sentence-transformers/all-MiniLM-L6-v2", "Content", "A sentence-transformers model: hub name or folder."
    )
    image_model: str = _setting("facebook/dinov2-small", "Content", "A transformers vision model: hub name or folder.")

    audit_share: float = _setting(
        0.05, "Quality", "The share of a live queue that is drawn at random to measure accuracy.", ge=0, le=0.5
    )
    target_accuracy: float | None = _setting(None, "Quality", "Suggest stopping at this accuracy.", gt=0, lt=1)

    subject: str | None = _setting(None, "Burden", "The field that says who bears the cost of a question.")
    time: str | None = _setting(None, "Burden", "The field that says when the task is from.")
    timezone: str = _setting("UTC", "Burden", "The time zone in which days begin, such as Europe/Paris.")
    date_order: Literal["day_first", "month_first"] | None = _setting(
        None, "Burden", "How to read a date such as 01/02/2024, where the other dates do not tell."
    )
    rest_days: int = _setting(0, "Burden", "The least days between two questions to a subject.", ge=0, le=36500)
    per_day: int | None = _setting(None, "Burden", "The most questions a day in the project.", ge=0)
    per_subject: int | None = _setting(None, "Burden", "The most questions to one subject in all.", ge=0)
    max_age_days: int | None = _setting(None, "Burden", "Older tasks are not asked; 0 is today's only.", ge=0)
    spread: float | None = _setting(
        None, "Burden", "The weight of an even spread against usefulness. By default 0; 0.5 for grail.", ge=0, le=1
    )

    seed: int = _setting(0, "Methods", "The same seed gives the same picks.", ge=0, lt=2**32)
    horizon: int = _setting(100, "Methods", "The number of labels over which perbal and age shift their weights.", ge=1)
    centrality: Literal["pagerank", "betweenness"] = _setting("pagerank", "Methods", "The centrality of perbal.")
    raw_centrality: bool = _setting(False, "Methods", "perbal's ablation: plain centrality, not its variance.")
    perturbations: Annotated[tuple[Count, Count, Count], BeforeValidator(_as_list)] = _setting(
        (4, 3, 3), "Methods", "perbal's graphs: how many with dropped links, added links and dropped paths."
    )
    representation: Literal["model", "propagation"] = _setting(
        "model", "Methods", "Where strategies get embeddings: the trained model, or content propagated over links."
    )
    epochs: int = _setting(30, "Methods", "Training steps a round for the neural models.", ge=1, le=10_000)
    gpa_weights: str | None = _setting(None, "Methods", "A file from `graphcue train-gpa`, in place of ours.")

    @field_validator("strategy", "model")
    @classmethod
    def _registered(cls, name: str, info: Any) -> str:
        return registry.spelled(info.field_name, name)

    @field_validator("timezone")
    @classmethod
    def _real_zone(cls, name: str) -> str:
        if name != "UTC" and name not in available_timezones():
            raise unknown("time zone", name, sorted(available_timezones()))
        return name

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        for name, needs in [("rest_days", "subject"), ("per_subject", "subject"), ("spread", "subject")]:
            if getattr(self, name) and not getattr(self, needs):
                raise ValueError(f"{name} needs the {needs} setting too.")
        if self.max_age_days is not None and not self.time:
            raise ValueError("max_age_days needs the time setting too.")
        if sum(self.perturbations) < 2:
            raise ValueError("perturbations must add up to 2 graphs or more.")
        return self

    @classmethod
    def of(cls, values: Mapping[str, Any]) -> Self:
        """Validate, with errors in plain words. None puts a setting back to its default."""
        for name in values:
            if name not in cls.model_fields:
                raise unknown("setting", name, cls.model_fields)
        try:
            return cls(**{name: value for name, value in values.items() if value is not None})
        except ValidationError as error:
            raise GraphcueError(" ".join(map(_plain, error.errors()))) from None

    def chosen(self) -> dict[str, Any]:
        """The values that differ from the defaults, as JSON."""
        return self.model_dump(mode="json", exclude_defaults=True)

    def changed(self, changes: Mapping[str, Any]) -> Self:
        return self.of({**self.chosen(), **changes})

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.timezone)

    @property
    def limited(self) -> bool:
        """Whether a hard limit on questions is in force."""
        return bool(self.rest_days) or (self.per_day, self.per_subject, self.max_age_days) != (None, None, None)

    def check_fields(self, present: Iterable[str]) -> None:
        """Refuse a setting that names a field which no task has."""
        known = list(present)
        named = {name: getattr(self, name) or [] for name in FIELD_LISTS}
        named |= {name: [getattr(self, name)] for name in SINGLE_FIELDS} | {"filter": list(self.filter)}
        for setting, fields in named.items():
            for field in fields:
                if field and field != "id" and match_field(field, known) is None:
                    raise unknown(f"{setting} field", field, known)


FIELD_LISTS = ("link_to", "link_by", "text", "image", "features")
SINGLE_FIELDS = ("key", "subject", "time", "urgent")


def match_field(name: str, present: Iterable[str]) -> str | None:
    """The field that `name` means: itself, or one that differs only in case, spaces or dashes."""
    fields = list(present)
    if name in fields:
        return name
    return next((field for field in fields if _folded(field) == _folded(name)), None)


def _folded(name: object) -> str:
    return re.sub(r"[\s_-]+", "_", str(name).strip().lower())


def _plain(problem: Mapping[str, Any]) -> str:
    if problem["type"] == "value_error":
        return str(problem["ctx"]["error"])
    return f"{problem['loc'][0]}: {problem['msg']}, not {str(problem['input'])[:80]!r}."


def parse_pairs(pairs: Iterable[str]) -> dict[str, Any]:
    """NAME=VALUE pairs, each value JSON or plain text. An empty value means the default."""
    values: dict[str, Any] = {}
    for pair in pairs:
        found = re.fullmatch(r"\s*([\w-]+)\s*[=:]\s*(.*?)\s*", pair, re.DOTALL)
        if not found:
            raise GraphcueError(f"Write a setting as NAME=VALUE, not {pair[:80]!r}.")
        try:
            values[_folded(found[1])] = json.loads(found[2])
        except (ValueError, RecursionError):
            values[_folded(found[1])] = found[2] or None
    return values


def parse_box(content: object) -> dict[str, Any]:
    """Label Studio's extra-parameters box: a JSON object, or a NAME=VALUE pair a line."""
    if isinstance(content, dict):
        return content
    text = str(content or "").strip()
    if len(text) > MAX_TEXT:
        raise GraphcueError(f"The settings are longer than {MAX_TEXT:,} characters.")
    if not text.startswith("{"):
        return parse_pairs(line for line in text.splitlines() if line.strip())
    try:
        return dict(json.loads(text))
    except (ValueError, RecursionError) as error:
        raise GraphcueError(f"The settings are not valid JSON: {error}.") from None
