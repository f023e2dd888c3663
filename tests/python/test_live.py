import os
import re
import signal
import subprocess
import sys
import textwrap
import threading
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from commands import eventually, rows_of, rows_of_csv, tapeline_command

import tapeline

FEED = "udp://127.0.0.1:0,feed=itch,venue=XPSX,date=2026-03-09"
pytestmark = pytest.mark.filterwarnings("ignore:.*its socket holds only")


def send_psx(market, listening):
    address = re.search(r"udp://[\d.:]+", listening)[0]
    tapeline_command("replay", market / "psx.pcap", "-o", address, "--speed", "20")


def without_arrival(rows):
    return [row | {"ts_recv": None} for row in rows]


def test_a_live_feed_is_read_as_it_comes_and_stop_ends_it(market):
    expected = without_arrival(rows_of_csv((market / "psx.csv").read_text()))
    batches = []
    with tapeline.read(FEED, max_ahead="off") as tape:
        send_psx(market, tape.listening)
        for batch in tape:
            batches.append(batch)
            if sum(map(len, batches)) == len(expected):
                tape.stop()
        with pytest.raises(tapeline.UsageError, match="read only once"):
            tape.to_arrow()
    assert without_arrival(rows_of(pa.Table.from_batches(batches))) == expected
    assert tape.ledger["out"] == len(expected)


def test_other_threads_run_while_it_waits():
    os.mkfifo("pipe")
    tape, tables = tapeline.read("pipe"), []
    reader = threading.Thread(target=lambda: tables.append(tape.to_arrow()))
    reader.start()
    with Path("pipe").open("w") as pipe:  # It opens once the other thread is reading.
        pipe.write("time,symbol,price,size\n2026-03-09T14:30:00Z,IBM,1.5,100\n")
    reader.join()
    assert tables[0]["symbol"].to_pylist() == ["IBM"]


def started(source, reading):
    program = f"""
import signal, polars, pyarrow, tapeline
signal.signal(signal.SIGINT, signal.default_int_handler)
tape = tapeline.read({source!r}, max_ahead="off")
try:
    print(tape.listening, flush=True)
    {reading}
except KeyboardInterrupt:
    print("interrupted")
"""
    child = subprocess.Popen([sys.executable, "-c", program], stdout=subprocess.PIPE, text=True)
    return child, child.stdout.readline()


def press_ctrl_c(child):
    # Its main thread waits on the engine's condition variable.
    eventually(lambda: Path(f"/proc/{child.pid}/stat").read_text().split(") ")[1][0] == "S")
    child.send_signal(signal.SIGINT)
    try:
        assert child.communicate(timeout=60)[0] == "interrupted\n"
    finally:
        child.kill()
    assert child.returncode == 0


@pytest.mark.parametrize("source", [FEED, "pipe"])
@pytest.mark.parametrize("reading", ["list(tape)", "polars.DataFrame(tape)", "pyarrow.table(tape)"])
def test_ctrl_c_reaches_the_program_while_the_input_is_silent(source, reading):
    os.mkfifo("pipe")
    press_ctrl_c(started(source, reading)[0])


def test_ctrl_c_keeps_the_parquet_file_of_a_live_feed(market):
    child, listening = started(FEED, "tape.to_parquet('live.parquet')")
    send_psx(market, listening)
    press_ctrl_c(child)
    expected = without_arrival(rows_of_csv((market / "psx.csv").read_text()))
    assert without_arrival(rows_of(pq.read_table("live.parquet"))) == expected


ENDINGS = {
    "a daemon thread is reading": f"""
        tape = tapeline.read({FEED!r})
        for read in list, pyarrow.table:
            threading.Thread(target=lambda: suppressed(read, tape), daemon=True).start()
        time.sleep(0.1)""",
    "a daemon thread has just read to the end": """
        at_end, closed = threading.Event(), threading.Event()
        commit = tapeline._run.Run.commit
        tapeline._run.Run.commit = lambda run: (at_end.set(), closed.wait(), commit(run))
        reader = threading.Thread(target=list, args=[tapeline.read(sys.argv[1])], daemon=True)
        reader.start()
        at_end.wait()
        tapeline._run._native.end_visits = lambda: (closed.set(), reader.join())""",
    "a daemon thread is sorting": """
        table = pyarrow.table({"n": pyarrow.arange(0, 300_000)})
        def work():
            while True:
                tapeline.sort("n", table)
        threading.Thread(target=work, daemon=True).start()
        time.sleep(0.1)""",
    "a forked child has a copy of a pass": """
        batches = iter(tapeline.read(sys.argv[1], batch_rows=10))
        next(batches)
        if os.fork() == 0:
            sys.exit()
        assert os.wait()[1] == 0
        assert len(list(batches)) > 100""",
}


@pytest.mark.parametrize("ending", ENDINGS)
def test_python_exits_cleanly_while(ending, market):
    program = """
import contextlib, os, sys, threading, time, pyarrow, tapeline
def suppressed(read, tape):
    with contextlib.suppress(OSError):
        read(tape)
""" + textwrap.dedent(ENDINGS[ending])
    command = [sys.executable, "-c", program, market / "psx.csv"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert (done.returncode, "Traceback" in done.stderr) == (0, False), done.stderr
