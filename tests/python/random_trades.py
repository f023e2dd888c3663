"""Tables of trades whose values are unknown, ordinary or as far out as their types go."""

import csv
import random
from decimal import Decimal
from pathlib import Path

OPEN = 1773063000 * 10**9
HEADER = "ts_event,ts_recv,venue,symbol,price,size,side,kind,trade_id,seq,conditions,flags"
_MOST = 2**63 - 1
_TEXTS = ["IBM", "BRK B", 'a"b', "a,b", "Ä€", "007", "z" * 60]


def write_random_trades(path, count, seed):
    rng = random.Random(seed)

    def column(make):
        share_unknown = rng.choice([0, 0, 0.1, 0.5, 0.9, 1])
        return ["" if rng.random() < share_unknown else make() for _ in range(count)]

    def numbers(least, most, places=0):
        bits = rng.choice([1, 7, 31, 33, 57, 63, 64, 64])
        extremes = rng.choice([0, 0.02, 0.5])

        def make():
            if rng.random() < extremes:
                units = rng.choice([least, least + 1, 0, most // 2, most // 2 + 1, most])
            else:
                units = min(most, max(least, rng.getrandbits(bits) * rng.choice([1, 1, 1, -1])))
            return f"{Decimal(units).scaleb(-places):f}"

        return column(make)

    def time():
        return rng.choice([OPEN + rng.getrandbits(rng.randrange(1, 60)), 5 * 10**17, 49 * 10**17])

    columns = [
        [time() for _ in range(count)],
        column(time),
        column(lambda: rng.choice(_TEXTS)),
        column(lambda: rng.choice([*_TEXTS, f"S{rng.getrandbits(12)}"])),
        numbers(-_MOST, _MOST, 9),
        numbers(-_MOST, _MOST, 6),
        column(lambda: rng.choice("BS")),
        [rng.choice(["trade", "cross", "cancel", "correction"]) for _ in range(count)],
        numbers(0, 2**64 - 1),
        numbers(0, 2**64 - 1),
        column(lambda: rng.choice(["@F", "I", "@,T"])),
        column(lambda: rng.choice(["gap", "gap|time_inferred"])),
    ]
    with Path(path).open("w", newline="") as file:
        csv.writer(file).writerows([HEADER.split(","), *zip(*columns, strict=True)])
    return path
