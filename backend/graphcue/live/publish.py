"""From a round's picks to the window in Label Studio."""

import time
from dataclasses import dataclass

from graphcue.core.learner import Pick
from graphcue.live import audits, history, limits
from graphcue.live.outcome import Guesses
from graphcue.live.project import LiveProject
from graphcue.live.watch import NEXT_SECONDS
from graphcue.settings import Settings
from graphcue.studio.window import Plan

TEAM, LONGEST_REST = 4, 5  # people; seconds
SPARE_EACH, MOST_SPARE = 15, 270  # tasks


@dataclass
class Ranking:
    picks: list[Pick]
    audited: list[int]  # the picks that are audits
    guesses: Guesses
    size: int  # of the window
    people: int  # at work
    last_submit: float

    @classmethod
    def of(cls, live: LiveProject, settings: Settings, new_answers: int) -> "Ranking":
        people, last_submit = history.at_work(live)
        # A team answers many tasks during one round and its rest, and on SQLite a slow round may follow a quick one.
        spare = max(3 * new_answers, SPARE_EACH * people) if people >= TEAM else 0
        size = max(settings.window, 4 * people + min(spare, MOST_SPARE))
        if settings.limited:  # each question costs a person something, so none is spent on an audit
            return cls(limits.choose(live, size), [], Guesses.of(live), size, people, last_submit)
        closed = live.mirror.answered - live.taught.keys()
        among = live.learner.pool.ids.difference(list(closed)) if closed else None
        audits.teach_wanted(live, among)
        due = audits.due(live, settings, among)
        audited = [pick.id for pick in due]
        others = [pick for pick in live.learner.explain(size, among, live.now) if pick.id not in audited]
        urgent = sum(pick.urgent for pick in others)
        picks = [*others[:urgent], *due, *others[urgent:]][:size]
        return cls(picks, audited, Guesses.of(live), size, people, last_submit)


def publish(live: LiveProject, settings: Settings, ranking: Ranking, number: int, new_answers: int | None) -> None:
    """`new_answers` is None where more than answers has changed, so that all the window must be put in order."""
    tasks, guesses, annotators = live.mirror.tasks, ranking.guesses, ranking.people
    # On SQLite the request for the next task fails if it meets a write of ours.
    time.sleep(min(max(ranking.last_submit + NEXT_SECONDS - time.time(), 0), NEXT_SECONDS))
    if settings.limited:
        limits.let_out(live, settings, ranking.picks)
        order = limits.open_tasks(live)
    else:  # what one person skipped goes to the others last
        skipped = sorted(task for task in live.mirror.answered - live.taught.keys() if not tasks[task].finished)
        order = [*(pick.id for pick in ranking.picks), *skipped][: ranking.size]
    sure = guesses.confidence.reindex(order) >= settings.prefill_confidence
    ticked = set(sure.index[sure]) - set(ranking.audited) if settings.prefill else set()
    picks = {task: live.interface.result(guesses.classes(task)) if task in ticked else [] for task in order}
    plan = Plan(
        picks=picks,
        # Each person has one task open and may take another before the next round.
        head=2 + 2 * annotators + new_answers if annotators and new_answers is not None else len(order),
        askable=lambda task: task in picks or (task in tasks and not (settings.limited or tasks[task].annotations)),
        finished=lambda task: task not in tasks or tasks[task].finished,
        exposed=live.record.get("exposed_until", 0) > time.time(),
        n_tasks=len(tasks),
        new_answers=new_answers or 0,
        round=number,
    )
    with live.record.store.lock("publishing"):  # on SQLite, writers that overlap can starve each other for a minute
        began = time.time()
        live.window.publish(plan, live.state["model_version"] or "", live.versions)
    if annotators >= TEAM:  # rounds would follow each other with no gap, and their writes would slow everyone
        live.rest_until = time.time() + min(4 * (time.time() - began), LONGEST_REST)
    if live.window.order:
        live.state["model_version"] = live.window.version
    history.record_offers(live, ranking.picks, dict.fromkeys(ranking.audited, "audit"), number)
