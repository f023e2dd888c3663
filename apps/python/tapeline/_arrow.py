"""pyarrow's tables as the engine's, and back. No values are copied."""

from collections.abc import Iterable
from dataclasses import dataclass

import pyarrow as pa

from . import _native
from ._native import Storage

_TEXT = {
    pa.string(): ("string", Storage.text, 4),
    pa.large_string(): ("string", Storage.text, 8),
    pa.string_view(): ("string", Storage.text_views, 16),
    pa.binary(): ("binary", Storage.text, 4),
    pa.large_binary(): ("binary", Storage.text, 8),
    pa.binary_view(): ("binary", Storage.text_views, 16),
}
_TEXT_BY_ID = {kind.id: layout for kind, layout in _TEXT.items()}


def name_of(kind: pa.DataType) -> str:
    """The same for types that differ only in how a library lays them out."""
    if kind.id in _TEXT_BY_ID:
        return _TEXT_BY_ID[kind.id][0]
    if pa.types.is_dictionary(kind):
        return f"{'ordered ' if kind.ordered else ''}category<{name_of(kind.value_type)}>"
    if pa.types.is_list(kind) or pa.types.is_large_list(kind):
        return f"list<{name_of(kind.value_type)}>"
    if pa.types.is_struct(kind):
        return f"struct<{', '.join(f'{field.name}: {name_of(field.type)}' for field in kind)}>"
    return f"float{kind.bit_width}" if pa.types.is_floating(kind) else str(kind)


def layout_of(kind: pa.DataType) -> tuple[Storage, int] | None:
    """How the engine holds a type, if it can."""
    types = pa.types
    if isinstance(kind, pa.BaseExtensionType):
        return layout_of(kind.storage_type)
    if kind.id in _TEXT_BY_ID:
        return _TEXT_BY_ID[kind.id][1:]
    if types.is_boolean(kind):
        return Storage.bits, 0
    if types.is_unsigned_integer(kind):
        return Storage.unsigned_integer, kind.byte_width
    if types.is_floating(kind):
        return Storage.floating, kind.byte_width
    if types.is_interval(kind):
        return None
    if types.is_integer(kind) or types.is_temporal(kind) or types.is_decimal(kind):
        return Storage.signed_integer, kind.byte_width
    if types.is_fixed_size_binary(kind) and kind.byte_width > 0:
        return Storage.bytes, kind.byte_width
    return None


def bare(schema: pa.Schema) -> _native.Table:
    """No rows, and any types: enough for the engine to check names and types."""
    fields = [(field.name, name_of(field.type), Storage.bytes, 1) for field in schema]
    return _native.Table(fields, [])


def fields_of(schema: pa.Schema) -> list[tuple[str, str, Storage, int]]:
    """Every column has a layout."""
    fields = []
    for field in schema:
        layout = layout_of(field.type)
        assert layout is not None
        fields.append((field.name, name_of(field.type), *layout))
    return fields


def to_native(schema: pa.Schema, batches: Iterable[pa.RecordBatch]) -> _native.Table:
    return _native.Table(fields_of(schema), batches)


@dataclass
class _Exported:
    schema: pa.Schema
    capsule: object

    def __arrow_c_array__(self, requested_schema: object = None) -> tuple[object, object]:
        return self.schema.__arrow_c_schema__(), self.capsule


def batch_of(schema: pa.Schema, capsule: object) -> pa.RecordBatch:
    return pa.record_batch(_Exported(schema, capsule))


def from_native(schema: pa.Schema, table: _native.Table) -> pa.Table:
    return pa.Table.from_batches([batch_of(schema, one) for one in table.capsules()], schema)
