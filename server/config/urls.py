from django.urls import include, path, re_path

from server.api import (
    community,
    crawls,
    health,
    ingest,
    metrics,
    opensearch,
    pages,
    plain,
    problems,
    sockets,
    tiles,
    trust,
)
from server.api.protocols import urls as protocols

urlpatterns = [
    *protocols.urlpatterns,  # first, as they are asked the most often
    path("", pages.app),
    path("sw.js", pages.service_worker),
    path("manifest.webmanifest", pages.manifest),
    path("search", plain.SearchPage.as_view()),
    path("place/<str:id>", plain.PlacePage.as_view()),
    path("opensearch.xml", opensearch.description),
    path("opensearch/suggest", opensearch.Suggestions.as_view()),
    path("trust", trust.steps),
    path("trust/hereabouts.crt", trust.certificate),
    path("healthz", health.healthz),
    path("readyz", health.readyz),
    path("metrics", metrics.Metrics.as_view()),
    path("api/v1/", include("server.api.urls")),
    path("community/v1/<str:name>", community.message),
    path("tiles/world/<int:zoom>/<int:x>/<int:y>", tiles.WorldTile.as_view()),
    path("tiles/<int:source>/<int:version>/<int:zoom>/<int:x>/<int:y>", tiles.ExtractTile.as_view()),
    # Apps add a slash or leave it out, and would not follow a redirect.
    re_path(r"^ingest/owntracks/?$", ingest.owntracks_app),
    re_path(r"^ingest/osmand/?$", ingest.osmand_app),
    re_path(r"^ingest/overland/?$", ingest.overland_app),
    re_path(r"^ingest/traccar/?$", ingest.traccar_server),
]

socket_patterns = [
    path("ws/alerts", sockets.AlertsSocket.as_asgi()),
    path("ws/positions", sockets.PositionsSocket.as_asgi()),
    path("ws/crawls/<int:id>", crawls.CrawlSocket.as_asgi()),
]

handler400 = problems.bad_request
handler404 = problems.not_found
handler500 = problems.server_error
