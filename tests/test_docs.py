"""The docs describe today's product."""

import re

import pytest

import settings_doc
from dev import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def test_the_settings_page_is_up_to_date():
    assert settings_doc.PAGE.read_text() == settings_doc.page(), "run scripts/settings_doc.py"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_readme_lists_every_page():
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in PAGES[0].read_text()] == []


def test_the_python_page_runs():
    names = {}
    for code in re.findall(r"```python\n(.*?)```", (ROOT / "docs" / "python.md").read_text(), re.DOTALL):
        exec(code.replace("seed=0", "seed=0, embeddings='off'"), names)
    assert len(names["ids"]) == 2 and names["proba"].shape == (4, 2)
