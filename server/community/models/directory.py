from django.db import models

from server.community.models.peers import Peer


class Entry(models.Model):
    """What another node has published under one key of the directory."""

    key = models.CharField(max_length=40)
    peer = models.ForeignKey(Peer, models.CASCADE)
    issued = models.FloatField()
    value = models.BinaryField()  # empty once withdrawn
    signed = models.BinaryField()  # all the above, as it is passed on

    class Meta:
        constraints = [models.UniqueConstraint(fields=["key", "peer"], name="one_entry_per_key_and_peer")]

    def __str__(self) -> str:
        return self.key


class Notice(models.Model):
    """What this node publishes under one key."""

    key = models.CharField(primary_key=True, max_length=40)
    group = models.CharField(max_length=50)  # those of a group are replaced together
    value = models.BinaryField()  # empty once withdrawn
    changed = models.FloatField()
    issued = models.FloatField()
    signed = models.BinaryField()
    holders = models.JSONField(default=list)  # the ids of the peers that need not be sent this issue again
    failures = models.PositiveIntegerField(default=0)  # rounds in a row in which some peer missed it
    rest_until = models.FloatField(default=0)

    def __str__(self) -> str:
        return self.key


class Holding(models.Model):
    """The cells for which this node answers."""

    of = models.CharField(primary_key=True, max_length=40)  # the id of the node that it mirrors, or empty for its own
    cells = models.JSONField()

    def __str__(self) -> str:
        return self.of
