"""What a tool has found."""

from collections.abc import Iterator, Mapping
from html import escape
from typing import Any

from .table import Table


class Result(Mapping[str, Any]):
    """Its items are the program's JSON, and it prints as the program's text."""

    def __init__(self, values: Mapping[str, Any], text: str, tables: Mapping[str, Table], status: int) -> None:
        self._values, self._tables = values, tables
        self.text = text
        self.status = status  # the program's exit status: 0, 1 if the data differs, or 3 if some events were refused

    def __getitem__(self, key: str) -> Any:
        return self._values[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)

    def __repr__(self) -> str:
        return self.text.rstrip() or repr(self._values)

    def _repr_html_(self) -> str:
        return f"<pre>{escape(repr(self))}</pre>"


class Scores(Result):
    """An output's scores against its truth."""

    @property
    def samples(self) -> Table:
        """A row for each object behind each score: key, unit, value, error, size, eta, rof and is_below_cut."""
        return self._tables["samples"]

    @property
    def matches(self) -> Table:
        """A row for each track that matches a particle: its `row` in its event, and that `particle`."""
        return self._tables["matches"]


class Comparison(Result):
    """It is true if nothing differs, and no event is missing because it was refused."""

    @property
    def same(self) -> bool:
        return self.status == 0

    def __bool__(self) -> bool:
        return self.same


class Report:
    """A page of HTML, which a notebook shows."""

    def __init__(self, html: str, path: str | None) -> None:
        self.html, self.path = html, path

    def __repr__(self) -> str:
        return f"<Report in {self.path}>" if self.path else f"<Report of {len(self.html)} characters, in .html>"

    def _repr_html_(self) -> str:
        return f'<iframe srcdoc="{escape(self.html)}" style="width: 100%; height: 48em; border: 0"></iframe>'
