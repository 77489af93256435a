"""The side panel, packed for each browser and set to this server."""

import io
import json
import zipfile
from importlib.metadata import version
from urllib.parse import urlsplit

from django.http import Http404, HttpResponse
from django.template.loader import render_to_string
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request

from mobile_client import translations
from server.api.access import OpenView
from server.api.inputs import Json, absolute
from server.api.pages import CLIENT

# Its own files, and those of the app that it uses, under the same paths.
FILES = (
    "extension/*.js",
    "extension/*.css",
    *(f"static/app/core/{name}.js" for name in ("dom", "format", "messages", "rows", "store", "text")),
    *(f"static/app/styles/{name}.css" for name in ("base", "forms", "rows")),
    *(f"static/app/shared/{name}.js" for name in ("forms", "suggestions")),
    "static/app/search/kinds.js",
    "static/app/icons/192.png",
    "static/app/lang/*.json",
    "static/vendor/icons/*",
)
BROWSERS = {"chromium.zip": "chromium", "firefox.xpi": "firefox"}


class Extension(OpenView):
    @extend_schema(responses={200: OpenApiTypes.BINARY})
    def get(self, request: Request, file: str) -> HttpResponse:
        """The side panel: `file` is `chromium.zip` or `firefox.xpi`."""
        if file not in BROWSERS:
            raise Http404
        server = absolute(request, "/").rstrip("/")
        context = {"server": server, "languages": " ".join(translations.languages())}
        packed = io.BytesIO()
        with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("manifest.json", json.dumps(_manifest(BROWSERS[file], server), indent=2))
            archive.writestr("panel.html", render_to_string("panel.html", context))
            for path in (path for pattern in FILES for path in sorted(CLIENT.glob(pattern))):
                archive.writestr(path.relative_to(CLIENT).as_posix(), path.read_bytes())
        headers = {"Content-Disposition": f'attachment; filename="hereabouts-{file}"'}
        return HttpResponse(packed.getvalue(), content_type="application/zip", headers=headers)


def _manifest(browser: str, server: str) -> Json:
    parts = json.loads((CLIENT / "extension/manifests.json").read_bytes())
    url = urlsplit(server)
    host = url.netloc.removesuffix(f":{url.port}")  # Firefox's patterns take no port
    return {
        **parts["both"],
        **parts[browser],
        "version": version("hereabouts"),
        "host_permissions": [f"{url.scheme}://{host}/*"],
    }
