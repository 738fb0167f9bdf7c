import numpy as np
import pytest
from sklearn import metrics as reference

from graphcue.core.burden import Question
from graphcue.core.burden_metrics import burden_figures
from graphcue.core.metrics import calibration_error, cpi, seven_scores


def test_the_seven_scores_of_a_worked_example():
    second = np.array([0.9, 0.6, 0.4, 0.7, 0.1])
    scores = seven_scores(np.array([1, 1, 1, 0, 0]), np.column_stack([1 - second, second]))
    macro = (2 / 3 + 1 / 2) / 2
    areas = {"auc_roc": 4 / 6, "auc_pr": (1 + 2 / 3 + 3 / 4) / 3}
    expected = {"accuracy": 0.6, "micro_f1": 0.6, "macro_f1": macro, "precision": macro, "recall": macro, **areas}
    assert scores == pytest.approx(expected)


def test_the_seven_scores_agree_with_scikit_learn_on_ties_and_many_classes():
    rng = np.random.default_rng(0)
    truth, proba = rng.integers(4, size=200), rng.multinomial(5, [0.4, 0.3, 0.2, 0.1], 200) / 5
    precision, recall, f1, _ = reference.precision_recall_fscore_support(truth, proba.argmax(1), average="macro")
    assert seven_scores(truth, proba) == pytest.approx(
        {
            "accuracy": reference.accuracy_score(truth, proba.argmax(1)),
            "micro_f1": reference.f1_score(truth, proba.argmax(1), average="micro"),
            "macro_f1": f1,
            "precision": precision,
            "recall": recall,
            "auc_roc": reference.roc_auc_score(truth, proba, multi_class="ovr"),
            "auc_pr": reference.average_precision_score(truth, proba),
        }
    )


def test_scores_without_meaning_are_nan():
    assert np.isnan(list(seven_scores(np.zeros(0, int), np.zeros((0, 2))).values())).all()
    scores = seven_scores(np.array([1, 1]), np.array([[0.2, 0.8], [0.6, 0.4]]))
    assert scores["accuracy"] == 0.5 and np.isnan([scores["auc_roc"], scores["auc_pr"]]).all()


def test_cpi_of_worked_examples():
    assert cpi([1, 1, 1], [0, 1, 2]) == 1
    assert cpi([0.2, 0.6, 0.8], [0, 1, 2]) == pytest.approx((0.4 + 0.7) / 2)
    assert cpi([0.2, 0.6, np.nan, 0.8], [0, 1, 2, 4]) == pytest.approx((0.4 + 3 * 0.7) / 4)
    assert cpi([0.3], [7]) == 0.3


def test_calibration_error_of_a_worked_example():
    proba = np.array([[0.95, 0.05], [0.95, 0.05], [0.35, 0.65], [0.35, 0.65]])
    assert calibration_error(np.array([0, 1, 1, 1]), proba) == pytest.approx((0.45 + 0.35) / 2)


def test_burden_of_a_worked_example():
    days = {"a": [8, 0, 2], "b": [1, 6], "c": [3]}
    questions = [Question(None, subject, day) for subject in days for day in days[subject]]
    assert burden_figures(questions, "abcde", gap=5) == pytest.approx(
        {
            "questions": 6,
            "sampling_entropy": np.log(2) / 2 + np.log(3) / 3 + np.log(6) / 6,
            "coverage": 3 / 5,
            "average_gap": (4 + 5) / 2,
            "within_gap": 1 / 5,  # b's five days are just enough
            "over_exertion": 1 / 3,
        }
    )


def test_burden_before_any_question():
    figures = burden_figures([], [], gap=5)
    assert figures.pop("average_gap") is None and set(figures.values()) == {0}
