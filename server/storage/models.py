"""These are used with PostgreSQL alone. Beside SQLite, the files lie in the data folder."""

from django.db import models


class StoredFile(models.Model):
    name = models.TextField(unique=True)  # its path within a data folder
    version = models.BigIntegerField()
    size = models.BigIntegerField()

    def __str__(self) -> str:
        return self.name


class Piece(models.Model):
    file = models.ForeignKey(StoredFile, models.DO_NOTHING, db_index=False)
    start = models.BigIntegerField()
    contents = models.BinaryField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["file", "start"], name="one_piece_per_start")]

    def __str__(self) -> str:
        return f"Piece {self.pk}"
