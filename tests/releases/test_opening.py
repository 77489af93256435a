"""What any release wrote must open whole. Never change a folder here: `python -m tests.releases.write` adds one."""

import json
import shutil
from importlib.metadata import version

import pytest

from server.config.backups import contents
from tests.support.releases import RELEASES, answers_of

FOLDERS = sorted(path.parent for path in RELEASES.glob("*/record.json"))
# Opening adds to the first two, and building an index empties its queue. Name here any table that a migration replaces.
NOT_COUNTED = {"django_migrations", "django_content_type", "catalog_change"}


def as_far_as(recorded, answer):
    """Without the fields that a later release has added."""
    if isinstance(recorded, dict) and isinstance(answer, dict):
        return {name: as_far_as(recorded[name], value) for name, value in answer.items() if name in recorded}
    if isinstance(recorded, list) and isinstance(answer, list) and len(recorded) == len(answer):
        return list(map(as_far_as, recorded, answer))
    return pytest.approx(answer) if isinstance(answer, float) else answer


def kept_files(folder):
    return {name: path.read_bytes() for name, path in contents.files_in(folder, contents.KEPT).items()}


@pytest.mark.parametrize("way", ["folder", "backup"])
@pytest.mark.parametrize("release", FOLDERS, ids=lambda folder: folder.name)
def test_it_opens_whole(release, way, tmp_path):
    data, record = tmp_path / "data", release / "record.json"
    shutil.unpack_archive(release / "data.tar.xz", data)
    files = kept_files(data)
    if way == "folder":
        answers = answers_of(data, record)
    else:
        answers = answers_of(data := tmp_path / "restored", record, release / "backup.zip")
    recorded = json.loads(record.read_text())["answers"]
    recorded["rows"] = {table: count for table, count in recorded["rows"].items() if table not in NOT_COUNTED}
    for part, expected in recorded.items():
        assert as_far_as(expected, answers[part]) == expected
    queued, *drive = answers["crossings"]  # the van was in the depot. It stays, leaves, and stays away
    assert (queued.count("Lorry entered the depot"), drive) == (1, [[], ["Van left the depot"], []])
    assert kept_files(data) == files


def test_this_release_has_its_folder():
    assert version("hereabouts") in [folder.name for folder in FOLDERS]
