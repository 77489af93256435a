from django.db import models

from server.accounts.models import User


class Device(models.Model):
    owner = models.ForeignKey(User, models.CASCADE)
    name = models.CharField(max_length=100)
    group = models.CharField(max_length=100, blank=True, db_column="group_name")
    forwarded_id = models.CharField(max_length=128, blank=True)  # a Traccar server's id for it
    latest = models.TextField(blank=True)  # the newest reported `Fix`, as JSON
    last_report = models.BigIntegerField(default=0)
    last_heard = models.FloatField(null=True)
    dropped = models.JSONField(default=list)  # the last few refusals, each with `time`, `reason` and `count`

    owner_id: int

    def __str__(self) -> str:
        return self.name


class Timing(models.IntegerChoices):
    IN_ORDER = 0
    LATE = 1  # arrived after a newer one
    REPLAYED = 2  # late, and since taken through the fences


class Position(models.Model):
    device = models.ForeignKey(Device, models.CASCADE, db_index=False)
    time = models.FloatField()
    lon = models.FloatField()
    lat = models.FloatField()
    accuracy = models.FloatField(null=True)
    report = models.BigIntegerField()  # the one that brought it, or 0 for an import
    details = models.TextField()  # speed, battery and the rest, as JSON
    timing = models.SmallIntegerField(choices=Timing)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["device", "time", "lon", "lat"], name="one_position_per_fix")]

    def __str__(self) -> str:
        return f"Position {self.pk}"


class Report(models.Model):
    """New positions that wait to be taken through the subscriptions. Deleted once they have been."""

    device = models.ForeignKey(Device, models.CASCADE, db_index=False)
    received = models.FloatField()
    earliest = models.FloatField()
    newest = models.FloatField()
    previous = models.TextField(blank=True)  # the device's latest fix before these

    def __str__(self) -> str:
        return f"Report {self.pk}"


class Share(models.Model):
    device = models.ForeignKey(Device, models.CASCADE, db_index=False)
    user = models.ForeignKey(User, models.CASCADE)
    since = models.FloatField()
    after_report = models.BigIntegerField()
    until = models.FloatField(null=True)

    user_id: int

    class Meta:
        constraints = [models.UniqueConstraint(fields=["device", "user"], name="one_share_per_user")]

    def __str__(self) -> str:
        return f"Share {self.pk}"
