import pytest

from harness import Graphcue, chromium, start_label_studio


@pytest.fixture(scope="session")
def site(request, tmp_path_factory):
    site = start_label_studio(tmp_path_factory.mktemp("label-studio"), request.config.getoption("--label-studio"))
    yield site
    site.local.stop()


@pytest.fixture(scope="session")
def shared_server(site, tmp_path_factory):
    server = Graphcue(site, tmp_path_factory.mktemp("server") / "data", GRAPHCUE_WORKERS="3").start()
    yield server
    server.stop()


@pytest.fixture
def server(shared_server):
    """One server for many tests, as for many projects. A test's projects are dropped after it."""
    yield shared_server
    store = shared_server.store
    for project in store.projects():
        with store.lock(f"project-{project}"):
            store.project(project).forget()


@pytest.fixture
def own_server(site, tmp_path):
    """Makes servers, not yet started, that a test may configure, stop and kill."""
    made = []

    def make(folder="data", **variables):
        made.append(Graphcue(site, tmp_path / folder, **variables))
        return made[-1]

    yield make
    for server in made:
        server.stop()


@pytest.fixture
def browser():
    with chromium() as browser:
        yield browser
