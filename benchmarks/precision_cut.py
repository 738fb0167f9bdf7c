"""Does an export cut at a target precision hold that precision? The default strategy and model, without embeddings."""

import numpy as np

from experiment import command_line, save
from graphcue.core.audit import estimate
from graphcue.export import surest
from graphcue.simulate.pool import Labeled, replay

SETS = ("cora", "citeseer", "wiki_science", "timme_tweets", "polblogs", "chameleon_filtered")
LABELS, AUDITS, TARGETS = 200, 50, (0.9, 0.95)


def one_run(learner, truth):
    """{case: [tasks kept, right among them, tasks in all]}. The audits are not scored on."""
    left = truth.drop(replay(learner, truth, [LABELS], 20, thorough=False)["asked"])
    proba = learner.predict_proba().loc[left.sample(frac=1, random_state=learner.settings.seed).index]
    right, confidence = (proba.idxmax(axis=1) == left[proba.index]).to_numpy(), proba.max(axis=1).to_numpy()
    found = {}
    for audits in (0, AUDITS):
        for target in TARGETS:
            kept = surest(confidence[AUDITS:], target, estimate(int(right[:audits].sum()), audits, None))
            found[f"{target}, {audits} audits"] = [len(kept), int(right[AUDITS:][kept].sum()), len(right) - AUDITS]
    return found


if __name__ == "__main__":
    arguments, results = command_line(__doc__, seeds=3).parse_args(), {}
    for name in SETS:
        data = Labeled.read(arguments.data / name)
        learner = data.learner(embeddings="off")
        runs = [one_run(learner.fork(seed=seed), data.truth) for seed in range(arguments.seeds)]
        totals = {case: np.sum([run[case] for run in runs], 0).tolist() for case in runs[0]}
        results[name] = {
            case: {"precision": right / kept if kept else None, "kept": kept / tasks}
            for case, (kept, right, tasks) in totals.items()
        }
        print(name, results[name], flush=True)
    save("precision_cut", results)
