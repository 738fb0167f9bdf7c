"""Writes docs/settings.md from the settings model and the environment. A test checks that it is up to date."""

import json
from itertools import groupby
from pathlib import Path
from typing import Any

from graphcue.environment import Environment
from graphcue.settings import Settings

PAGE = Path(__file__).parent.parent / "docs" / "settings.md"
OPENING = """\
# Settings

<!-- Written by scripts/settings_doc.py. Edit backend/graphcue/settings.py or environment.py instead. -->

A setting has one name everywhere:

| where | how |
| --- | --- |
| command line | `graphcue settings 5 --set strategy=perbal --set link_by=author,tags`; `NAME=` restores the default |
| Label Studio's Model page | in the extra-parameters box: a JSON object, or a `NAME=VALUE` pair a line |
| admin page | the Settings form |
| Python | `graphcue.Learner(tasks, links, classes=classes, strategy="perbal")` |

All show the saved value, and a change re-ranks the queue at once. A change that is refused leaves the last good
settings in force. The box holds every setting that is not at its default, so removing one there restores it.
The names of strategies and models are in [Choosing a strategy](strategies.md).
"""


def page() -> str:
    fields: dict[str, Any] = Settings.model_json_schema()["properties"]
    lines = [OPENING]
    for group, names in groupby(fields, lambda name: fields[name]["group"]):
        lines += [f"## {group}\n", "| setting | default | meaning |", "| --- | --- | --- |"]
        for name in names:
            field = fields[name]
            options = next((one["enum"] for one in field.get("anyOf", [field]) if "enum" in one), None)
            choice = f" One of {', '.join(f'`{option}`' for option in options)}." if options else ""
            lines.append(f"| `{name}` | {_shown(field['default'])} | {field['description']}{choice} |")
        lines.append("")
    lines += ["## Environment\n", "| variable | default | meaning |", "| --- | --- | --- |"]
    for variable in Environment.model_fields.values():
        spellings = " or ".join(f"`{name}`" for name in getattr(variable.validation_alias, "choices", []))
        lines.append(f"| {spellings} | {_shown(variable.default)} | {variable.description} |")
    return "\n".join(lines) + "\n"


def _shown(default: Any) -> str:
    if default in (None, "", [], {}):
        return ""
    return f"`{default if isinstance(default, str | Path) else json.dumps(default)}`"


if __name__ == "__main__":
    PAGE.write_text(page())
