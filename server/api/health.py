"""Whether this process can serve. Anyone may ask, so the answers name no host or version."""

from functools import cache

from django.conf import settings
from django.http import HttpRequest, JsonResponse
from django.views.decorators.http import require_safe

from server.api.problems import problem
from server.catalog.models import Source
from server.common import broker, presence
from server.index.current import IndexUnavailable, check_usable, is_usable
from server.monitoring.probes import Probe, ask_all


@require_safe
def healthz(request: HttpRequest) -> JsonResponse:
    _database_answers()
    try:
        check_usable()
    except IndexUnavailable as error:
        return problem(503, str(error))
    return JsonResponse({"status": "ready"})


@require_safe
def readyz(request: HttpRequest) -> JsonResponse:
    """For a load balancer. Positions are taken and alerts are read with every part down but the database."""
    up = parts_up()
    status = "ready" if all(up.values()) else "degraded" if up["database"] else "down"
    parts = {name: "up" if works else "down" for name, works in up.items()}
    return JsonResponse({"status": status, "parts": parts}, status=200 if up["database"] else 503)


def parts_up() -> dict[str, bool]:
    return ask_all(_probes())


@cache
def _probes() -> dict[str, Probe]:
    return {
        "database": Probe(_database_answers),
        "index": Probe(is_usable),
        **({"redis": Probe(broker.is_up)} if settings.REDIS_URL else {}),
        "workers": Probe(presence.workers),
    }


def _database_answers() -> bool:
    Source.objects.exists()  # fails if the catalogue cannot be read
    return True
