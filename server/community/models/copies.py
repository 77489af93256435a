from django.db import models

from server.catalog.models import Source


class Packing(models.Model):
    """A shared source of this node's that another has asked for, as it was last cut into parcels."""

    source = models.OneToOneField(Source, models.CASCADE, primary_key=True)
    edits = models.BigIntegerField(null=True)  # the source's, at the time. Null until it has been packed
    labels = models.BinaryField(default=b"[]")
    version = models.CharField(max_length=40, default="")  # a digest of the labels
    rest_until = models.FloatField(default=0)

    def __str__(self) -> str:
        return f"Packing of source {self.pk}"


class Original(models.Model):
    """Another node, of whose sources this one has or wants copies."""

    id = models.CharField(primary_key=True, max_length=40)
    is_followed = models.BooleanField(default=False)
    is_considered = models.BooleanField(default=False)  # for mirroring
    mirrored = models.JSONField(default=list)  # the cells that were chosen

    name = models.TextField(default="")
    manifest = models.BinaryField(default=b"")  # as the node signed it
    version = models.CharField(max_length=40, default="")  # of the manifest
    settled = models.CharField(max_length=40, default="")  # a digest of what was wanted when all of it was last here
    wording = models.CharField(max_length=40, default="")  # a digest of what decides how its events read here
    # When sources were taken away, by name. Should one come back, what it held by then is not news again.
    lost = models.JSONField(default=dict)

    def __str__(self) -> str:
        return self.name or self.id[:8]


class Copy(models.Model):
    source = models.OneToOneField(Source, models.CASCADE, primary_key=True)
    original = models.ForeignKey(Original, models.CASCADE)
    name = models.TextField()  # as the original has them
    credit = models.TextField(default="")

    def __str__(self) -> str:
        return self.name


class Parcel(models.Model):
    """Some of a source's resources, as they travel. A copy holds nothing that is not in one of its parcels."""

    source = models.ForeignKey(Source, models.CASCADE, db_index=False)
    digest = models.CharField(max_length=40)
    # For a copy's.
    label = models.TextField(default="")  # `copies.parcels.Label` as JSON
    weight = models.IntegerField(default=0)
    is_mirrored = models.BooleanField(default=False)  # it counts against the quota, and is passed on
    is_outdated = models.BooleanField(default=False)
    own_ids = models.JSONField(default=list)
    body = models.BinaryField()  # last, so that SQLite reads the rest without it

    class Meta:
        constraints = [models.UniqueConstraint(fields=["source", "digest"], name="one_parcel_per_digest")]
        indexes = [
            models.Index(fields=["digest"], name="parcels_by_digest"),
            models.Index(fields=["is_mirrored", "weight"], name="parcels_by_weight"),
        ]

    def __str__(self) -> str:
        return self.digest


class Haunt(models.Model):
    """A very coarse cell that a followed device has lately been in or near."""

    key = models.BigIntegerField(primary_key=True)
    cell = models.JSONField()
    since = models.FloatField()  # when the subscription began
    until = models.FloatField()

    def __str__(self) -> str:
        return f"Haunt until {self.until}"
