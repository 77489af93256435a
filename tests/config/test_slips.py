"""What people mistype in their first hour."""

import pytest
from django.core.management import get_commands
from django.test import override_settings

from server.api import addresses
from server.common.errors import Refusal
from server.config import dispatch
from server.config.environment import read_environment


def refusal_of(*arguments):
    with pytest.raises(Refusal) as refused:
        dispatch.run(list(map(str, arguments)))
    return str(refused.value)


@pytest.mark.parametrize(
    ("typed", "advice"),
    [
        ("serv", "Did you mean serve?"),
        ("help sources", "Did you mean source?"),
        ("start", "`hereabouts help`"),
        ("runserver 8000", "`hereabouts serve`"),
        ("flush --no-input", "a new folder"),
        ("source add www.example.org/feed.xml", "https://"),
        ("load monaco", "geofabrik:NAME"),
    ],
)
def test_a_slip_is_answered_with_what_to_type(typed, advice):
    assert advice in refusal_of(*typed.split())


def test_migrate_only_goes_forwards(capsys):
    dispatch.run(["migrate", "--noinput"])
    assert "needs no further migration" in capsys.readouterr().out
    with pytest.raises(SystemExit):
        dispatch.run(["migrate", "catalog", "zero"])
    assert "unrecognized arguments" in capsys.readouterr().err


def test_every_command_that_is_let_through_exists():
    assert {*dispatch.COMMANDS, *dispatch.DJANGO_COMMANDS} <= get_commands().keys()


def test_a_mistyped_folder_is_neither_made_nor_backed_up_over_the_last_backup(monkeypatch, tmp_path):
    monkeypatch.setenv("HEREABOUTS_DATA", str(tmp_path / "dtaa"))
    monkeypatch.delenv("HEREABOUTS_DATABASE_URL", raising=False)
    assert f"{tmp_path / 'dtaa'} holds no" in refusal_of("backup", tmp_path / "backup.zip")
    monkeypatch.setenv("HEREABOUTS_DATABASE_URL", "postgresql:///hereabouts")
    assert f"{tmp_path / 'dtaa'} holds no" in refusal_of("move")
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("name", "value", "complaint"),
    [
        ("HEREABOUTS_REQUIRE_SIGNIN", "on", "Did you mean HEREABOUTS_REQUIRE_SIGN_IN?"),
        ("hereabouts_data", "/srv/data", "Did you mean HEREABOUTS_DATA?"),
        ("HEREABOUTS_URL", "near.example.org", "starts with http"),
        ("HEREABOUTS_URL", "https://near.example.org:port", "must be an address"),
        ("HEREABOUTS_URL", "https://[::1", "must be an address"),
        ("HEREABOUTS_URL", "https://example.org/near", "under a path"),
        ("HEREABOUTS_PRIVATE_HOSTS", "http://ntfy.lan", "without a scheme"),
    ],
)
def test_a_setting_that_would_not_do_what_was_meant_is_refused(monkeypatch, name, value, complaint):
    monkeypatch.setenv(name, value)
    with pytest.raises(Refusal, match=complaint):
        read_environment()


def test_other_variables_only_get_a_warning(monkeypatch, capsys):
    monkeypatch.setenv("HEREABOUTS_OPENSEARCH_PORT", "tcp://10.0.0.5:9200")  # as Kubernetes sets for a service
    dispatch.run(["user", "list"])
    assert capsys.readouterr().err == "HEREABOUTS_OPENSEARCH_PORT is not a setting of Hereabouts, and has no effect.\n"


def test_a_command_says_when_it_has_begun_a_data_folder(installation):
    if installation.environment["HEREABOUTS_DATABASE_URL"]:
        pytest.skip("A cluster's data is in no folder.")
    assert f"new data folder, {installation.data}." in installation.run("user", "invite").stderr
    assert installation.run("user", "list").stderr == ""


def test_an_invitation_says_when_nobody_else_could_open_it(person, capsys):
    dispatch.run(["user", "invite"])
    assert "this machine only" in capsys.readouterr().err
    with override_settings(PUBLIC_URL="https://near.example.org"):
        dispatch.run(["user", "invite"])
    assert capsys.readouterr().err == ""


def test_a_link_leads_to_the_address_that_the_server_was_given(tmp_path):
    with override_settings(DATA_FOLDER=tmp_path):
        with override_settings(PUBLIC_URL="https://near.example.org"):
            addresses.note_served("http://127.0.0.1:8000")
        assert (addresses.address_in_links(), addresses.lan_address()) == ("https://near.example.org", None)
        addresses.note_served("http://127.0.0.1:8080")
        assert addresses.address_in_links() == "http://127.0.0.1:8080"
