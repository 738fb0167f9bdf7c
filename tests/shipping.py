"""Installs graphcue in each way that it ships and runs the main job from there. Long, so not part of CI.

    python tests/shipping.py

The install steps and the entry point of the Docker image are run outside Docker, on the wheel.
"""

import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path

sys.path.append(str(Path(__file__).parent.parent / "scripts"))

import httpx

from dev import ROOT
from harness import Graphcue, start_label_studio


def main_job(site, environment, folder):
    """Started as the image starts it, but on loopback."""
    image = dict(re.findall(r"^(ENTRYPOINT|CMD) (.*)", (ROOT / "docker" / "Dockerfile").read_text(), re.MULTILINE))
    [program], arguments = json.loads(image["ENTRYPOINT"]), json.loads(image["CMD"].replace("0.0.0.0", "127.0.0.1"))
    server = Graphcue(site, folder, BASIC_AUTH_USER="admin", BASIC_AUTH_PASS="a password")
    server.program = [str(environment / "bin" / program)]
    server.start(arguments)
    try:
        project = site.project()
        server.connect(project, webhooks=True, link_by=["shared_by"], embeddings="auto")
        for labels, settings in enumerate([{"strategy": "auto"}, {"strategy": "gpa", "model": "gcn"}], 1):
            server.set(project, **settings)
            assert project.window()[:1] == project.label(1)
            assert not server.caught_up(project, labels)["notices"]
        assert "Wrote 2 rows" in server.run("export", project.id, "--output", folder / "labels.parquet")
        with httpx.Client(base_url=server.url, auth=("admin", "a password")) as admin:
            files = re.findall(r'(?:src|href)="(static/[^"]+)"', admin.get("/").raise_for_status().text)
            assert files and all(admin.get(f"/{name}").is_success for name in files)
    finally:
        server.stop()
    assert server.process.returncode == 0


def main():
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        subprocess.run([sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", "-w", folder, ROOT], check=True)
        site = start_label_studio(folder / "studio")
        try:
            for name, source in {"wheel": next(folder.glob("*.whl")), "git": f"git+{ROOT.as_uri()}"}.items():
                subprocess.run(["sh", ROOT / "docker" / "install.sh", source, folder / name], check=True, cwd=folder)
                main_job(site, folder / name, folder / f"{name}-data")
                print(f"Installed from {name}: the main job and the admin page work.", flush=True)
        finally:
            site.local.stop()


if __name__ == "__main__":
    main()
