"""What tasks say, as numbers: TF-IDF for text, standardised numbers, and pretrained embeddings."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline

from graphcue.core import fields, words
from graphcue.core.arrays import Array, Sparse, principal_axes, unit_rows
from graphcue.core.threads import multiplier
from graphcue.settings import Settings, match_field

TOPICS = 192
FIT_ROWS = 50_000  # topics are learned on at most this many texts
USUAL_COLUMNS = {"text": ("text", "tokens"), "image": ("image",), "features": ("features",)}


def content_fields(tasks: pd.DataFrame, settings: Settings, kind: str) -> list[str]:
    """The fields of one kind that the settings name, or else the columns so named."""
    chosen = getattr(settings, kind)
    return chosen if chosen is not None else [name for name in USUAL_COLUMNS[kind] if match_field(name, tasks.columns)]


@dataclass
class Content:
    count: int
    texts: list[str] | None = None
    features: pd.DataFrame | None = None  # the columns that hold numbers
    embeddings: dict[str, Array] = field(default_factory=dict)
    missing_numbers: int = 0  # known once `numbers` has been read

    @classmethod
    def read(cls, tasks: pd.DataFrame, settings: Settings) -> "Content":
        content = cls(len(tasks))
        if names := content_fields(tasks, settings, "text"):
            content.texts = fields.texts(tasks, names)
        if len(tasks) and (names := content_fields(tasks, settings, "features")):
            content.features = pd.DataFrame({name: fields.column(tasks, name) for name in names}, copy=False)
        return content

    @cached_property
    def numbers(self) -> Array | None:
        if self.features is None:
            return None
        parts = [fields.numbers(self.features, name) for name in self.features.columns]
        numbers = np.hstack(parts) if len(parts) > 1 else np.require(parts[0], requirements=["WRITEABLE", "OWNDATA"])
        self.missing_numbers = _standardise(numbers)
        return numbers

    @property
    def vectors(self) -> dict[str, Array]:
        """The kinds of content that come as dense rows."""
        return self.embeddings if self.numbers is None else {"numbers": self.numbers, **self.embeddings}

    @cached_property
    def vectoriser(self) -> Pipeline:
        """Fitted once `tfidf` has been read."""
        return words.vectoriser()

    @cached_property
    def tfidf(self) -> Sparse | None:
        if self.texts is None:
            return None
        try:
            return Sparse(self.vectoriser.fit_transform(self.texts))
        except ValueError:  # no word occurs twice, so the texts say nothing about each other
            return None

    @cached_property
    def parts(self) -> dict[str, Array]:
        """Each kind of content as short dense rows."""
        parts = {} if self.tfidf is None else {"words": _topics(self.tfidf)}
        for name, points in self.vectors.items():
            parts[name] = points @ principal_axes(points, TOPICS)[0] if points.shape[1] > TOPICS else points
        return {name: points for name, points in parts.items() if points.any()}

    def take_parts(self) -> dict[str, Array]:
        """`parts`, which this then forgets, with any long vectors: they are most of a large graph's memory."""
        parts = self.parts
        del self.parts
        if self.numbers is not None and self.numbers.shape[1] > TOPICS:
            del self.numbers
        return parts

    @cached_property
    def dense(self) -> Array | None:
        """All the content in one matrix, each kind with equal say. Numbers alone stay as they are."""
        if self.texts is None and not self.embeddings and self.numbers is not None and self.numbers.shape[1] <= TOPICS:
            return self.numbers
        return unit_rows(np.hstack([unit_rows(part) for part in self.parts.values()])) if self.parts else None


def _standardise(numbers: Array) -> int:
    """In place: mean 0 and spread 1 for each column, outliers clipped, gaps filled with the mean. Counts the gaps."""
    missing = ~np.isfinite(numbers)
    numbers[missing] = 0
    present = np.maximum(len(numbers) - missing.sum(0), 1)
    numbers -= (numbers.sum(0, dtype=np.float64) / present).astype(np.float32)
    numbers[missing] = 0
    spread = np.sqrt(np.einsum("ij,ij->j", numbers, numbers, dtype=np.float64) / present)
    numbers /= np.where(spread > 1e-9, spread, np.inf).astype(np.float32)
    numbers.clip(-5, 5, out=numbers)
    return int(missing.sum())


def _topics(tfidf: Sparse) -> Array:
    """Latent semantic analysis by subspace iteration."""
    rows = tfidf[:: max(1, tfidf.shape[0] // FIT_ROWS)]
    return multiplier(tfidf)(right_singular_vectors(rows, TOPICS))


def right_singular_vectors(matrix: Sparse, count: int, steps: int = 5) -> Array:
    width = min(count + 16, *matrix.shape)
    forth, back = multiplier(matrix), multiplier(Sparse(matrix.T))
    basis = np.random.default_rng(0).standard_normal((matrix.shape[1], width), np.float32)
    for _ in range(steps):
        basis = orthonormal(back(forth(basis)))
    return basis @ principal_axes(forth(basis), count)[0]


def orthonormal(basis: Array) -> Array:
    """The same span with orthonormal columns, through the small Gram matrix: many times quicker than QR."""
    power, axes = np.linalg.eigh((basis.T @ basis).astype(np.float64))
    kept = power > 1e-6 * power[-1]
    return basis @ (axes[:, kept] / np.sqrt(power[kept])).astype(np.float32) if kept.any() else basis
