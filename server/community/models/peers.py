from urllib.parse import urlsplit

from django.db import models


class Identity(models.Model):
    """This node. There is one row."""

    secret = models.BinaryField()
    name = models.TextField(default="")
    address = models.TextField(default="")  # at which it was last served
    zones = models.JSONField(default=list)  # the private ones that it lives in or was joined to: `outbound.zones`
    is_public = models.BooleanField(default=False)  # its address is
    only_allowed = models.BooleanField(default=False)

    def __str__(self) -> str:
        return self.name or urlsplit(self.address).netloc


class Rule(models.TextChoices):
    NONE = ""
    JOINED = "joined"  # the operator joined through it: it is kept and dealt with, but not vouched for
    ALLOWED = "allowed"
    BLOCKED = "blocked"


CHOSEN = (Rule.JOINED, Rule.ALLOWED)


class Peer(models.Model):
    """Another node. One without a rule may be forgotten, so other tables keep its id and no foreign key."""

    id = models.CharField(primary_key=True, max_length=40)  # a digest of its key
    name = models.TextField(default="")  # by its own account
    rule = models.CharField(max_length=10, choices=Rule, default=Rule.NONE)
    met = models.FloatField(default=0)
    network = models.CharField(max_length=50, default="")  # where it was met, since keys are free and addresses are not

    address = models.TextField(default="")  # at which its key has answered. Empty for one that only asks
    zone = models.CharField(max_length=20, default="")  # of that address
    claimed = models.TextField(default="")  # the address that it last gave
    claimed_from = models.CharField(max_length=20, default="")  # the zone that it spoke from

    called_at = models.FloatField(null=True)  # to the minute, like the next
    answered_at = models.FloatField(null=True)
    milliseconds = models.FloatField(null=True)
    failures = models.PositiveIntegerField(default=0)  # in a row
    error = models.TextField(default="")
    due = models.FloatField(default=0)  # its next check

    def __str__(self) -> str:
        return self.name or urlsplit(self.address).netloc or self.id[:8]

    @property
    def is_up(self) -> bool:
        return bool(self.address) and not self.failures


class Tally(models.Model):
    """Written only by `community.tallies`."""

    key = models.CharField(primary_key=True, max_length=150)
    used = models.IntegerField()
    expires = models.FloatField()

    def __str__(self) -> str:
        return self.key
