"""Usage: peers.py METHOD OUTPUT INPUT...

Merges the inputs with Polars or DuckDB, on every core, and prints the seconds that it took once
the library was loaded. Each is told the schema, and keeps prices as text so as not to alter them.
"""

import sys
import time
from collections.abc import Callable


def polars_job(inputs: list[str], output: str, *, presorted: bool) -> Callable[[], object]:
    import polars as pl

    schema = {
        "ts": pl.Int64,
        "symbol": pl.String,
        "price": pl.String,
        "size": pl.Int32,
        "venue": pl.String,
        "id": pl.Int64,
    }

    def merged(paths: list[str]) -> pl.LazyFrame:
        if len(paths) == 1:
            return pl.scan_csv(paths[0], schema=schema, quote_char=None)
        half = len(paths) // 2
        return merged(paths[:half]).merge_sorted(merged(paths[half:]), "ts", maintain_order=True)

    def stably_sorted() -> pl.LazyFrame:
        return pl.scan_csv(inputs, schema=schema, quote_char=None).sort("ts", maintain_order=True)

    return lambda: (merged(inputs) if presorted else stably_sorted()).sink_csv(
        output, quote_style="never"
    )


def duckdb_job(inputs: list[str], output: str) -> Callable[[], object]:
    import duckdb

    connection = duckdb.connect()
    connection.execute("SET enable_progress_bar = false")
    # Its sort is not stable. The ids rise within a file, which spares it numbering the rows.
    query = """
        COPY (
            SELECT * FROM read_csv($inputs, header = true, auto_detect = false, columns = {
                ts: 'BIGINT', symbol: 'VARCHAR', price: 'VARCHAR',
                size: 'INTEGER', venue: 'VARCHAR', id: 'BIGINT'})
            ORDER BY ts, file_index, id
        ) TO $output (FORMAT csv, HEADER)
    """
    return lambda: connection.execute(query, {"inputs": inputs, "output": output})


def main() -> None:
    method, output, *inputs = sys.argv[1:]
    if method == "duckdb":
        job = duckdb_job(inputs, output)
    else:
        job = polars_job(inputs, output, presorted=method == "polars-merge")
    start = time.perf_counter()
    job()
    print(time.perf_counter() - start)


if __name__ == "__main__":
    main()
