"""What a race's results are held to."""

from dataclasses import dataclass
from statistics import median

from file_merge.measure import Result

MOST_GROWTH = 1.25


@dataclass(frozen=True)
class Verdict:
    claim: str
    measured: float | None
    unit: str
    met: bool
    peer: str | None = None


def ratio(result: Result, baseline: Result) -> float | None:
    """The median over the rounds of one's time divided by the other's."""
    if not (result.seconds and baseline.seconds):
        return None
    return median(a / b for a, b in zip(result.seconds, baseline.seconds, strict=True))


@dataclass(frozen=True)
class FasterThan:
    """The first contender beats the fastest of those whose names begin with `peer`."""

    peer: str
    factor: float

    def judge(self, results: list[Result]) -> Verdict:
        ratios = [
            (times, each.name)
            for each in results
            if each.name.startswith(self.peer) and (times := ratio(each, results[0])) is not None
        ]
        claim = f"{self.factor:g}x {self.peer}"
        if not ratios:
            return Verdict(claim, None, "x", met=False)
        least, peer = min(ratios)
        return Verdict(claim, least, "x", least >= self.factor, peer)


def named(name: str, results: list[Result]) -> Result:
    (result,) = (each for each in results if each.name == name)
    return result


@dataclass(frozen=True)
class Within:
    """The first contender takes at most so many times as long as another."""

    peer: str
    factor: float

    def judge(self, results: list[Result]) -> Verdict:
        times = ratio(results[0], named(self.peer, results))
        met = times is not None and times <= self.factor
        return Verdict(f"within {self.factor:g}x of {self.peer}", times, "x", met, self.peer)


@dataclass(frozen=True)
class WithinEach:
    """A contender with `work` times the first one's messages takes about as long over each."""

    contender: str
    work: float
    factor: float

    def judge(self, results: list[Result]) -> Verdict:
        times = ratio(named(self.contender, results), results[0])
        each = None if times is None else times / self.work
        claim = f"{self.contender} within {self.factor:g}x of {results[0].name}'s time a message"
        return Verdict(claim, each, "x", each is not None and each <= self.factor)


@dataclass(frozen=True)
class WithinMemory:
    peer: str
    factor: float

    def judge(self, results: list[Result]) -> Verdict:
        ours, theirs = results[0], named(self.peer, results)
        times = ours.peak_mib / theirs.peak_mib if ours.seconds and theirs.seconds else None
        met = times is not None and times <= self.factor
        claim = f"within {self.factor:g}x the memory of {self.peer}"
        return Verdict(claim, times, "x", met, self.peer)


@dataclass(frozen=True)
class SmallerThan:
    contender: str
    mib: int

    def judge(self, results: list[Result]) -> Verdict:
        result = named(self.contender, results)
        peak = result.peak_mib if result.seconds else None
        met = peak is not None and peak < self.mib
        return Verdict(f"{self.contender} under {self.mib} MiB", peak, " MiB", met)


@dataclass(frozen=True)
class FlatMemory:
    """The larger input takes at most a quarter more memory."""

    small: str
    large: str

    def judge(self, results: list[Result]) -> Verdict:
        peaks = {each.name: each.peak_mib for each in results if each.seconds}
        both_ran = self.small in peaks and self.large in peaks
        growth = peaks[self.large] / peaks[self.small] if both_ran else None
        met = growth is not None and growth <= MOST_GROWTH
        return Verdict(f"flat memory for {self.large}", growth, "x", met)


@dataclass(frozen=True)
class LinearTime:
    """Ten times the input takes at most a quarter more than ten times as long."""

    small: str
    large: str

    def judge(self, results: list[Result]) -> Verdict:
        growth = ratio(named(self.large, results), named(self.small, results))
        met = growth is not None and growth <= 10 * MOST_GROWTH
        return Verdict(f"linear time for {self.large}", growth, "x", met)


Target = FasterThan | Within | WithinEach | WithinMemory | SmallerThan | FlatMemory | LinearTime
