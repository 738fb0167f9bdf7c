"""Pretrained embeddings of texts and images, computed once and kept on disk under a hash of each item."""

import hashlib
import logging
import uuid
import zipfile
from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from dataclasses import dataclass, field, replace
from functools import cache, partial
from importlib.util import find_spec
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from graphcue.core import fields
from graphcue.core.arrays import Array, unit_rows
from graphcue.core.content import content_fields
from graphcue.errors import GraphcueError
from graphcue.settings import Settings

log = logging.getLogger(__name__)
NEEDS = {"text": ("sentence_transformers",), "image": ("transformers", "PIL")}
VIEW_NAMES = {"text": "meaning", "image": "image"}
SHARD = {"text": 1024, "image": 64}
ENOUGH = 0.9  # embeddings join once this share of the tasks has one
WORTH_WAITING = 25_000


def read_file(path: str) -> bytes:
    return Path(path).read_bytes()


@dataclass
class Embeddings:
    folder: Path
    read_image: Callable[[str], bytes] = read_file
    wait: bool = True  # compute what is missing at once; a live queue leaves that to the background
    executor: Executor | None = None
    carried: dict[Path, tuple[Array, Array]] = field(default_factory=dict)  # by shelf: hashes and their vectors

    def of(self, tasks: pd.DataFrame, settings: Settings) -> dict[str, Array]:
        """A matrix for each kind of content that has been embedded."""
        found = {}
        for kind, items in self.items(tasks, settings).items():
            vectors, missing = self.stored(kind, items, settings)
            if missing and self.wait and (settings.embeddings == "on" or len(missing) <= WORTH_WAITING):
                try:
                    for _ in self.compute(kind, missing, settings):
                        pass
                except OSError as error:  # the model is not on disk and its hub cannot be reached
                    if settings.embeddings == "on":
                        raise GraphcueError(f"The {kind} model did not load: {error}") from None
                    log.warning("Going on without %s embeddings: %s", kind, error)
                vectors, missing = self.stored(kind, items, settings)
            if vectors is not None and len(missing) <= (1 - ENOUGH) * len(items):
                found[VIEW_NAMES[kind]] = vectors
        return found

    def packed(self, tasks: pd.DataFrame, settings: Settings) -> "Embeddings":
        """A copy that carries these tasks' vectors, for a machine that cannot see our folder."""
        found, items = self.of(tasks, settings), self.items(tasks, settings)
        kinds = [kind for kind in items if VIEW_NAMES[kind] in found]
        carried = {self._shelf(kind, settings): (_hashes(items[kind]), found[VIEW_NAMES[kind]]) for kind in kinds}
        return replace(self, executor=None, carried=carried)

    def items(self, tasks: pd.DataFrame, settings: Settings) -> dict[str, list[str]]:
        """For each kind that can be embedded, each task's text or image address."""
        items = {}
        for kind in NEEDS if settings.embeddings != "off" and len(tasks) else ():
            names = content_fields(tasks, settings, kind)
            if kind == "text":
                names = [name for name in names if _is_language(fields.texts(tasks.head(200), [name]))]
            if names and all(map(find_spec, NEEDS[kind])):
                items[kind] = fields.texts(tasks, names if kind == "text" else names[:1])
            elif names and settings.embeddings == "on":
                raise GraphcueError(f"embeddings=on needs the {kind} extra: pip install '.[{kind}]' in graphcue.")
        return items

    def stored(self, kind: str, items: list[str], settings: Settings) -> tuple[Array | None, list[str]]:
        """The vectors on disk, with zeros for the rest; and the items that have none yet."""
        codes, keys = pd.factorize(_hashes(items))
        index, vectors, done = pd.Index(keys), None, np.zeros(len(keys), bool)
        for hashes, block in self._shards(self._shelf(kind, settings)):
            rows = index.get_indexer(hashes)
            vectors = np.zeros((len(keys), block.shape[1]), np.float32) if vectors is None else vectors
            vectors[rows[rows >= 0]], done[rows[rows >= 0]] = block[rows >= 0], True
        missing = list(dict.fromkeys(items[position] for position in np.flatnonzero(~done[codes])))
        return None if vectors is None else vectors[codes], missing

    def _shards(self, shelf: Path) -> Iterator[tuple[Array, Array]]:
        if shelf in self.carried:
            yield self.carried[shelf]
        for path in shelf.glob("*.npz"):
            try:
                with np.load(path) as shard:
                    yield shard["keys"], shard["vectors"]
            except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile):
                path.unlink(missing_ok=True)  # only a cache: it will be computed again

    def compute(self, kind: str, items: list[str], settings: Settings) -> Iterator[int]:
        """Embed and store the items, a shard at a time. Yields how many are done."""
        shelf = self._shelf(kind, settings)
        shelf.mkdir(parents=True, exist_ok=True)
        shards = [items[start : start + SHARD[kind]] for start in range(0, len(items), SHARD[kind])]
        if kind == "text":
            embed = partial(_embed_texts, settings.text_model)
        else:
            embed = partial(_embed_images, settings.image_model, self.read_image)
        done = 0
        for shard, vectors in zip(shards, (self.executor.map if self.executor else map)(embed, shards)):
            draft = shelf / f"{uuid.uuid4().hex}.draft"
            with draft.open("wb") as file:
                np.savez(file, keys=_hashes(shard), vectors=unit_rows(vectors).astype(np.float16))
            draft.replace(draft.with_suffix(".npz"))
            yield (done := done + len(shard))

    def _shelf(self, kind: str, settings: Settings) -> Path:
        return self.folder / f"{kind}-{_hashes([getattr(settings, f'{kind}_model')])[0]:x}"


def _hashes(items: list[str]) -> Array:
    digests = (hashlib.blake2b(item.encode(errors="replace"), digest_size=8).digest() for item in items)
    return np.frombuffer(b"".join(digests), np.uint64)


def _is_language(texts: list[str]) -> bool:
    """Word ids and codes mean nothing to a language model."""
    joined = "".join(texts)
    return sum(map(str.isalpha, joined)) > 2 * sum(map(str.isdigit, joined))


@cache
def _text_model(name: str) -> Any:
    from sentence_transformers import SentenceTransformer

    return SentenceTransformer(name)  # it takes a GPU where there is one


def _embed_texts(name: str, texts: list[str]) -> Array:
    return _text_model(name).encode(texts, show_progress_bar=False) * np.array([[bool(text)] for text in texts])


@cache
def _image_model(name: str) -> Any:
    from transformers import pipeline

    return pipeline("image-feature-extraction", model=name)


def _embed_images(name: str, read: Callable[[str], bytes], addresses: list[str]) -> Array:
    from PIL import Image

    model, blank = _image_model(name), Image.new("RGB", (32, 32))
    rows = []
    for address in addresses:
        try:
            image, weight = Image.open(BytesIO(read(address))).convert("RGB"), 1
        except (OSError, GraphcueError, Image.DecompressionBombError) as error:  # it is then ranked by its links
            log.warning("An image was not embedded: %s", error)
            image, weight = blank, 0
        rows.append(weight * model(image, pool=True, return_tensors=True).reshape(-1).numpy())
    return np.stack(rows)
