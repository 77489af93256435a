import shutil
import time
import uuid
from pathlib import Path

import pytest
from django.test import Client, override_settings
from huggingface_hub import try_to_load_from_cache

from server.accounts import limits
from server.accounts.models import Allowance, Link, User
from server.alerts import lifecycle
from server.catalog.models import Source
from server.common.progress import SILENT
from server.config.preparation import prepare
from server.search import encoding
from server.sources.removal import remove
from tests.support.installation import Installation
from tests.support.missing import missing
from tests.support.parts import EMBEDDED, UNDER_TEST
from tests.support.people import Person
from tests.support.receivers import Receiver

SAMPLES = Path(__file__).parents[3] / "shared" / "data"


def reset_limits():
    """Other processes' tests may be counting in the same Redis, so there the keys change instead."""
    Allowance.objects.all().delete()
    limits.IN_REDIS = f"test:{uuid.uuid4()}:"


def empty_catalogue():
    for name in Source.objects.filter(found_by=None).values_list("name", flat=True):
        remove(name)


@pytest.fixture(scope="session", autouse=True)
def prepared():
    prepare()


@pytest.fixture
def catalogue():
    yield
    empty_catalogue()


@pytest.fixture(scope="module")
def module_catalogue():
    yield
    empty_catalogue()


@pytest.fixture
def client():
    return Client(headers={"host": "localhost"})


@pytest.fixture(scope="session")
def samples():
    if not SAMPLES.is_dir():
        missing(f"The sample data is not at {SAMPLES}.")
    return SAMPLES


@pytest.fixture
def installation(tmp_path):
    """A data folder of its own, used through the real command."""
    return Installation(tmp_path / "data")


@pytest.fixture(scope="session")
def quick_installation(tmp_path_factory):
    """Makes ones that start sooner, for tests that are about neither a first start nor several web processes."""
    template = Installation(tmp_path_factory.mktemp("template") / "data", parts=EMBEDDED)
    template.run("user", "list")

    def make():
        made = Installation(tmp_path_factory.mktemp("quick") / "data")
        made.environment["HEREABOUTS_WORKERS"] = "1"
        if UNDER_TEST == EMBEDDED:
            shutil.copytree(template.data, made.data)
        return made

    return make


@pytest.fixture(scope="session")
def demo_server(tmp_path_factory):
    """A first start, with every default."""
    with Installation(tmp_path_factory.mktemp("demo") / "data").serve() as server:
        yield server


@pytest.fixture
def person(catalogue):
    """Makes users, and deletes them afterwards."""
    yield Person
    for user in User.objects.all():
        lifecycle.delete_user(user)
    Link.objects.all().delete()
    reset_limits()


@pytest.fixture
def owner(person):
    return person("owner")


@pytest.fixture
def van(owner):
    return owner.device()


@pytest.fixture
def clock(monkeypatch):
    """Moves the time on."""
    real, offset = time.time, [0]
    monkeypatch.setattr(time, "time", lambda: real() + offset[0])

    def advance(seconds):
        offset[0] += seconds

    return advance


@pytest.fixture
def receiver():
    with Receiver() as running:
        yield running


@pytest.fixture(scope="session")
def encoder_folder():
    cached = [try_to_load_from_cache(encoding.MODEL, name) for name in encoding.FILES]
    if not all(isinstance(path, str) for path in cached):
        missing("The sentence encoder has not been downloaded. `make encoder` does that.")
    return Path(cached[-1]).parent


@pytest.fixture
def encoder(encoder_folder):
    with override_settings(ENCODER=str(encoder_folder)):
        encoding.prepare_encoder(SILENT, try_again=False)
        yield
