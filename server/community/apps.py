from typing import Any

from django.apps import AppConfig
from django.conf import settings

from server.sources.signals import help_wanted


class CommunityConfig(AppConfig):
    name = "server.community"

    def ready(self) -> None:
        help_wanted.connect(_divide_the_crawl)


def _divide_the_crawl(sender: Any, **_: Any) -> object:
    """Only a node that helps others is helped."""
    if not (settings.COMMUNITY and settings.CRAWL_QUOTA):
        return None
    from server.community.crawling.dividing import division_of

    return division_of(sender)
