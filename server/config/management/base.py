import os
import sqlite3
import sys
from typing import Any

from django.conf import settings
from django.core.management.base import BaseCommand
from django.db import DatabaseError

from server.common.errors import Refusal, UnusableDatabase
from server.config.preparation import prepare
from server.config.terminal import TerminalProgress


class HereaboutsCommand(BaseCommand):
    """Prepares the data folder first, and fails with a sentence."""

    may_move_index = False
    requires_system_checks: list[str] = []
    suppressed_base_arguments = {
        *("--version", "--verbosity", "--settings", "--pythonpath", "--traceback", "--no-color", "--force-color"),
    }

    def execute(self, *args: Any, **options: Any) -> None:
        self.progress = TerminalProgress()
        try:
            prepare(self.progress, may_move_index=self.may_move_index)
            super().execute(*args, **options)
        except BrokenPipeError:  # as when the output goes to `head`
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        except OSError as error:
            raise Refusal(f"{error.strerror or error}{f': {error.filename}' if error.filename else ''}.") from error
        except (DatabaseError, sqlite3.Error) as error:
            if settings.DATABASE_URL and isinstance(error, DatabaseError):
                raise UnusableDatabase(error) from error
            raise Refusal(f"A file in {settings.DATA_FOLDER} cannot be read or written: {error}.") from error
        finally:
            self.progress.finish()

    def say(self, text: str) -> None:
        self.progress.finish()
        print(text, flush=True)
