from django.urls import path, register_converter
from django.urls.converters import IntConverter

from server.api import (
    accounts,
    administration,
    alerts,
    channels,
    devices,
    documentation,
    events,
    export,
    following,
    geoparsing,
    positions,
    profile,
    qr,
    searching,
    status,
    subscriptions,
    tiles,
    trending,
)


class IdConverter(IntConverter):
    regex = "[0-9]{1,15}"  # a longer number would overflow in the database


register_converter(IdConverter, "id")

urlpatterns = [
    path("search", searching.Search.as_view()),
    path("search.<str:ending>", searching.SearchAsFile.as_view()),
    path("suggest", searching.Suggest.as_view()),
    path("for-you", searching.ForYou.as_view()),
    path("trending", trending.Trending.as_view()),
    path("reverse", searching.Reverse.as_view()),
    path("geoparse", geoparsing.Geoparse.as_view()),
    path("resources/<str:id>", searching.ResourceDetail.as_view()),
    path("resources/<str:id>/status", status.ResourceStatus.as_view()),
    path("map", tiles.MapDescription.as_view()),
    path("events", events.Events.as_view()),
    path("events/<path:key>", events.OneEvent.as_view()),
    path("session", accounts.Session.as_view()),
    path("accounts", accounts.Accounts.as_view()),
    path("password-reset", accounts.PasswordReset.as_view()),
    path("account", accounts.Account.as_view()),
    path("account/export", export.AccountExport.as_view()),
    path("profile", profile.Profile.as_view()),
    path("tokens", accounts.Tokens.as_view()),
    path("tokens/<id:id>", accounts.OneToken.as_view()),
    path("invitations", administration.Invitations.as_view()),
    path("users", administration.Users.as_view()),
    path("users/<str:name>", administration.OneUser.as_view()),
    path("users/<str:name>/reset-link", administration.ResetLink.as_view()),
    path("positions", positions.Positions.as_view()),
    path("devices", devices.Devices.as_view()),
    path("devices/<id:id>", devices.OneDevice.as_view()),
    path("devices/<id:id>/token", devices.DeviceToken.as_view()),
    path("devices/<id:id>/positions", positions.History.as_view()),
    path("devices/<id:id>/import", positions.Import.as_view()),
    path("devices/<id:id>/track.<str:ending>", positions.Export.as_view()),
    path("devices/<id:id>/shares", devices.Shares.as_view()),
    path("devices/<id:id>/shares/<str:name>", devices.OneShare.as_view()),
    path("subscriptions", subscriptions.Subscriptions.as_view()),
    path("subscriptions/<id:id>", subscriptions.OneSubscription.as_view()),
    path("alerts", alerts.Alerts.as_view()),
    path("alerts/read", alerts.ReadState.as_view()),
    path("channels", channels.Channels.as_view()),
    path("channels/<id:id>", channels.OneChannel.as_view()),
    path("channels/<id:id>/test", channels.ChannelTest.as_view()),
    path("following", following.Following.as_view()),
    path("push-key", channels.PushKey.as_view()),
    path("qr", qr.QrCode.as_view()),
    path("schema", documentation.schema, name="schema"),
    path("docs", documentation.browsable),
]
