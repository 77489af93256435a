"""The `HEREABOUTS_*` variables, each declared once. docs/running.md describes them."""

import difflib
import os
import re
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

import platformdirs

from server.common.errors import Refusal

PREFIX = "HEREABOUTS_"
GEOFABRIK_URL = "https://download.geofabrik.de"
SLIP = 0.85  # so alike, a name is a setting's. Less alike, it may be one that Kubernetes makes of a service's name

names: set[str] = set()  # of all the settings, once they have been read


class Environment(NamedTuple):
    data: Path
    url: str
    map_style: str
    map_hosts: list[str]
    workers: int
    open_sign_up: bool
    require_sign_in: bool
    rate_limits: bool
    private_hosts: list[str]
    push_contact: str
    encoder: str
    geofabrik_url: str
    crawl_delay: float
    review_submissions: bool
    database_url: str
    redis_url: str
    opensearch_urls: list[str]
    shards: int
    replicas: int
    json_logs: bool
    metrics_token: str
    community: bool
    join: list[str]
    mirror_quota: int
    crawl_quota: int
    bridges: list[str]


def read_environment() -> Environment:
    environment = Environment(
        data=Path(_text("DATA") or platformdirs.user_data_dir("hereabouts")).expanduser().resolve(),
        url=_public_url(),
        map_style=_checked_url("MAP_STYLE", _text("MAP_STYLE")),
        map_hosts=[_checked_url("MAP_HOSTS", host) for host in _list("MAP_HOSTS")],
        workers=_count("WORKERS", default=min(os.cpu_count() or 1, 2)),
        open_sign_up=_switch("SIGN_UP", default=False),
        require_sign_in=_switch("REQUIRE_SIGN_IN", default=False),
        rate_limits=_switch("RATE_LIMIT", default=True),
        private_hosts=_private_hosts(),
        push_contact=_push_contact(),
        encoder=_encoder(),
        geofabrik_url=_checked_url("GEOFABRIK_URL", _text("GEOFABRIK_URL") or GEOFABRIK_URL).rstrip("/"),
        crawl_delay=_seconds("CRAWL_DELAY", default=1),
        # Where anybody can make an account, an account vouches for nothing.
        review_submissions=_switch("REVIEW_SUBMISSIONS", default=_switch("SIGN_UP", default=False)),
        database_url=_part_url("DATABASE_URL", _text("DATABASE_URL"), ("postgresql", "postgres")),
        redis_url=_part_url("REDIS_URL", _text("REDIS_URL"), ("redis", "rediss")),
        opensearch_urls=[
            _part_url("OPENSEARCH_URL", url, ("http", "https")).rstrip("/") for url in _list("OPENSEARCH_URL")
        ],
        shards=_count("OPENSEARCH_SHARDS", default=2),
        replicas=_count("OPENSEARCH_REPLICAS", default=1, least=0),
        json_logs=_switch("JSON_LOGS", default=False),
        metrics_token=_text("METRICS_TOKEN"),
        community=_switch("COMMUNITY", default=False),
        join=[_checked_url("JOIN", url).rstrip("/") for url in _list("JOIN")],
        mirror_quota=_count("MIRROR_QUOTA", default=0, least=0),
        crawl_quota=_count("CRAWL_QUOTA", default=0, least=0),
        bridges=[_checked_url("BRIDGES", url) for url in _list("BRIDGES")],
    )
    for unknown in unknown_names():
        for meant in difflib.get_close_matches(unknown.upper().removeprefix(PREFIX), names, cutoff=SLIP):
            raise Refusal(f"There is no setting {unknown}. Did you mean {PREFIX}{meant}?")
    return environment


def unknown_names() -> list[str]:
    given = {name for name in os.environ if name.upper().startswith(PREFIX)}
    return sorted(given - {PREFIX + name for name in names})


def origin_of(url: str) -> str:
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc}"


def _text(name: str) -> str:
    names.add(name)
    return os.environ.get(PREFIX + name, "").strip()


def _list(name: str) -> list[str]:
    return _text(name).replace(",", " ").split()


def _switch(name: str, default: bool) -> bool:
    text = _text(name).lower()
    if text not in ("", "on", "off"):
        raise Refusal(f"{PREFIX}{name} must be on or off.")
    return text == "on" if text else default


def _public_url() -> str:
    url = _checked_url("URL", _text("URL")).rstrip("/")
    if url and url != origin_of(url):
        raise Refusal(f"{PREFIX}URL must end with the host or its port, as Hereabouts cannot be served under a path.")
    return url


def _private_hosts() -> list[str]:
    if "://" in _text("PRIVATE_HOSTS"):
        raise Refusal(f"{PREFIX}PRIVATE_HOSTS takes hosts without a scheme, as in ntfy.lan,10.0.0.5:8080.")
    return [host.lower() for host in _list("PRIVATE_HOSTS")]


def _encoder() -> str:
    text = _text("ENCODER")
    return text.lower() if text.lower() in ("", "off") else str(Path(text).expanduser().resolve())


def _push_contact() -> str:
    """Push services want to know whom to write to. Apple's refuses a contact at a local name."""
    if address := _text("PUSH_CONTACT").removeprefix("mailto:"):
        if not re.fullmatch(r"[^@\s]+@[\w-]+(\.[\w-]+)+", address):
            raise Refusal(f"{PREFIX}PUSH_CONTACT must be an email address.")
        return f"mailto:{address}"
    host = urlsplit(_text("URL")).hostname or ""
    is_public_name = re.fullmatch(r"([\w-]+\.)+[a-z]+", host) and not host.endswith((".local", ".invalid"))
    return f"https://{host}" if is_public_name else "mailto:hereabouts@example.org"


def _checked_url(name: str, url: str, schemes: tuple[str, ...] = ("http", "https")) -> str:
    starts = tuple(f"{scheme}://" for scheme in schemes)
    if url and not (url.startswith(starts) and ("postgres" in schemes or _has_a_host(url))):
        raise Refusal(f"{PREFIX}{name} must be an address that starts with {' or '.join(starts)}.")
    return url


def _has_a_host(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return bool(parts.hostname) and parts.port != 0
    except ValueError:  # as for a port that is no number
        return False


def _part_url(name: str, url: str, schemes: tuple[str, ...]) -> str:
    """A piece of a password that is taken for the host would be looked up, and quoted in errors."""
    if re.search(r"://([^/]*@[^/?]*@|[^@/]*/[^=]*@)", url):
        raise Refusal(f"{PREFIX}{name} cannot be read. In a password, write @ as %40 and / as %2F.")
    return _checked_url(name, url, schemes)


def _seconds(name: str, default: float) -> float:
    text = _text(name) or str(default)
    if not re.fullmatch(r"[0-9]{0,4}\.?[0-9]+", text):
        raise Refusal(f"{PREFIX}{name} must be a number of seconds, as in 0.5.")
    return float(text)


def _count(name: str, default: int, least: int = 1) -> int:
    text = _text(name) or str(default)
    if not text.isdecimal() or int(text) < least:
        raise Refusal(f"{PREFIX}{name} must be a whole number, {least} or more.")
    return int(text)
