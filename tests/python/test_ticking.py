import gc
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from decimal import Decimal

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import tapeline
from tapeline import PartitionedTable, TableError, TickingTable


def letters(text):
    return {"Letter": list(text), "Number": [ord(letter) for letter in text]}


def spelled(table):
    return "".join(pa.table(table)["Letter"].to_pylist())


def test_a_row_added_to_the_first_of_three_comes_before_the_seconds_and_no_key_moves():
    first = TickingTable(pl.DataFrame(letters("AB")))
    others = [TickingTable(pa.table(letters("C"))), TickingTable(pd.DataFrame(letters("DE")))]
    stacked = tapeline.stack(first, *others)
    before = dict(zip(stacked.keys(), spelled(stacked), strict=True))
    updates = []
    with stacked.listen(updates.append):
        assert first.add({"Number": 0, "Letter": "Z"}) == range(2, 3)
    assert isinstance(stacked.snapshot(), pl.DataFrame)
    assert spelled(stacked.snapshot()) == "ABZCDE"
    assert dict(zip(stacked.keys(), "ABZCDE", strict=True)) == before | {(0, 2): "Z"}
    assert stacked.keys() == sorted(stacked.keys())

    first.add(letters("Y"))
    [update] = updates
    assert (update.added.keys, update.added.table.rows()) == ([(0, 2)], [("Z", 0)])
    assert not update.changed
    assert not update.removed


def test_listeners_hear_of_changes_and_removals_even_if_nothing_is_kept():
    table = TickingTable(letters("ABC"))
    updates = []
    tapeline.stack(letters("S"), None, table).listen(updates.append)
    gc.collect()
    snapshot = table.snapshot()
    table.change([2, 0], letters("XY"))
    table.remove(1)
    assert (updates[0].changed.keys, spelled(updates[0].changed.table)) == ([(1, 0), (1, 2)], "YX")
    assert (updates[1].removed.keys, spelled(updates[1].removed.table)) == ([(1, 1)], "B")
    assert (table.keys(), spelled(table), spelled(snapshot)) == ([0, 2], "YX", "ABC")


def test_a_partitioned_table_stacks_constituents_as_they_are_added():
    first = TickingTable(letters("A"))
    partitioned = PartitionedTable(first.schema)
    stacked, added = partitioned.stack(), []
    stacked.listen(lambda update: added.extend(update.added.keys))
    partitioned.add(first)
    partitioned.add(pl.DataFrame(letters("CD")))
    first.add([{"Letter": "B", "Number": 1}])
    assert (spelled(stacked), len(stacked), len(partitioned.constituents)) == ("ABCD", 4, 2)
    assert added == [(0, 0), (1, 0), (1, 1), (0, 1)]
    assert spelled(tapeline.sort("Number", stacked.snapshot())) == "BACD"
    with pytest.raises(TableError, match="cannot hold itself"):
        partitioned.add(stacked)
    assert len(partitioned.constituents) == 2


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ({"Letter": "B"}, "no column 'Number'"),
        ({"Letter": "B", "Number": 1, "Nunber": 2}, "no column 'Nunber'"),
        ({"Letter": "B", "Number": 1.5}, "'Number' are not all int64"),
        ({"Letter": "B", "Number": Decimal("100.75")}, "would become 100"),
        ({"Letter": ["B"], "Number": pd.Series([1.5])}, "'Number' are not all int64"),
        ({"Letter": "B", "Number": 2**63}, "'Number' are not all int64"),
        ({"Letter": [1], "Number": [1]}, "'Letter' are not all string"),
        (pa.table({"Letter": ["B"], "Number": [[1]]}), "cast it, or drop it"),
    ],
)
def test_rows_that_do_not_fit_change_nothing(rows, message):
    table = TickingTable(letters("A"))
    with pytest.raises(TableError, match=message):
        table.add(rows)
    assert spelled(table) == "A"


def test_a_time_is_kept_exactly_or_refused():
    table = TickingTable(pa.schema({"t": pa.timestamp("us", "America/New_York")}))
    exact = pd.Timestamp("2026-03-09 09:30:00.000001", tz="America/New_York")
    naive = datetime(2026, 3, 9, 9, 30)
    for times in [naive], pd.Series([naive]), [exact + pd.Timedelta(1)]:
        with pytest.raises(TableError, match="'t' are not all timestamp"):
            table.add({"t": times})
    table.add({"t": [exact, exact.tz_convert("UTC")]})
    assert table.snapshot()["t"].to_pylist() == [exact, exact]


def test_an_error_in_a_listener_reaches_the_caller_after_the_others_are_told():
    table, updates = TickingTable(letters("A")), []
    table.listen(lambda _: 1 / 0)
    table.listen(updates.append)
    with pytest.raises(ZeroDivisionError):
        table.add(letters("B"))
    assert (len(updates), spelled(table)) == (1, "AB")


def test_threads_take_turns_and_each_hears_of_its_own_change():
    table, heard = TickingTable({"n": [-1]}), []

    def listener(update):
        time.sleep(0)  # It lets another thread in.
        heard.extend(update.added.table["n"].to_pylist())

    def add(n):
        table.add({"n": n})
        return n in heard

    table.listen(listener, initial=True)
    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(add, range(1000)))
    assert heard == table.snapshot()["n"].to_pylist()
    assert sorted(heard) == list(range(-1, 1000))
