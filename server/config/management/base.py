import os
import sqlite3
import sys
from typing import Any

from django.conf import settings
from django.core.management.base import BaseCommand
from django.db import DatabaseError

from server.common.errors import Refusal, UnusableDatabase
from server.common.outages import explained
from server.common.printable import printable
from server.common.processes import give_way, interrupted_by_sigterm
from server.config.preparation import prepare
from server.config.terminal import TerminalProgress


class HereaboutsCommand(BaseCommand):
    """Prepares the data folder first, and fails with a sentence."""

    may_move_index = False
    is_long_work = False
    requires_system_checks: list[str] = []
    suppressed_base_arguments = {
        *("--version", "--verbosity", "--settings", "--pythonpath", "--traceback", "--no-color", "--force-color"),
    }

    def run_from_argv(self, argv: list[str]) -> None:
        """Only when the command has the process to itself."""
        if self.is_long_work:
            give_way()
        with interrupted_by_sigterm():
            super().run_from_argv(argv)

    def execute(self, *args: Any, **options: Any) -> None:
        self.progress = TerminalProgress()
        try:
            prepare(self.progress, may_move_index=self.may_move_index)
            super().execute(*args, **options)
        except BrokenPipeError:  # as when the output goes to `head`
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        except (OSError, DatabaseError, sqlite3.Error) as error:
            raise _refusal_for(error) from error
        finally:
            self.progress.finish()

    def say(self, text: str) -> None:
        self.progress.finish()
        print("\n".join(map(printable, text.split("\n"))), flush=True)


def _refusal_for(error: Exception) -> Refusal:
    if cause := explained(error):
        return Refusal(cause)
    if isinstance(error, OSError):
        return Refusal(f"{error.strerror or error}{f': {error.filename}' if error.filename else ''}.")
    if settings.DATABASE_URL and isinstance(error, DatabaseError):
        return UnusableDatabase(error)
    return Refusal(f"A file in {settings.DATA_FOLDER} cannot be read or written: {error}.")
