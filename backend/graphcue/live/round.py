"""One round: read what changed, learn, rank, publish."""

import logging
import time

from graphcue.core.days import day_of
from graphcue.errors import GraphcueError
from graphcue.live import history, limits
from graphcue.live.outcome import save_outcome
from graphcue.live.project import LiveProject
from graphcue.live.publish import Ranking, publish
from graphcue.live.watch import RANKING
from graphcue.settings import Settings
from graphcue.studio import backend, control
from graphcue.studio.window import LOCK_SECONDS

log = logging.getLogger(__name__)


def run_round(live: LiveProject) -> None:
    began, record = time.time(), live.record
    settings = _catch_up(live)
    new_answers = history.record_answers(live, first=record.get("status") is None)
    if settings.subject or settings.limited:
        limits.update_questions(live, settings)
    if not settings.paused:
        _repair(live, settings)
    basis = live.basis | {"settings": settings, "day": day_of(live.now, settings)}
    basis["answers"] = live.mirror.answers_version
    if basis == live.published and (settings.paused or live.window.intact(live.state["model_version"], live.versions)):
        return

    ranking = _rank(live, settings, new_answers)
    number = record.get("status", {}).get("round", {}).get("number", 0) + 1
    live.progress("Publishing")
    if not settings.paused and not record.settings.paused:  # perhaps paused while we ranked
        same_method = all(live.published.get(part) == basis[part] for part in ("settings", "kind"))
        publish(live, settings, ranking, number, new_answers if same_method else None)
        record.put(take_over=None)  # leave to replace another model holds once
    seconds = time.time() - began
    save_outcome(live, settings, ranking.guesses, number, seconds)
    live.published = basis
    fields = {"project": record.id, "round": number, "labels": len(live.taught), "seconds": round(seconds, 3)}
    log.info("Round done", extra={"fields": fields})


def _catch_up(live: LiveProject) -> Settings:
    """Read the project and the Model page's box, and bring the Learner up to date. Returns the settings in force."""
    record, state = live.record, live.project.read()
    live.versions, backends = live.project.models()
    ours = backend.find(record, backends)
    if ours is None:
        record.put(backend=None)
    else:
        backend.read_box(record, ours)
    live.read(state)
    try:
        if not (chosen := record.settings).paused:
            control.refuse_takeover(record, control.other_model(record, state, live.versions, backends))
            # Whenever annotators can see our predictions, someone may have one open until their lock expires.
            if chosen.prefill or record.get("good_settings", {}).get("prefill") or live.window.shown_in(state):
                record.put(exposed_until=time.time() + LOCK_SECONDS)
            if chosen.limited and record.get("good_settings") == record.get("settings"):
                limits.hold_the_rest(live)
        return _learn(live)
    finally:
        if ours is not None:
            backend.write_box(live.project, record, ours)


def _learn(live: LiveProject) -> Settings:
    """Settings that turn out not to fit the data are refused, and the last good ones come back."""
    record = live.record
    chosen, good = record.get("settings", {}), record.get("good_settings")
    live.failed = record.get("failed", live.failed)
    try:
        settings = _fit(live, Settings.of(chosen))
    except GraphcueError as error:
        if good is None or good == chosen:
            raise
        settings = _fit(live, Settings.of(good))
        record.put(settings=good, refused=str(error))
    if live.failed and (settings.strategy, settings.model) != (live.failed["strategy"], live.failed["model"]):
        live.failed = None
    fallback = live.failed and live.failed["why"]
    record.put(good_settings=settings.chosen(), created_at=live.state["created_at"], failed=None, fallback=fallback)
    return settings


def _fit(live: LiveProject, settings: Settings) -> Settings:
    live.learn(settings)
    limits.check(live, settings)
    live.learner.round(live.now)
    return settings


def _repair(live: LiveProject, settings: Settings) -> None:
    control.enforce(live.project, live.record, live.state, settings)
    if settings.limited:
        limits.hold_the_rest(live)
    elif live.record.rows("holds", "1 LIMIT 1") or live.record.rows("questions", "open LIMIT 1"):
        limits.release_all(live)


def _rank(live: LiveProject, settings: Settings, new_answers: int) -> Ranking:
    live.progress(RANKING)
    try:
        return Ranking.of(live, settings, new_answers)
    except Exception as error:  # a user's strategy or model may raise anything
        if (live.learner.settings.strategy, live.learner.settings.model) == ("auto", "auto"):
            raise
        log.exception("The strategy or model failed")
        why = f"{settings.strategy} with {settings.model} failed, so auto stands in: {type(error).__name__}: {error}"
        live.failed = {"strategy": settings.strategy, "model": settings.model, "why": why}
        return Ranking.of(live, _learn(live), new_answers)
