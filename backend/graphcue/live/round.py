"""One round: read what changed, learn, rank, publish."""

import logging
import time

import pandas as pd

from graphcue.core.days import day_of
from graphcue.core.learner import Pick
from graphcue.errors import GraphcueError
from graphcue.live import audits, history, limits
from graphcue.live.outcome import Guesses, save_outcome
from graphcue.live.project import LiveProject
from graphcue.live.watch import RANKING
from graphcue.settings import Settings
from graphcue.studio import backend, control
from graphcue.studio.client import Json
from graphcue.studio.window import LOCK_SECONDS, Plan

log = logging.getLogger(__name__)
# The browser asks for the next task 0.3 s after Submit. On SQLite that request fails if it meets a write of ours.
QUIET_SECONDS = 0.45


def run_round(live: LiveProject) -> None:
    began, record = time.time(), live.record
    state, (versions, backends) = live.project.read(), live.project.models()
    ours = backend.find(record, backends)
    if ours is not None:
        backend.read_box(record, ours)
    elif record.get("backend"):
        record.put(backend=None)
    live.read(state)
    other = control.other_model(record, state, versions, backends)
    try:
        if not record.settings.paused:
            control.refuse_takeover(record, other)
            _note_exposure(live, record.settings)
            if record.settings.limited and record.get("good_settings") == record.get("settings"):
                limits.hold_the_rest(live)
        settings = _learn(live)
    finally:
        if ours is not None:
            backend.write_box(live.project, record, ours)

    new_answers = history.record_answers(live, first=record.get("status") is None)
    if settings.subject or settings.limited:
        limits.update_questions(live, settings)
    if not settings.paused:
        control.enforce(live.project, record, state, settings)
        if settings.limited:
            limits.hold_the_rest(live)
        elif record.rows("holds", "1 LIMIT 1") or record.rows("questions", "open LIMIT 1"):
            limits.release_all(live)
    basis = live.basis | {
        "settings": settings,
        "day": day_of(live.now, settings),
        "answers": live.mirror.answers_version,
    }
    if basis != live.published or not (settings.paused or live.window.intact(state["model_version"], versions)):
        _rank_and_publish(live, settings, versions, basis, new_answers, began)
        live.published = basis
    record.put(take_over=None if other is None or not settings.paused else record.get("take_over"))


def _note_exposure(live: LiveProject, settings: Settings) -> None:
    """Whenever annotators can see our predictions, someone may have one open until their lock expires."""
    shown = live.state["show_collab_predictions"] and (live.state["model_version"] or "").startswith(
        live.window.queue_prefix
    )
    if shown or settings.prefill or live.record.get("good_settings", {}).get("prefill"):
        live.record.put(exposed_until=time.time() + LOCK_SECONDS)


def _learn(live: LiveProject) -> Settings:
    """Settings that turn out not to fit the data are refused, and the last good ones come back."""
    record = live.record
    chosen, good = record.get("settings", {}), record.get("good_settings")
    if failed := record.get("failed"):
        live.failed = failed
        record.put(failed=None)
    try:
        live.learn(settings := Settings.of(chosen))
        limits.check(live, settings)
        live.learner.round(live.now)
    except GraphcueError as error:
        if good is None or good == chosen:
            raise
        live.learn(settings := Settings.of(good))
        live.learner.round(live.now)
        record.put(settings=good, refused=str(error))
    record.put(good_settings=settings.chosen(), created_at=live.state["created_at"])
    standing_in = live.failed and (settings.strategy, settings.model) == (live.failed["strategy"], live.failed["model"])
    live.failed = live.failed if standing_in else None
    record.put(fallback=live.failed and live.failed["why"])
    return settings


def _rank_and_publish(
    live: LiveProject, settings: Settings, versions: dict[str, int], basis: Json, new_answers: int, began: float
) -> None:
    record, mirror = live.record, live.mirror
    annotators, last_submit = history.at_work(live)
    size = max(settings.window, 4 * annotators)
    live.progress(RANKING)
    try:
        picks, audited, guesses = _rank(live, settings, size)
    except Exception as error:  # a user's strategy or model may raise anything
        if (live.learner.settings.strategy, live.learner.settings.model) == ("auto", "auto"):
            raise
        log.exception("The strategy or model failed")
        why = f"{settings.strategy} with {settings.model} failed, so auto stands in: {type(error).__name__}: {error}"
        record.put(failed={"strategy": settings.strategy, "model": settings.model, "why": why})
        picks, audited, guesses = _rank(live, _learn(live), size)
    live.progress("Publishing")
    number = record.get("status", {}).get("round", {}).get("number", 0) + 1
    if not settings.paused and not record.settings.paused:
        time.sleep(min(max(last_submit + QUIET_SECONDS - time.time(), 0), QUIET_SECONDS))
        if settings.limited:
            limits.let_out(live, settings, picks)
            order = limits.open_tasks(live)
        else:
            skipped = sorted(
                task for task in mirror.answered if not mirror.tasks[task].finished and task not in live.taught
            )
            order = [*(pick.id for pick in picks), *skipped][:size]  # what one person skipped goes to the others last
        sure = guesses.confidence.reindex(order) >= settings.prefill_confidence
        ticked = set(sure.index[sure]) - set(audited) if settings.prefill else set()
        relabeled = all(live.published.get(part) == basis[part] for part in ("settings", "kind"))
        plan = Plan(
            picks={task: live.interface.result(guesses.classes(task)) if task in ticked else [] for task in order},
            head=2 + 2 * annotators + new_answers if annotators and relabeled else len(order),
            askable=lambda task: (
                task in mirror.tasks and (task in order or not (settings.limited or task in mirror.answered))
            ),
            finished=lambda task: task not in mirror.tasks or mirror.tasks[task].finished,
            exposed=record.get("exposed_until", 0) > time.time(),
            n_tasks=len(mirror.tasks),
            round=number,
        )
        live.window.publish(plan, live.state["model_version"] or "", versions)
        live.state["model_version"] = live.window.version if live.window.order else live.state["model_version"]
        history.record_offers(live, picks, dict.fromkeys(audited, "audit"), number)
    seconds = time.time() - began
    save_outcome(live, settings, guesses, number, seconds)
    fields = {"project": record.id, "round": number, "labels": len(live.taught), "seconds": round(seconds, 3)}
    log.info("Round done", extra={"fields": fields})


def _rank(live: LiveProject, settings: Settings, size: int) -> tuple[list[Pick], list[int], Guesses]:
    """The picks, those of them that are audits, and the model's answers."""
    if settings.limited:  # each question costs a person something, so none is spent on an audit
        return limits.choose(live, settings, size), [], Guesses.of(live)
    closed = live.mirror.answered - live.taught.keys()
    among: pd.Index | None = live.learner.pool.ids.difference(list(closed)) if closed else None
    audits.teach_wanted(live, among)
    picks, due = live.learner.explain(size, among, live.now), audits.due(live, settings, among)
    audited = [pick.id for pick in due]
    others = [pick for pick in picks if pick.id not in audited]
    urgent = sum(pick.urgent for pick in others)
    return [*others[:urgent], *due, *others[urgent:]][:size], audited, Guesses.of(live)
