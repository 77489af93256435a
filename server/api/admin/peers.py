"""Other nodes in the admin: their health, and allowing or blocking them."""

from typing import Any

from django.conf import settings
from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse

from server.api.admin.reviewing import ReviewAdmin
from server.common.times import minute
from server.community import identity, overview, peers
from server.community.models.peers import Peer, Rule


class PeerAdmin(ReviewAdmin):
    ordering = ["-rule", "name", "address"]
    list_display = ["short_id", "name", "address", "rule", "state", "last_answer", "ms", "last_call", "problem"]
    search_fields = ["id", "name", "address"]
    actions = ["allow", "block", "reset"]
    change_list_template = "admin/community/peers.html"

    def changelist_view(self, request: HttpRequest, extra_context: dict[str, Any] | None = None) -> HttpResponse:
        lines = overview.offer_in_words() if settings.COMMUNITY else ["The community is off."]
        return super().changelist_view(request, {"title": "Other nodes", "lines": lines})

    @admin.action(description="Allow")
    def allow(self, request: HttpRequest, chosen: QuerySet[Peer]) -> None:
        self._set(request, chosen, Rule.ALLOWED)

    @admin.action(description="Block")
    def block(self, request: HttpRequest, chosen: QuerySet[Peer]) -> None:
        self._set(request, chosen, Rule.BLOCKED)

    @admin.action(description="Neither allow nor block")
    def reset(self, request: HttpRequest, chosen: QuerySet[Peer]) -> None:
        self._set(request, chosen, Rule.NONE)

    def _set(self, request: HttpRequest, chosen: QuerySet[Peer], rule: Rule) -> None:
        for peer in chosen:
            peers.set_rule(peer, rule)
        self.message_user(request, f"Nodes {rule or 'reset'}: {len(chosen)}.")

    @admin.display(description="Id", ordering="id")
    def short_id(self, peer: Peer) -> str:
        return peer.id[:12]

    def state(self, peer: Peer) -> str:
        return overview.state_of(peer, identity.own())

    @admin.display(ordering="answered_at")
    def last_answer(self, peer: Peer) -> str:
        return minute(peer.answered_at)

    @admin.display(ordering="milliseconds")
    def ms(self, peer: Peer) -> int | None:
        return None if peer.milliseconds is None else round(peer.milliseconds)

    @admin.display(ordering="called_at")
    def last_call(self, peer: Peer) -> str:
        return minute(peer.called_at)

    def problem(self, peer: Peer) -> str:
        return peer.error
