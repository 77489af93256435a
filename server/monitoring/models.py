from django.db import models


class DeliveryCount(models.Model):
    """In the database, since attempts are made on other machines than the one that is asked about them."""

    channel_type = models.CharField(max_length=20)
    outcome = models.CharField(max_length=20)
    attempts = models.BigIntegerField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["channel_type", "outcome"], name="one_count_per_outcome")]

    def __str__(self) -> str:
        return f"{self.channel_type} {self.outcome}"


class ClockReading(models.Model):
    """Written only by `monitoring.clock`."""

    uptime = models.FloatField()  # the seconds for which the installation has run in all
    time = models.FloatField()

    def __str__(self) -> str:
        return f"Reading {self.pk}"
