"""Whether this process can serve. Anyone may ask, so the answers name no host or version."""

from functools import cache

from django.conf import settings
from django.http import HttpRequest, JsonResponse
from django.views.decorators.http import require_safe

from server.api.problems import problem
from server.catalog.models import Source
from server.common import broker, outages, presence
from server.index.current import IndexUnavailable, check_usable
from server.monitoring.probes import Probe, troubles_of

NO_WORKER = "Neither `hereabouts serve` nor `hereabouts worker` is deciding alerts."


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
    return {name: not trouble for name, trouble in troubles().items()}


def troubles() -> dict[str, str]:
    """By part. The disk is listed only when it is full."""
    return troubles_of(_probes()) | ({"disk": outages.FULL_DISK} if outages.is_disk_full() else {})


@cache
def _probes() -> dict[str, Probe]:
    return {
        "database": Probe(_database_answers),
        "index": Probe(_index_answers),
        **({"redis": Probe(broker.is_up, "HEREABOUTS_REDIS_URL does not answer.")} if settings.REDIS_URL else {}),
        "workers": Probe(presence.workers, NO_WORKER),
    }


def _database_answers() -> bool:
    Source.objects.exists()  # fails if the catalogue cannot be read
    return True


def _index_answers() -> bool:
    check_usable()
    return True
