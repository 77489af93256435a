"""What a user has said about themselves. `Profile` is also the stored format: give every new field a default."""

from collections import Counter
from collections.abc import Sequence
from typing import Literal

import msgspec
from msgspec.structs import replace

from server.accounts.models import StoredProfile
from server.common.locks import writing
from server.common.sql import rows

MOST_LEARNED = 30


class SavedPlace(msgspec.Struct, frozen=True, omit_defaults=True):
    name: str
    lat: float
    lon: float
    resource: str = ""  # its public id, if it was saved from one


class Profile(msgspec.Struct, frozen=True):
    language: str = ""
    units: Literal["metric", "imperial"] = "metric"
    interests: tuple[str, ...] = ()  # in their own words
    diet: tuple[str, ...] = ()
    access: tuple[str, ...] = ()
    saved_places: tuple[SavedPlace, ...] = ()
    hidden_sites: tuple[str, ...] = ()
    learn: bool = False
    learned: dict[str, int] = {}  # how often they have opened each category, and never which places


BLANK = Profile()
_decode = msgspec.json.Decoder(Profile).decode


def profile_of(user: int) -> Profile:
    return next(
        (_decode(text) for (text,) in rows("SELECT text FROM accounts_storedprofile WHERE user_id = %s", user)), BLANK
    )


def all_profiles() -> dict[int, Profile]:
    return {user: _decode(text) for user, text in rows("SELECT user_id, text FROM accounts_storedprofile")}


def save(user: int, profile: Profile) -> Profile:
    """Turning learning off forgets what was learned."""
    profile = profile if profile.learn else replace(profile, learned={})
    with writing():
        StoredProfile(user_id=user, text=msgspec.json.encode(profile).decode()).save()
    return profile


def learn(user: int, categories: Sequence[str]) -> None:
    if not categories or not profile_of(user).learn:
        return
    with writing():
        profile = profile_of(user)
        counts = Counter(categories) + Counter(profile.learned)  # the newest wins a tie for the last place
        save(user, replace(profile, learned=dict(counts.most_common(MOST_LEARNED))))
