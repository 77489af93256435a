"""All that is stored about a user, as one archive."""

import tempfile
import zipfile
from collections.abc import Iterable, Iterator

import msgspec
from django.contrib.admin.models import ADDITION, CHANGE, DELETION, LogEntry
from django.http import FileResponse
from django.utils import timezone
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request

from server.accounts.models import Token, User
from server.accounts.profiles import profile_of
from server.accounts.tokens import Caller
from server.alerts import inbox
from server.alerts.models import Channel, Subscription
from server.api import accounts, channels, devices, submissions, subscriptions
from server.api.access import UserView
from server.catalog.models import Demand, Submission
from server.catalog.reading import sources_for
from server.common.times import iso
from server.search.engine import in_full
from server.search.features import View, full_feature
from server.sources import events
from server.tracking import files, history, sharing

ALERTS_AT_ONCE = 1_000
ACTIONS = {ADDITION: "added", CHANGE: "changed", DELETION: "removed"}


class AccountExport(UserView):
    @extend_schema(responses={200: OpenApiTypes.BINARY})
    def get(self, request: Request) -> FileResponse:
        """A zip file of the account, profile, subscriptions, channels, alerts, events, devices and tracks."""
        spool = tempfile.TemporaryFile()  # noqa: SIM115, as the response closes it
        with zipfile.ZipFile(spool, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, pieces in _contents(self.caller):
                with archive.open(name, "w", force_zip64=True) as member:
                    member.writelines(piece.encode() if isinstance(piece, str) else piece for piece in pieces)
        spool.seek(0)
        return FileResponse(spool, as_attachment=True, filename="hereabouts.zip")


def _contents(caller: Caller) -> Iterator[tuple[str, Iterable[str | bytes]]]:
    user, sources, now = caller.user, sources_for(caller.viewer).by_id, timezone.now()
    own = [sight for sight in sharing.sights_of(user) if sight.is_owner]
    shares = sharing.current_shares().filter(device__owner=user).select_related("user")
    published = [
        full_feature(in_full(entry, sources[entry.source]), now, View())
        for entry in events.published_by(user)
        if entry.source in sources
    ]
    documents = {
        "account.json": accounts.describe_user(User.objects.get(pk=user)),
        "profile.json": profile_of(user),
        "tokens.json": list(map(accounts.describe_token, Token.objects.filter(user=user))),
        "subscriptions.json": list(map(subscriptions.describe, Subscription.objects.filter(owner=user))),
        "channels.json": list(map(channels.describe, Channel.objects.filter(user=user))),
        "devices.json": list(map(devices.describe, own)),
        "shares.json": [{"device": share.device.pk, **devices.describe_share(share)} for share in shares],
        "submissions.json": list(map(submissions.describe, Submission.objects.filter(user=user))),
        "crawls.json": [
            {"created": iso(each.created), "topic": each.topic, "town": each.town}
            for each in Demand.objects.filter(user=user)
        ],
        "admin-actions.json": [
            {
                "time": each.action_time,
                "action": ACTIONS[each.action_flag],
                "source": each.object_repr,
            }
            for each in LogEntry.objects.filter(user=user)
        ],
        "events.geojson": {"type": "FeatureCollection", "features": published},
    }
    for name, content in documents.items():
        yield name, [msgspec.json.format(msgspec.json.encode(content))]
    yield "alerts.jsonl", _alerts(user)
    for sight in own:
        yield f"tracks/device-{sight.device.pk}.geojson", files.write_geojson(history.track(sight.device.pk))


def _alerts(user: int) -> Iterator[str]:
    last = 0
    while page := inbox.alerts_after(user, last, ALERTS_AT_ONCE):
        yield from (f"{body}\n" for _, body in page)
        last = page[-1][0]
