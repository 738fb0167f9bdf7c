import pandas as pd
import pytest

from graphcue import GraphcueError, Learner
from graphcue.phone_logs import daily_tasks

CALLS = pd.DataFrame(
    [
        ("a", "b", "2024-03-01 05:59", "outgoing", 60),
        ("a", "b", "2024-03-01 06:00", "Missed", None),
        ("a", None, "2024-03-01 19:00", "incoming", 30),
    ],
    columns=["subject", "other", "time", "type", "duration"],
)
SMS = pd.DataFrame({"subject": ["c"], "other": ["a"], "time": ["2024-03-02T23:30Z"], "type": ["incoming"]})


def test_a_worked_example():
    tasks, links = daily_tasks(CALLS, SMS, "Europe/Paris")
    table = tasks.set_index("id").drop(columns=["subject", "time", "features"])
    counted = {task: row[row > 0].to_dict() for task, row in table.iterrows()}
    early = {"events_00_06": 1, "calls_00_06": 1, "call_duration_00_06": 60, "calls_incoming_00_06": 1}
    redialled = {"events_06_12": 1, "calls_06_12": 1, "calls_outgoing_06_12": 1}
    day = {"events": 2, "calls": 2, "call_duration": 60, "calls_incoming": 1, "calls_outgoing": 1}
    assert counted["b_2024-03-01"] == day | early | redialled
    names = ["events", "calls", "calls_missed_06_12", "call_duration", "call_duration_18_24"]
    assert table.loc["a_2024-03-01", names].tolist() == [3, 2, 1, 90, 30]
    assert counted["a_2024-03-03"]["sms_outgoing_00_06"] == counted["c_2024-03-03"]["sms_incoming"] == 1
    assert len(tasks) == 9 and counted["a_2024-03-02"] == {}
    assert links.to_numpy().tolist() == [["a", "b", "2024-03-01", 2], ["a", "c", "2024-03-03", 1]]
    graph = Learner(tasks, links, classes=[0, 1], subject="subject", time="time").round().graph
    assert graph.findings["links_by_kind"] == {"contacts": 2} and graph.content.numbers.shape == (9, 45)


def test_one_log_with_no_other_parties():
    tasks, links = daily_tasks(None, SMS.drop(columns="other"))
    assert tasks["sms_incoming_18_24"].tolist() == [1] and links.empty


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"type": "outgone"}, "Did you mean 'outgoing'"),
        ({"time": "01/02/2024"}, "not a time"),
        ({"time": None}, "not a time"),
        ({"time": "1970-01-01"}, "ten years"),
        ({"subject": ""}, "no subject"),
    ],
)
def test_bad_logs_are_refused_with_the_cause(change, cause):
    with pytest.raises(GraphcueError, match=cause):
        daily_tasks(CALLS.assign(**change), SMS)
