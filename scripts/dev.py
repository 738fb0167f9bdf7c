"""All set-up from a bare Python: `python scripts/dev.py demo` or `python scripts/dev.py test`."""

import argparse
import hashlib
import os
import shutil
import subprocess
import sys
import venv
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
OURS = ROOT / ".venv"
LABEL_STUDIO = "1.23.2"
TORCH = "torch==2.13.0"
TORCH_CPU_INDEX = "https://download.pytorch.org/whl/cpu"


def pip(folder: Path, *arguments: str, check: bool = True) -> bool:
    command = [str(folder / "bin" / "python"), "-m", "pip", "install", "--quiet", *arguments]
    return subprocess.run(command, cwd=ROOT, check=check, stderr=None if check else subprocess.DEVNULL).returncode == 0


def install(folder: Path, *arguments: str, also_depends_on: bytes = b"") -> None:
    """Make the environment and install into it, unless just this was done before."""
    done = folder / f"installed-{hashlib.sha256(repr(arguments).encode() + also_depends_on).hexdigest()[:12]}"
    if done.exists():
        return
    print(
        f"Installing {arguments[-1]} into {folder.relative_to(ROOT)}. The first time takes a few minutes.", flush=True
    )
    if not (folder / "bin" / "pip").exists():
        venv.create(folder, with_pip=True)
    # On Linux, plain torch brings gigabytes of CUDA. If neither source has the CPU build, that is what we get.
    if folder == OURS and sys.platform == "linux" and not pip(folder, f"{TORCH}+cpu", check=False):
        pip(folder, TORCH, "--index-url", TORCH_CPU_INDEX, "--retries", "1", check=False)
    pip(folder, *arguments)
    done.touch()


def label_studio(version: str = LABEL_STUDIO) -> Path:
    """It pins its own label-studio-sdk, so each version has an environment of its own."""
    folder = ROOT / ".venvs" / f"label-studio-{version}"
    install(folder, f"label-studio=={version}")
    return folder / "bin" / "label-studio"


def set_up(extras: str, version: str = LABEL_STUDIO) -> Path:
    with ThreadPoolExecutor() as threads:
        program = threads.submit(label_studio, version)
        install(OURS, "--editable", f".[{extras}]", also_depends_on=(ROOT / "pyproject.toml").read_bytes())
        return program.result()


def browser() -> None:
    if any(map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))):
        return
    if shutil.which("apt-get") and os.geteuid() == 0:
        subprocess.run(["apt-get", "update", "-qq"], check=True)
        subprocess.run(["apt-get", "install", "-y", "-qq", "chromium"], check=True, stdout=subprocess.DEVNULL)
    else:
        subprocess.run([OURS / "bin" / "playwright", "install", "chromium"], check=True)


def run(tool: str, *arguments: str) -> None:
    print("$", tool, *arguments, flush=True)
    subprocess.run([OURS / "bin" / tool, *arguments], cwd=ROOT, check=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    demo = commands.add_parser("demo", help="start Label Studio and graphcue with something to label")
    demo.add_argument("--data", type=Path, help="a folder with tasks.jsonl.gz and perhaps edges.csv.gz")
    test = commands.add_parser("test", help="lint, types and all tests; other arguments go to pytest")
    test.add_argument("--label-studio-version", default=LABEL_STUDIO)
    commands.add_parser("setup", help="only install, with what the benchmarks need")
    options, rest = parser.parse_known_args()
    if rest and options.command != "test":
        parser.error(f"unknown arguments: {' '.join(rest)}")

    if options.command == "demo":
        program, graphcue = set_up("text,image"), str(OURS / "bin" / "graphcue")
        data = ["--data", str(options.data)] if options.data else []
        os.execv(graphcue, [graphcue, "demo", "--label-studio", str(program), *data])
    if options.command == "setup":
        set_up("benchmarks")
        return
    program = set_up("dev", options.label_studio_version)
    browser()
    run("ruff", "check", ".")
    run("ruff", "format", "--check", ".")
    run("lint-imports")
    run("mypy")
    run("pytest", "--numprocesses", "2", "--dist", "worksteal", f"--label-studio={program}", *rest)


if __name__ == "__main__":
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("graphcue needs Python 3.11 or newer.")
    try:
        main()
    except subprocess.CalledProcessError as error:
        sys.exit(error.returncode)
