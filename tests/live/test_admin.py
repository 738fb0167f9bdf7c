"""The admin page in Chromium, against a real Label Studio."""

import re

import pandas as pd
import pytest
from playwright.sync_api import expect

from graphcue.demo.debate import debate
from graphcue.demo.run import interface_for
from harness import log_in, until

MARKUP = "<script>window.ran=1</script><img src=x onerror=window.ran=1> =1+1"
expect.set_options(timeout=60_000)


@pytest.fixture
def page(browser, server):
    """Fails its test on any script error, breach of the content policy, or request to another host."""
    page, faults = browser.new_page(), []
    page.set_default_timeout(60_000)
    page.on("pageerror", lambda error: faults.append(error.stack))
    page.on("console", lambda message: "Content Security Policy" in message.text and faults.append(message.text))
    page.on("request", lambda request: server.url in request.url or faults.append(request.url))
    yield page
    assert not faults


def tab(page, name):
    page.get_by_role("navigation").get_by_role("link", name=name).click()


def test_a_new_user_connects_labels_switches_strategy_and_exports(site, server, browser, page):
    tasks = debate(200)
    project = site.project(tasks)
    server.record(project).put(settings={"embeddings": "off"})
    page.goto(server.url)
    page.locator(f"a[href='#/connect/{project.id}']").click()
    expect(page.get_by_text("200 tasks · 0 links")).to_be_visible()
    page.get_by_role("button", name="Use shared_by").click()
    expect(page.get_by_text(f"{tasks['shared_by'].map(len).sum()} links")).to_be_visible()
    expect(page.locator(".node.context")).to_have_count(tasks["shared_by"].explode().nunique())
    assert not server.record(project).connected
    page.get_by_label("Add graphcue to the project's Model page").check()
    page.get_by_role("button", name="Connect").click()
    expect(page.locator(".node.next")).to_have_count(10)
    expect(page.locator(".node.labeled, .node:not(.unknown)")).to_have_count(0)
    expect(page.get_by_text("At 0 labels")).to_be_visible()

    studio, given = log_in(browser, site), {}
    studio.goto(f"{site.url}/projects/{project.id}/data")
    press = studio.get_by_text("Label All Tasks")
    for place in range(31):
        # On SQLite, a slow browser's request for the next task would fail on meeting a write.
        with server.between_windows(), studio.expect_response(lambda reply: "next_task" in reply.url) as served:
            press.click()
        if place % 3 == 0:
            server.caught_up(project, place)
        if place < 30:
            task = served.value.json()
            given[task["id"]] = project.truth[task["data"]["id"]]
            expect(studio.locator(".lsf-main-view").get_by_text(task["data"]["text"])).to_be_visible()
            studio.get_by_role("checkbox", name=given[task["id"]]).check()
            press = studio.get_by_role("button", name=re.compile("submit", re.I)).first
    studio.close()

    expect(page.get_by_text("At 30 labels: accuracy")).to_be_visible()
    expect(page.get_by_text("30 of 30 answers")).to_be_visible()
    assert page.locator(".curve .confidence").get_attribute("d").count("L") >= 10
    expect(page.locator(".node.labeled")).to_have_text([str(order) for order in range(1, 31)])
    opened = page.locator(".node.labeled").evaluate_all("(nodes) => nodes.map((node) => node.getAttribute('href'))")
    assert opened == [f"{site.url}/projects/{project.id}/data?task={task}" for task in given]
    expect(page.locator(".node.unlabeled.unknown")).to_have_count(0)
    page.get_by_label("Colour").select_option("label")
    expect(page.locator(".node.unlabeled.unknown")).to_have_count(170)

    tab(page, "Settings")
    before = project.window()
    page.locator("[name=strategy]").select_option("degree")
    server.set(project, window=20)  # a change made elsewhere shows, and spares the edit under way
    expect(page.locator("[name=window]")).to_have_value("20")
    page.get_by_role("button", name="Save settings").click()
    expect(page.get_by_text("Saved.")).to_be_visible()
    assert server.status(project)["strategy"] == "degree" and project.window() != before[:20]
    assert '"degree"' in project.models()[1][0]["extra_params"]
    tab(page, "Queue")
    expect(page.locator("tbody tr")).to_have_count(20)
    expect(page.locator("tbody td > a").first).to_have_attribute("href", re.compile(f"task={project.window()[0]}$"))

    tab(page, "Export")
    with page.expect_download() as download:
        page.get_by_role("button", name="Download").click()
    assert download.value.suggested_filename == f"project-{project.id}.csv"
    exported = pd.read_csv(download.value.path()).sort_values("order")
    assert list(zip(exported["task_id"], exported["label"])) == list(given.items())

    tab(page, "Settings")
    page.on("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Disconnect").click()
    expect(page.locator(f"a[href='#/connect/{project.id}']")).to_be_visible()
    assert project.read()["sampling"] == "Sequential sampling"


def test_markup_stays_text_and_the_keyboard_is_enough(site, server, page):
    tasks = debate(60)
    tasks = tasks.assign(text=MARKUP + tasks["text"], label=tasks["label"].replace("for", "<b>for</b>"))
    tasks[MARKUP] = [f"{MARKUP}{number % 20}" for number in range(60)]
    project = site.project(tasks, interface_for(tasks, sorted(set(tasks["label"]))))
    project.change(title="<img src=x> =1+1")
    server.connect(project, link_by=["shared_by"], subject=MARKUP, audit_share=0)  # an audit is never a suspect
    everything = list(project.tasks("id,data"))
    for task in everything[:45]:
        project.submit(task)
    wrong = next(task for task in everything[45:] if project.truth[task["data"]["id"]] == "against")
    project.submit(wrong, label="<b>for</b>")
    server.caught_up(project, 46)

    def shows(text):
        expect(page.get_by_text(text).first).to_be_visible()
        assert not page.locator("main script, main img:not(.why)").count() and page.evaluate("window.ran") is None

    page.goto(server.url)
    shows("<img src=x> =1+1")
    page.goto(f"{server.url}/#/connect/{project.id}")
    shows(MARKUP)
    page.goto(f"{server.url}/#/{project.id}")
    shows("<b>for</b>")
    expect(page.locator(".graph")).to_have_attribute("aria-busy", "false")
    before = page.locator(".links").get_attribute("d")
    page.locator(".graph").press("+")
    assert page.locator(".links").get_attribute("d") != before
    page.keyboard.press("Tab")
    expect(page.locator(".reading")).to_contain_text(MARKUP)

    page.get_by_role("link", name="Overview").focus()
    for name in ("Queue", "Review", "Burden", "Settings"):
        page.keyboard.press("Tab")
        page.keyboard.press("Enter")
        expect(page.locator("[aria-current=page]")).to_have_text(name)
        expect(page.locator("main").get_by_text(MARKUP).locator("visible=true").first).to_be_visible()
        shows("<img src=x> =1+1")
        if name == "Review":
            expect(page.locator(f"tbody a[href$='task={wrong['id']}']")).to_be_visible()
    page.locator("[name=timezone]").fill("<i>Mars</i>")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("Unknown time zone '<i>Mars</i>'")


def test_an_open_page_costs_no_work_and_shows_an_error_with_its_remedy(site, server, page):
    project, asked = site.project(debate(30)), []
    server.connect(project)
    page.on("request", lambda request: asked.append(request.url.rpartition("/")[2]))
    page.goto(f"{server.url}/#/{project.id}")
    until(lambda: page.wait_for_timeout(200) or asked.count(str(project.id)) >= 6)
    assert asked.count("graph") == asked.count("curve") == 1
    project.change(label_config='<View><Text name="text" value="$text"/><TextArea name="a" toName="text"/></View>')
    expect(page.get_by_role("alert").first).to_contain_text("graphcue learns a Choices, Taxonomy or Rating tag")
