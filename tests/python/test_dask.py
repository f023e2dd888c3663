"""A real cluster of worker processes. Run it in a network namespace that has only loopback."""

import json
import os
import signal
from datetime import date, timedelta
from pathlib import Path

import polars as pl
import pyarrow.parquet as pq
import pytest
from commands import eventually, rows_of, rows_of_csv, tapeline_command
from distributed import Client, LocalCluster

import tapeline


@pytest.fixture(scope="module")
def client():
    options = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
    with LocalCluster(host="127.0.0.1", **options) as cluster, Client(cluster) as connected:
        yield connected


def generated_days(count):
    days = {}
    for number in range(count):
        day = (date(2026, 3, 9) + timedelta(number)).isoformat()
        tapeline_command(
            "generate", "-o", day, "--date", day, "--seed", number + 1, "--events", 40000
        )
        days[day] = [
            f"{day}/nyse.pcap",
            f"{day}/psx.pcap,venue=XPSX",
            f"{day}/phlx.pcap,venue=XPHL",
        ]
    return days


def statuses(results):
    return [result.status for result in results.values()]


def files_in(folder):
    return {path: path.stat().st_mtime_ns for path in Path(folder).rglob("*") if path.is_file()}


def has_output_open(pid):
    try:
        return any(
            "/out/date=" in str(link.readlink()) for link in Path(f"/proc/{pid}/fd").iterdir()
        )
    except FileNotFoundError:
        return False


def test_twenty_days_with_a_worker_killed_midway_equal_twenty_local_merges(client):
    days = generated_days(20)
    victim = next(iter(client.run(os.getpid).values()))
    seen = []

    def caught_writing():
        os.kill(victim, signal.SIGSTOP)
        eventually(lambda: ") T" in Path(f"/proc/{victim}/stat").read_text())
        is_writing = has_output_open(victim)
        os.kill(victim, signal.SIGKILL if is_writing else signal.SIGCONT)
        return is_writing

    def kill_after_the_third(result):
        seen.append(result.date)
        if len(seen) == 3:
            eventually(caught_writing)

    results = tapeline.dask.merge_days(client, days, "out", progress=kill_after_the_third)

    assert sorted(seen) == list(results) == list(days)
    assert victim not in client.run(os.getpid).values()
    for day, inputs in days.items():
        local = tapeline_command("merge", *inputs, "--stats", "stats.json")
        path = Path(f"out/date={day}/trades.parquet").absolute()
        assert rows_of(pq.ParquetFile(path).read()) == rows_of_csv(local)
        assert tapeline.read_ledger(path) == results[day].ledger
        assert results[day].ledger["digest"] == json.loads(Path("stats.json").read_text())["digest"]
    assert len(files_in("out")) == 20
    counts = pl.scan_parquet("out").group_by("date").len().sort("date").collect()
    assert counts.rows() == [(date.fromisoformat(d), r.ledger["out"]) for d, r in results.items()]


def test_bad_days_do_not_stop_the_rest_and_a_rerun_does_only_what_is_left(client, capsys):
    days = generated_days(4)
    first, cut, missing, last = days
    whole = Path(f"{cut}/psx.pcap").read_bytes()
    Path(f"{cut}/psx.pcap").write_bytes(whole[:500_001])
    Path(f"{missing}/nyse.pcap").rename("elsewhere.pcap")
    with pytest.warns(tapeline.TapelineWarning, match="failed") as caught:
        results = tapeline.dask.merge_days(client, days, "out")
    assert statuses(results) == ["merged", "failed", "failed", "merged"]
    assert "allow_loss" in results[cut].error
    assert "nyse.pcap: cannot open" in results[missing].error
    assert len(caught) == 2
    assert sorted(path.name for path in Path("out").iterdir()) == [f"date={first}", f"date={last}"]
    assert "[4/4" in capsys.readouterr().err

    finished = files_in("out")
    Path("elsewhere.pcap").rename(f"{missing}/nyse.pcap")
    Path(f"{last}/nyse.pcap").unlink()
    with pytest.warns(tapeline.TapelineWarning, match=f"{cut}: .*psx.pcap"):
        results = tapeline.dask.merge_days(client, days, "out", allow_loss=True, memory="64MiB")
    assert statuses(results) == ["skipped", "merged", "merged", "skipped"]
    assert finished.items() <= files_in("out").items()

    Path(f"{cut}/psx.pcap").write_bytes(whole)
    del days[last]
    assert statuses(tapeline.dask.merge_days(client, days, "out")) == [
        "skipped",
        "merged",
        "skipped",
    ]
    assert (
        statuses(tapeline.dask.merge_days(client, days, "out", where="size > 1")) == ["merged"] * 3
    )


def test_a_day_is_merged_again_if_a_file_changes_and_never_from_only_some_of_its_files(client):
    [day] = generated_days(1)
    days = {day: [f"{day}/p*.csv", f"{day}/nyse.pcap,symbol_map={day}/nyse_symbols.txt"]}

    def rerun():
        return tapeline.dask.merge_days(client, days, "out", progress=False)[day]

    whole = rerun().ledger["out"]
    for name in "psx.csv", "nyse_symbols.txt":
        changed = Path(day, name)
        changed.write_bytes(changed.read_bytes().replace(b"XPSX", b"XBOS"))
        assert [rerun().status, rerun().status] == ["merged", "skipped"]
    Path(day, "phlx.csv").unlink()
    assert rerun().status == "skipped"
    Path(day, "psx.csv").touch()
    with pytest.warns(tapeline.TapelineWarning, match=r"phlx\.csv has gone.*left as it was"):
        assert rerun().status == "failed"
    assert len(pl.read_parquet("out")) == whole


@pytest.mark.parametrize(
    ("days", "options", "message"),
    [
        ({"../x": "a.pcap"}, {}, "is not a day"),
        ({"2026-03-09": "a.pcap", date(2026, 3, 9): "b.pcap"}, {}, "given twice"),
        ({"2026-03-09": "a.pcap"}, {"reorder": "soon"}, "reorder: 'soon'"),
        ({"2026-03-09": "a.pcap"}, {"rejects": "bad.csv"}, "every day would replace"),
    ],
)
def test_mistakes_are_refused_before_any_task(client, days, options, message):
    with pytest.raises(tapeline.UsageError, match=message):
        tapeline.dask.merge_days(client, days, "out", **options)


def test_days_of_the_nbbo_are_named_for_it(client):
    days = generated_days(1)
    for status in ("merged", "skipped"):
        results = tapeline.dask.merge_days(client, days, "out", as_="nbbo", progress=False)
        assert statuses(results) == [status]
    expected = rows_of_csv(tapeline_command("merge", *days["2026-03-09"], "--as", "nbbo"))
    assert rows_of(pq.read_table("out/date=2026-03-09/nbbo.parquet", partitioning=None)) == expected
