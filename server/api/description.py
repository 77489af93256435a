"""What holds for every operation of the OpenAPI description, and so is not said at each view."""

from http import HTTPStatus
from typing import Any

from drf_spectacular.generators import SchemaGenerator

from server.api.access import OpenView
from server.api.accounts import Accounts, PasswordReset, Session
from server.api.inputs import Json
from server.api.problems import MEDIA_TYPE

_PROBLEM = {MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/Problem"}}}
_FILE = {"schema": {"type": "string", "format": "binary"}}
_ANY_CALL_MAY_GIVE = (400, 401, 403, 429, 503)
_WAYS_IN = (Session, Accounts, PasswordReset)


class Generator(SchemaGenerator):
    def parse(self, input_request: Any, public: bool) -> Json:
        paths: Json = super().parse(input_request, public)  # type: ignore[no-untyped-call]
        for path, _, method, view in self._get_paths_and_endpoints():  # type: ignore[no-untyped-call]
            if operation := paths.get(path, {}).get(method.lower()):
                operation["responses"] = _responses_of(operation)
                if isinstance(view, _WAYS_IN) or (isinstance(view, OpenView) and method != "DELETE"):
                    operation["security"] = [{"token": []}, {}]
        return paths


def _responses_of(operation: Json) -> Json:
    names_a_thing = any(each["in"] == "path" or each["name"] == "device" for each in operation.get("parameters", ()))
    responses: Json = operation["responses"]
    for response in responses.values():
        if response.get("content") == {"application/json": _FILE}:
            response["content"] = {"*/*": _FILE}
    for status in [*_ANY_CALL_MAY_GIVE, *[404] * names_a_thing, *[408, 413, 415] * ("requestBody" in operation)]:
        responses[str(status)] = {"description": HTTPStatus(status).phrase, "content": _PROBLEM}
    return dict(sorted(responses.items()))
