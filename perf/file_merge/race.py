"""What a race is made of."""

from dataclasses import dataclass
from pathlib import Path

from file_merge import checks
from file_merge.measure import Contender
from file_merge.tables import Tables
from file_merge.targets import Target


@dataclass(frozen=True)
class Race:
    """The others' times are compared with the first contender's."""

    title: str
    contenders: list[Contender]
    targets: list[Target]


@dataclass(frozen=True)
class Setup:
    program: str
    python: str
    tables: Tables
    rows: int
    baseline: str | None

    def peer_program(self, name: str) -> Path:
        """They are built beside the generator of tables."""
        return self.tables.generator.with_name(name)

    def tapeline(
        self, name: str, inputs: list[Path], check: checks.Check, *flags: str, suffix: str = ".csv"
    ) -> Contender:
        output = self.tables.directory / f"output{suffix}"
        return Contender(
            name, [self.program, "merge", *inputs, *flags, "-o", output], output, check
        )

    def tool(self, name: str, command: list[str | Path], check: checks.Check) -> Contender:
        output = self.tables.directory / "output.csv"
        return Contender(name, command, output, check, writes_to_stdout=True)

    def peer(self, name: str, method: str, inputs: list[Path], check: checks.Check) -> Contender:
        output = self.tables.directory / "output.csv"
        script = Path(__file__).with_name("peers.py")
        command: list[str | Path] = [self.python, "-I", script, method, output, *inputs]
        return Contender(name, command, output, check, times_itself=True)

    def sorting_peers(self, inputs: list[Path], check: checks.Check) -> list[Contender]:
        return [
            self.peer("Polars sort", "polars-sort", inputs, check),
            self.peer("DuckDB", "duckdb", inputs, check),
        ]
