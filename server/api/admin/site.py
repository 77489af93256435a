"""The admin's pages and their addresses. Only `gate` leads here."""

from typing import Any

from django.contrib.admin import AdminSite, ModelAdmin
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.urls import URLPattern, URLResolver, path, reverse

from server.api.admin.gate import ROOT
from server.api.admin.peers import PeerAdmin
from server.api.admin.sources import SourceAdmin
from server.api.admin.submissions import SubmissionAdmin
from server.catalog.models import Source, Submission
from server.community.models import Peer

# The app signs people in and out, and changes their passwords.
_ACCOUNT_PAGES = {"login", "logout", "password_change", "password_change_done"}


class Site(AdminSite):
    site_header = site_title = "Hereabouts"
    enable_nav_sidebar = False

    def has_permission(self, request: HttpRequest) -> bool:
        return bool(getattr(getattr(request, "user", None), "admin", False))

    def get_urls(self) -> list[URLResolver | URLPattern]:
        return [each for each in super().get_urls() if getattr(each, "name", "") not in _ACCOUNT_PAGES]

    def index(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:  # type: ignore[override]
        return HttpResponseRedirect(reverse("admin:catalog_source_changelist"))

    app_index = index  # type: ignore[assignment]


def _is_a_filter(admin: ModelAdmin, lookup: str, value: str, request: HttpRequest | None = None) -> bool:  # type: ignore[type-arg]
    """Django would take any field from the query string, and any value for it."""
    return lookup.removesuffix("__exact") in admin.list_filter and "\0" not in value


site = Site()
site.disable_action("delete_selected")
site.register(Source, SourceAdmin, lookup_allowed=_is_a_filter)
site.register(Submission, SubmissionAdmin, lookup_allowed=_is_a_filter)
site.register(Peer, PeerAdmin, lookup_allowed=_is_a_filter)

urlpatterns = [path(ROOT.lstrip("/"), site.urls)]
