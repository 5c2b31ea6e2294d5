"""Parquet files, through pyarrow."""

import json
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from ._arrow import ArrowStream
from ._library import need
from ._stored import BATCH_VALUES, Column
from .table import Table


class ParquetStore:
    def __init__(self, path: str) -> None:
        self._arrow, parquet = need("pyarrow", "Parquet"), need("pyarrow.parquet", "Parquet")
        about = parquet.read_metadata(path)
        self._file = parquet.ParquetFile(
            path,
            metadata=about,
            read_dictionary=[leaf.path for leaf in about.schema if leaf.logical_type.type == "STRING"],
            buffer_size=1 << 20,  # with this and the next, memory does not grow with a row group
            pre_buffer=False,
            page_checksum_verification=True,
        )
        schema = self._file.schema_arrow
        self._empty = ArrowStream(self._arrow.RecordBatchReader.from_batches(schema, []))
        self.names = [name for name in self._empty.names if not name.startswith("__index_level_")]
        self.notes: dict[str, Any] = json.loads((schema.metadata or {}).get(b"hepreco", "{}"))

    def empty(self, name: str) -> Column | None:
        return self._empty.empty(name)

    def batches(self, names: Sequence[str], sorted_by: str | None) -> Iterator[dict[str, Column]]:
        about, fields = self._file.metadata, self._file.schema_arrow.names
        tops = [top for top in fields if not top or any(f"{name}.".startswith(f"{top}.") for name in names)]
        for place in range(about.num_row_groups):
            group = about.row_group(place)
            n_values = max(group.column(leaf).num_values for leaf in range(group.num_columns))
            n_rows = max(BATCH_VALUES * group.num_rows // max(n_values, 1), 1)
            for batch in self._file.iter_batches(n_rows, [place], tops, use_threads=False):
                yield from ArrowStream(batch).batches(names)

    def close(self) -> None:
        self._file.close()


def _list_for_each_event(arrow: Any, table: Table, event: str) -> Any:
    flat = arrow.RecordBatchReader.from_stream(table).read_next_batch()
    lists = {name: arrow.LargeListArray.from_arrays(table.offsets, flat[name]) for name in table if name != "event"}
    return arrow.table({event: table.event_numbers, **lists})


def write_parquet(path: str, batches: Iterable[Table], notes: dict[str, Any]) -> None:
    """Each batch becomes a row group."""
    arrow, parquet = need("pyarrow", "Parquet"), need("pyarrow.parquet", "Parquet")
    writer, event = None, notes.get("event", "event")
    for table in batches:
        rows = _list_for_each_event(arrow, table, event) if notes["per_event"] else table.to_arrow()
        fields = [field.with_nullable(False) for field in rows.schema]  # which saves a mark for each value
        rows = arrow.Table.from_arrays(rows.columns, schema=arrow.schema(fields, {"hepreco": json.dumps(notes)}))
        writer = writer or parquet.ParquetWriter(
            path,
            rows.schema,
            use_dictionary=["event", *table.labels],  # measured values do not repeat, and trying them takes long
            write_statistics=["event"],
            write_page_checksum=True,
        )
        writer.write_table(rows)
    if writer:
        writer.close()
