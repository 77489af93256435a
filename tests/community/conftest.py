from contextlib import ExitStack

import pytest
from django.apps import apps
from django.test import override_settings

from server.community import identity, membership, running, tallies
from server.community.directory import reading
from tests.support.scripted_peers import ScriptedPeer


def health_noted():
    """A call returns before its peer's health is written."""

    async def written():
        await running.write(lambda: None)

    running.start(written()).result()


@pytest.fixture
def community(catalogue):
    """This process is a node on loopback. No chore runs unless a test calls it, and nothing listens."""
    with override_settings(COMMUNITY=True):
        membership.open_at("http://127.0.0.1:9")
        yield identity.own()
    health_noted()
    reading._refreshes.clear()
    tallies._run("DELETE FROM community_tally")
    for model in apps.get_app_config("community").get_models():
        model.objects.all().delete()


@pytest.fixture
def scripted():
    """Makes scripted peers that no node knows yet."""
    with ExitStack() as started:
        yield lambda name="Scripted": started.enter_context(ScriptedPeer(name))


@pytest.fixture
def peer(community, scripted):
    """Makes scripted peers that this process's node has met. `row` is the Peer."""

    def met(name="Scripted"):
        other = scripted(name)
        other.row = membership.join(other.url)
        return other

    return met


@pytest.fixture
def patience(monkeypatch):
    """So that a busy machine makes no peer late."""
    monkeypatch.setattr("server.community.search.gathering.DEADLINE_SECONDS", 60)
    monkeypatch.setattr("server.community.search.opening.PATIENCE_SECONDS", 60)
    monkeypatch.setattr("server.community.search.answers.MOST_SECONDS", 60)
    monkeypatch.setattr("server.community.search.parties.MIRRORS_AFTER_SECONDS", 60)
