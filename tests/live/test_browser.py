"""Label Studio's own pages, in Chromium."""

import pytest

from harness import log_in, until


def label_all_tasks(browser, site, project):
    page = log_in(browser, site)
    page.goto(f"{site.url}/projects/{project.id}/data")
    with page.expect_response(is_next_task) as served:
        page.get_by_role("button", name="Label All Tasks").click()
    return page, served.value.json()


def is_next_task(reply):
    return "next_task" in reply.url and reply.ok


def answer(page, project, task, skip=False):
    """Press Submit or Skip, and return the next task."""
    page.get_by_text(task["data"]["text"]).first.wait_for()
    if not skip:
        page.locator(f"input[name='{project.truth[task['data']['id']]}']").check()
    with (
        page.expect_response(is_next_task) as served,
        page.expect_response(lambda reply: reply.request.method == "POST" and "/annotations" in reply.url) as saved,
    ):
        page.get_by_role("button", name="skip" if skip else "submit").first.click()
    assert saved.value.status == 201, saved.value.text()
    return served.value.json()


@pytest.mark.parametrize("prefill", [False, True], ids=["plain", "prefill"])
def test_submit_and_skip_never_fail_while_rounds_publish(site, server, browser, prefill):
    project = site.project()
    project.label(6)
    server.connect(project, webhooks=True, link_by=["shared_by"], prefill=prefill, prefill_confidence=0.4, window=8)
    server.caught_up(project, 6)
    best = project.window()[0]
    page, task = label_all_tasks(browser, site, project)
    assert task["id"] == best

    ticked, labels = 0, 6
    for number in range(11):
        if number in (2, 6):  # hold this one open while the whole window is replaced several times
            for seed in range(4):
                project.label(1)
                server.record(project).change_settings({"strategy": "random", "seed": seed + number})
                server.caught_up(project, labels := labels + 1)
        page.get_by_text(task["data"]["text"]).first.wait_for()
        ticked += page.locator(".lsf-choices input:checked").count()
        with server.between_windows():  # on SQLite, a slow browser's next-task request would fail on meeting a write
            task = answer(page, project, task, skip=number == 6)
        server.caught_up(project, labels := labels + (number != 6))
    assert bool(ticked) == prefill
    assert len(project.predictions()) <= 3 * 8 + 8


def test_the_model_page_connects_switches_strategy_and_shows_a_typo(site, server, browser):
    project = site.project()
    page = log_in(browser, site)
    page.goto(f"{site.url}/projects/{project.id}/settings/ml")
    page.get_by_text("Connect Model").first.click()
    page.fill("input[name=title]", "Our queue")
    page.fill("input[name=url]", server.url)
    page.fill("textarea[name=extra_params]", "link_by = shared_by\nembeddings = off")
    page.locator("form button[type=submit]").last.click()
    assert server.caught_up(project, strategy="auto")["graph"]["context_nodes"] > 0
    before = project.window()
    assert len(before) == 50

    def save_box(strategy):
        """Label Studio fills its form more than once after opening it, which can undo the typing. Then type again."""
        typed = f"link_by = shared_by\nembeddings = off\nstrategy = {strategy}"

        def sent_as_typed():
            page.goto(f"{site.url}/projects/{project.id}/settings/ml")
            page.locator("[class*=backend-card__menu] button").click()
            page.get_by_text("Edit", exact=True).click()
            until(lambda: "shared_by" in page.input_value("textarea[name=extra_params]"))
            page.wait_for_timeout(1000)
            page.fill("textarea[name=extra_params]", typed)
            with page.expect_response(lambda reply: reply.request.method == "PATCH") as reply:
                page.locator("form button[type=submit]").last.click()
            return reply.value.request.post_data_json["extra_params"] == typed

        until(sent_as_typed)

    save_box("degree")
    server.caught_up(project, 0, strategy="degree")
    until(lambda: project.window() != before)
    assert '"strategy": "degree"' in server.set(project)

    save_box("degre")
    page.get_by_text("Did you mean `degree`?").first.wait_for()
    assert server.record(project).settings.strategy == "degree"
