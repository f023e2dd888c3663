"""The files that the examples take for granted, made from a small synthetic market."""

import atexit
import functools
import shutil
import subprocess
import tempfile
from pathlib import Path

from pages import GUIDES, ROOT, blocks

# Those that begin with nothing but a checkout.
SELF_SUFFICIENT = ("generate.md", *(guide.name for guide in GUIDES))

RECIPE = """
tapeline() { "$TAPELINE" "$@"; }
tapeline generate -o market --events 5000
cp market/nyse.pcap market/psx.pcap .
cp market/nyse_symbols.txt map.txt
mkdir nyse trades day days
cp -r market examples/
tapeline merge nyse.pcap -o nyse.pcap.zst -o nyse/0930.pcap.zst -o a.pcap
tapeline merge psx.pcap -o b.pcapng
tapeline merge nyse.pcap psx.pcap,venue=XPSX -o day.tape -o day-1.tape
tapeline merge nyse.pcap -o XNYS.csv.gz -o trades/nyse.csv.gz -o days/1.csv.gz -o day/nyse.csv
tapeline merge psx.pcap,venue=XPSX -o XPSX.csv.gz -o trades/psx.csv.gz -o days/2.csv.gz -o b.csv
tapeline generate -o 2020 --events 1000 --date 2020-01-30 --venues psx --formats day-file
gzip <2020/01302020.PSX_ITCH_50 >01302020.NASDAQ_ITCH50.gz
gzip EQY_US_ALL_TRADE_20200130
"""

TEXTS = {
    "fills.csv": "time,Unit Price\n2026-03-09 09:29:00,11\n2026-03-09 09:31:00,10.75\n",
    "lobster.csv": "34200.1,1,7,100,2301500,-1\n34200.25,4,7,40,2301500,-1\n",
    "EQY_US_ALL_TRADE_20200130": (
        "Time|Exchange|Symbol|Sale Condition|Trade Volume|Trade Price|Trade Correction Indicator\n"
        "093000417837001|N|BRK B| F  |100|225.25|00\n"
        "END|20200130|1||||\n"
    ),
}


def first_job():
    return next(block.text for block in blocks("toml") if block.place == "jobs.md, Job files")


@functools.cache
def originals():
    folder = Path(tempfile.mkdtemp())
    atexit.register(shutil.rmtree, folder)
    shutil.copytree(ROOT / "examples", folder / "examples", ignore=shutil.ignore_patterns("market"))
    for name, text in (TEXTS | {"job.toml": first_job()}).items():
        (folder / name).write_text(text)
    made = subprocess.run(["bash", "-ec", RECIPE], cwd=folder, capture_output=True, text=True)
    assert made.returncode == 0, made.stderr
    return folder


def furnish(folder, page):
    if page not in SELF_SUFFICIENT:
        shutil.copytree(originals(), folder, dirs_exist_ok=True)
