from django.db import models


class Errands(models.Model):
    """What this node has downloaded from one site on one day, for others."""

    site = models.CharField(max_length=300)  # its scheme, host and port
    day = models.IntegerField()  # since 1970
    first_for = models.CharField(max_length=40)  # the id of the node that asked first
    requests = models.IntegerField(default=0)
    rules = models.TextField(null=True)  # noqa: DJ001 - its robots.txt, once that has been read
    not_before = models.FloatField(default=0)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["day", "site"], name="one_row_per_day_and_site")]

    def __str__(self) -> str:
        return self.site
