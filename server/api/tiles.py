"""The base map: what there is, and its tiles."""

import gzip
import sys
from pathlib import Path

from django.conf import settings
from django.http import Http404, HttpRequest, HttpResponse
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from fixtures import DEMO_TITLE
from server.api import schemas
from server.api.access import OpenView
from server.catalog.reading import SourceInfo, sources_for
from server.maps import store
from server.maps.grid import MAX_ZOOM, WORLD_MAX_ZOOM, Tile
from server.maps.world import world_tile
from server.search.features import Json, credit_of
from server.sources import demo

MEDIA_TYPE = "application/vnd.mapbox-vector-tile"
CACHE_SECONDS = 7 * 24 * 3600  # an extract's address changes with its tiles


class MapDescription(OpenView):
    @extend_schema(responses=schemas.MapDescription)
    def get(self, request: Request) -> Response:
        """The regions that are loaded, and where their map tiles are."""
        sources = sources_for(self.viewer).by_id.values()
        return Response(
            {
                "style": settings.MAP_STYLE or None,
                "command": _command(),
                "world_tiles": "/tiles/world/{z}/{x}/{y}",
                "regions": [_region(source) for source in sources if source.box],
                **({"community": True} if settings.COMMUNITY else {}),
            }
        )


def _command() -> str:
    """As the operator started it. After `make run`, a bare `hereabouts` is not on their PATH."""
    started = Path(sys.argv[0])
    if started.name == "manage.py":
        return "python manage.py"
    return "hereabouts" if started.is_absolute() else str(started)


def _region(source: SourceInfo) -> Json:
    version = store.version_of(source.id)
    return {
        "name": source.name,
        "title": DEMO_TITLE if source.name == demo.NAME else source.name,
        "demo": source.name == demo.NAME,
        "bbox": source.box,
        "centre": source.centre,
        "tiles": version and f"/tiles/{source.id}/{version}/{{z}}/{{x}}/{{y}}",
        "credit": credit_of(source),
    }


class WorldTile(OpenView):
    schema = None
    cost = 0  # one look at the map is dozens of them

    def get(self, request: Request, zoom: int, x: int, y: int) -> HttpResponse:
        return _tile_response(request, world_tile(_checked(Tile(zoom, x, y), WORLD_MAX_ZOOM)))


class ExtractTile(OpenView):
    schema = None
    cost = 0  # one look at the map is dozens of them

    def get(self, request: Request, source: int, version: int, zoom: int, x: int, y: int) -> HttpResponse:
        if source not in sources_for(self.viewer).by_id:
            raise Http404
        return _tile_response(request, store.read_tile(source, _checked(Tile(zoom, x, y), MAX_ZOOM)))


def _checked(tile: Tile, max_zoom: int) -> Tile:
    if tile.zoom > max_zoom or max(tile.x, tile.y) >= 1 << tile.zoom:
        raise Http404
    return tile


def _tile_response(request: HttpRequest, gzipped: bytes | None) -> HttpResponse:
    headers = {"Cache-Control": f"private, max-age={CACHE_SECONDS}", "Vary": "Accept-Encoding"}
    if gzipped is None:
        return HttpResponse(status=204, headers=headers)
    if "gzip" in request.headers.get("Accept-Encoding", ""):
        return HttpResponse(gzipped, content_type=MEDIA_TYPE, headers={**headers, "Content-Encoding": "gzip"})
    return HttpResponse(gzip.decompress(gzipped), content_type=MEDIA_TYPE, headers=headers)
