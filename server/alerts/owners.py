"""What a subscription's owner may see, and what they prefer."""

from functools import cached_property

from server.accounts.profiles import BLANK, Profile, all_profiles, profile_of
from server.accounts.viewers import Viewer
from server.common.sql import rows

MOST_READ_SINGLY = 200

_USERS = "SELECT id, admin, user_id IS NOT NULL FROM accounts_user LEFT JOIN alerts_guest ON user_id = id"


class Owners:
    """A position concerns a few of them, who are read one by one. A warning may concern all."""

    def __init__(self) -> None:
        self._viewers: dict[int, Viewer] = {}
        self._profiles: dict[int, Profile] = {}

    def viewer_of(self, user: int) -> Viewer:
        if user not in self._viewers and len(self._viewers) < MOST_READ_SINGLY:
            self._viewers |= _viewers("id = %s", user)
        return self._viewers[user] if user in self._viewers else self._all_but_members.get(user, Viewer.MEMBER)

    def profile_of(self, user: int) -> Profile:
        if user not in self._profiles and len(self._profiles) < MOST_READ_SINGLY:
            self._profiles[user] = profile_of(user)
        return self._profiles[user] if user in self._profiles else self._all_profiles.get(user, BLANK)

    @cached_property
    def _all_but_members(self) -> dict[int, Viewer]:
        return _viewers("admin OR user_id IS NOT NULL")

    @cached_property
    def _all_profiles(self) -> dict[int, Profile]:
        return all_profiles()


def _viewers(condition: str, *parameters: int) -> dict[int, Viewer]:
    return {
        user: Viewer.ANONYMOUS if is_a_guest else Viewer.OPERATOR if is_an_admin else Viewer.MEMBER
        for user, is_an_admin, is_a_guest in rows(f"{_USERS} WHERE {condition}", *parameters)
    }
