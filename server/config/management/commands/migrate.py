from typing import Any

from django.core.management.base import CommandParser
from django.db.migrations.autodetector import MigrationAutodetector

from server.config.management.base import HereaboutsCommand
from server.config.parts import where_the_data_is


class Command(HereaboutsCommand):
    """In place of Django's, which would take no backup, and can drop tables by migrating backwards."""

    help = "Upgrades the data if that is needed, after backing it up. Every other command does so too."
    autodetector = MigrationAutodetector  # which `check` compares with that of `makemigrations`

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--noinput", "--no-input", action="store_true", help="has no effect, as nothing is asked")

    def handle(self, *args: Any, **options: Any) -> None:
        self.say(f"Hereabouts needs no further migration. {where_the_data_is()}")
