"""One exception for each way in which the library fails."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .dataset import Dataset


class Error(Exception):
    """Any failure of hepreco. The chain stays usable."""


class UsageError(Error, ValueError):
    """An unknown name, a bad value, or options that clash."""


class InputError(Error, ValueError):
    """A bad table or detector description, or no good event. `table` and `row` name a bad row, if one is to blame."""

    table: str | None = None
    row: int | None = None


class ColumnTypeError(InputError, TypeError):
    """A column does not hold numbers, or has the wrong shape."""


class RefusedError(Error):
    """Some events are bad, or past a limit. `results` holds all the others, and `refusals` the causes, by event number.

    The events in `partial` have lost only some read-out frames. `table` and `row` name a bad row of the first event.
    """

    results: Dataset
    refusals: dict[int, str]
    partial: frozenset[int]
    table: str | None = None
    row: int | None = None


class OutOfMemoryError(Error, MemoryError):
    """The host or the device has no more memory."""


class DeviceError(Error):
    """The device is missing or has failed."""


class HeprecoWarning(UserWarning):
    """What the program would print as a warning, such as that an event was refused."""


class FileSystemError(Error, OSError):
    """The operating system failed to read or write."""


class MissingPackageError(Error, ImportError):
    """An optional package, which `name` names, is not installed."""


_BY_STATUS = {1: UsageError, 2: InputError, 3: RefusedError, 4: OutOfMemoryError, 5: DeviceError, 6: FileSystemError}
STATUS_OF: dict[type[BaseException], int] = {UsageError: 1, ImportError: 1, InputError: 2, MemoryError: 4, OSError: 6}
STOPPED = 7


def error_for(status: int, message: str) -> Error:
    return _BY_STATUS.get(status, Error)(message)
