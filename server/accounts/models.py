from django.contrib.auth.base_user import AbstractBaseUser
from django.db import models


class User(AbstractBaseUser):
    name = models.CharField(max_length=40, unique=True)  # in lower case
    admin = models.BooleanField(default=False)
    official = models.BooleanField(default=False)  # their events are
    keep_days = models.PositiveIntegerField(null=True)  # of position history; null keeps it until deleted

    USERNAME_FIELD = "name"


class TokenKind(models.TextChoices):
    API = "api"
    SESSION = "session"  # a signed-in browser's cookie
    DEVICE = "device"  # only reports, for one device
    FORWARDER = "forwarder"  # only reports, for a Traccar server's devices


class Token(models.Model):
    user = models.ForeignKey(User, models.CASCADE)
    kind = models.CharField(max_length=10, choices=TokenKind)
    name = models.CharField(max_length=100)
    digest = models.CharField(max_length=64, unique=True)
    device = models.BigIntegerField(null=True, db_index=True)
    created = models.FloatField()
    expires = models.FloatField(null=True)

    def __str__(self) -> str:
        return self.name


class Purpose(models.TextChoices):
    SETUP = "setup"  # creates the first administrator
    JOIN = "join"
    RESET = "reset"


class Link(models.Model):
    """Works once."""

    purpose = models.CharField(max_length=10, choices=Purpose)
    digest = models.CharField(max_length=64, unique=True)
    user = models.ForeignKey(User, models.CASCADE, null=True)  # whose password it resets
    expires = models.FloatField()

    user_id: int | None

    def __str__(self) -> str:
        return self.purpose


class Allowance(models.Model):
    """How much of a rate limit is used. In the database, so that all processes share it."""

    key = models.CharField(max_length=64, primary_key=True)
    used = models.PositiveIntegerField()
    resets = models.FloatField()

    def __str__(self) -> str:
        return self.key


class StoredProfile(models.Model):
    user = models.OneToOneField(User, models.CASCADE, primary_key=True)
    text = models.TextField()  # `profiles.Profile` as JSON

    def __str__(self) -> str:
        return f"Profile {self.pk}"
