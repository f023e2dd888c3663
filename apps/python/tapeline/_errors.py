"""What the package raises and warns of."""

import sys
import warnings
from types import FrameType


class TapelineError(Exception):
    """The base of every error of the package."""


class UsageError(TapelineError, ValueError):
    """An argument is wrong. The command would exit with 2."""


class InputError(TapelineError):
    """An input cannot be read. The command would exit with 1."""


class LossError(TapelineError):
    """Every trade has been given, but the tape lacks something. The command would exit with 3."""


class TableError(TapelineError, ValueError):
    """Tables cannot be combined or changed as asked."""


class KeyOrderError(TableError):
    """An input of `merge_sorted` is unsorted, or has a null key. Both numbers count from 0."""

    def __init__(self, message: str, table: int = 0, row: int = 0) -> None:
        super().__init__(message)
        self.table = table
        self.row = row


class TapelineWarning(UserWarning):
    """What the command would say on stderr, such as that late trades are out of order."""


def worth_a_warning(notes: list[str]) -> list[str]:
    """Every table has a note of its columns, which is kept for the ledger alone."""
    return [note for note in notes if ": its trades take ts_event from " not in note]


def warn(message: str) -> None:
    """Blames the first caller outside the package."""
    level = 1
    frame: FrameType | None = sys._getframe()
    while frame and frame.f_globals.get("__package__") == __package__:
        frame, level = frame.f_back, level + 1
    warnings.warn(message, TapelineWarning, stacklevel=level)
