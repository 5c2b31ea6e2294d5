"""A detector's stages, with their options and conditions."""

from __future__ import annotations

import threading
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np

from ._columns import ColumnSpec
from ._inputs import Input, align_events, take_conditions, take_input
from ._library import Pointer, chain_names, ffi, lib, names, show_engine_to_plugins, text
from ._native_tables import borrowing_table, column_specs, viewing_table
from .dataset import Dataset, Option, option_text
from .device import DeviceArray, wait_for
from .errors import Error, InputError, RefusedError, UsageError, error_for
from .table import Lists, concatenate

PLACEMENT = ("threads", "isa", "device", "batch", "streams", "teams", "team_size", "outputs_on_device", "dump")


class Chain:
    """A chain, such as "pixel". Options are the keys that `hepreco options` lists.

    `plugin` names shared libraries that add or replace stages. Threads that share a chain take turns; different chains
    run at the same time.
    """

    def __init__(self, name: str, /, *, plugin: Option = None, **options: Option) -> None:
        made = ffi.new("hepreco_chain **")
        if status := lib.hepreco_chain_create(made, name.encode()):
            raise error_for(status, f"cannot make a chain '{name}'; the chains are {', '.join(chain_names())}")
        self._handle: Pointer = ffi.gc(made[0], lib.hepreco_chain_destroy)
        for path in plugin if isinstance(plugin, list | tuple) else [plugin] * (plugin is not None):
            show_engine_to_plugins()
            self._check(lib.hepreco_load_plugin(self._handle, option_text(path)))
        self._start(Dataset({}, name))
        self.set(**options)

    @classmethod
    def _around(cls, handle: Pointer, context: Dataset) -> Chain:
        """The chain of a source, which has that context already."""
        chain = cls.__new__(cls)
        chain._handle = handle
        chain._start(context)
        return chain

    def _start(self, context: Dataset) -> None:
        self._lock = threading.RLock()
        self._specs: dict[str, dict[str, ColumnSpec]] = {}
        self._context = context  # what its results say of their making
        self._gpus: set[int] = set()  # on which it has shared memory with other libraries
        self.name = context.chain_name
        self.stages = names(partial(lib.hepreco_stage_name, self._handle))
        self.conditions = names(partial(lib.hepreco_conditions_name, self._handle))

    def set(self, **options: Option) -> None:
        """Changes options. None brings back the default."""
        with self._open() as chain:
            for key, value in options.items():
                self._check(lib.hepreco_set(chain, key.encode(), ffi.NULL if value is None else option_text(value)))
                if key not in PLACEMENT:
                    self._context = self._context.with_option(key, value)

    def set_conditions(self, **tables: Any) -> None:
        """Gives tables that hold for all events, such as `modules`. They are copied. None removes one."""
        with self._open() as chain:
            for name, data in tables.items():
                known = data is not None and name in self.conditions
                given = take_conditions(name, data, self._input_specs(name)).as_table() if known else None
                table = ffi.NULL if given is None else borrowing_table(given, name)
                self._check(lib.hepreco_conditions(chain, name.encode(), table))
                self._context.conditions.pop(name, None)
                self._context.conditions.update({} if given is None else {name: concatenate([given])})

    def input_types(self, name: str) -> dict[str, np.dtype[Any]]:
        """The columns that are read from a stage's table or from conditions, in the types that need no conversion."""
        return {column: spec.dtype for column, spec in self._input_specs(name).items()}

    def prepare(self) -> None:
        """Checks the options, reads the detector and starts the device, which the next run would otherwise do."""
        with self._open() as chain:
            self._check(lib.hepreco_prepare(chain))

    def run(self, stage: str | None = None, /, **inputs: Any) -> Dataset:
        """Runs the stages between the inputs and `stage`, by default the last, and returns their tables by name.

        Each input is named after its stage, and is a Table, a dict of arrays, a DataFrame, a structured array, an
        Awkward array or an Arrow table. The results stay valid after later runs.
        """
        given = [take_input(name, data, self._input_specs(name)) for name, data in inputs.items()]
        align_events(given)
        tables = {table.name: borrowing_table(table.as_table(), table.name) for table in given}
        with self._open() as chain:
            self._note_gpus(table.columns for table in given)
            for gpu in self._gpus:
                wait_for(gpu)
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

    def _note_gpus(self, tables: Iterable[Mapping[str, Any]]) -> None:
        arrays = (column.values if isinstance(column, Lists) else column for t in tables for column in t.values())
        self._gpus |= {array.device for array in arrays if isinstance(array, DeviceArray)}

    def _take_results(self) -> Dataset:
        outputs = {stage: lib.hepreco_output(self._handle, stage.encode()) for stage in self.stages}
        on_gpu = text(lib.hepreco_backend(self._handle)) == "gpu"
        taken = ffi.new("hepreco_results **")
        self._check(lib.hepreco_take_results(self._handle, taken))
        owner = ffi.gc(taken[0], lib.hepreco_results_destroy)
        tables = {stage: viewing_table(table, owner, True, on_gpu) for stage, table in outputs.items() if table}
        self._note_gpus(tables.values())
        return self._context.with_tables(tables)
