"""Tests in this process share one real data folder, which is emptied after each test that fills it."""

import os
import shutil
import tempfile

import django
from django.conf import settings as django_settings
from hypothesis import HealthCheck, settings

from tests.support.forking import fork_instead_of_spawning
from tests.support.parts import UNDER_TEST

for variable in [name for name in os.environ if name.startswith("HEREABOUTS_")]:
    del os.environ[variable]
os.environ["HEREABOUTS_DATA"] = DATA = tempfile.mkdtemp(prefix="hereabouts-tests-")
os.environ["HEREABOUTS_ENCODER"] = "off"  # it is downloaded. Tests that need it ask for the `encoder` fixture
os.environ |= UNDER_TEST.for_an_installation()
os.environ["DJANGO_SETTINGS_MODULE"] = "server.config.settings"
# Or each test client would list every static file, and each commit wait for the disk. Real servers do both.
django_settings.WHITENOISE_AUTOREFRESH = True
django_settings.EMBEDDED_DATABASE["OPTIONS"]["init_command"] += "; PRAGMA synchronous=OFF"
django.setup()
fork_instead_of_spawning()

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=100, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

pytest_plugins = ["tests.support.fixtures", "tests.support.nodes"]


def pytest_unconfigure():
    shutil.rmtree(DATA, ignore_errors=True)
