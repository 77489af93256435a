from django.urls import include, path

from server.api import health, pages, problems, tiles

urlpatterns = [
    path("", pages.app),
    path("healthz", health.healthz),
    path("api/v1/", include("server.api.urls")),
    path("tiles/world/<int:zoom>/<int:x>/<int:y>", tiles.world),
    path("tiles/<int:source>/<int:version>/<int:zoom>/<int:x>/<int:y>", tiles.extract),
]

handler400 = problems.bad_request
handler404 = problems.not_found
handler500 = problems.server_error
