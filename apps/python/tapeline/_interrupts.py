"""Ctrl-C, where Python's usual handling would not serve."""

import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NoReturn, TypeVar

Item = TypeVar("Item")


@contextmanager
def ctrl_c_calls(stop: Callable[[], None]) -> Iterator[None]:
    """Puts off a first Ctrl-C until the block has ended."""
    usual = signal.getsignal(signal.SIGINT)
    if threading.current_thread() is not threading.main_thread() or not callable(usual):
        yield
        return

    def stop_once(*_: object) -> None:
        signal.signal(signal.SIGINT, usual)
        stop()

    signal.signal(signal.SIGINT, stop_once)
    try:
        yield
    finally:
        was_pressed = signal.signal(signal.SIGINT, usual) is not stop_once
    if was_pressed:
        usual(signal.SIGINT, None)


def passing_on_ctrl_c(items: Iterator[Item]) -> Iterator[Item]:
    """For a native reader, such as Polars, which turns every exception into an error of its own.

    A one-off trace function turns that back as it reaches the reader's caller. Ending the stream
    instead could pass off a part of the tape as the whole.
    """

    def interrupt(*_: object) -> NoReturn:
        raise KeyboardInterrupt from None  # This also turns tracing off.

    try:
        yield from items
    except KeyboardInterrupt:
        if sys.gettrace() is None and (caller := sys._getframe().f_back):
            caller.f_trace = interrupt
            sys.settrace(lambda *_: None)
        raise
