import csv
import io

import pytest

import modsearch as ms
from modsearch.formats.order import order_csv, order_text
from modsearch.formats.parts_list import parts_csv
from tests.formats.exported import database

IDS = "X-base,X5-1,X5-tube-325-180,X5-4,X5-tube-325-90,X5-1,X5-tube-175-0,X5-1,X-tool"


def rows(text):
    return list(csv.DictReader(io.StringIO(text)))


def test_twists_of_one_tube_are_one_part():
    arm = database("hebi").assemble(IDS)
    *parts, total = rows(order_csv(arm))
    assert [(row["part"], row["quantity"], row["cut_length_mm"], row["places"]) for row in parts] == [
        ("X5-1", "3", "", "2; 6; 8"),
        ("X5-tube-325", "2", "299.6", "3 (twist 180°); 5 (twist 90°)"),
        ("X5-4", "1", "", "4"),
        ("X5-tube-175", "1", "149.6", "7 (twist 0°)"),
    ]
    assert float(total["cost"]) == sum(float(row["cost"]) for row in parts) == 3 * 2500 + 2600 + 2 * 232.5 + 217.5
    assert total["currency"] == "USD" and "All costs are estimates" in order_text(arm)
    steps = order_text(arm).split("from the base")[1].strip().splitlines()[1:]
    assert len(steps) == 9 and steps[4].split()[:3] == ["5", "X5-tube-325", "90°"] and "joint3" in steps[5]


def test_the_released_columns_and_rows_stay():
    found = rows(parts_csv(database("hebi").assemble(IDS)))
    assert ",".join(found[0]).startswith("id,name,kind,quantity,unit_mass_kg,unit_cost,mass_kg,cost,estimated,")
    assert [row["id"] for row in found] == list(dict.fromkeys(IDS.split(",")))


def test_own_numbers_and_currency_survive_saving(tmp_path):
    cup = {"id": "cup", "inlet": "X-output", "tcp": {}, "cost": 9, "part": "=cup", "part_number": "007", "twist": 0}
    ms.save_db(mine := ms.make_db(extends="hebi", currency="CHF", modules=[cup]), tmp_path / "db.yaml")
    saved = ms.load_db(tmp_path / "db.yaml")
    assert [module.purchase for module in saved] == [module.purchase for module in mine]
    actuator, own, _ = rows(order_csv(saved.assemble("X-base,X5-1,cup")))
    assert (actuator["currency"], own["part"], own["part_number"]) == ("CHF", "'=cup", "007")
    with pytest.warns(ms.ModsearchWarning, match="'cup' is in CHF, and is taken unconverted as EUR"):
        ms.make_db(extends=[mine], currency="EUR")
