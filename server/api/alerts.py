"""The inbox."""

import msgspec
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.exceptions import ValidationError
from rest_framework.request import Request
from rest_framework.response import Response

from server.alerts import inbox
from server.alerts.models import Alert
from server.api.access import UserView
from server.api.inputs import Body, PageParameters, an_id, checked, listing, with_parameter
from server.api.schemas import OBJECT
from server.common.locks import writing


class InboxParameters(PageParameters):
    unread = serializers.BooleanField(default=False, help_text="Only those not yet read.")


class Marking(Body):
    ids = serializers.ListField(child=an_id(), required=False, max_length=10_000)
    up_to = an_id(required=False, help_text="This id and all before it.")
    read = serializers.BooleanField(default=True)


class Alerts(UserView):
    @extend_schema(parameters=[InboxParameters], responses=OBJECT)
    def get(self, request: Request) -> Response:
        """Oldest first, with the number `unread` and the `last` id."""
        user, given = self.caller.user, checked(InboxParameters, request.query_params)
        found = inbox.alerts_after(user, given["after"], given["limit"] + 1, unread_only=given["unread"])
        shown = found[: given["limit"]]
        following = with_parameter(request, "after", shown[-1][0]) if found != shown else None
        alerts = (msgspec.Raw(body) for _, body in shown)
        return listing(alerts, following, unread=inbox.count_unread(user), last=inbox.last_number(user))

    @extend_schema(responses={204: None})
    def delete(self, request: Request) -> Response:
        """Empties the inbox. Ids are not used again."""
        if request.query_params:
            raise ValidationError("This empties the whole inbox, and takes no parameters.")
        with writing():
            Alert.objects.filter(user=self.caller.user).delete()
        return Response(status=204)


class ReadState(UserView):
    @extend_schema(request=Marking, responses=OBJECT)
    def post(self, request: Request) -> Response:
        """Marks the alerts named, or all of them."""
        given = checked(Marking, request.data)
        inbox.mark(self.caller.user, read=given["read"], numbers=given.get("ids"), up_to=given.get("up_to"))
        return Response({"unread": inbox.count_unread(self.caller.user)})
