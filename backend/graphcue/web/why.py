"""Why an annotator got a task: as an image for the labeling interface, and as JSON for the plugin.

An image tag cannot log in, so these routes take a secret in the URL. It opens one project's explanations, no more.
"""

import json
import re
import textwrap
import unicodedata
from urllib.parse import unquote, urlsplit
from xml.etree.ElementTree import Element, SubElement, tostring
from xml.sax.saxutils import quoteattr

from flask import Blueprint, Response, jsonify, request
from werkzeug.exceptions import Forbidden

from graphcue.replies import Explaining, Json
from graphcue.settings import match_field
from graphcue.spelling import spelled_key, xml_text
from graphcue.store import Record
from graphcue.web.context import env, record, store
from graphcue.web.guard import public, same

routes = Blueprint("why", __name__)
NOT_OURS = "graphcue has no reason on record for this task: it was not in the queue lately."
AMBIGUOUS = "Several tasks have this key, so graphcue cannot tell which of them this is."
WIDTH, LINE, COLUMNS = 720, 20, 92


def studio_address() -> str:
    """Label Studio as people's browsers reach it."""
    return env().public_studio_url or env().studio_url or ""


def instructions(one: Record, base: str) -> Explaining:
    """The key comes last in the URL, because Label Studio puts it there unescaped."""
    route, secret = f"{base.rstrip('/')}/projects/{one.id}/why", f"secret={store().secret('why', one.id)}"
    field = match_field(one.settings.key, one.get("fields", []))
    tag = None
    if field and re.fullmatch(r"\w+", field, re.ASCII):
        address = quoteattr(f"{route}.svg?{secret}&key=${field}")
        tag = f'<Image name="why" value={address} maxWidth="{WIDTH}px" zoom="false" zoomControl="false"/>'
    return {"tag": tag, "url": f"{route}.json?{secret}"}


def _explanation(project: int) -> Json:
    one = record(project)
    if not same(request.args.get("secret"), store().secret("why", project)):
        raise Forbidden("This is not the secret of this project's explanations.")
    before, named, key = request.query_string.decode(errors="replace").partition("&key=")
    if named:  # browsers escape spaces and accents in it, but leave a % of the key's own
        offers = next(filter(None, (one.rows("offers", "key = ?", spelled_key(k)) for k in (unquote(key), key))), [])
    else:
        task = re.search(r"(?:^|&)task=([0-9]{1,18})(?:&|$)", before)
        offers = one.rows("offers", "task = ?", int(task[1])) if task else []
    if len(offers) != 1:
        return {"reason": AMBIGUOUS if offers else NOT_OURS, "like": []}
    why = json.loads(offers[0]["why"])
    # In a study the neighbours are other people's answers, and an offer may date from before `subject` was set.
    return {"reason": why["reason"], "like": [] if one.settings.subject else why["like"]}


@routes.after_request
def _readable_by_studio(response: Response) -> Response:
    address = urlsplit(studio_address().lower())
    host = address.netloc.rpartition("@")[2].removesuffix(":443" if address.scheme == "https" else ":80")
    if request.headers.get("Origin") == f"{address.scheme}://{host}":
        response.headers["Access-Control-Allow-Origin"] = request.headers["Origin"]
    response.vary.add("Origin")
    return response


@routes.get("/projects/<int:project>/why.json")
@public
def as_json(project: int) -> Response:
    return jsonify(_explanation(project))


@routes.get("/projects/<int:project>/why.svg")
@public
def as_image(project: int) -> Response:
    why = _explanation(project)
    lines = [("Why this task", True), *((line, False) for line in textwrap.wrap(why["reason"], COLUMNS)[:4])]
    if why["like"]:
        lines.append(("Labeled tasks most like it", True))
    for near in why["like"]:
        label = ", ".join(near["label"]) if isinstance(near["label"], list) else near["label"]
        text = near["text"] or f"task {near['task']}"
        lines.append((_fitted(f"{label}: {text}"), False))
    return Response(_drawn(lines), mimetype="image/svg+xml")


def _fitted(line: str) -> str:
    """SVG does not wrap or cut text. A Chinese character or an emoji is as wide as two letters."""
    used = 0
    for place, mark in enumerate(line):
        used += 2 if unicodedata.east_asian_width(mark) in "WF" else 1
        if used > COLUMNS:
            return f"{line[:place].rstrip()}…"
    return line


def _drawn(lines: list[tuple[str, bool]]) -> bytes:
    """A card with its own background, since an image cannot know Label Studio's theme. True marks a heading."""
    height = LINE * len(lines) + 6 * sum(heading for _, heading in lines) + 14
    size = {"width": str(WIDTH), "height": str(height)}
    svg = Element("svg", size, xmlns="http://www.w3.org/2000/svg", viewBox=f"0 0 {WIDTH} {height}")
    SubElement(svg, "rect", size, rx="8", fill="#eef1fb")
    y = 0
    for text, heading in lines:
        y += LINE + 6 * heading
        font = {"font-family": "system-ui, sans-serif", "font-size": "13", "font-weight": "600" if heading else "400"}
        SubElement(svg, "text", font, x="16", y=str(y), fill="#3d4fc4" if heading else "#1c2233").text = xml_text(text)
    return tostring(svg, "utf-8")
