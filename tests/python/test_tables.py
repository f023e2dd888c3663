import math
import random
from datetime import date, time, timedelta
from decimal import Decimal

import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import tapeline

FIRST = {"Letter": ["A", "D", "E"], "Number": [3, 4, 7]}
SECOND = {"Number": [1, 2, 5], "Letter": ["B", "C", "D"]}
MERGED = {"Letter": list("ABCDDE"), "Number": [3, 1, 2, 4, 5, 7]}
LIBRARIES = [pa.table, pl.DataFrame, pd.DataFrame]


def as_dict(table):
    return pa.table(table).to_pydict()


@pytest.mark.parametrize("first", LIBRARIES)
@pytest.mark.parametrize("second", LIBRARIES)
def test_any_libraries_mix_and_the_result_is_of_the_first(first, second):
    a, b = first(FIRST), second(SECOND)
    for result in (
        tapeline.merge_sorted("Letter", [a, b]),
        tapeline.merge_sorted("Letter", a, b),
        tapeline.sort("Letter", tapeline.stack(a, None, b)),
        tapeline.sort("Letter", (table for table in [None, a, b])),
    ):
        assert type(result) is type(a)
        assert list(as_dict(result).items()) == list(MERGED.items())


def test_parquet_files_are_read_and_replaced_whole(tmp_path):
    pq.write_table(pa.table(FIRST), "a.parquet", row_group_size=2)
    pl.DataFrame(SECOND).write_parquet("b.parquet")
    merged = tapeline.merge_sorted(
        "Letter", "a.parquet", tmp_path / "b.parquet", output="a.parquet"
    )
    assert merged.to_pydict() == pq.read_table("a.parquet").to_pydict() == MERGED
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.parquet", "b.parquet"]
    (tmp_path / "c.csv").write_text("Letter\nA\n")
    for path in ("c.csv", "missing.parquet", "s3://bucket/key"):
        with pytest.raises(tapeline.InputError, match=f"^{path}: cannot read it as Parquet"):
            tapeline.stack(path)


def text(rng):
    return "".join(rng.choices("aé\0z", k=rng.choice([0, 1, 2, 9, 30])))


ORDERED = {
    pa.bool_(): lambda rng: rng.random() < 0.5,
    pa.int8(): lambda rng: rng.randint(-128, 127),
    pa.uint16(): lambda rng: rng.getrandbits(16),
    pa.uint32(): lambda rng: rng.getrandbits(32),
    pa.int64(): lambda rng: rng.choice([-(2**63), 2**63 - 1, rng.randint(-9, 9)]),
    pa.uint64(): lambda rng: rng.getrandbits(64),
    pa.float16(): lambda rng: rng.randint(-99, 99) / 4,
    pa.float32(): lambda rng: rng.randint(-99, 99) / 8,
    pa.float64(): lambda rng: rng.choice([0.0, -0.0, math.inf, -math.inf, rng.gauss(0, 1)]),
    pa.date32(): lambda rng: date(1970, 1, 1) + timedelta(rng.randint(-9, 9)),
    pa.time32("s"): lambda rng: time(rng.randrange(24)),
    pa.timestamp("us", "UTC"): lambda rng: rng.randint(-(10**15), 10**15),
    pa.duration("ms"): lambda rng: rng.randint(-99, 99),
    pa.decimal128(38, 2): lambda rng: Decimal(rng.randint(-(10**25), 10**25)).scaleb(-2),
    pa.decimal256(50, 0): lambda rng: Decimal(rng.randint(-3, 3)),
    pa.string(): text,
    pa.large_string(): text,
    pa.string_view(): text,
    pa.binary(): lambda rng: rng.randbytes(rng.randrange(3)),
    pa.binary(3): lambda rng: rng.randbytes(3),
    pa.dictionary(pa.int8(), pa.string()): lambda rng: str(rng.randrange(100)),
}
UNORDERED = {
    pa.null(): lambda _: None,
    pa.list_(pa.string()): lambda rng: [text(rng)] * rng.randrange(3),
    pa.struct({"a": pa.int8()}): lambda rng: {"a": rng.randrange(9)},
    pa.uuid(): lambda rng: rng.randbytes(16),
}


def ragged(values, kind, rng):
    """In chunks that start at odd places in their buffers."""
    cuts = [0, *sorted(rng.choices(range(len(values) + 1), k=2)), len(values)]
    chunks = [pa.array([None] * 3 + values[a:b], kind)[3:] for a, b in zip(cuts, cuts[1:])]  # noqa: B905, RUF007
    return pa.chunked_array(chunks, kind)


@pytest.mark.parametrize("key_type", ORDERED, ids=str)
def test_random_tables_of_every_type_equal_a_stable_sort_of_their_rows(key_type):
    rng = random.Random(str(key_type))
    tables = []
    for rows in (rng.randrange(60), 0, 1, rng.randrange(200), 70):
        keys = sorted(ORDERED[key_type](rng) for _ in range(rows))
        columns = {"key": ragged(keys, key_type, rng)}
        for kind, make in (ORDERED | UNORDERED).items():
            values = [make(rng) if rng.random() < 0.8 else None for _ in range(rows)]
            columns[str(kind)] = ragged(values, kind, rng)
        tables.append(pa.table(columns))
    rows = [row for table in tables for row in table.to_pylist()]
    assert tapeline.stack(tables).to_pylist() == rows

    merged = tapeline.merge_sorted("key", tables)
    merged.validate(full=True)
    assert merged.to_pylist() == sorted(rows, key=lambda row: row["key"])
    assert tapeline.sort("key", tables).to_pylist() == merged.to_pylist()

    name = str(key_type)
    known = sorted((r for r in rows if r[name] is not None), key=lambda r: r[name], reverse=True)
    descending = tapeline.sort(name, tables, descending=True)
    assert descending.to_pylist() == known + [row for row in rows if row[name] is None]


def test_a_large_merge_equals_polars_stable_sort():
    rows = pl.int_range(400_000, eager=True)
    whole = pl.DataFrame({"row": rows, "time": rows.hash(1) % 5000})
    whole = whole.with_columns(name=pl.col("row").cast(pl.String) + " and some long text")
    tables = [part.sort("time", maintain_order=True) for part in whole.iter_slices(50_000)]
    expected = whole.sort("time", maintain_order=True)
    assert tapeline.merge_sorted("time", tables).equals(expected)
    assert tapeline.sort("time", whole).equals(expected)
    by_two = tapeline.sort(["time", "name"], whole, descending=[False, True])
    assert by_two.equals(whole.sort("time", "name", descending=[False, True]))


def test_polars_types_come_back_as_they_went():
    schema = {"side": pl.Enum(["S", "B"]), "venue": pl.Categorical, "legs": pl.List(pl.String)}
    a = pl.DataFrame([["S", "B"], ["X", "Y"], [["a"], None]], schema, orient="col")
    b = pl.DataFrame([["S"], ["A"], [[]]], schema, orient="col")
    merged = tapeline.merge_sorted("side", a, b)
    assert merged.schema == a.schema
    assert merged.rows() == [("S", "X", ["a"]), ("S", "A", []), ("B", "Y", None)]
    assert tapeline.sort("venue", a, b)["venue"].to_list() == ["A", "X", "Y"]


def test_pandas_keeps_its_types_and_a_named_index():
    def frame(nanoseconds, ids, venue):
        index = pd.to_datetime(nanoseconds, unit="ns", utc=True).rename("time")
        return pd.DataFrame({"id": pd.array(ids, "UInt64"), "venue": venue}, index)

    frames = [frame([1, 3], [2**64 - 1, None], "X"), frame([2], [7], "Y")]
    merged = tapeline.merge_sorted("time", frames)
    pd.testing.assert_frame_equal(merged, pd.concat(frames).sort_index())

    numbered = pd.DataFrame({"n": [5, 1, 3]})
    stacked = tapeline.stack(numbered, numbered[numbered.n != 1])
    pd.testing.assert_frame_equal(stacked, pd.DataFrame({"n": [5, 1, 3, 5, 3]}))
    with_null = tapeline.stack(numbered, pa.table({"n": [2**62 + 1, None]}))
    assert with_null.n[3] == 2**62 + 1


def test_a_folder_is_one_table_only_if_its_files_agree(tmp_path):
    for number, columns in enumerate([{"k": [1]}, {"k": [2]}, {"k": [3], "extra": ["x"]}]):
        assert not number or tapeline.stack(tmp_path)["k"].to_pylist() == [1, 2][:number]
        pq.write_table(pa.table(columns), f"{number}.parquet")
    with pytest.raises(tapeline.TableError, match="only one has 'extra' of string"):
        tapeline.stack(tmp_path)


def test_times_that_are_objects_keep_their_nanoseconds():
    times = [pd.Timestamp("2026-03-09 09:30:00.123456789", tz="UTC"), None]
    for table in {"t": times}, pd.DataFrame({"t": times}, dtype=object):
        assert pa.table(tapeline.stack(table))["t"].to_pylist() == times


def test_a_range_that_pandas_stored_is_not_put_on_rows_that_moved():
    pd.DataFrame({"n": [2, 1]}, pd.RangeIndex(5, 7, name="id")).to_parquet("a.parquet")
    assert tapeline.sort("n", "a.parquet").to_pandas().index.tolist() == [0, 1]


def test_names_that_polars_takes_for_patterns_and_types_that_pyarrow_cannot_take():
    frame = pl.DataFrame({"*": ["b", "a"], "^a.*$": [1, 2], "ab": ["x", "y"]})
    assert tapeline.sort("*", frame).rows() == [("a", 2, "y"), ("b", 1, "x")]
    table = pa.table({"n": [2, 1], "l": pa.array([["a"], []], pa.list_(pa.string_view()))})
    assert tapeline.sort("n", table).to_pydict() == {"n": [1, 2], "l": [[], ["a"]]}


def test_the_row_that_is_unsorted_or_null_is_named():
    with pytest.raises(tapeline.KeyOrderError, match=r"table 2, row 2 .*there: 5, 4\.") as caught:
        tapeline.merge_sorted("t", pa.table({"t": [1]}), pl.DataFrame({"t": [1, 5, 4]}))
    assert (caught.value.table, caught.value.row) == (1, 2)
    for keys in ([None], ["a", None]):
        with pytest.raises(tapeline.KeyOrderError, match=f"row {len(keys) - 1} .* is null"):
            tapeline.merge_sorted("t", pa.table({"t": keys}))


def ordered(*categories):
    return pd.DataFrame({"t": pd.Categorical(["a"], categories, ordered=True)})


@pytest.mark.parametrize(
    ("tables", "message"),
    [
        ([], "no table to merge"),
        ([{"t": [1]}, None], "table 2 is null"),
        ([{"t": [1]}, {"t": [1.0]}], "'t' is float64 in table 2 and int64 in table 1"),
        ([{"t": [1]}, {"t": [1], "u": [1]}], "table 1 has no column 'u'"),
        ([{"time": [1]}], "no column 't'. The columns are 'time'"),
        ([{"t": [[1]]}], "has no order"),
        ([pa.table([[1], [2]], names=["t", "t"])], "two columns are named 't'"),
        ([pd.DataFrame({"t": [1, "a"]})], "table 1 does not fit"),
        ([pl.DataFrame({"t": pl.Series([object()], dtype=pl.Object)})], "'t' is Object"),
        ([ordered("a", "b"), ordered("b", "a")], "categories that differ"),
        ([tapeline.TickingTable({"t": [1]})], "table 1 is ticking"),
    ],
)
def test_merge_sorted_says_why_it_refuses(tables, message):
    with pytest.raises(tapeline.TableError, match=message):
        tapeline.merge_sorted("t", tables)


def test_other_mistakes_are_explained():
    with pytest.raises(tapeline.TableError, match="no table to stack"):
        tapeline.stack(None, None)
    with pytest.raises(TypeError, match="collect"):
        tapeline.stack(pl.LazyFrame(FIRST))
    with pytest.raises(TypeError, match="key comes first"):
        tapeline.sort(pa.table(FIRST), "Letter")
