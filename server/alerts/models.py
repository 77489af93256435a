from django.db import models

from server.accounts.models import User
from server.tracking.models import Device


class Subscription(models.Model):
    owner = models.ForeignKey(User, models.CASCADE)
    definition = models.TextField()  # `definitions.Definition` as JSON
    # What was already queued when it was armed is not its business.
    after_report = models.BigIntegerField(default=0)
    after_change = models.BigIntegerField(default=0)
    armed_at = models.FloatField(default=0)  # nor are another node's events from before then

    owner_id: int

    def __str__(self) -> str:
        return f"Subscription {self.pk}"


class Guest(models.Model):
    """Marks a user who is only a browser that follows areas. It cannot sign in, and sees what anyone sees."""

    user = models.OneToOneField(User, models.CASCADE, primary_key=True)

    def __str__(self) -> str:
        return f"Guest {self.pk}"


class Revision(models.Model):
    """When each subscription was last written or deleted, so that a process can bring its rtree up to date."""

    subscription = models.BigIntegerField(primary_key=True)
    version = models.BigIntegerField(db_index=True)

    def __str__(self) -> str:
        return f"Revision {self.version}"


class Watch(models.Model):
    """A device that is inside one of a subscription's areas, or whose silence it is timing."""

    subscription = models.ForeignKey(Subscription, models.CASCADE)
    device = models.ForeignKey(Device, models.CASCADE, db_index=False)
    area = models.IntegerField()  # its position in the subscription's list
    since = models.FloatField()
    due = models.FloatField(null=True, db_index=True)  # when `dwell` or `silent` fires, unless it has

    class Meta:
        constraints = [models.UniqueConstraint(fields=["device", "subscription", "area"], name="one_watch")]

    def __str__(self) -> str:
        return f"Watch {self.pk}"


class Backlog(models.Model):
    """The span of a device's late fixes, while more may be on their way."""

    device = models.OneToOneField(Device, models.CASCADE, primary_key=True)
    report = models.BigIntegerField()  # the last that added to it
    earliest = models.FloatField()
    newest = models.FloatField()
    due = models.FloatField()

    def __str__(self) -> str:
        return f"Backlog {self.pk}"


class Approach(models.Model):
    """A resource that a followed device is near, and has been alerted of."""

    subscription = models.ForeignKey(Subscription, models.CASCADE, db_index=False)
    device = models.ForeignKey(Device, models.CASCADE)
    resource = models.BigIntegerField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["subscription", "device", "resource"], name="one_approach")]

    def __str__(self) -> str:
        return f"Approach {self.pk}"


class Trail(models.Model):
    """A device's fixes that a subscription has yet to follow, as the index was down when they came."""

    subscription = models.ForeignKey(Subscription, models.CASCADE, db_index=False)
    device = models.ForeignKey(Device, models.CASCADE)
    since = models.FloatField()
    first_report = models.BigIntegerField()
    last_report = models.BigIntegerField()

    subscription_id: int

    class Meta:
        constraints = [models.UniqueConstraint(fields=["subscription", "device"], name="one_trail")]

    def __str__(self) -> str:
        return f"Trail {self.pk}"


class Inbox(models.Model):
    user = models.OneToOneField(User, models.CASCADE, primary_key=True)
    last_number = models.BigIntegerField()
    # The matches of the last minute, from which a flood is told.
    burst_start = models.FloatField()
    burst_count = models.IntegerField()

    def __str__(self) -> str:
        return f"Inbox {self.pk}"


class Alert(models.Model):
    user = models.ForeignKey(User, models.CASCADE, db_index=False)
    number = models.BigIntegerField()  # its public id: 1, 2, 3 for each user, in the order of commits
    device = models.BigIntegerField(null=True, db_index=True)
    time = models.FloatField()
    body = models.TextField()  # as the API gives it, without `read`
    read = models.BooleanField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["user", "number"], name="one_alert_per_number")]

    def __str__(self) -> str:
        return f"Alert {self.number}"


class ChannelType(models.TextChoices):
    PUSH = "push"
    WEBHOOK = "webhook"
    NTFY = "ntfy"


class Channel(models.Model):
    """Where one user's alerts are sent. It is sent one delivery at a time, in order."""

    user = models.ForeignKey(User, models.CASCADE)
    type = models.CharField(max_length=10, choices=ChannelType)
    url = models.TextField()
    host = models.TextField()
    options = models.JSONField()  # keys and secrets, by type
    due = models.FloatField(null=True)  # of the next attempt; while one is under way, when its lease ends
    leased = models.BooleanField(default=False)
    failures = models.IntegerField(default=0)  # in a row
    last_error = models.TextField(blank=True)
    last_error_at = models.FloatField(null=True)
    last_success_at = models.FloatField(null=True)

    class Meta:
        indexes = [models.Index(fields=["due", "host"], name="channels_by_due")]

    def __str__(self) -> str:
        return f"{self.type} {self.pk}"


class Delivery(models.Model):
    """One message that waits for one channel. Deleted once it has arrived."""

    channel = models.ForeignKey(Channel, models.CASCADE)
    key = models.CharField(max_length=32)  # the same in every attempt
    alerts = models.TextField()  # their numbers, with spaces between; none for a test
    hold = models.CharField(max_length=30, blank=True)  # while set, alerts held for the same reason join it
    created = models.FloatField()
    due = models.FloatField()
    urgent = models.BooleanField()

    def __str__(self) -> str:
        return self.key


class Receipt(models.Model):
    """A subscription has alerted of a feed's event, so it is owed word of an escalation or a cancellation."""

    subscription = models.ForeignKey(Subscription, models.CASCADE)
    resource = models.BigIntegerField()
    series = models.TextField(db_index=True)  # shared by a warning's zones and reissues, or an event's occurrences
    severity = models.PositiveSmallIntegerField()
    revision = models.TextField(default="")  # of a recurring event's plan, as it was last told of

    class Meta:
        constraints = [models.UniqueConstraint(fields=["resource", "subscription"], name="one_receipt")]

    def __str__(self) -> str:
        return f"Receipt {self.pk}"
