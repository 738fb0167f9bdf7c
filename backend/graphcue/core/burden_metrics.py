"""GRAIL's figures of burden (section 4), for a simulation or a live project alike."""

from collections.abc import Hashable, Iterable, Sequence

import numpy as np

from graphcue.core.arrays import Array, entropy
from graphcue.core.burden import Question


def days_asked(questions: Sequence[Question], subjects: Iterable[Hashable]) -> dict[Hashable, Array]:
    """For each subject, asked or not, the days of their questions in order."""
    days: dict[Hashable, list[int]] = {subject: [] for subject in subjects if subject is not None}
    for question in questions:
        if question.subject is not None:
            days.setdefault(question.subject, []).append(question.day)
    return {subject: np.sort(theirs) for subject, theirs in days.items()}


def burden_figures(questions: Sequence[Question], subjects: Iterable[Hashable], gap: int) -> dict[str, float | None]:
    """`subjects` are all who could be asked. Two questions are too close when fewer than `gap` days apart.

    sampling_entropy  of the subjects' shares of the questions, in nats (eq. 1)
    coverage          the share of subjects who were asked (eq. 2)
    average_gap       days between a subject's questions, averaged over those asked twice; None if no one was (eq. 3)
    within_gap        the share of all subjects with questions too close (eq. 4)
    over_exertion     the share of the asked subjects with questions too close (eq. 5)
    """
    days = days_asked(questions, subjects).values()
    counts = np.array([len(theirs) for theirs in days])
    gaps = [np.diff(theirs) for theirs in days if len(theirs) > 1]
    asked, strained = int(np.count_nonzero(counts)), sum(int(theirs.min() < gap) for theirs in gaps)
    return {
        "questions": len(questions),
        "sampling_entropy": abs(float(entropy(counts / max(counts.sum(), 1)))),
        "coverage": asked / max(len(counts), 1),
        "average_gap": float(np.mean([theirs.mean() for theirs in gaps])) if gaps else None,
        "within_gap": strained / max(len(counts), 1),
        "over_exertion": strained / max(asked, 1),
    }
