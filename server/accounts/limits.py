"""Rate limits."""

import math
import time
from typing import NamedTuple

from django.conf import settings
from django.db.models import F
from django.utils.crypto import salted_hmac

from server.accounts.models import Allowance
from server.common.errors import TooOften
from server.common.locks import writing


class Limit(NamedTuple):
    what: str
    most: int
    seconds: int

    def spend(self, who: object) -> None:
        if not settings.RATE_LIMITS:
            return
        now = time.time()
        with writing():
            allowance = Allowance.objects.filter(key=self._key(who), resets__gt=now).first()
            allowance = allowance or Allowance(self._key(who), used=0, resets=now + self.seconds)
            if allowance.used >= self.most:
                raise TooOften(self.what, math.ceil(allowance.resets - now))
            allowance.used += 1
            allowance.save()

    def refund(self, who: object) -> None:
        with writing():
            Allowance.objects.filter(key=self._key(who), used__gt=0).update(used=F("used") - 1)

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
