"""Do the audits' interval and stop hold, and are wrong labels found?"""

from typing import Any

import numpy as np
import pandas as pd

from baselines import NOISY_SETS, SETS
from experiment import command_line, save
from graphcue import Learner
from graphcue.core.audit import estimate, release_audits
from graphcue.core.suspects import suspects
from graphcue.executor import open_executor
from graphcue.simulate.pool import Labeled
from graphcue.simulate.runs import run_seeds

ROUNDS, CHOSEN, AUDITS = 50, 2, 3  # far more audits than a live queue draws, to reach 100 soon
TARGETS = np.arange(0.3, 0.96, 0.05)
LABELS, FLIPPED = 300, 15


def audited_run(learner: Learner, truth: pd.Series) -> dict[str, Any]:
    """For each round: the audits that the model got right, all audits, and its accuracy on the untaught tasks."""
    rng, held, untaught, rounds = np.random.default_rng(learner.settings.seed), dict[Any, Any](), truth.index, []
    names = np.array(learner.classes.names, object)
    for _ in range(ROUNDS):
        released = release_audits(learner, held, untaught)
        held = {task: answer for task, answer in held.items() if task not in released}
        free = untaught[~untaught.isin([*held, *released])]
        chosen = learner.query(CHOSEN, free)
        learner.teach(truth[chosen].to_dict())
        untaught = untaught.drop([*released, *chosen])
        held |= truth[rng.choice(free.drop(chosen), AUDITS, replace=False)].to_dict()
        right = names[learner.predict_proba().loc[untaught].to_numpy().argmax(1)] == truth[untaught]
        rounds.append((int(right[list(held)].sum()), len(held), float(right.mean())))
    return {"rounds": rounds}


def audit_figures(runs: list[list[tuple[int, int, float]]]) -> dict[str, float]:
    at_100 = [next(one for one in run if one[1] >= 100) for run in runs]
    covers = [(estimate(hits, audits, None), true) for hits, audits, true in at_100]
    every = [(estimate(hits, audits, None), true) for run in runs for hits, audits, true in run]
    held, close, stopped = [], [], []
    for run in runs:
        for target in TARGETS:
            true = next((true for hits, audits, true in run if estimate(hits, audits, target).stop), None)
            if true is not None:
                held.append(true >= target)
                close += [held[-1]] if run[-1][2] < target + 0.1 else []
            if 0.1 <= run[-1][2] - target < 0.15:
                stopped.append(true is not None)
    return {
        "runs": len(runs),
        "covered at 100 audits": float(np.mean([one.low <= true <= one.high for one, true in covers])),
        "covered over all rounds": float(np.mean([one.low <= true <= one.high for one, true in every])),
        "widest at 100 audits": max(one.high - one.low for one, _ in covers),
        "target held at the stop": float(np.mean(held)),
        "the same, for targets within 10 points of the final accuracy": float(np.mean(close)),
        "stop suggested, 10 to 15 points above the target": float(np.mean(stopped)),
        "audits at the end": float(np.mean([run[-1][1] for run in runs])),
    }


def flipped_found(learner: Learner, truth: pd.Series) -> dict[str, float]:
    """The share of flipped labels among the first suspects, after labels that the learner's strategy chose."""
    rng, names, wrong = np.random.default_rng(learner.settings.seed), learner.classes.names, []
    flips = set(rng.choice(LABELS, FLIPPED, replace=False))
    for start in range(0, LABELS, 20):
        for number, task in enumerate(learner.query(20, truth.index), start):
            wrong += [task] if number in flips else []
            others = [name for name in names if name != truth[task]]
            learner.teach({task: str(rng.choice(others)) if number in flips else truth[task]})
    state = learner.round()
    return {"found": sum(state.graph.ids[task] in wrong for task, _, _ in suspects(state, FLIPPED)) / FLIPPED}


def main() -> None:
    options = command_line(__doc__, seeds=10).parse_args()
    runs, results = [], {}
    with open_executor(options.workers, options.cluster) as executor:

        def each_seed(work: Any, name: str, **settings: str) -> list[dict[str, Any]]:
            data, jobs = Labeled.read(options.data / name), [{"settings": settings}]
            return run_seeds(work, data, {"embeddings": "off"}, jobs, options.seeds, executor, None)[0]

        for name in NOISY_SETS:
            for strategy in "auto", "random":
                found = [run["found"] for run in each_seed(flipped_found, name, strategy=strategy)]
                results[f"flipped among the first suspects, {name}, {strategy} picks"] = float(np.mean(found))
        for name in SETS.split():
            runs += [run["rounds"] for run in each_seed(audited_run, name)]
    results |= audit_figures(runs)
    print("\n".join(f"| {what} | {figure:.3g} |" for what, figure in results.items()))
    save("quality", results)


if __name__ == "__main__":
    main()
