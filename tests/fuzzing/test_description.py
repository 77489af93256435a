"""Where schemathesis found the OpenAPI description untrue."""

import re

import pytest
from django.test import Client

from server.api.urls import urlpatterns

NOT_FOR_PROGRAMS = {"schema", "docs", "shared"}


@pytest.fixture(scope="module")
def paths():
    described = Client(headers={"host": "localhost"}).get("/api/v1/schema").json()["paths"]
    return {path.removeprefix("/api/v1/"): operations for path, operations in described.items()}


def test_every_route_is_described(paths):
    routes = {re.sub(r"<\w+:(\w+)>", r"{\1}", str(each.pattern)) for each in urlpatterns}
    assert routes - NOT_FOR_PROGRAMS == paths.keys()


def test_refusals_are_described(paths, client):
    for path, described in {"devices": "devices", "extension/none": "extension/{file}", "reverse": "reverse"}.items():
        reply = client.get(f"/api/v1/{path}")
        assert reply["content-type"] in paths[described]["get"]["responses"][str(reply.status_code)]["content"]


def test_a_position_may_name_an_unknown_device(paths):
    assert "404" in paths["positions"]["post"]["responses"]


def test_a_file_is_not_said_to_be_json(paths):
    assert list(paths["account/export"]["get"]["responses"]["200"]["content"]) == ["*/*"]


def test_searching_is_not_said_to_need_a_token(paths):
    assert {} in paths["search"]["get"]["security"]
    assert {} not in paths["devices"]["get"]["security"]
