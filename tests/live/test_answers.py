"""Other kinds of question, pretrained embeddings, and audits."""

import json
from io import BytesIO

import httpx
import numpy as np
import pandas as pd
import pytest
from PIL import Image

from graphcue.demo.debate import debate
from harness import until

CHOICES = '<Choice value="For" alias="for"/><Choice value="against"/><Choice value="neutral"/>'
QUESTIONS = {
    "several": (
        f'<Choices name="q" toName="text" choice="multiple">{CHOICES}<Choice value="partisan"/></Choices>',
        lambda label: {"choices": [label] if label == "neutral" else [label, "partisan"]},
    ),
    "taxonomy": (
        f'<Taxonomy name="q" toName="text" leafsOnly="true"><Choice value="stance">{CHOICES}</Choice></Taxonomy>',
        lambda label: {"taxonomy": [["stance", label]]},
    ),
    "rating": (
        '<Rating name="q" toName="text" maxRating="3"/>',
        lambda label: {"rating": ["against", "neutral", "for"].index(label) + 1},
    ),
}


@pytest.mark.parametrize("kind", QUESTIONS)
def test_it_learns_and_prefills_each_kind_of_question(site, server, kind):
    tag, value = QUESTIONS[kind]
    project = site.project(interface=f'<View><Text name="text" value="$text"/>{tag}</View>')
    server.connect(project, link_by=["shared_by"])
    for labels in range(3, 31, 3):
        with server.between_rounds(project):
            for _ in range(3):
                task = project.next()
                answer = value(project.truth[task["data"]["id"]])
                result = {"from_name": "q", "to_name": "text", "type": next(iter(answer)), "value": answer}
                project.submit(task, result=[result])
        server.caught_up(project, labels)
    server.set(project, prefill=True, prefill_confidence=0, strategy="random")
    truth = {task: value(project.truth[key]) for key, task in project.ids().items()}
    ticked = [one for one in project.predictions() if one["result"]]
    assert len(ticked) >= 45 and np.mean([one["result"][0]["value"] == truth[one["task"]] for one in ticked]) > 0.6


def test_audits_are_mixed_in_never_ticked_and_score_the_model(site, server, tmp_path):
    project = site.project(debate(300))
    settings = {"audit_share": 0.5, "prefill": True, "prefill_confidence": 0, "window": 6}
    server.connect(project, link_by=["shared_by"], **settings)
    ticked = {}
    for labels in range(1, 17):
        task = project.next()
        ticked[task["id"]] = any(one["result"] for one in task["predictions"])
        project.submit(task)
        status = server.caught_up(project, labels)
    server.run("export", project.id, "--output", tmp_path / "labels.jsonl")
    rows = map(json.loads, (tmp_path / "labels.jsonl").read_text().splitlines())
    audits = [row["task_id"] for row in rows if row["strategy"] == "audit"]
    assert len(audits) == 8 and not any(ticked[task] for task in audits) and any(ticked.values())
    assert 6 <= status["quality"]["audits"] <= 8 and status["quality"]["low"] < status["quality"]["high"]


def test_text_embeddings_join_after_the_first_queue(site, server):
    project = site.project(debate(60))
    server.connect(project, embeddings="auto")
    assert len(project.window()) == 50 and not any("meaning" in name for name in server.status(project)["trust"])
    until(lambda: any("meaning" in name for name in server.status(project)["trust"]), 300)


def test_images_are_fetched_through_label_studio_and_embedded(site, server):
    interface = '<View><Image name="text" value="$image"/><Choices name="label" toName="text">{}</Choices></View>'
    project = site.project(pd.DataFrame(columns=["id", "label"]), interface.format(CHOICES))
    rng, truth = np.random.default_rng(0), {}
    for number in range(12):  # generated: stripes are "for", noise is "against"
        stripes = np.tile(np.arange(64) // (4 + number) % 2 * 255, (64, 1))
        content = BytesIO()
        Image.fromarray((stripes if number % 2 else rng.integers(0, 255, (64, 64))).astype("uint8")).save(
            content, "PNG"
        )
        upload = {"file": (f"picture{number}.png", content.getvalue())}
        httpx.post(f"{site.url}{project.path}/import", files=upload, headers=site.api.headers()).raise_for_status()
        truth[max(task["id"] for task in project.tasks("id"))] = "for" if number % 2 else "against"
    server.connect(project, embeddings="auto")
    until(lambda: any("image" in name for name in server.status(project)["trust"]), 300)
    for task in list(truth)[:2]:
        project.submit({"id": task}, label=truth[task])
    server.caught_up(project, 2)
    asked = {"project": f"{project.id}.1", "tasks": [{"id": task} for task in truth]}
    results = httpx.post(f"{server.url}/predict", json=asked).json()["results"]
    assert [one["result"][0]["value"]["choices"][0] for one in results] == list(truth.values())
