"""A race's outcome, as a Markdown table."""

from dataclasses import dataclass
from statistics import median

from file_merge.measure import Result
from file_merge.targets import Verdict, ratio


@dataclass(frozen=True)
class Outcome:
    race: str
    title: str
    results: list[Result]
    verdicts: list[Verdict]


def result_row(result: Result, baseline: Result) -> str:
    if result.failure is not None:
        return f"| {result.name} | **failed** | | | |"
    relative = ratio(result, baseline)
    cells = [
        result.name,
        f"{median(result.seconds):.3f}",
        f"{min(result.seconds):.3f} to {max(result.seconds):.3f}",
        f"{result.peak_mib:.0f}",
        "" if relative is None else f"{relative:.2f}x",
    ]
    return f"| {' | '.join(cells)} |"


def verdict_line(verdict: Verdict) -> str:
    measured = "no result" if verdict.measured is None else f"{verdict.measured:.2f}{verdict.unit}"
    return f"- Target {verdict.claim}: {measured}, {'met' if verdict.met else '**missed**'}"


def markdown(outcome: Outcome) -> str:
    failures = [each for each in outcome.results if each.failure is not None]
    lines = [
        f"## {outcome.race}: {outcome.title}",
        "",
        "| | Median seconds | Range | Peak MiB | Time over the first row's |",
        "|---|---|---|---|---|",
        *(result_row(result, outcome.results[0]) for result in outcome.results),
        "",
        *map(verdict_line, outcome.verdicts),
        *(f"- {result.name} **failed**: {result.failure}" for result in failures),
    ]
    if not failures:
        lines.append("- Every output was checked, and is right")
    return "\n".join(lines) + "\n"
