"""Do 60 labels through a real Label Studio queue give the model that the simulator predicts? Default settings."""

import time

import numpy as np
import pandas as pd
from sklearn.metrics import f1_score

import rig
from experiment import command_line, save
from graphcue.files import read_folder
from graphcue.simulate.pool import Labeled, replay
from speed_live import BROWSER_PAUSE

SETS, LABELS, READING = ("wiki_science", "cora"), 60, 0.7


def labeled_live(site, server, folder):
    """As a browser does, the next task is fetched before the round that follows a Submit has ended."""
    project, file = site.project(read_folder(folder)[0]), server.folder / "labels.csv"
    server.connect(project, "--links", folder / "edges.csv.gz")
    for _ in range(LABELS):
        task = project.next()
        time.sleep(READING)
        project.submit(task)
        time.sleep(BROWSER_PAUSE)
    server.caught_up(project, LABELS)
    server.run("export", project.id, "--output", file, "--model-labels")
    guessed = pd.read_csv(file, dtype=str).query("source == 'model'")
    truth = guessed["id"].map({str(key): str(label) for key, label in project.truth.items()})
    return f1_score(truth, guessed["label"], average="macro")


def main():
    options, results = command_line(__doc__, seeds=20).parse_args(), {}
    for name in SETS:
        data = Labeled.read(options.data / name)
        learner = data.learner(embeddings="off")
        # A live queue is a label or two behind, like these batches.
        runs = [replay(learner.fork(seed=seed), data.truth, [LABELS], 2 + seed % 2) for seed in range(options.seeds)]
        simulated, live = [run["macro_f1"][0] for run in runs], rig.live(labeled_live, options.data / name)
        results[name] = {"live": live, "simulated": simulated}
        spread = f"{100 * np.mean(simulated):.1f} ({100 * min(simulated):.1f} to {100 * max(simulated):.1f})"
        print(f"| {name} | {100 * live:.1f} | {spread} |", flush=True)
    save("live_quality", results)


if __name__ == "__main__":
    main()
