"""Reporting positions, and a device's history."""

import math
from typing import Any

from django.http import Http404, HttpResponseBase, StreamingHttpResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.exceptions import ValidationError
from rest_framework.request import Request
from rest_framework.response import Response

from server.accounts.models import TokenKind
from server.accounts.tokens import Caller
from server.alerts import lifecycle
from server.api.access import CallerView, as_user
from server.api.devices import DeviceView
from server.api.inputs import checked, listing, with_parameter
from server.api.parameters import Moment
from server.api.schemas import OBJECT
from server.tracking import files, history, recording
from server.tracking.models import Device

MAX_IMPORT_BYTES = 100_000_000  # a week at one position a second is about 60 MB of GPX
EXPORTS = {"gpx": "application/gpx+xml", "geojson": "application/geo+json"}


class Span(serializers.Serializer[Any]):
    since = Moment(required=False)
    until = Moment(required=False)


class HistoryParameters(Span):
    limit = serializers.IntegerField(default=history.PAGE_SIZE, min_value=1, max_value=10_000)
    cursor = serializers.RegexField(r"^\d{1,12}(\.\d{1,9})?_\d{1,15}$", required=False, help_text="Set by `next`.")


def _span(given: dict[str, Any]) -> tuple[float, float]:
    since, until = given.get("since"), given.get("until")
    return since.timestamp() if since else -math.inf, until.timestamp() if until else math.inf


def reporting_device(caller: Caller | None, named: str | None) -> int:
    """A device's token says which device it is. A user names one of their own."""
    if caller and caller.kind == TokenKind.DEVICE and caller.device:
        return caller.device
    user = as_user(caller).user
    if named is None or not named.isdecimal() or len(named) > 15:
        raise ValidationError("Report with the device's own token, or name your device with ?device=ID.")
    if not Device.objects.filter(pk=int(named), owner=user).exists():
        raise Http404
    return int(named)


def drafts_in(message: Any) -> list[Any]:
    if not isinstance(message, dict | list):
        raise ValidationError('Send {"lat", "lon", "time", "accuracy"}, or a list of them.')
    return message if isinstance(message, list) else [message]


class Positions(CallerView):
    @extend_schema(
        parameters=[OpenApiParameter("device", int, description="With a user's token: the device's id.")],
        request={"application/json": {"oneOf": [{"type": "object"}, {"type": "array", "items": {"type": "object"}}]}},
        responses=OBJECT,
    )
    def post(self, request: Request) -> Response:
        """One position or a list, each with `lat`, `lon` and any of `time`, `accuracy` and other fields.

        Counts the `stored`, `repeated` and `refused`. The stored are on disk.
        """
        device = reporting_device(self.maybe_caller, request.query_params.get("device"))
        return Response(recording.record(device, drafts_in(request.data)).as_json())


class History(DeviceView):
    @extend_schema(parameters=[HistoryParameters], responses=OBJECT)
    def get(self, request: Request, id: int) -> Response:
        """Oldest first."""
        window, given = self.sight(id).window, checked(HistoryParameters, request.query_params)
        since, until = _span(given)
        time, _, position = given.get("cursor", "").partition("_")
        found = history.page(
            id, window, (float(time), int(position)) if time else (since, 0), until, given["limit"] + 1
        )
        shown = found[: given["limit"]]
        following = with_parameter(request, "cursor", "{}_{}".format(*shown[-1][0])) if found != shown else None
        return listing((window.tell(fix) for _, fix in shown), following)

    @extend_schema(parameters=[Span], responses={200: OBJECT})
    def delete(self, request: Request, id: int) -> Response:
        """All of them, or those of a time, with the device's alerts of that time."""
        device = self.owned(id)
        if unknown := request.query_params.keys() - {"since", "until"}:  # a slip here would delete everything
            raise ValidationError({min(unknown)[:40]: "No such parameter. There are since and until."})
        if "" in request.query_params.values():
            raise ValidationError("since and until must not be empty.")
        return Response({"deleted": lifecycle.forget_history(device.pk, *_span(checked(Span, request.query_params)))})


class Import(DeviceView):
    @extend_schema(request={"application/gpx+xml": OpenApiTypes.BINARY}, responses=OBJECT)
    def post(self, request: Request, id: int) -> Response:
        """The body is a GPX or GeoJSON file. Its timed points join the history, and raise no alerts."""
        device = self.owned(id)
        if request.content_type.startswith("multipart/"):
            raise ValidationError("Send the file itself as the body, as with `curl --data-binary @track.gpx`.")
        return Response(recording.import_history(device.pk, files.read(request.read())).as_json())


class Export(DeviceView):
    @extend_schema(parameters=[Span], responses={200: OpenApiTypes.BINARY})
    def get(self, request: Request, id: int, ending: str) -> HttpResponseBase:
        """The history as a file: `ending` is `gpx` or `geojson`."""
        device = self.owned(id)
        if ending not in EXPORTS:
            raise Http404
        since, until = _span(checked(Span, request.query_params))
        fixes = history.track(id, after=(since, 0), until=until)
        content = files.write_gpx(device.name, fixes) if ending == "gpx" else files.write_geojson(fixes)
        headers = {"Content-Disposition": f'attachment; filename="device-{id}.{ending}"'}
        return StreamingHttpResponse(content, content_type=EXPORTS[ending], headers=headers)
