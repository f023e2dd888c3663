"""What a user would do first, in a new environment and beside a generated market."""

import sys
from importlib.metadata import version
from pathlib import Path

import polars as pl

import tapeline

package = Path(tapeline.__file__).resolve().parent
assert package.is_relative_to(Path(sys.prefix).resolve()), package
assert (package / "py.typed").exists()
assert tapeline.__version__ == version("tapeline")

captures = ["market/nyse.pcap", "market/psx.pcap,venue=XPSX", "market/phlx.pcap,venue=XPHL"]
frame = pl.DataFrame(tapeline.read(captures)).with_columns(pl.col("^ts_.*$").cast(pl.Int64))
truth = pl.read_csv("market/truth.csv", schema=frame.schema)
assert len(truth) > 1000
assert frame.equals(truth.with_columns(pl.col("conditions", "flags").fill_null("")))
print(f"{package}: {len(frame):,} trades")
