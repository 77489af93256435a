"""Who is reading, and so which sources they may see."""

from enum import Enum

from django.db import models


class Visibility(models.TextChoices):
    PRIVATE = "private"  # operators
    MEMBERS = "members"  # everyone with an account
    PUBLIC = "public"
    SHARED = "shared"  # public, and offered to other nodes


class Viewer(Enum):
    ANONYMOUS = frozenset({Visibility.PUBLIC, Visibility.SHARED})
    MEMBER = ANONYMOUS | {Visibility.MEMBERS}
    OPERATOR = MEMBER | {Visibility.PRIVATE}

    def sees(self, visibility: str) -> bool:
        return visibility in self.value

    @classmethod
    def least_trusted(cls, visibility: str) -> "Viewer":
        """Of a source's readers. Whatever helps to make its records must be something that they may see."""
        return next((viewer for viewer in cls if viewer.sees(visibility)), cls.ANONYMOUS)
