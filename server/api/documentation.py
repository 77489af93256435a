"""The OpenAPI description and its browsable page. Their library is slow to import, so that waits for a reader."""

from django.http import HttpRequest, HttpResponse


def schema(request: HttpRequest) -> HttpResponse:
    from drf_spectacular.views import SpectacularJSONAPIView

    from server.api.description import Generator

    return SpectacularJSONAPIView.as_view(generator_class=Generator)(request)


def browsable(request: HttpRequest) -> HttpResponse:
    from drf_spectacular.views import SpectacularSwaggerSplitView

    response: HttpResponse = SpectacularSwaggerSplitView.as_view()(request)
    response["Content-Security-Policy"] = (
        "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; frame-ancestors 'none'"
    )
    return response
