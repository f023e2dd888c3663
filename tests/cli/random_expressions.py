"""Usage: random_expressions.py TAPELINE [SEEDS]

Runs random conditions through --where, over trades and over rows, and expects every record to be
kept, left out or rejected as Python's fractions say.
"""

import csv
import io
import operator
import random
import subprocess
import sys
import tempfile
from fractions import Fraction
from math import floor
from pathlib import Path

FAULT = "fault"
NUMBERS = ["0", "1", "3", "-7", "100", "0.1", "0.29", "-2.5", "1.005", "99.999999", "65536"]
ARITHMETIC = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "%": operator.mod,
}
RELATIONS = {
    "<": operator.lt,
    "<=": operator.le,
    "=": operator.eq,
    "!=": operator.ne,
    ">=": operator.ge,
    ">": operator.gt,
}


def strict(function, *operands):
    def evaluate(row):
        values = [operand(row) for operand in operands]
        if FAULT in values or None in values:
            return FAULT if FAULT in values else None
        try:
            return function(*values)
        except ZeroDivisionError:
            return FAULT

    return evaluate


def number(chance, depth):
    if depth == 0 or chance.random() < 0.3:
        word = chance.choice(["price", "size", chance.choice(NUMBERS)])
        return word, lambda row: Fraction(text) if (text := row.get(word, word)) else None
    text, left = number(chance, depth - 1)
    if chance.random() < 0.2:
        name, function = chance.choice([("floor", floor), ("-", operator.neg)])
        return f"{name}({text})", strict(lambda value: Fraction(function(value)), left)
    sign = chance.choice(list(ARITHMETIC))
    other, right = number(chance, depth - 1)
    return f"({text} {sign} {other})", strict(ARITHMETIC[sign], left, right)


def condition(chance, depth):
    if depth == 0 or chance.random() < 0.4:
        sign = chance.choice(list(RELATIONS))
        (text, left), (other, right) = number(chance, 2), number(chance, chance.randrange(2))
        return f"{text} {sign} {other}", strict(RELATIONS[sign], left, right)
    text, left = condition(chance, depth - 1)
    word = chance.choice(["and", "or", "not"])
    if word == "not":
        return f"not ({text})", strict(operator.not_, left)
    other, right = condition(chance, depth - 1)
    decisive = word == "or"
    undecided = strict(lambda *_: not decisive, left, right)
    return (
        f"({text}) {word} ({other})",
        lambda row: decisive if decisive in (left(row), right(row)) else undecided(row),
    )


def check(tapeline, seed, folder):
    chance = random.Random(seed)
    rows = [
        {
            "time": str(time),
            "symbol": "A",
            "price": chance.choice([*NUMBERS, ""]),
            "size": chance.choice(NUMBERS).lstrip("-"),
        }
        for time in range(300)
    ]
    lines = [",".join(rows[0]), *(",".join(row.values()) for row in rows)]
    (folder / "in.csv").write_text("\n".join(lines))
    text, evaluate = condition(chance, 2)
    records = "rows" if seed % 2 else "trades"
    command = [tapeline, "merge", "in.csv", "--as", records, f"--where={text}", "--rejects=r.csv"]
    run = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    assert run.returncode == 0, (seed, text, run.stderr)
    kept = [line.split(",")[0] for line in run.stdout.splitlines()[1:]]
    rejects = csv.DictReader(io.StringIO((folder / "r.csv").read_text()))
    rejected = [row["record"].split(",")[0] for row in rejects]
    assert kept == [row["time"] for row in rows if evaluate(row) is True], (seed, text)
    assert rejected == [row["time"] for row in rows if evaluate(row) == FAULT], (seed, text)


with tempfile.TemporaryDirectory() as scratch:
    for each in range(int(sys.argv[2]) if len(sys.argv) > 2 else 100):
        check(sys.argv[1], each, Path(scratch))
