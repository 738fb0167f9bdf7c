"""Explanations for annotators: the image in a real Label Studio, and the plugin against the documented `LSI`."""

import json
import re
from xml.etree.ElementTree import fromstring

import httpx
from playwright.sync_api import expect

from dev import ROOT
from graphcue import Client
from graphcue.demo.debate import debate
from harness import log_in, until

MARKUP = "<script>window.ran=1</script><img src=x onerror=window.ran=1> =1+1"
PLUGIN = ROOT / "plugin" / "src" / "why-this-task"
# The documented interface: the script is the body of an async function, run each time an annotation is shown.
RUN = """([script, task]) => {
    const LSI = { task, dataObj: task.data, annotation: {}, regions: [], on() {}, async import() {} };
    return new (async () => {}).constructor("LSI", script)(LSI);
}"""


def instructions(server, project):
    return httpx.get(f"{server.url}/api/projects/{project.id}/explanations").json()


def marked_up(count):
    tasks = debate(count)
    return tasks.assign(text=MARKUP + " \x07" + tasks["text"])


def test_the_image_finds_any_key_and_keeps_text_as_text(site, server):
    keys = ["007", "a b", "a&b=c", "c++", "50%25", "日本", "x?key=y", "twin", "twin", "1234567890123456789"]
    tasks = marked_up(13).assign(id=["m0", "m1", "m2", *keys])
    project = site.project(tasks)
    server.connect(project)
    for task in list(project.tasks("id,data"))[:3]:
        project.submit(task)
    server.caught_up(project, 3)
    address = fromstring(instructions(server, project)["tag"]).get("value")

    def lines(key):
        reply = httpx.get(address.replace("$id", key))
        assert reply.headers["content-type"].startswith("image/svg+xml")
        svg = fromstring(reply.content)
        assert {node.tag.partition("}")[2] for node in svg.iter()} == {"svg", "rect", "text"}
        return list(svg.itertext())

    queue = {one["key"]: one for one in Client(server.url).queue(project.id)}
    for key in {*keys, "7.0"} - {"twin"}:
        shown, offer = lines(key), queue["7" if key in ("007", "7.0") else key]
        assert offer["reason"] in " ".join(shown)
        assert [line.partition(" =1+1")[0] + " =1+1" for line in shown[-3:]] == [
            f"{near['label']}: {MARKUP}" for near in offer["like"]
        ]
    assert "Several tasks" in lines("twin")[1] and "no reason" in lines("nobody")[1]


def test_the_secret_opens_one_projects_explanations_and_nothing_else(site, own_server):
    server = own_server(BASIC_AUTH_USER="admin", BASIC_AUTH_PASS="a-password").start()
    secret, http = server.store.secret("why", 1), httpx.Client(base_url=server.url)
    assert http.get(f"/projects/1/why.svg?secret={secret}&key=a").status_code == 200
    for path in (f"/projects/2/why.json?secret={secret}", "/projects/1/why.svg?secret=é", "/projects/1/why.json"):
        assert http.get(path).status_code == 403
    for path in ("/", "/static/main.js", "/api/projects/1/export", "/api/projects/1/explanations", "/versions"):
        assert http.get(path, params={"secret": secret}, auth=("project-1", secret)).status_code == 401
    for origin in (site.url, "http://127.0.0.1:1", "null"):
        reply = http.get(f"/projects/1/why.json?secret={secret}", headers={"Origin": origin})
        assert reply.headers.get("access-control-allow-origin") == (origin if origin == site.url else None)
    assert Client(server.url, ("admin", "a-password")).projects() == []


def test_the_image_leaves_annotations_clean_and_the_task_stays_when_we_are_down(site, own_server, browser):
    server, project = own_server().start(), site.project(debate(40))
    server.connect(project, link_by=["shared_by"], audit_share=0)
    tag = instructions(server, project)["tag"]
    project.change(label_config=project.read()["label_config"].replace("</View>", f"{tag}</View>"))
    assert server.caught_up(project)["content"]["image"] == []
    page = log_in(browser, site)
    page.goto(f"{site.url}/projects/{project.id}/data")
    with page.expect_response(re.compile(r"why\.svg")) as image:
        page.get_by_text("Label All Tasks").click()
    assert Client(server.url).queue(project.id)[0]["reason"][:40] in httpx.get(image.value.url).text
    page.wait_for_function("[...document.images].some((one) => one.naturalWidth === 720)")

    def answer(count):
        page.get_by_role("checkbox", name="neutral").check()
        page.get_by_role("button", name=re.compile("submit", re.I)).first.click()
        until(lambda: page.wait_for_timeout(100) or len(project.annotations()) == count)  # lets the page go on

    server.stop()
    with page.expect_event("requestfailed", lambda request: "why.svg" in request.url) as failed:
        answer(1)
    key = failed.value.url.rpartition("key=")[2]
    expect(page.locator(".lsf-main-view").get_by_text(debate(40).set_index("id")["text"][key])).to_be_visible()
    answer(2)
    exported = site.api.call("GET", f"{project.path}/export", exportType="JSON")
    assert len(exported) == 2 and "why" not in json.dumps(exported)
    for task in exported:
        assert set(task["data"]) == {"id", "text", "shared_by"}
        assert [one["value"] for one in task["annotations"][0]["result"]] == [{"choices": ["neutral"]}]


def test_the_plugin(site, server, browser):
    assert [one["path"] for one in json.loads((ROOT / "plugin" / "manifest.json").read_text())] == [PLUGIN.name]
    project = site.project(marked_up(30), (PLUGIN / "view.xml").read_text())
    site.api.call("POST", f"{project.path}/import", [json.loads((PLUGIN / "data.json").read_text())])
    server.connect(project, link_by=["shared_by"])
    for task in list(project.tasks("id,data"))[:6]:
        project.submit(task)
    server.caught_up(project, 6)
    first, *_, last = Client(server.url).queue(project.id)
    page = log_in(browser, site)
    page.goto(f"{site.url}/projects/{project.id}/data?task={first['task_id']}")
    panel = page.locator(".graphcue-why")
    panel.wait_for(state="attached")

    def run(offer, url=None):
        url = url or instructions(server, project)["url"]
        script = re.sub(r'WHY_URL = ".*"', f'WHY_URL = "{url}"', (PLUGIN / "plugin.js").read_text())
        page.evaluate(RUN, [script, {"id": offer["task_id"], "data": {}}])

    for offer in (last, first, first):
        run(offer)
    lines = [first["reason"], *(f"{near['label']}: {near['text']}" for near in first["like"])]
    expect(panel.locator("p")).to_have_text(lines, timeout=20_000)
    assert MARKUP in lines[1] and not panel.locator("img, script").count() and page.evaluate("window.ran") is None

    with page.expect_console_message(lambda message: "No explanation" in message.text):
        run(first, f"{server.url}/projects/{project.id}/why.json?secret=wrong")
    expect(panel).to_be_empty()
