"""Gets the file at a source's address, and checks it."""

import hashlib
import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from django.conf import settings

from server.catalog.models import Source
from server.common.errors import Refusal
from server.common.progress import Progress
from server.outbound.download import UNKNOWN, Declined, Version, discard, download, fetch
from server.sources import addresses, geofabrik
from server.sources.feeds import dialects
from server.sources.workspace import download_path, upload_name
from server.storage.files import files

MOST_BYTES = 4_000_000_000
MOST_EXTRACT_BYTES = 100_000_000_000
_ALGORITHM_BY_LENGTH = {32: "md5", 40: "sha1", 64: "sha256", 128: "sha512"}
_MD5_FILE_BYTES = 1_000_000


class Fetched(NamedTuple):
    path: Path
    version: Version = UNKNOWN
    note: str = ""
    url: str = ""  # after redirects


def fetch_source(source: Source, known: Version, checksum: str, progress: Progress) -> Fetched:
    """Raises NotModified if the server still has the `known` version."""
    checksum = checksum.lower().rpartition(":")[2]
    if checksum and not (len(checksum) in _ALGORITHM_BY_LENGTH and re.fullmatch("[0-9a-f]+", checksum)):
        raise Refusal("--checksum takes an MD5, SHA-1 or SHA-256 in hexadecimal digits.")
    address, version, final_url = source.address, UNKNOWN, ""
    if addresses.is_remote(address):
        url, trusted, path = address, source.trusted_address, download_path(source.name)
        if address.startswith(addresses.GEOFABRIK):
            progress.start("Finding the region")
            url, trusted = geofabrik.extract_url(address.removeprefix(addresses.GEOFABRIK)), settings.GEOFABRIK_URL
        is_extract = addresses.file_name(url).endswith(".pbf")
        most_bytes = MOST_EXTRACT_BYTES if is_extract else MOST_BYTES
        final_url, version = download(
            url,
            path,
            most_bytes=most_bytes,
            trusted=trusted,
            known=known,
            progress=progress,
            limits=dialects.LIMITS if source.type == "feed" else None,
            sniff=None if source.type else dialects.limits_for,
        )
        # The dated file's sum comes first, as "latest" may have moved on during the download.
        checksum = checksum or (_published_md5([final_url, url], trusted) if is_extract else "")
    elif address.startswith(addresses.UPLOAD):
        if (upload := files().path_of(upload_name(source.pk))) is None:
            raise Refusal("The file that was uploaded is gone. Upload it again.")
        path = upload
    else:
        path = Path(addresses.checked_address(address))
    if checksum and digest_of(path, _ALGORITHM_BY_LENGTH[len(checksum)]) != checksum:
        discard(download_path(source.name))
        raise Refusal("The file does not match its checksum: it is damaged, or has just been replaced. Try again.")
    return Fetched(path, version, "The checksum matches." if checksum else "", final_url)


def digest_of(path: Path, algorithm: str = "sha256") -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, algorithm).hexdigest()


def _published_md5(urls: list[str], trusted: str) -> str:
    for url in dict.fromkeys(each for each in urls if each.endswith(".pbf")):
        with suppress(Declined):
            if found := re.match(
                rb"\s*([0-9a-fA-F]{32})\b", fetch(f"{url}.md5", trusted=trusted, most_bytes=_MD5_FILE_BYTES)
            ):
                return found[1].decode().lower()
    return ""
