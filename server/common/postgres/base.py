import json
import re
import select
from functools import cache
from typing import Any

import psycopg
from django.db import OperationalError
from django.db.backends.postgresql import base, operations
from psycopg.conninfo import conninfo_to_dict
from psycopg.types.json import Jsonb
from psycopg.types.string import StrDumperUnknown

from server.common.errors import Refusal

APPLICATION_NAME = "hereabouts-store"
# Either end notices within half a minute that the other's machine is gone, which frees its locks.
_DEFAULTS = {
    "application_name": APPLICATION_NAME,
    "target_session_attrs": "read-write",
    "connect_timeout": 5,
    "keepalives_idle": 15,
    "keepalives_interval": 5,
    "keepalives_count": 3,
    "tcp_user_timeout": 30_000,
}
_SESSION = (
    "SET tcp_keepalives_idle = 15; SET tcp_keepalives_interval = 5; SET tcp_keepalives_count = 3; SET jit = off;"
    " SET default_transaction_isolation = 'read committed'"  # a writer must see what was written while it waited
)
_ESCAPED_NUL = re.compile(r"(?<!\\)((?:\\\\)*)\\u0000")


class _TextDumper(StrDumperUnknown):
    def dump(self, obj: str) -> Any:
        return super().dump(obj.replace("\0", "\ufffd"))


class _Operations(operations.DatabaseOperations):
    def adapt_json_value(self, value: Any, encoder: Any) -> Any:
        return Jsonb(value, lambda each: _ESCAPED_NUL.sub(r"\1\\ufffd", json.dumps(each, cls=encoder)))


class DatabaseWrapper(base.DatabaseWrapper):
    ops_class = _Operations
    # SQLite holds no value to its column's declared size.
    data_types = base.DatabaseWrapper.data_types | {
        "CharField": "text",
        "IntegerField": "bigint",
        "PositiveIntegerField": "bigint",
    }
    locks_held = 0  # they would not carry over to a new connection

    def get_connection_params(self) -> dict[str, Any]:
        parameters = super().get_connection_params()
        del parameters["dbname"]
        return _DEFAULTS | _parts_of(self.settings_dict["URL"]) | parameters

    def get_new_connection(self, conn_params: dict[str, Any]) -> Any:
        if self.locks_held:
            raise OperationalError("the connection was lost, and its locks with it")
        connection = super().get_new_connection(conn_params)
        if connection.info.parameter_status("server_encoding") != "UTF8":
            connection.close()
            raise Refusal(
                "The database must be in UTF-8. Make it with `createdb --encoding UTF8 --template template0`."
            )
        connection.execute(_SESSION)
        connection.commit()
        connection.adapters.register_dumper(str, _TextDumper)
        return connection

    def close_if_health_check_failed(self) -> None:
        """Before each use. A server that has gone has said so or hung up, which shows without a round trip."""
        connection = self.connection
        is_suspect = connection and not self.in_atomic_block and (connection.closed or _is_readable(connection))
        if is_suspect and not self.is_usable():
            self.close()


def _is_readable(connection: psycopg.Connection) -> bool:
    poller = select.poll()
    poller.register(connection, select.POLLIN)
    return bool(poller.poll(0))


@cache
def _parts_of(url: str) -> dict[str, Any]:
    try:
        return conninfo_to_dict(url)
    except psycopg.ProgrammingError:  # whose message may quote the password
        raise Refusal(
            "HEREABOUTS_DATABASE_URL cannot be read. In a password, write % as %25, @ as %40 and / as %2F."
        ) from None
