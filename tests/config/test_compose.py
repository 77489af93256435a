"""No engine starts the Compose files here, so they are held against the code that they would run."""

import os
import re
from unittest import mock
from urllib.parse import urlsplit

import pytest
import yaml
from django.core.management import load_command_class

from server.config.environment import read_environment
from tests.support.caddy import DEPLOY

TEXT = (DEPLOY / "cluster/compose.yaml").read_text()
DOT_ENV = {"DOMAIN": "near.example.org", "EMAIL": "a@example.org", "POSTGRES_PASSWORD": "p", "REDIS_PASSWORD": "r"}
COMPOSE = yaml.safe_load(re.sub(r"\$\{(\w+)(?::-([^}]*)|:\?[^}]*)?}", lambda name: name[2] or DOT_ENV[name[1]], TEXT))
SERVICES = COMPOSE["services"]
OURS = {name: service for name, service in SERVICES.items() if "build" in service}


@pytest.mark.parametrize("service", OURS.values(), ids=OURS)
def test_settings_and_commands_are_ones_that_the_code_takes(service):
    def read(variables):
        with mock.patch.dict(os.environ, variables, clear=True):
            return read_environment()

    given = service["environment"]
    settings = read(given)
    for name in given.keys() - {"FORWARDED_ALLOW_IPS"}:
        assert read({**given, name: ""}) != settings, name
    for url in (settings.database_url, settings.redis_url, *settings.opensearch_urls):
        assert set(SERVICES[urlsplit(url).hostname]["networks"]) <= set(service["networks"])
    for program, name, *arguments in (service["command"], service["healthcheck"]["test"][1:]):
        if program == "hereabouts":
            load_command_class("server.config", name).create_parser(program, name).parse_args(arguments)


def test_only_the_proxy_is_published_and_no_secret_has_a_default():
    assert [name for name, service in SERVICES.items() if "ports" in service] == ["caddy"]
    assert set(re.findall(r"\$\{(\w+):\?", TEXT)) == set(DOT_ENV)
    assert not re.search(r"(PASSWORD|TOKEN):?-", TEXT)


def test_each_server_is_an_upstream_and_has_a_volume_of_its_own():
    servers = [f"{service['hostname']}:8000" for service in OURS.values() if "serve" in service["command"]]
    assert SERVICES["caddy"]["environment"]["UPSTREAMS"].split() == servers
    mounted = [mount.partition(":")[0] for service in SERVICES.values() for mount in service.get("volumes", [])]
    assert sorted(name for name in mounted if not name.startswith(".")) == sorted(COMPOSE["volumes"])
