"""The labeling interface: which question we learn, its classes, and how its answers are written."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import fromstring

from graphcue.errors import GraphcueError, unknown

MAX_CHARACTERS, MAX_DEPTH, MAX_CLASSES = 2_000_000, 100, 5000
QUESTIONS = ("choices", "taxonomy", "rating")
TEXT_TAGS = ("text", "hypertext", "paragraphs", "header", "table", "markdown")
Path = tuple[str, ...]


@dataclass(frozen=True)
class Interface:
    kind: str  # one of QUESTIONS
    name: str
    to_name: str
    paths: tuple[Path, ...]  # each class as annotations store it: by alias, below its parents
    shown: tuple[Path, ...]  # each class as annotators see it
    answers: Literal["one", "several", "rating"]
    text: tuple[str, ...]
    image: tuple[str, ...]

    @cached_property
    def classes(self) -> list[str]:
        return [" / ".join(path) for path in self.paths]

    @cached_property
    def _class_of(self) -> dict[Path, str]:
        return dict(zip(self.shown, self.classes)) | dict(zip(self.paths, self.classes))

    def read(self, result: Any) -> tuple[list[str], list[str]]:
        """The classes that one annotation chose, and what it chose that is no longer a class."""
        chosen: list[Path] = []
        for item in result if isinstance(result, list) else []:
            if isinstance(item, dict) and item.get("from_name") == self.name and isinstance(item.get("value"), dict):
                value = item["value"].get(self.kind)
                for one in value if isinstance(value, list) else [value] if value else []:
                    chosen.append(tuple(map(str, one)) if isinstance(one, list) else (str(one),))
        known = [self._class_of[path] for path in chosen if path in self._class_of]
        return list(dict.fromkeys(known)), [" / ".join(path) for path in chosen if path not in self._class_of]

    def result(self, classes: Iterable[int]) -> list[dict[str, Any]]:
        """A prediction's result that ticks the classes at these positions."""
        paths = [self.paths[position] for position in classes]
        if not paths:
            return []
        value: Any = [list(path) for path in paths]
        if self.kind == "rating":
            value = int(paths[0][0])
        elif self.kind == "choices" and all(len(path) == 1 for path in self.paths):
            value = [path[0] for path in paths]
        return [{"from_name": self.name, "to_name": self.to_name, "type": self.kind, "value": {self.kind: value}}]


def parse_interface(config: object, question: str | None = None) -> Interface:
    tags = list(_tags(_root(config), 0))
    asking = [tag for tag in tags if tag.tag in QUESTIONS and not _on(tag, "perregion") and not _on(tag, "peritem")]
    if not asking:
        found = ", ".join(sorted({tag.tag for tag in tags if tag.get("toname")})) or "no question"
        raise GraphcueError(
            f"graphcue learns a Choices, Taxonomy or Rating tag about the whole task. This interface has {found}."
        )
    control = next((tag for tag in asking if question in (None, tag.get("name"))), None)
    if control is None:
        raise unknown("question", question, [tag.get("name") for tag in asking])
    paths, shown = _classes(control)
    several = control.get("choice") == "multiple" or (control.tag == "taxonomy" and control.get("maxusages") != "1")
    texts = [tag.get("value", "") for tag in tags if tag.tag in TEXT_TAGS and tag.get("valuetype") != "url"]
    images = [re.fullmatch(r"\$(\w+)", tag.get("value", "")) for tag in tags if tag.tag == "image"]
    return Interface(
        kind=control.tag,
        name=control.get("name", ""),
        to_name=control.get("toname", ""),
        paths=paths,
        shown=shown,
        answers="rating" if control.tag == "rating" else "several" if several else "one",
        text=tuple(dict.fromkeys(field for value in texts for field in re.findall(r"\$(\w+)", value))),
        image=tuple(found[1] for found in images if found),
    )


def _root(config: object) -> Element:
    if not isinstance(config, str) or len(config) > MAX_CHARACTERS:
        raise GraphcueError(f"The labeling interface must be XML of at most {MAX_CHARACTERS:,} characters.")
    try:
        return fromstring(config.strip(), forbid_dtd=True)
    except (ParseError, DefusedXmlException, UnicodeError) as error:
        raise GraphcueError(f"The labeling interface is not plain, valid XML: {error}") from None


def _tags(tag: Element, depth: int) -> Iterator[Element]:
    """Every tag, with its name and its attributes' names in lower case, as Label Studio reads them."""
    if depth > MAX_DEPTH:
        raise GraphcueError(f"The labeling interface is nested more than {MAX_DEPTH} deep.")
    tag.tag, tag.attrib = tag.tag.lower(), {name.lower(): value for name, value in tag.attrib.items()}
    yield tag
    for child in tag:
        yield from _tags(child, depth + 1)


def _on(tag: Element, attribute: str) -> bool:
    return tag.get(attribute, "").lower() == "true"


def _classes(control: Element) -> tuple[tuple[Path, ...], tuple[Path, ...]]:
    if control.tag == "rating":
        most = control.get("maxrating", "5")
        stars = range(1, min(int(most), MAX_CLASSES + 1) + 1) if re.fullmatch(r"[0-9]{1,9}", most) else ()
        pairs: dict[Path, Path] = {(str(star),): (str(star),) for star in stars}
    else:
        pairs = dict(_choices(control, (), (), _on(control, "leafsonly")))
    if not 2 <= len(pairs) <= MAX_CLASSES:
        raise GraphcueError(
            f"The tag {control.get('name')!r} must list from 2 to {MAX_CLASSES:,} classes in the interface itself; "
            f"it lists {len(pairs)}. Choices that come from task data or an API are not supported."
        )
    return tuple(pairs), tuple(pairs.values())


def _choices(parent: Element, path: Path, shown: Path, leaves_only: bool) -> Iterator[tuple[Path, Path]]:
    for tag in parent:
        if tag.tag != "choice":
            yield from _choices(tag, path, shown, leaves_only)
        elif value := tag.get("value"):
            here = (*path, tag.get("alias") or value), (*shown, value)
            below = list(_choices(tag, *here, leaves_only))
            yield from below if below and leaves_only else [here, *below]
