"""Columns over the memory of any object with `__arrow_c_stream__`, with no Arrow library."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np

from ._library import DTYPES, Pointer, capsule_address, ffi, text, view
from ._stored import Column, Nested, Words, as_words
from .errors import InputError
from .table import Array, Integers

NUMBERS = dict(zip("cCsSiIlLfg", DTYPES, strict=True))
TEXTS = ("u", "U", "vu")


def _release(struct: Pointer) -> None:
    if struct.release:
        struct.release(struct)


class _Slice:
    """Rows of an ArrowArray. Without an array, there are none."""

    def __init__(self, owner: object, schema: Pointer, array: Pointer, first: int, n: int) -> None:
        self.owner, self.schema, self.array, self.n = owner, schema, array, n
        self.format = text(schema.format)
        self.first = first + array.offset if array else 0

    def child(self, place: int, first: int, n: int) -> "_Slice":
        return _Slice(self.owner, self.schema.children[place], self.array and self.array.children[place], first, n)

    def buffer(self, place: int, dtype: Any, length: int) -> Array:
        return view(self.owner, self.array.buffers[place], dtype, length, True) if self.n else np.zeros(0, dtype)

    def bits(self, place: int) -> Array:
        packed = self.buffer(place, np.uint8, (self.first + self.n + 7) // 8)[self.first // 8 :]
        return np.unpackbits(packed, bitorder="little")[self.first % 8 :][: self.n]

    def offsets(self) -> Integers:
        if self.format.startswith("+w:"):
            return np.arange(self.first, self.first + self.n + 1) * int(self.format[3:])
        stored = self.buffer(1, np.int64 if self.format in ("+L", "U") else np.int32, self.first + self.n + 1)
        return np.asarray(stored[self.first :], np.int64) if self.n else np.zeros(1, np.int64)

    def texts(self) -> list[str]:
        if not self.n:
            return []
        buffers = [ffi.cast("char *", self.array.buffers[i]) for i in range(2, self.array.n_buffers)]
        if self.format == "vu":  # a length, and then the text itself or its buffer and place
            views = self.buffer(1, np.int32, 4 * (self.first + self.n)).reshape(-1, 4)[self.first :]
            parts = [
                bytes(row[1:])[: row[0]] if row[0] <= 12 else ffi.unpack(buffers[row[2]] + int(row[3]), row[0])
                for row in views
            ]
        else:
            parts = [ffi.unpack(buffers[0] + begin, end - begin) for begin, end in pairwise(self.offsets().tolist())]
        return [part.decode(errors="replace") for part in parts]

    def values(self) -> Column:
        """A null becomes NaN, or a missing word."""
        is_null = self.bits(0) == 0 if self.n and self.array.null_count and self.array.buffers[0] else None
        is_null = is_null if is_null is not None and is_null.any() else None
        if self.format in TEXTS:
            words = as_words(self.texts())
            return words if is_null is None else Words(np.where(is_null, -1, words.codes), words.labels)
        is_flag = self.format == "b"
        numbers = self.bits(1) if is_flag else self.buffer(1, NUMBERS[self.format], self.first + self.n)[self.first :]
        if self.schema.dictionary:
            entries = self.array and self.array.dictionary
            dictionary = _Slice(self.owner, self.schema.dictionary, entries, 0, entries.length if entries else 0)
            codes = numbers if is_null is None else np.where(is_null, -1, numbers.astype(np.int32))
            if dictionary.format in TEXTS:
                return Words(codes, tuple(dictionary.texts()))
            numbers = np.append(np.asarray(dictionary.values()), numbers.dtype.type(0))[codes]
        return numbers if is_null is None else np.where(is_null, np.nan, numbers)

    def columns(self) -> dict[str, Callable[[], Column]]:
        """What fetches each column of numbers or words. A struct's fields are named as in "hits.x"."""
        if self.format == "+s":
            fields = [self.child(place, self.first, self.n) for place in range(self.schema.n_children)]
            found = [
                (".".join(filter(None, [text(field.schema.name), inner])), fetch)
                for field in fields
                for inner, fetch in field.columns().items()
            ]
            names = [name for name, _ in found]
            if len(set(names)) < len(names):
                raise InputError(f"two columns are called '{max(names, key=names.count)}'")
            return dict(found)
        if self.format in ("+l", "+L") or self.format.startswith("+w:"):
            offsets = self.offsets()
            items = self.child(0, int(offsets[0]), int(offsets[-1] - offsets[0])).columns()
            offsets = offsets - offsets[0] if offsets[0] else offsets
            return {name: partial(lambda get: Nested(get(), offsets), fetch) for name, fetch in items.items()}
        kinds = {self.format, text(self.schema.dictionary.format)} if self.schema.dictionary else {self.format}
        return {"": self.values} if kinds <= {*NUMBERS, *TEXTS, "b"} else {}


class ArrowStream:
    """The store of a table of pyarrow, Polars, DuckDB or the like. It can be read once."""

    def __init__(self, table: Any) -> None:
        self._capsule = table.__arrow_c_stream__()
        self._stream = ffi.cast("struct ArrowArrayStream *", capsule_address(self._capsule, b"arrow_array_stream"))
        self._schema = self._fetch(self._stream.get_schema, "struct ArrowSchema *")
        self._empty = _Slice(None, self._schema, None, 0, 0).columns()
        self.names = list(self._empty)
        self.notes: dict[str, Any] = {}

    def _fetch(self, function: Pointer, c_type: str) -> Pointer:
        struct = ffi.gc(ffi.new(c_type), _release)
        if function(self._stream, struct):
            cause = self._stream.get_last_error(self._stream)
            raise InputError(f"the Arrow stream failed: {text(cause) if cause else 'it gives no cause'}")
        return struct

    def empty(self, name: str) -> Column | None:
        return self._empty[name]()

    def batches(self, names: Sequence[str], sorted_by: str | None = None) -> Iterator[dict[str, Column]]:
        while (batch := self._fetch(self._stream.get_next, "struct ArrowArray *")).release:
            columns = _Slice(batch, self._schema, batch, 0, batch.length).columns()
            yield {name: columns[name]() for name in names}

    def close(self) -> None:
        self._capsule = None
