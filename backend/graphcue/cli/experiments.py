"""The commands that replay labeled data. Each imports what it needs only when it runs, to keep --help quick."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from graphcue.errors import GraphcueError

if TYPE_CHECKING:
    from graphcue.simulate.pool import Labeled

DATA_HELP = "A tasks file with a label column, or a folder with files named tasks and edges."
Links = Annotated[Path | None, Option(help="A file of links: source, target.")]
Label = Annotated[str, Option(help="The column that holds the labels.")]
Pairs = Annotated[list[str] | None, Option("--set", metavar="NAME=VALUE", help="A setting for every run.")]
Strategies = Annotated[list[str] | None, Option("--strategy", "--strategies", help="Repeat it, or use commas.")]
Models = Annotated[list[str] | None, Option("--model", "--models", help="Repeat it, or use commas.")]
Output = Annotated[Path, Option(help="The folder for report.html and results.json. Run again to resume.")]
Workers = Annotated[int | None, Option(min=1, help="Processes. By default, one for each core.")]
Cluster = Annotated[str | None, Option(metavar="ADDRESS", help="A Dask scheduler to run on.")]


def simulate(
    data: Annotated[Path | None, Argument(help=DATA_HELP)] = None,
    links: Links = None,
    project: Annotated[int | None, Option(help="Replay this Label Studio project's labels.")] = None,
    label: Label = "label",
    strategies: Strategies = None,
    models: Models = None,
    budgets: Annotated[str | None, Option(help="Numbers of labels to score at.", show_default="5,10,15,20,30")] = None,
    batch: Annotated[int, Option(min=1, help="Labels a round.")] = 1,
    seeds: Annotated[int, Option(min=1, help="Runs of each method.")] = 5,
    noise: Annotated[float, Option(min=0, max=1, help="The share of answers that are wrong.")] = 0,
    pairs: Pairs = None,
    output: Output = Path("simulation"),
    workers: Workers = None,
    cluster: Cluster = None,
) -> None:
    """Compare strategies and models on tasks that are labeled already."""
    from graphcue.executor import open_executor
    from graphcue.settings import parse_pairs
    from graphcue.simulate import compare, pool_report

    labeled, settings = _labeled(data, links, project, label)
    settings |= parse_pairs(pairs or [])
    chosen = [settings.get("strategy") or "auto", "perbal", "entropy"]
    methods = _methods([*_listed(strategies, chosen), "random"], models, settings)
    plan = {"budgets": compare.parse_budgets(budgets, len(labeled.truth)), "batch": batch, "noise": noise}
    with open_executor(workers, cluster) as executor:
        results = compare.compare(labeled, settings, methods, plan, seeds, executor, _journal(output))
    title = data.resolve().name if data else f"project {project}"
    _write(output, results, pool_report.page(title, results, labeled))
    typer.echo(results["recommendation"])


def stream(
    data: Annotated[Path, Argument(help=DATA_HELP)],
    links: Links = None,
    label: Label = "label",
    strategies: Strategies = None,
    models: Models = None,
    warm_up: Annotated[int, Option("--warm-up", "-L", min=0, help="Days on which all the pool is labeled.")] = 6,
    per_day: Annotated[int | None, Option("--per-day", "-k", min=1, help="Questions a day.", show_default="8")] = None,
    held_out: Annotated[float, Option(min=0, max=0.9, help="The share of subjects who are never asked.")] = 0.2,
    gap: Annotated[int, Option(min=1, help="Questions fewer days apart than this count as over-exertion.")] = 5,
    bootstraps: Annotated[int, Option(min=1, help="Runs of each method, each with other subjects held out.")] = 10,
    pairs: Pairs = None,
    output: Output = Path("stream"),
    workers: Workers = None,
    cluster: Cluster = None,
) -> None:
    """Replay a study day by day, as in the GRAIL benchmark: accuracy against burden. `none` asks nothing."""
    from graphcue.executor import open_executor
    from graphcue.settings import parse_pairs
    from graphcue.simulate import stream_report, study

    labeled, _ = _labeled(data, links, None, label)
    settings = {"subject": "subject", "time": "time", "per_day": 8} | parse_pairs(pairs or [])
    settings |= {"per_day": per_day} if per_day else {}
    chosen = [settings.get("strategy") or "auto", "grail", "random"]
    methods = _methods([*_listed(strategies, chosen), study.NO_QUESTIONS], models, settings)
    plan = {"warm_up": warm_up, "held_out": held_out, "gap": gap}
    with open_executor(workers, cluster) as executor:
        results = study.study(labeled, settings, methods, plan, bootstraps, executor, _journal(output))
    _write(output, results, stream_report.page(data.resolve().name, results))
    typer.echo(results["recommendation"])


def train_gpa(
    data: Annotated[list[Path] | None, Argument(help="Labeled sets to train on. By default, generated graphs.")] = None,
    output: Annotated[Path, Option(help="Where to write the weights.")] = Path("gpa.json"),
    steps: Annotated[int, Option(min=1, help="Policy updates, of five episodes each.")] = 400,
    seed: Annotated[int, Option(min=0)] = 0,
) -> None:
    """Train the policy network of the gpa strategy."""
    import torch
    from rich.console import Console
    from rich.progress import track

    from graphcue.core.strategies.gpa import Policy
    from graphcue.simulate.pool import Labeled
    from graphcue.simulate.train_gpa import train

    if output.is_dir() or not output.parent.is_dir():
        raise GraphcueError(f"Cannot write the file {output}. Name a file in a folder that exists.")
    torch.manual_seed(seed)
    policy, sets = Policy(), [Labeled.read(path) for path in data or []]
    for _ in track(train(policy, steps, seed, sets), "Training", steps, console=Console(stderr=True)):
        policy.save(output)
    typer.echo(f"Use it with --set strategy=gpa --set gpa_weights={output.resolve()}")


def _labeled(
    data: Path | None, links: Path | None, project: int | None, label: str
) -> tuple["Labeled", dict[str, Any]]:
    from graphcue.simulate.pool import Labeled

    if data is not None and project is None:
        return Labeled.read(data, links, label), {}
    if project is None or data is not None or links is not None:
        raise GraphcueError("Name either a labeled file or folder (perhaps with --links), or --project.")
    from graphcue.export import labeled_project

    tasks, found, _, settings = labeled_project(project)
    return Labeled.of(tasks, found), settings


def _listed(options: list[str] | None, default: list[Any]) -> list[str]:
    return [name.strip() for option in options or [] for name in option.split(",") if name.strip()] or default


def _methods(strategies: list[str], models: list[str] | None, settings: dict[str, Any]) -> list[dict[str, str]]:
    """Each strategy with each model, once."""
    names = _listed(models, [settings.get("model") or "auto"])
    found = dict.fromkeys((str(strategy).lower(), str(model).lower()) for model in names for strategy in strategies)
    return [{"strategy": strategy, "model": model} for strategy, model in found]


def _journal(output: Path) -> Path:
    try:
        output.mkdir(parents=True, exist_ok=True)
        (output / "runs.jsonl").touch()
    except OSError as error:
        raise GraphcueError(f"Cannot write to the folder {output}: {error.strerror}.") from None
    return output / "runs.jsonl"


def _write(output: Path, results: dict[str, Any], page: str) -> None:
    from graphcue.simulate.runs import to_json

    (output / "results.json").write_bytes(to_json(results))
    (output / "report.html").write_text(page, encoding="utf-8")
    typer.echo(f"The report is {output / 'report.html'}")
