import pytest

from server.sources.removal import remove
from tests.support.tables import held_by, load, saved, zipped
from tests.support.worlds import names, records

pytestmark = pytest.mark.usefixtures("catalogue")


def row(id, name, lat, lon, code, alternates="", population=0, country="FI"):
    cells = [id, name, name, alternates, lat, lon, *code.split("."), country, "", "01", "011", "", "", population]
    return "\t".join(map(str, [*cells, "", 5, "Europe/Helsinki", "2024-01-01"])) + "\n"


DUMP = (
    row(658225, "Helsinki", 60.16952, 24.93545, "P.PPLC", "HEL,Helsingfors", 600_000)
    + row(1, 'Pitkä "järvi', 60.2, 24.9, "H.LK")
    + row(2, "Korkea", 60.3, 24.9, "T.PK", "Höga")
    + row(3, "Outo", 60.3, 24.9, "S.OBS")
    + row(4, "Pan", -19.0, 16.0, "H.LK", country="NA")
)
NAMES = "1\t1\tsv\tLångträsk\t1\t\t\t\t\t\n2\t1\tlink\thttps://example.org\t\t\t\t\t\t\n"


def test_lakes_and_peaks_are_found_and_a_known_town_is_not_doubled(tmp_path):
    before = names("Helsinki", kinds=frozenset({"locality"}))
    report = load(zipped(tmp_path / "allCountries.zip", {"readme.txt": "Read me", "allCountries.txt": DUMP + "9\tcut"}))
    assert (report.source.type, report.source.visibility, report.counts) == (
        "geonames",
        "shared",
        {"locality": 1, "place": 4},
    )
    assert report.examples == {"that do not have the file's columns": ["line 6"]}
    assert (names("lake")[:2], names("peak")[:1], names("Höga")[0]) == (['Pitkä "järvi', "Pan"], ["Korkea"], "Korkea")
    assert held_by("allCountries")["4"].address.country == "Namibia"
    assert names("Helsinki", kinds=frozenset({"locality"})) == before
    assert names("lake in Helsinki") == ['Pitkä "järvi']


def test_postcodes_do_not_replace_the_places_of_the_same_file_name(tmp_path):
    load(saved(tmp_path / "FI.txt", DUMP))
    line = "FI\t00100\t{}\tUusimaa\t01\tHelsinki\t011\t\t\t60.1714\t24.9316\t6\r\n"
    load(zipped(tmp_path / "FI.zip", {"FI.txt": line.format("Helsinki") + line.format("Kamppi")}))
    assert (len(held_by("FI")), len(held_by("FI-postcodes"))) == (5, 2)
    assert records("00100")[0].locations[0].point == (24.9316, 60.1714)
    assert records("00100 Kamppi")[0].address.town == "Kamppi"


@pytest.mark.parametrize("dump_first", [True, False])
def test_names_and_codes_complete_a_dump_in_either_order(tmp_path, dump_first):
    files = [
        zipped(tmp_path / "alternateNamesV2.zip", {"alternateNamesV2.txt": NAMES, "iso-languagecodes.txt": "ISO"}),
        saved(tmp_path / "admin1CodesASCII.txt", "FI.01\tNyland\tNyland\t830709\n"),
        saved(tmp_path / "admin2Codes.txt", "FI.01.011\tSeutu\tSeutu\t9\n"),
        saved(tmp_path / "featureCodes_en.txt", "S.OBS\tobservatory\ta facility\n"),
    ]
    dump = saved(tmp_path / "FI.txt", DUMP)
    for path in [dump, *files] if dump_first else [*files, dump]:
        load(path)
    lake = records("Långträsk")[0]
    assert (lake.other_names, lake.tags["name:sv"]) == (("Långträsk",), "Långträsk")
    assert (lake.address.region, lake.tags["district"]) == ("Nyland", "Seutu")
    assert names("observatory")[0] == "Outo"
    assert +load(dump).outcome == {"unchanged": 5}
    remove("alternateNamesV2")
    assert +load(dump).outcome == {"unchanged": 4, "changed": 1}


def test_landforms_are_found_by_their_everyday_words(tmp_path):
    words = {
        "T.MT": ("mountain", "hills", "summit"),
        "H.LK": ("lakes", "lagoon"),
        "T.ISL": ("island", "isle"),
        "H.STM": ("river",),
        "H.FJD": ("fjord", "bay"),
        "V.FRST": ("forest", "woods"),
        "H.SWMP": ("swamp",),
        "S.CAVE": ("cave",),
        "T.GRGE": ("gorge",),
    }
    load(saved(tmp_path / "FI.txt", "".join(row(id, f"Q{id}", 60.18, 24.9, code) for id, code in enumerate(words, 1))))
    found = {word: names(f"{word} near Helsinki")[:1] for some in words.values() for word in some}
    assert found == {word: [f"Q{id}"] for id, some in enumerate(words.values(), 1) for word in some}
