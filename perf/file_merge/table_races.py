"""The races on text tables."""

from pathlib import Path

from file_merge import checks
from file_merge.race import Race, Setup
from file_merge.tables import FILE_COUNT, Style, compress
from file_merge.targets import FasterThan, SmallerThan


def merge(setup: Setup) -> Race:
    inputs = setup.tables.write(setup.rows, "sorted", "plain")
    bare = setup.tables.write(setup.rows, "sorted", "bare")
    expected = checks.reference_digest(inputs, presorted=True)
    check = checks.is_table(expected)
    return Race(
        f"{setup.rows:,} rows in {FILE_COUNT} sorted files",
        [
            setup.tapeline("Tapeline", inputs, check),
            setup.tool(
                "sort -m", [*checks.SORT_BY_TIME, "-m", *bare], checks.is_bare_table(expected)
            ),
            setup.peer("Polars merge_sorted", "polars-merge", inputs, check),
            *setup.sorting_peers(inputs, check),
            setup.tool("cat (the floor)", ["cat", *inputs], checks.is_concatenation(inputs)),
        ],
        [FasterThan("sort -m", 2.2), FasterThan("Polars", 5), SmallerThan("Tapeline", 64)],
    )


def shuffled(setup: Setup) -> Race:
    inputs = setup.tables.write(setup.rows, "shuffled", "plain")
    bare = setup.tables.write(setup.rows, "shuffled", "bare")
    expected = checks.reference_digest(inputs, presorted=False)
    check = checks.is_table(expected)
    return Race(
        f"{setup.rows:,} rows in {FILE_COUNT} shuffled files",
        [
            setup.tapeline("Tapeline", inputs, check),
            setup.tool(
                "sort -S 256M",
                [*checks.SORT_BY_TIME, "-S", "256M", *bare],
                checks.is_bare_table(expected),
            ),
            *setup.sorting_peers(inputs, check),
        ],
        [SmallerThan("Tapeline", 512)],
    )


def scale(setup: Setup) -> Race:
    contenders = []
    for rows in (setup.rows, 10 * setup.rows):
        inputs = setup.tables.write(rows, "sorted", "plain")
        check = checks.is_table(checks.reference_digest(inputs, presorted=True))
        contenders.append(setup.tapeline(f"{rows:,} rows", inputs, check))
    return Race(
        f"Tapeline on {FILE_COUNT} sorted files, and on ten times as much",
        contenders,
        [SmallerThan(contender.name, 64) for contender in contenders],
    )


def shapes(setup: Setup) -> Race:
    def styled(style: Style) -> list[Path]:
        return setup.tables.write(setup.rows, "sorted", style)

    plain, iso = styled("plain"), styled("iso")
    nearly = setup.tables.write(setup.rows, "nearly", "plain")
    expected = checks.reference_digest(plain, presorted=True)
    same_rows = checks.is_table(expected)
    iso_rows = checks.is_table(checks.reference_digest(iso, presorted=True))
    nearly_rows = checks.is_table(checks.reference_digest(nearly, presorted=False))
    return Race(
        f"Tapeline on {setup.rows:,} rows in other shapes",
        [
            setup.tapeline("plain", plain, same_rows),
            setup.tapeline("ISO 8601 times", iso, iso_rows),
            setup.tapeline("semicolons", styled("semicolons"), same_rows),
            setup.tapeline("every field quoted", styled("quoted"), same_rows),
            setup.tapeline("CRLF", styled("crlf"), same_rows),
            setup.tapeline("gzip in", compress(plain, "gzip", ".gz"), same_rows),
            setup.tapeline("zstd in", compress(plain, "zstd", ".zst"), same_rows),
            setup.tapeline("2% of rows late", nearly, nearly_rows),
            setup.tapeline("--as trades", plain, checks.is_trades(plain), "--as", "trades"),
            setup.tapeline(
                "JSON Lines out", plain, checks.is_json_lines(expected), suffix=".jsonl"
            ),
        ],
        [],
    )
