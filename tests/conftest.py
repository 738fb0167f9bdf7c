import os
from pathlib import Path

import pytest

from harness import LABEL_STUDIO

ROOT = Path(__file__).parent.parent


def pytest_addoption(parser):
    parser.addoption(
        "--data", type=Path, default=ROOT.parent / "shared" / "data", help="the folder of public data sets"
    )
    parser.addoption("--label-studio", default=LABEL_STUDIO, help="the label-studio program to test against")


def pytest_collection_modifyitems(config, items):
    if config.getoption("--data").is_dir():
        items[:] = [item for item in items if not item.get_closest_marker("stand_in")]


@pytest.fixture(scope="session")
def shared_data(request):
    folder = request.config.getoption("--data")
    if not folder.is_dir():
        pytest.skip(f"the public data sets are not in {folder}; name their folder with --data")
    return folder


@pytest.fixture(scope="session", autouse=True)
def own_environment(tmp_path_factory):
    """No test reads the developer's Label Studio settings or writes to their data folder."""
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith(("LABEL_STUDIO_", "BASIC_AUTH_", "GRAPHCUE_")) or name == "PORT":
                patch.delenv(name)
        patch.setenv("MODEL_DIR", str(tmp_path_factory.mktemp("model_dir")))
        yield
