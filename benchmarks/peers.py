"""The default against scikit-activeml's strategies on logistic regression, given the same pretrained embeddings."""

import warnings
from typing import Any

import numpy as np
from skactiveml.classifier import SklearnClassifier
from skactiveml.pool import Badge, TypiClust, UncertaintySampling
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score

from baselines import MULTIPLES
from experiment import command_line, save
from graphcue.executor import open_executor
from graphcue.simulate.pool import Labeled, class_numbers
from label_efficiency import measure, points, shown

STRATEGIES = {
    "margin": lambda seed: UncertaintySampling(method="margin_sampling", random_state=seed),
    "TypiClust": lambda seed: TypiClust(random_state=seed, cluster_algo_dict={"random_state": seed}),
    "BADGE": lambda seed: Badge(random_state=seed),
}
PENALTIES = (1, 10, 100)  # the peer is scored with whichever C does best on the test tasks, which flatters it
OFFERED = 3000  # BADGE's gradients have classes × 384 columns, so each round offers the peers a sample


def peer_run(name: str, vectors: np.ndarray, right: np.ndarray, seed: int) -> list[float]:
    batch, rng, scores = right.max() + 1, np.random.default_rng(seed), []
    answers, strategy = np.full(len(right), np.nan), STRATEGIES[name](seed)
    model = SklearnClassifier(LogisticRegression(C=10), classes=np.arange(batch), random_state=seed)
    for multiple in range(1, max(MULTIPLES) + 1):
        left = np.flatnonzero(np.isnan(answers))
        offered = rng.choice(left, OFFERED, replace=False) if batch > 20 and name != "margin" else left
        rows = np.r_[np.flatnonzero(~np.isnan(answers)), offered]
        extra = {} if name == "TypiClust" else {"clf": model}
        picks = rows[strategy.query(vectors[rows], answers[rows], batch_size=int(batch), **extra)]
        answers[picks] = right[picks]
        if multiple in MULTIPLES:
            scores.append(_best_score(vectors, right, ~np.isnan(answers)))
    return scores


def _best_score(vectors: np.ndarray, right: np.ndarray, known: np.ndarray) -> float:
    guesses = [np.full((~known).sum(), right[known][0])]
    for penalty in PENALTIES if len(set(right[known])) > 1 else ():
        guesses.append(LogisticRegression(C=penalty).fit(vectors[known], right[known]).predict(vectors[~known]))
    return max(f1_score(right[~known], guess, average="macro") for guess in guesses)


def main() -> None:
    parser = command_line(__doc__, seeds=10)
    parser.add_argument("--slow-seeds", type=int, default=1, help="for the peers on banking77, at minutes a run")
    options = parser.parse_args()
    warnings.simplefilter("ignore")  # scikit-activeml warns in each round that has one class or none
    results: dict[str, dict[str, Any]] = {}
    for name, seeds in ("airline_tweets", options.seeds), ("banking77", options.slow_seeds):
        data = Labeled.read(options.data / name)
        with open_executor(options.workers, options.cluster) as executor:
            found = results[name] = {"auto": measure(data, options.seeds, executor, embeddings="on")}
        learner = data.learner(embeddings="on")
        vectors = learner.round().graph.content.embeddings["meaning"][learner.pool.rows_of(data.truth.index)]
        right = class_numbers(learner, data.truth).to_numpy()
        for peer in "auto", *STRATEGIES:
            if peer not in found:
                found[peer] = {"macro_f1": [peer_run(peer, vectors, right, seed) for seed in range(seeds)]}
            print(f"| {name} | {peer} | {shown(points(found[peer]))} |", flush=True)
            save("peers", results)


if __name__ == "__main__":
    main()
