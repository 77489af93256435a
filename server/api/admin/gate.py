"""Everything under /admin/ passes here, and is for administrators alone."""

from collections.abc import Callable

from django.contrib.messages.middleware import MessageMiddleware
from django.http import HttpRequest, HttpResponseBase, HttpResponseRedirect
from django.shortcuts import render
from rest_framework.exceptions import APIException, PermissionDenied

from server.accounts.models import User
from server.api.access import as_user, caller_of
from server.sources.fetching import MOST_BYTES

ROOT = "/admin/"

Handler = Callable[[HttpRequest], HttpResponseBase]


def admin_gate(get_response: Handler) -> Handler:
    with_messages: Handler = MessageMiddleware(get_response)  # type: ignore[assignment]

    def middleware(request: HttpRequest) -> HttpResponseBase:
        if request.path == ROOT.rstrip("/"):
            return HttpResponseRedirect(ROOT)
        if not request.path.startswith(ROOT):
            return get_response(request)
        try:  # before any upload is read
            caller = as_user(caller_of(request))
            if not caller.admin:
                raise PermissionDenied
        except APIException as refusal:
            reason = "These pages are for administrators. Sign in as one in the app, and come back."
            return render(request, "admin/refused.html", {"reason": reason}, status=refusal.status_code)
        if int(request.META.get("CONTENT_LENGTH") or 0) > MOST_BYTES:
            reason = f"An upload can be at most {MOST_BYTES // 10**9} GB. `hereabouts load` takes larger files."
            return render(request, "admin/refused.html", {"reason": reason}, status=413)
        request.user = User.objects.get(pk=caller.user)
        request.urlconf = "server.api.admin.site"
        return with_messages(request)

    return middleware
