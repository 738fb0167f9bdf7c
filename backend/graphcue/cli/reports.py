"""Findings and status in words."""

import json
import shlex
from collections.abc import Iterator
from datetime import datetime
from typing import Any

Json = dict[str, Any]
ODDITIES = {
    "duplicate_keys": "tasks repeat another's key",
    "self_links": "links from a task to itself were left out",
    "incomplete_links": "links lack an end",
    "empty_texts": "texts are empty",
    "missing_numbers": "numbers are missing",
}


def graph_lines(found: Json) -> Iterator[str]:
    kinds = ", ".join(f"{kind}: {count:,}" for kind, count in found.get("links_by_kind", {}).items())
    yield (
        f"{found['tasks']:,} tasks, {found['links']:,} links{f' ({kinds})' if kinds else ''}, "
        f"{found.get('context_nodes', 0):,} context nodes."
    )
    examples = ", ".join(map(repr, found.get("unmatched_examples", [])))
    yield f"{found.get('unmatched_keys', 0):,} keys match nothing{f', such as {examples}' if examples else ''}."
    yield f"{found.get('isolated_tasks', 0):,} isolated tasks; any with content join their nearest neighbours."
    yield from (f"{found[name]:,} {words}." for name, words in ODDITIES.items() if found.get(name))


def findings_lines(project: int, found: Json) -> Iterator[str]:
    yield from graph_lines(found["graph"])
    classes = ", ".join(found["classes"][:12]) + (", …" if len(found["classes"]) > 12 else "")
    yield f"{found['labels']:,} labels so far for {found['question']!r}: {classes}."
    content = "; ".join(f"{kind} in {', '.join(fields)}" for kind, fields in found["content"].items() if fields)
    yield f"Content: {content or 'none'}."
    for hint in found["suggestions"]:
        pairs = (f"{name}={value[0] if isinstance(value, list) else value}" for name, value in hint["settings"].items())
        command = " ".join(f"--set {shlex.quote(pair)}" for pair in pairs)
        yield f"{hint['field']!r} looks like a link: {hint['why']}. To use it: graphcue settings {project} {command}"


def change_lines(changes: list[Json], undone: bool = False) -> Iterator[str]:
    for change in changes:
        before, after = (json.dumps(change[end]) for end in (("to", "from") if undone else ("from", "to")))
        yield f"  {change['setting']}: {before} -> {after}"


def status_lines(status: Json) -> Iterator[str]:
    yield f"Project {status['project']}: {status['message']}"
    yield from status["notices"]
    for work in (status["progress"], status["embedding"]):
        if work and work["total"]:
            yield f"{work.get('doing', 'Embedding')}: {work['done']:,} of {work['total']:,}."
    if "round" not in status:
        return
    last, served, quality = status["round"], status["served"], status["quality"]
    ended = f"{datetime.fromtimestamp(last['at']):%Y-%m-%d %H:%M:%S}"
    yield f"Round {last['number']} took {last['seconds']:.2f} s and ended at {ended}."
    yield from graph_lines(status["graph"])
    yield f"{status['labels']:,} labels. {served['in_order']:,} of {served['answered']:,} answers were in our order."
    if status["trust"]:
        yield "Trust: " + ", ".join(f"{name} {share:.0%}" for name, share in status["trust"].items()) + "."
    if quality["audits"]:
        interval = f"{quality['low']:.0%} to {quality['high']:.0%}"
        yield f"Accuracy {quality['accuracy']:.0%} (90% interval {interval}) on {quality['audits']} audits."
    if quality["stop"]:
        yield "The target accuracy is reached: you can stop."
    if burden := status["burden"]:
        yield (
            f"{burden['asked_today']} questions today, {burden['open']} of them open; "
            f"{burden['held']:,} tasks held; {burden['breaches']} breaches of the limits."
        )
        figures = ((name, value) for name, value in burden["figures"].items() if isinstance(value, float))
        yield "Burden: " + ", ".join(f"{name.replace('_', ' ')} {value:.2f}" for name, value in figures) + "."
