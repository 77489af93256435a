from django.db import models


class Ledger(models.Model):
    """One row. Written only by `index.ledger`."""

    installation = models.CharField(max_length=32, default="")  # random, to keep apart from others in OpenSearch
    generation = models.CharField(max_length=100, default="")  # the one index that follows the queue
    home = models.TextField(default="")  # where that is kept
    successor = models.CharField(max_length=100, default="")  # is being built, and has missed no change so far
    # Each write to the generation has a ticket. These are the highest so far.
    issued = models.BigIntegerField(default=0)
    done = models.BigIntegerField(default=0)
    done_to_places = models.BigIntegerField(default=0)

    def __str__(self) -> str:
        return self.generation
