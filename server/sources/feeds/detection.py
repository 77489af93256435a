"""Tells whether a source is a feed, a list of feeds or a home page."""

from server.sources import addresses, formats
from server.sources.feeds.dialects import dialect_of
from server.sources.job import Job


def is_feed(job: Job) -> bool:
    opened = formats.decompressed(job.path, "gz") if job.format == "gz" else job.path.open("rb")
    with formats.refusing_damage(), opened as file:
        dialect = dialect_of(file.read(formats.HEAD_BYTES))
    return addresses.is_web(job.source.address) if dialect == "html" else dialect is not None
