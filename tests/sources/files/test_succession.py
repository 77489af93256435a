import pytest

from server.catalog.models import Source
from server.common.errors import Refusal
from server.sources import running
from tests.support.tables import held_by, load, saved

pytestmark = pytest.mark.usefixtures("catalogue")


def table(kind, count, lat, *, ids=True, name=None):
    rows = (f"{n if ids else ''},{name or kind} {n},{kind},{lat + n / 100},25.74\n" for n in range(count))
    return "id,name,type,lat,lon\n" + "".join(rows)


@pytest.mark.parametrize("folder", [".", "other"])
@pytest.mark.parametrize(("count", "ids", "lat"), [(60, True, 66), (3, True, 62.001), (3, False, 62.001)])
def test_another_table_of_the_same_name_needs_a_name(tmp_path, folder, count, ids, lat):
    before = held_by(load(saved(tmp_path / "rows.csv", table("library", count, 62, ids=ids))).source)
    (tmp_path / folder).mkdir(exist_ok=True)
    other = saved(tmp_path / folder / "rows.csv", table("toilets", count, lat, ids=ids))
    with pytest.raises(Refusal, match=r"another table.*--name rows"):
        load(other)
    assert held_by("rows") == before
    load(other, "rows")
    assert {each.categories[0] for each in held_by("rows").values()} == {"amenity/toilets"}


@pytest.mark.parametrize("ids", [True, False])
@pytest.mark.parametrize(
    ("count", "lat", "name"), [(4, 62.004, None), (4, 62, "Kirjasto"), (1, 62, None), (30, 62, None)]
)
def test_a_small_table_may_be_moved_renamed_cut_or_extended(tmp_path, ids, count, lat, name):
    load(saved(tmp_path / "rows.csv", table("library", 4, 62, ids=ids)))
    edited = saved(tmp_path / "rows (1).csv", table("library", count, lat, ids=ids, name=name))
    assert len(held_by(load(edited).source)) == count


def counted(column, rows):
    return f"{column},name,lat,lon\n" + "".join(f"{number},{row}\n" for number, row in enumerate(rows, 1))


ROWS = ["A,62.1,25.7", "B,62.2,25.7", "C,62.3,25.7", "D,62.4,25.7"]


def test_a_portals_row_counter_is_no_identity(tmp_path):
    before = held_by(load(saved(tmp_path / "rows.csv", counted("_id", ROWS))).source)
    after = held_by(load(saved(tmp_path / "rows.csv", counted("_id", ROWS[::-1]))).source)
    assert {id: each.name for id, each in before.items()} == {id: each.name for id, each in after.items()}


def test_ids_that_turn_out_to_count_the_rows_are_asked_about(tmp_path):
    load(saved(tmp_path / "rows.csv", counted("id", ROWS)))
    with pytest.raises(Refusal, match=r"counted the rows.*--id-column"):
        load(saved(tmp_path / "rows.csv", counted("id", ROWS[::-1])))
    assert load(tmp_path / "rows.csv", id_column="none").counts == {"place": 4}


def test_a_refresh_that_has_lost_its_coordinates_is_held(publisher):
    text = "id;name;town;lat;lon\n1;Norte;Madrid;{}\n2;Sur;Madrid;{}\n"
    before = held_by(load(publisher.put("/pools.csv", text.format("40.48;-3.69", "40.35;-3.7"))).source)
    publisher.put("/pools.csv", text.format(";", ";"))
    with pytest.raises(Refusal, match="lost their positions"):
        running.run("pools")
    assert Source.objects.get().held
    assert held_by("pools") == before
    running.run("pools", force=True)
    assert held_by("pools")["1"].tags["geocoded"] == "town"
