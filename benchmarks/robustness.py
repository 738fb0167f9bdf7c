"""The default with useless links, wrong labels, near-copies, and thousands of labels."""

from dataclasses import replace

import numpy as np
import pandas as pd

from baselines import NOISE, NOISY_SETS
from experiment import command_line, save
from graphcue.executor import open_executor
from graphcue.simulate.pool import Labeled, replay
from label_efficiency import best_baseline, measure, points, shown

COPIES, SERVED = 50, 20
MANY = {"cora": (500, 2000), "citeseer": (500, 2000), "airline_tweets": (1000, 4000), "facebook_pages": (1000, 4000)}


def rewired(data: Labeled) -> Labeled:
    """Each link keeps one end and gets the other end of another link."""
    assert data.links is not None
    ends = np.random.default_rng(0).permutation(data.links[["source", "target"]].to_numpy().ravel()).reshape(2, -1)
    return replace(data, links=pd.DataFrame({"source": ends[0], "target": ends[1]}))


def copies_served(data: Labeled, seed: int) -> int:
    """Copies of the task that would be served first, each with its links and a word less. The worse of two ways to
    serve 20: as one window, and a label at a time."""
    assert data.links is not None
    first, rng = data.learner(embeddings="off", seed=seed).query(1)[0], np.random.default_rng(seed)
    names = [f"copy{number}" for number in range(COPIES)]
    copies = pd.concat([data.tasks[data.tasks["id"] == first]] * COPIES).assign(id=names)
    field = "text" if "text" in copies else "tokens"
    copies[field] = [" ".join(rng.permutation(str(text).split())[1:]) for text in copies[field]]
    own = data.links[(data.links[["source", "target"]] == first).any(axis=1)]
    links = pd.concat([data.links, *(own.replace(first, name) for name in names)])
    truth = pd.concat([data.truth, pd.Series(data.truth[first], names)])
    learner = Labeled(pd.concat([data.tasks, copies]), links, truth).learner(embeddings="off", seed=seed)
    ways = learner.query(SERVED), replay(learner, truth, [SERVED], 1, thorough=False)["asked"]
    return max(len(set(served) & set(names)) for served in ways)


def against_gcn(data: Labeled, budgets: tuple[int, ...]) -> dict[str, list[float]]:
    """Both models on the same labels, drawn at random. One seed: with so many labels the spread is small."""
    base = data.learner(embeddings="off", strategy="random")
    return {
        model: replay(base.fork(model=model), data.truth, budgets, max(budgets))["macro_f1"]
        for model in ("auto", "textbook_gcn")
    }


def main() -> None:
    options = command_line(__doc__, seeds=10).parse_args()
    sets = {name: Labeled.read(options.data / name) for name in {*NOISY_SETS, *MANY}}
    wiki, results = sets["wiki_science"], {}
    with open_executor(options.workers, options.cluster) as executor:
        for title, data in ("rewired", rewired(wiki)), ("content alone", replace(wiki, links=None)):
            results[title] = measure(data, options.seeds, executor)
            print(f"| wiki_science, {title} | {shown(points(results[title]))} |", flush=True)
        for name in NOISY_SETS:
            title = f"{name}, {NOISE:.0%} wrong"
            results[title] = measure(sets[name], options.seeds, executor, NOISE)
            method, baseline = best_baseline(title)
            print(f"| {title} | {shown(points(results[title]))} | {method} | {shown(baseline.mean(0))} |", flush=True)
    copies = {name: [copies_served(sets[name], seed) for seed in range(options.seeds)] for name in NOISY_SETS}
    print(f"near-copies among the first {SERVED}, by seed: {copies}", flush=True)
    many = {name: against_gcn(sets[name], budgets) for name, budgets in MANY.items()}
    for name, models in many.items():
        print(f"| {name} | {MANY[name]} | {' | '.join(shown(100 * np.array(run)) for run in models.values())} |")
    save("robustness", results | {"near-copies": copies, "many labels": many})


if __name__ == "__main__":
    main()
