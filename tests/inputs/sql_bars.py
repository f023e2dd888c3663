"""Bars as SQLite computes them by the rules of docs/reference/bars.md, where no id is reused."""

import contextlib
import sqlite3
from decimal import Decimal

TICKS = 10**6  # In a dollar.
PRICES = ("open", "high", "low", "close")

QUERY = """
WITH amendments AS MATERIALIZED (
  SELECT t.rowid AS target, a.rowid AS place, a.kind, a.price, a.size, a.conditions
  FROM tape a JOIN tape t USING (venue, symbol, id)
  WHERE t.kind IN ('trade', 'cross') AND a.rowid > t.rowid
    AND (NOT :live OR a.time / :interval = t.time / :interval)
    AND CASE a.kind
      WHEN 'cancel' THEN coalesce(a.price = t.price, 1) AND coalesce(a.size = t.size, 1)
      WHEN 'correction' THEN a.price IS NOT NULL OR t.kind = 'cross' END
), corrections AS (
  SELECT target, max(place), price, size, conditions FROM amendments
  WHERE kind = 'correction' GROUP BY target
), standing AS (
  SELECT t.rowid AS place, time, venue, symbol, id, t.kind, coalesce(c.price, t.price) AS price,
    coalesce(c.size, t.size) AS size, coalesce(nullif(c.conditions, ''), t.conditions) AS codes
  FROM tape t LEFT JOIN corrections c ON c.target = t.rowid
  WHERE t.kind IN ('trade', 'cross')
    AND t.rowid NOT IN (SELECT target FROM amendments WHERE kind = 'cancel')
), judged AS MATERIALIZED (
  SELECT *, time / :interval * :interval AS start, CASE
    WHEN :all OR venue = 'GLBX' THEN 'close'
    WHEN venue = 'XPHL' THEN
      CASE WHEN codes IN ('u', 'v') THEN 'volume' WHEN codes IN ('B', 'F') THEN 'range'
      ELSE 'close' END
    WHEN kind = 'cross' AND length(codes) = 1 AND venue IN ('XNAS', 'XBOS', 'XPSX') THEN 'close'
    WHEN codes = '' THEN
      iif(kind = 'cross' OR size >= 100 OR venue = 'IEXG' OR :taq, 'close', 'volume')
    WHEN codes GLOB '*[MQ9]*' AND codes NOT GLOB '*[O56]*' THEN 'nothing'
    WHEN codes GLOB '*[ITUCNRHV7W]*' OR (codes GLOB '*B*' AND codes NOT GLOB '[@Y]*') THEN 'volume'
    WHEN codes GLOB '*[ZP4G]*' THEN 'range'
    ELSE 'close' END AS sets
  FROM standing WHERE price IS NOT NULL
), ranked AS (
  SELECT *, iif(sets = 'volume', NULL, price) AS eligible,
    row_number() OVER (PARTITION BY start, symbol ORDER BY sets = 'volume', time, place) AS first,
    row_number() OVER (PARTITION BY start, symbol ORDER BY sets != 'close', time DESC, place DESC)
      AS last
  FROM judged WHERE sets != 'nothing'
)
SELECT start, symbol, max(iif(first = 1, eligible, NULL)), max(eligible), min(eligible),
  coalesce(max(iif(last = 1 AND sets = 'close', price, NULL)), max(iif(first = 1, eligible, NULL))),
  sum(size), sum(price * size)
FROM ranked GROUP BY start, symbol ORDER BY start, symbol
"""


def ticks(text):
    if not text:
        return None
    exact = Decimal(text) * TICKS
    assert exact == int(exact), text
    return int(exact)


def bars_by_sql(trades, interval, *, live=False, every_print=False, taq=False):
    """Takes rows with the tape's columns, in its order."""
    with contextlib.closing(sqlite3.connect(":memory:")) as database:
        database.execute(
            "CREATE TABLE tape(time, venue, symbol, id, kind, price, size, conditions)"
        )
        database.executemany(
            "INSERT INTO tape VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
            (
                (
                    int(row["ts_event"]),
                    *(row[name] for name in ("venue", "symbol", "trade_id", "kind")),
                    ticks(row["price"]),
                    int(row["size"]) if row["size"] else None,
                    row["conditions"],
                )
                for row in trades
            ),
        )
        found = database.execute(
            QUERY, {"interval": interval, "live": live, "all": every_print, "taq": taq}
        ).fetchall()
    # The vwap is in billionths of a dollar, with a half rounded up.
    return [
        (*bar, volume, (2000 * turnover + volume) // (2 * volume))
        for *bar, volume, turnover in found
    ]


def bars_in(run):
    return [
        (
            int(row["time"]),
            row["symbol"],
            *(ticks(row[name]) for name in PRICES),
            int(row["volume"]),
            int(Decimal(row["vwap"]) * 10**9),
        )
        for row in run.rows()
    ]
