"""Redis, which carries wake-ups between machines and counts rate limits. Nothing is lost without it."""

import logging
import time
from collections.abc import Callable
from functools import cache
from typing import TYPE_CHECKING, TypeVar

from django.conf import settings

from server.common.errors import Refusal

if TYPE_CHECKING:
    from redis import Redis

Result = TypeVar("Result")

TIMEOUT_SECONDS = 0.5
REST_SECONDS = 1  # after a failure, so that a Redis that hangs does not make every request wait
PING_SECONDS = 5

logger = logging.getLogger(__name__)
_failed_at: float | None = None


def attempt(call: Callable[["Redis"], Result]) -> Result | None:
    """None if there is no Redis, or it is down."""
    global _failed_at
    if not settings.REDIS_URL or (_failed_at and time.monotonic() - _failed_at < REST_SECONDS):
        return None
    redis = client()
    from redis import RedisError

    try:
        result = call(redis)
    except RedisError as error:
        if _failed_at is None:
            logger.warning("Redis is down (%s). Sockets poll, and the database counts limits", type(error).__name__)
        _failed_at = time.monotonic()
        return None
    _failed_at = None
    return result


def is_up() -> bool:
    return bool(attempt(lambda redis: redis.ping()))


def listen(channel: str, on_message: Callable[[bytes], object], on_joining: Callable[[], object]) -> None:
    """For ever. `on_joining` is called whenever messages may have been missed."""
    redis = client()
    from redis import RedisError

    while True:
        try:
            with redis.pubsub() as subscription:
                subscription.subscribe(channel)
                is_alive = True
                while (message := subscription.get_message(timeout=PING_SECONDS)) or is_alive:
                    if not (is_alive := message is not None):
                        subscription.ping()
                    elif message["type"] == "subscribe":
                        on_joining()
                    elif message["type"] == "message":
                        on_message(message["data"])
        except RedisError:
            time.sleep(REST_SECONDS)


@cache
def client() -> "Redis":
    try:
        from redis import Redis
        from redis.backoff import NoBackoff
        from redis.retry import Retry
    except ImportError:
        raise Refusal("HEREABOUTS_REDIS_URL needs the `cluster` extra: see docs/cluster.md.") from None
    try:
        timeouts = {"socket_timeout": TIMEOUT_SECONDS, "socket_connect_timeout": TIMEOUT_SECONDS}
        redis: Redis = Redis.from_url(settings.REDIS_URL, retry=Retry(NoBackoff(), 0), protocol=2, **timeouts)
    except ValueError:  # whose message may quote the password
        raise Refusal("HEREABOUTS_REDIS_URL cannot be read. In a password, write / as %2F and # as %23.") from None
    return redis
