"""Rate limits. Redis counts them, or else the database."""

import math
import time
from typing import Any, NamedTuple

from django.conf import settings
from django.db.models import F
from django.utils.crypto import salted_hmac

from server.accounts.models import Allowance
from server.common import broker
from server.common.errors import TooOften
from server.common.locks import writing

IN_REDIS = "hereabouts:limit:"
# Like `_spend_in_database`, it gives the seconds to wait, or 0.
_SPEND = """
redis.call('SET', KEYS[1], 0, 'EX', ARGV[2], 'NX')
if tonumber(redis.call('GET', KEYS[1])) >= tonumber(ARGV[1]) then return math.max(redis.call('TTL', KEYS[1]), 1) end
redis.call('INCR', KEYS[1])
return 0
"""
_REFUND = "return tonumber(redis.call('GET', KEYS[1]) or 0) > 0 and redis.call('DECR', KEYS[1]) or 0"


class Limit(NamedTuple):
    what: str
    most: int
    seconds: int

    def spend(self, who: object) -> None:
        if not settings.RATE_LIMITS:
            return
        key = self._key(who)
        wait: Any = broker.attempt(lambda redis: redis.eval(_SPEND, 1, IN_REDIS + key, self.most, self.seconds))
        if wait := self._spend_in_database(key) if wait is None else wait:
            raise TooOften(self.what, wait)

    def refund(self, who: object) -> None:
        key = self._key(who)
        if broker.attempt(lambda redis: redis.eval(_REFUND, 1, IN_REDIS + key)) is None:
            with writing():
                Allowance.objects.filter(key=key, used__gt=0).update(used=F("used") - 1)

    def _spend_in_database(self, key: str) -> int:
        now = time.time()
        with writing():
            allowance = Allowance.objects.filter(key=key, resets__gt=now).first()
            allowance = allowance or Allowance(key, used=0, resets=now + self.seconds)
            if allowance.used >= self.most:
                return math.ceil(allowance.resets - now)
            allowance.used += 1
            allowance.save()
        return 0

    def _key(self, who: object) -> str:
        """Neither an address nor a password typed as a name is stored."""
        return salted_hmac(self.what, str(who), algorithm="sha256").hexdigest()


# One guesser is stopped long before they can lock an account's owner out.
GUESSES_AT_ONE_ACCOUNT = Limit("failed sign-ins", 8, 900)
GUESSES_FROM_ONE_ADDRESS = Limit("failed sign-ins from here", 40, 900)
GUESSES_FROM_ANYWHERE = Limit("failed sign-ins to this account", 100, 900)
SIGN_UPS = Limit("new accounts from here", 10, 3_600)
NEW_GUESTS = Limit("new followers from here", 300, 3_600)  # a school or a campus is one address
UNOFFICIAL_EVENTS = Limit("events", 30, 3_600)
TEST_MESSAGES = Limit("test messages", 20, 3_600)
SUBMISSIONS = Limit("submissions", 20, 86_400)
