"""Parquet files, which get their names only when they are whole."""

import json
import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO, TypeAlias

import pyarrow as pa
import pyarrow.parquet as pq

from . import _native
from ._arrow import name_of
from ._errors import InputError, TableError

StrPath: TypeAlias = str | os.PathLike[str]
Ledger: TypeAlias = dict[str, Any]
"""What `--stats` writes: `in`, `out`, `late`, `missing`, `digest`, `losses` and the rest."""

LEDGER_KEY = _native.ledger_key
_UNFINISHED = ".{name}.{id}.unfinished"


@contextmanager
def replacing(path: StrPath) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` if the block ends well.

    Where the file system allows, it has no name until then, so even `kill -9` leaves nothing.
    """
    target = Path(path).resolve()
    if target.exists() and not target.is_file():
        raise OSError(f"{path}: it is not a regular file. Name the Parquet file to write.")
    hidden = _UNFINISHED.format(name=target.name[:40], id=uuid.uuid4().hex)
    folder = os.open(target.parent, os.O_RDONLY | os.O_DIRECTORY)
    try:
        try:
            descriptor, has_name = os.open(target.parent, os.O_TMPFILE | os.O_WRONLY, 0o666), False
        except OSError:
            flags = os.O_CREAT | os.O_EXCL | os.O_WRONLY
            descriptor, has_name = os.open(target.with_name(hidden), flags, 0o666), True
        with os.fdopen(descriptor, "wb") as file:
            with suppress(FileNotFoundError):
                os.fchmod(descriptor, target.stat().st_mode & 0o777)
            yield file
            file.flush()
            os.fsync(descriptor)
            if not has_name:
                os.link(f"/proc/self/fd/{descriptor}", hidden, dst_dir_fd=folder)
        target.with_name(hidden).replace(target)
        os.fsync(folder)
    finally:
        target.with_name(hidden).unlink(missing_ok=True)
        os.close(folder)


def remove_unfinished(path: Path) -> None:
    """What killed writers of `path` have left, on a file system that has no unnamed files."""
    for stale in path.parent.glob(_UNFINISHED.format(name=path.name, id="*")):
        stale.unlink(missing_ok=True)


def write_parquet(table: pa.Table, path: StrPath) -> None:
    with replacing(path) as file:
        pq.write_table(table, file, compression="zstd")


@contextmanager
def _reading(
    path: StrPath,
    name: str | None = None,
    remedy: str = "Captures and CSV files are read with tapeline.read().",
) -> Iterator[Path]:
    try:
        # As a Path it is never taken for the address of a remote file.
        yield Path(path).resolve(strict=True)
    except (OSError, pa.ArrowException) as error:
        raise InputError(
            f"{name or path}: cannot read it as Parquet: {str(error).rstrip('.')}. {remedy}"
        ) from error


def _read_folder(folder: Path) -> pa.Table:
    # pyarrow would force the first file's columns on the others.
    dataset = pq.ParquetDataset(folder)
    first = None
    for file in dataset.fragments:
        columns = {f"'{field.name}' of {name_of(field.type)}" for field in file.physical_schema}
        first = first or (file.path, columns)
        if differences := sorted(columns ^ first[1]):
            raise TableError(
                f"{file.path} and {first[0]} have different columns: only one has "
                f"{differences[0]}. Read them apart, and cast one."
            )
    return dataset.read()


def read_parquet(path: StrPath) -> pa.Table:
    with _reading(path) as found:
        table = _read_folder(found) if found.is_dir() else pq.ParquetFile(found).read()
    # A ledger does not describe what is made of the table.
    kept = {
        k: v for k, v in (table.schema.metadata or {}).items() if not k.startswith(b"tapeline.")
    }
    return table.replace_schema_metadata(kept or None)


def parquet_batches(path: Path, name: str, rows: int) -> Iterator[pa.RecordBatch]:
    remedy = "Name a whole Parquet file, or several with a pattern such as 'day/*.parquet'."
    with (
        _reading(path, name, remedy) as found,
        pq.ParquetFile(found, buffer_size=1 << 16, pre_buffer=False) as file,
    ):
        yield from file.iter_batches(rows, use_threads=False)


def note_in(path: StrPath, key: str) -> Any:
    with _reading(path) as found:
        text = (pq.read_metadata(found).metadata or {}).get(key.encode())
    if text is None:
        raise InputError(f"{path}: it has no ledger. Only the files that Tapeline merges have one.")
    return json.loads(text)


def read_ledger(path: StrPath) -> Ledger:
    """The ledger in the footer of a Parquet file that a tape was written to."""
    return dict(note_in(path, LEDGER_KEY))
