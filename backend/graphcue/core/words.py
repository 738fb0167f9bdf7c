"""Texts as TF-IDF rows, in any language."""

import re
from typing import Any, Self

import numpy as np
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer
from sklearn.pipeline import Pipeline, make_pipeline

MAX_WORDS = 50_000
STEM = 5  # letters
UNSPACED_RUN = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]+")
WORD = r"[\w\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0900-\u0dff]+"  # \w leaves out vowel marks
TONE = r"[?!؟\u2600-\u27bf\U0001f300-\U0001faff]|[:;]-?[()]"  # questions, exclamations, emoji and smileys
TOKEN = re.compile(f"{WORD}|{TONE}")


def words(text: str) -> list[str]:
    """Words and their stems, marks of tone, and for scripts without spaces each character and each pair of them.

    No stop words are dropped: "not", "why" and "you" are what tells one stance or intent from another.
    """
    text = text.lower()
    pieces: list[str] = []
    if not text.isascii():
        for run in UNSPACED_RUN.findall(text):
            pieces += [*run, *(run[start : start + 2] for start in range(len(run) - 1))]
        text = UNSPACED_RUN.sub(" ", text)
    found = TOKEN.findall(text)
    return found + [word[:STEM] for word in found if len(word) > STEM and word.isalpha()] + pieces


class _Rarity(TfidfTransformer):
    """Without the 1 that scikit-learn adds to each weight, a word that is in nearly every text counts for nothing."""

    def fit(self, counts: Any, y: None = None) -> Self:
        super().fit(counts)
        self.idf_ -= 1
        return self


def vectoriser() -> Pipeline:
    counter = CountVectorizer(analyzer=words, min_df=2, max_features=MAX_WORDS, dtype=np.float32)
    return make_pipeline(counter, _Rarity(sublinear_tf=True))
