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
