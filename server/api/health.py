from django.http import HttpRequest, JsonResponse
from django.views.decorators.http import require_safe

from server.api.problems import problem
from server.catalog.models import Source
from server.index.current import IndexUnavailable, is_usable


@require_safe
def healthz(request: HttpRequest) -> JsonResponse:
    Source.objects.exists()  # fails if the catalogue cannot be read
    return JsonResponse({"status": "ready"}) if is_usable() else problem(503, str(IndexUnavailable()))
