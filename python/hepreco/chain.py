"""A detector's stages, with their options and conditions."""

from __future__ import annotations

import os
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any, TypeAlias

import numpy as np

from ._columns import ColumnSpec
from ._inputs import Input, align_events, take_conditions, take_input
from ._library import Pointer, ffi, lib, names, text
from ._native_tables import borrowing_table, column_specs, viewing_table
from .errors import Error, InputError, RefusedError, UsageError, error_for
from .table import Table

Option: TypeAlias = str | float | os.PathLike[str] | Sequence[str | float] | None


def _option_text(value: Option) -> bytes:
    if isinstance(value, list | tuple):
        return b",".join(map(_option_text, value))
    if isinstance(value, bool | np.bool_):
        return b"true" if value else b"false"
    return os.fsencode(value if isinstance(value, os.PathLike) else str(value))


class Chain:
    """The chain "pixel", "its" or "ecal". Options are the keys that `hepreco options` lists.

    Threads that share a chain take turns; different chains run at the same time.
    """

    def __init__(self, name: str, /, **options: Option) -> None:
        made = ffi.new("hepreco_chain **")
        if status := lib.hepreco_chain_create(made, name.encode()):
            raise error_for(status, f"cannot make a chain '{name}'; the chains are pixel, its and ecal")
        self._handle: Pointer = ffi.gc(made[0], lib.hepreco_chain_destroy)
        self._lock = threading.RLock()
        self._specs: dict[str, dict[str, ColumnSpec]] = {}
        self.name = name
        self.stages = names(partial(lib.hepreco_stage_name, self._handle))
        self.conditions = names(partial(lib.hepreco_conditions_name, self._handle))
        self.set(**options)

    def set(self, **options: Option) -> None:
        """Changes options. None brings back the default."""
        with self._open() as chain:
            for key, value in options.items():
                self._check(lib.hepreco_set(chain, key.encode(), ffi.NULL if value is None else _option_text(value)))

    def set_conditions(self, **tables: Any) -> None:
        """Gives tables that hold for all events, such as `modules`. They are copied. None removes one."""
        with self._open() as chain:
            for name, data in tables.items():
                known = data is not None and name in self.conditions
                given = take_conditions(name, data, self._input_specs(name)) if known else None
                self._check(lib.hepreco_conditions(chain, name.encode(), borrowing_table(given) if given else ffi.NULL))

    def input_types(self, name: str) -> dict[str, np.dtype[Any]]:
        """The columns that are read from a stage's table or from conditions, in the types that need no conversion."""
        return {column: spec.dtype for column, spec in self._input_specs(name).items()}

    def prepare(self) -> None:
        """Checks the options, reads the detector and starts the device, which the next run would otherwise do."""
        with self._open() as chain:
            self._check(lib.hepreco_prepare(chain))

    def run(self, stage: str | None = None, /, **inputs: Any) -> dict[str, Table]:
        """Runs the stages between the inputs and `stage`, by default the last, and returns their tables by name.

        Each input is named after its stage, and is a Table, a dict of arrays, a DataFrame, a structured array or an
        Awkward array. The results stay valid after later runs.
        """
        given = [take_input(name, data, self._input_specs(name)) for name, data in inputs.items()]
        align_events(given)
        tables = {table.name: borrowing_table(table) for table in given}
        with self._open() as chain:
            try:
                for name, table in tables.items():
                    self._check(lib.hepreco_input(chain, name.encode(), table))
                status = lib.hepreco_run(chain, ffi.NULL if stage is None else stage.encode())
            finally:
                for name in self.stages:
                    lib.hepreco_input(chain, name.encode(), ffi.NULL)
            error = self._error(status) if status else None
            if error is None and not any(table.refusals for table in given):
                return self._take_results()
            if error is None or isinstance(error, RefusedError):
                raise self._with_refusals(error, given)
            raise error

    @property
    def step_times(self) -> dict[str, float]:
        """The last run's seconds in each step, summed over its threads or streams."""
        times: dict[str, float] = {}
        seconds = ffi.new("double *")
        with self._open() as chain:
            while name := lib.hepreco_step_time(chain, len(times), seconds):
                times[text(name)] = seconds[0]
        return times

    @property
    def peak_bytes(self) -> int:
        """The most memory that the chain has held at one time, without the results of earlier runs."""
        with self._open() as chain:
            return int(lib.hepreco_peak_bytes(chain))

    @property
    def backend(self) -> str:
        """The code that runs: "base", "v3", "v4", "neon", "lapack", "host" or "gpu". Asking prepares the chain."""
        with self._open() as chain:
            self.prepare()
            return text(lib.hepreco_backend(chain))

    def close(self) -> None:
        """Frees the working memory and the device now. Results stay valid."""
        with self._lock:
            if self._handle is not None:
                ffi.release(self._handle)
            self._handle = None

    def __enter__(self) -> Chain:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<Chain {self.name}: {', '.join(self.stages)}>"

    @contextmanager
    def _open(self) -> Iterator[Pointer]:
        with self._lock:
            if self._handle is None:
                raise UsageError("the chain is closed")
            yield self._handle

    def _error(self, status: int) -> Error:
        error = error_for(status, text(lib.hepreco_message(self._handle)))
        table = ffi.new("char **")
        if isinstance(error, InputError | RefusedError) and (row := lib.hepreco_bad_row(self._handle, table)) >= 0:
            error.table, error.row = text(table[0]), row
        return error

    def _with_refusals(self, error: RefusedError | None, given: list[Input]) -> RefusedError:
        """Adds the results and the causes. What an earlier run refused in an input is still missing, so it counts."""
        outputs = (lib.hepreco_output(self._handle, stage.encode()) for stage in self.stages)
        output = next(table for table in outputs if table)
        refusals: dict[int, str] = {}
        whole: set[int] = set()
        for place in range(lib.hepreco_table_events(output)):
            number = lib.hepreco_table_event_number(output, place)
            if cause := lib.hepreco_refusal(self._handle, place):
                refusals[number] = text(cause)
            if lib.hepreco_table_event_status(output, place):
                whole.add(number)
        for table in given:
            refusals |= table.refusals
            whole |= table.refusals.keys() - table.partial
        if error is None:
            first = next(iter(refusals))
            error = RefusedError(f"event {first} was refused by an earlier run: {refusals[first]}")
        error.refusals, error.partial = refusals, frozenset(refusals.keys() - whole)
        error.results = self._take_results()
        for result in error.results.values():
            result.refusals, result.partial = refusals, error.partial
        return error

    def _check(self, status: int) -> None:
        if status:
            raise self._error(status)

    def _input_specs(self, name: str) -> dict[str, ColumnSpec]:
        if name not in self._specs:
            made = ffi.new("hepreco_table **")
            with self._open() as chain:
                self._check(lib.hepreco_input_columns(chain, name.encode(), made))
            self._specs[name] = column_specs(ffi.gc(made[0], lib.hepreco_table_destroy))
        return self._specs[name]

    def _take_results(self) -> dict[str, Table]:
        outputs = {stage: lib.hepreco_output(self._handle, stage.encode()) for stage in self.stages}
        taken = ffi.new("hepreco_results **")
        self._check(lib.hepreco_take_results(self._handle, taken))
        owner = ffi.gc(taken[0], lib.hepreco_results_destroy)
        return {stage: viewing_table(table, owner) for stage, table in outputs.items() if table}
