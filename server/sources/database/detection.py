from pathlib import Path

from server.sources import addresses
from server.sources.database import urls
from server.sources.database.sqlite_files import is_plain_database
from server.sources.job import Job

DATABASE = "database"


def is_known_as_a_database(address: str) -> bool:
    """Without fetching anything."""
    if addresses.is_path(address) and Path(address).is_file():
        return is_plain_database(Path(addresses.checked_address(address)))
    return urls.is_database(address)


def is_database(job: Job) -> bool:
    address = job.source.address
    return is_known_as_a_database(address) or (job.format == "gpkg" and is_plain_database(job.path))
