"""The app's page, its manifest and its service worker."""

import hashlib
import json
from functools import cache
from pathlib import Path

from django.conf import settings
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

import mobile_client
from mobile_client import translations

CLIENT = Path(mobile_client.__file__).parent
# What the first results need. Naming them in the page saves a round trip for each level of imports.
FIRST_MODULES = ("app/core", "app/search")


@require_safe
def app(request: HttpRequest) -> HttpResponse:
    preloaded = [name for name in _files() if name.startswith(FIRST_MODULES)]
    return render(request, "app.html", {"preloaded": preloaded, "languages": " ".join(translations.languages())})


@require_safe
def manifest(request: HttpRequest) -> JsonResponse:
    """An iPhone's Home Screen app shares no storage with Safari, so a link to follow must be where it starts."""
    start = request.GET.get("start", "")
    icons = [
        {"src": f"{settings.STATIC_URL}app/icons/{size}.png", "sizes": f"{size}x{size}", "purpose": purpose}
        for size in (192, 512)
        for purpose in ("any", "maskable")
    ]
    content = {
        "id": "/",
        "name": "Hereabouts",
        "description": "Search what is around you, and get an alert when something happens nearby.",
        "start_url": f"/{start}" if start.startswith("#/follow") else "/",
        "scope": "/",
        "display": "standalone",
        "theme_color": "#0b6b5d",
        "background_color": "#ffffff",
        "icons": icons,
        # By POST, as a GET would put the page's address in a proxy's log and in the browser's history.
        "share_target": {
            "action": "/api/v1/shared",
            "method": "POST",
            "enctype": "application/x-www-form-urlencoded",
            "params": {name: name for name in ("title", "text", "url")},
        },
    }
    return JsonResponse(content, content_type="application/manifest+json")


@require_safe
def service_worker(request: HttpRequest) -> HttpResponse:
    """Its text changes with any file of the app, which is how browsers learn of a new version."""
    release = {"version": _version(), "files": ["/", *(settings.STATIC_URL + name for name in _files())]}
    script = f"const RELEASE = {json.dumps(release)};\n{(CLIENT / 'service-worker.js').read_text()}"
    return HttpResponse(script, content_type="text/javascript")


@cache
def _files() -> list[str]:
    root = CLIENT / "static"
    paths = (path for path in root.rglob("*") if path.suffix in (".js", ".mjs", ".css", ".svg", ".png", ".json"))
    return sorted(path.relative_to(root).as_posix() for path in paths)


@cache
def _version() -> str:
    digest = hashlib.sha256(repr(settings.MAP_ORIGINS).encode())  # they are in the cached page's security policy
    for path in (CLIENT / "templates/app.html", *(CLIENT / "static" / name for name in _files())):
        digest.update(path.read_bytes())
    return digest.hexdigest()[:16]
