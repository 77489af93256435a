from django.db import models


class Shown(models.Model):
    """Another node's resource that was lately among someone's results. It does not say whose."""

    id = models.CharField(primary_key=True, max_length=40)
    content = models.BinaryField()
    expires = models.FloatField(db_index=True)

    def __str__(self) -> str:
        return self.id
