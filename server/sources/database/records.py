"""Makes records of one table's rows. A row that can be located is a place, and any other a page."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from server.catalog.records import Address, Record
from server.enrich import categories
from server.enrich.geocoding import Geocoder, NotFound
from server.enrich.surroundings import completed
from server.enrich.towns import guessed_addresses
from server.geo.location import Location
from server.language.usage import language_of
from server.sources.database.cells import cells_of
from server.sources.database.plans import Plan
from server.sources.database.rows import Fetched, as_text
from server.sources.files import layout
from server.sources.files.columns import candidates, words_of
from server.sources.files.positions import Located, Locator
from server.sources.files.records import GEOCODED, RecordMaker
from server.sources.files.tables import CHUNK_ROWS, Cells, Row, Table
from server.sources.files.witnesses import Witnesses
from server.sources.job import Job
from server.sources.markup import LONGEST_TEXT, shortened, web_url
from server.sources.osm.tags import url_of
from server.sources.vicinity import country_code_of

LONGEST_NAME, LONGEST_TAG = 200, 500
SHORTEST_WITH_A_LANGUAGE = 100
# A place's prominence is weighed against distance, and a central table must not make its rows as famous as cities.
PLACE_SHARE = 0.4
NOT_LOCATED = "not located"
_GIVEN_NAMES = {"firstname", "givenname", "forename", "vorname", "prenom", "voornaam", "etunimi", "fornamn"}
_FAMILY_NAMES = {"lastname", "familyname", "surname", "nachname", "nom", "achternaam", "sukunimi", "efternamn"}
_HEADINGS = {"headline", "heading", "subject", "caption", "question", "summary"}
_LINKS = {"permalink", "href", "uri"}
_SLUG = re.compile(r"[a-z0-9%]+([-_][a-z0-9%]+)+")
_WORDS = re.compile(r"[^\W\d_]{2}|[^\x00-\x7f]")
_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)


class Maker:
    def __init__(self, job: Job, plan: Plan, sample: Sequence[Fetched]) -> None:
        self._plan, self._label = plan, plan.table.label
        self._in_bulk = len(sample) == CHUNK_ROWS
        self.located = Counter[str]()  # by how
        options, rows = plan.options, self._rows(sample)
        self._geocoder = Geocoder(job.source, country_code_of(options), job.vicinity and job.vicinity.centre)
        names = tuple(dict.fromkeys((*plan.picked.columns, *(name for row in rows for name in row.cells))))
        table = Table(self._label, iter(()), names)
        self._roles = roles = layout.roles_of(table, rows, options)
        if not options.url_column and (links := [name for name in names if _LINKS.intersection(words_of(name)[-1:])]):
            roles.setdefault("url", links[0])
        self._keys = {*plan.table.key, *(column.name for column in plan.table.columns if column.refers_to)}
        self._naming = self._name_columns(names, rows)
        self._not_text = {*self._naming, plan.modified, *(roles.get(role) for role in (*layout.LOCATING, "url"))}
        self._kinds = categories.kinds_asked_for(options.category) if options.category else ()
        self._title = " ".join(words_of(plan.table.name)).capitalize() or plan.table.name
        likely = categories.kinds_in_title(self._title, self._geocoder.country_code)
        # With a column of names, whichever it is, the rows are not taken for bare addresses.
        self._places = RecordMaker({"name": self._label} | roles, names, self._kinds, likely)
        self._locator = Locator(
            table,
            roles,
            rows,
            options if roles.keys() & set(layout.LOCATING) else replace(options, crs=""),
            lambda heard: Witnesses([self._places.stated_address(row.cells) for row in heard], self._geocoder),
        )

    def chosen(self) -> Iterator[str]:
        if self._naming:
            yield "name " + " and ".join(f'"{column}"' for column in self._naming)
        is_located = bool(self._roles.keys() & {*layout.LOCATING, *layout.GEOCODABLE})
        for role, column in self._roles.items():
            if (role == "url" and not self._plan.link) or (is_located and role not in ("name", "url", "text")):
                yield f'{layout.LABELS.get(role, role)} "{column}"'
        yield from self._locator.notes

    def records(self, fetched: Sequence[Fetched]) -> Iterator[Record]:
        rows = self._rows(fetched)
        placed = [self._placed(row.cells, each) for row, each in zip(rows, self._locator.locations(rows), strict=True)]
        guesses = iter(guessed_addresses([where[0].point for where, _ in placed if where], in_bulk=self._in_bulk))
        for each, row, (locations, address) in zip(fetched, rows, placed, strict=True):
            cells, text = row.cells, self._text(row.cells)
            name, centrality = self._name(cells), self._plan.table.centrality
            if locations:
                record = self._places.record(cells, locations, completed(address, next(guesses)), "")
            else:
                language = language_of(text) if len(text) >= SHORTEST_WITH_A_LANGUAGE else ""
                record = Record("", "page", language=language)
            yield replace(
                record,
                source_id=each.own_id,
                name=name,
                text=text,
                tags={key: value for key, value in cells.items() if len(value) <= LONGEST_TAG} | {"table": self._label},
                url=self._url(each, cells),
                prominence=round(centrality * (PLACE_SHARE if locations else 1), 3),
            )

    def _rows(self, fetched: Sequence[Fetched]) -> list[Row]:
        return [Row(number, cells_of(each.values, self._plan.picked)) for number, each in enumerate(fetched, 1)]

    def _placed(self, cells: Cells, located: Located) -> tuple[tuple[Location, ...], Address]:
        address = self._places.stated_address(cells)
        if not isinstance(located, str):
            self.located["by coordinates"] += 1
            return located, address
        has_address = bool(address.street or address.postcode or address.town)
        try:
            # Among exact positions, a town's middle would mislead.
            found = self._geocoder.locate(address, exactly=self._locator.has_positions) if has_address else None
        except NotFound:
            found = None
        if found is None:
            self.located[NOT_LOCATED] += has_address or self._locator.has_positions
            return (), address
        self.located[f"to the {found.level}"] += 1
        cells[GEOCODED] = found.level
        return (found.location,), found.address

    def _name_columns(self, names: Sequence[str], rows: Sequence[Row]) -> tuple[str, ...]:
        stated = self._roles.get("name", "")
        if self._plan.options.name_column:
            return (stated,) if stated else ()
        if layout.mostly([row.cells[stated] for row in rows if stated in row.cells], _SLUG.fullmatch):
            stated = next((name for name in candidates(names, "name") if "title" in words_of(name)), stated)
        by_words = {"".join(words_of(name)): name for name in names}
        given, family, heading = (
            next((name for words, name in by_words.items() if words in known), "")
            for known in (_GIVEN_NAMES, _FAMILY_NAMES, _HEADINGS)
        )
        if given and family and words_of(stated) != ("name",):  # a person's "title" is no name
            return given, family
        if stated or heading:
            return (stated or heading,)
        taken = {column for role, column in self._roles.items() if role != "text"}
        worded = (
            name
            for name in names
            if name not in taken and layout.mostly([row.cells.get(name, "") for row in rows], _has_words)
        )
        return tuple(worded)[:1]

    def _name(self, cells: Cells) -> str:
        name = shortened(" ".join(cells[column] for column in self._naming if column in cells), LONGEST_NAME)
        return name or " ".join([self._title, *(cells[column] for column in self._plan.key if column in cells)])

    def _text(self, cells: Cells) -> str:
        """It starts with what the row is, which tells an artist from an album of the same name."""
        lines = [self._title]
        for column, value in cells.items():
            if column == GEOCODED or (
                column in self._not_text and not (column in self._naming and value[LONGEST_NAME:])
            ):
                continue
            if _has_words(value) and value not in ("yes", "no"):
                lines.append(value)
            elif column not in self._keys:
                lines.append(f"{column}: {value}")
        return "\n".join(lines)[:LONGEST_TEXT]

    def _url(self, fetched: Fetched, cells: Cells) -> str:
        """A template takes the values as they are stored."""
        link = self._plan.link
        filled = link.filled({name: as_text(fetched.values[name]) for name in link.columns.values()}) if link else ""
        stated = cells.get(self._roles.get("url", ""), "")
        return filled or web_url(stated) or web_url(url_of({"url": stated}))


def _has_words(text: str) -> bool:
    return bool(_WORDS.search(text)) and not _UUID.fullmatch(text)
