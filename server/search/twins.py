"""Decides which linked resources are one place, or one text."""

from collections.abc import Callable, Collection, Iterable

from server.index.interface import Link

MOST_FOLLOWED = 2_000  # links lead this far only where thousands of namesakes share a spot


def linked_to(ids: Collection[int], links_from: Callable[[Collection[int]], Iterable[Link]]) -> list[Link]:
    """All that can be reached, so that the outcome does not depend on where one starts."""
    links, seen, unread = list[Link](), set(ids), set(ids)
    while unread and len(seen) < len(ids) + MOST_FOLLOWED:
        links += (found := list(links_from(unread)))
        unread = {link.other for link in found} - seen
        seen |= unread
    return links


def copies_among(links: Iterable[Link]) -> dict[int, list[int]]:
    """A copy of a copy is a copy, and one feed may carry a text twice."""
    groups: dict[int, list[int]] = {}
    for link in links:
        one, other = (groups.setdefault(id, [id]) for id in (link.resource, link.other))
        if one is not other:
            larger, smaller = (one, other) if len(one) >= len(other) else (other, one)
            larger += smaller
            groups |= dict.fromkeys(smaller, larger)
    return groups


def groups_of(links: Iterable[Link]) -> dict[int, list[int]]:
    """The surest links first. A source lists a place once, so two of its resources are never joined."""
    groups: dict[int, dict[int, int]] = {}  # each resource's group, as its resources by source
    for link in sorted(links, key=lambda link: (-link.likeness, sorted((link.resource, link.other)))):
        one = groups.setdefault(link.resource, {link.source: link.resource})
        other = groups.setdefault(link.other, {link.other_source: link.other})
        if one.keys().isdisjoint(other):
            one |= other
            groups |= dict.fromkeys(other.values(), one)
    return {resource: list(group.values()) for resource, group in groups.items() if len(group) > 1}
