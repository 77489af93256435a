"""For the tests of backups and of moving."""

from server.config.backups import contents
from tests.support.worlds import node, osm_file, way


def town(folder):
    office = node(1, 1, 0, amenity="post_office", name="Posti")
    return osm_file(folder / "town.osm", office, node(2, 0, 0), node(3, 2, 2), way(1, [2, 3], highway="primary"))


def downgrade(installation, app, migration):
    imports = "from django.core.management import call_command; from django.core.management.commands import migrate"
    code = f"{imports}; call_command(migrate.Command(), {app!r}, {migration!r})"
    installation.run("shell", "--no-imports", "--command", code)


def truth_in(folder):
    kept = (contents.CATALOGUE, *contents.KEPT)
    files = (path for path in folder.rglob("*") if path.is_file() and path.relative_to(folder).parts[0] in kept)
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}
