import pytest
from django.apps import apps
from django.test import override_settings

from benchmarks.fuzzing.world import World, publishing
from server.accounts.models import User
from server.alerts import lifecycle
from server.community import tallies
from tests.support.fixtures import reset_limits


@pytest.fixture(scope="module")
def world(module_catalogue, tmp_path_factory):
    with publishing() as publisher, override_settings(RATE_LIMITS=False):
        yield World(tmp_path_factory.mktemp("fuzzing"), publisher)
    for user in User.objects.all():
        lifecycle.delete_user(user)
    reset_limits()
    tallies._run("DELETE FROM community_tally")
    for model in apps.get_app_config("community").get_models():
        model.objects.all().delete()
