"""Leads a phone through trusting the certificate authority of `serve --lan`."""

import hashlib
import ssl

from django.http import Http404, HttpRequest, HttpResponse
from django.views.decorators.http import require_safe

from server.api.addresses import lan_address, lan_folder
from server.api.rendering import page

AUTHORITY = "authority.crt"


def authority() -> bytes:
    return ssl.PEM_cert_to_DER_cert((lan_folder() / AUTHORITY).read_text())


def fingerprint() -> str:
    return hashlib.sha256(authority()).digest().hex(" ").upper()


@require_safe
def steps(request: HttpRequest) -> HttpResponse:
    if (address := lan_address()) is None:
        raise Http404
    return page(request, "plain/trust.html", address=address, fingerprint=fingerprint())


@require_safe
def certificate(request: HttpRequest) -> HttpResponse:
    if lan_address() is None:
        raise Http404
    # iOS offers to install only this type. Android tries to as well, which it no longer allows, so it gets a download.
    is_android = "Android" in request.headers.get("user-agent", "")
    media_type = "application/octet-stream" if is_android else "application/x-x509-ca-cert"
    return HttpResponse(authority(), content_type=media_type)
