"""The C libraries, declared by their own installed headers. cffi releases the GIL during every call."""

import ctypes
import importlib
import os
import re
from pathlib import Path
from typing import Any, TypeAlias

import cffi
import numpy as np
from numpy.typing import NDArray

from ._prefix import PREFIX
from .errors import MissingPackageError

Pointer: TypeAlias = Any

HOST = -1
DTYPES = tuple(map(np.dtype, ("i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f4", "f8")))  # by hepreco_type
HEADERS = ("hepreco", "hepreco/bindings", "hepreco/stage", "hepreco/arrow", "hepreco/tools", "hepreco/formats")
EXTRAS = {"pyarrow": "parquet", "uproot": "root", "matplotlib": "plot", "mplhep": "plot"}


def _declarations(header: str) -> str:
    """The header as a C compiler would see it, less its macros."""
    source = (PREFIX / "include" / f"{header}.h").read_text(encoding="utf-8")
    return re.sub(r"^#ifdef __cplusplus.*?^#endif|^#[^\n]*|HEPRECO_API", "", source, flags=re.MULTILINE | re.DOTALL)


def find_module(name: str) -> Path:
    for found in [*PREFIX.glob(f"lib*/hepreco/{name}"), *PREFIX.glob(f"lib/*/hepreco/{name}")]:
        return found
    raise ImportError(f"{name} is not installed in {PREFIX}: hepreco must be built with its shared libraries")


_MODULE = str(find_module("hepreco-python.so"))  # it links both libraries, so their names are found through it
ffi: Any = cffi.FFI()
ffi.cdef("".join(map(_declarations, HEADERS)))
lib = ffi.dlopen(_MODULE, ffi.RTLD_NOW | ffi.RTLD_NODELETE)  # OpenMP's threads outlive the module


def _with_gil(library: ctypes.PyDLL, name: str, result: Any, *arguments: Any) -> Any:
    return ctypes.PYFUNCTYPE(result, *arguments)((name, library))


_capsules, _object, _void, _int = ctypes.PyDLL(_MODULE), ctypes.py_object, ctypes.c_void_p, ctypes.c_int
stream_capsule = _with_gil(_capsules, "hepreco_python_stream", _object, _void, _object)
column_capsules = _with_gil(_capsules, "hepreco_python_column", _object, _void, _object)
tensor_capsule = _with_gil(_capsules, "hepreco_python_tensor", _object, _void, ctypes.c_int64, *[_int] * 4, _object)
capsule_address = _with_gil(ctypes.pythonapi, "PyCapsule_GetPointer", _void, _object, ctypes.c_char_p)


def show_engine_to_plugins() -> None:
    """As the program does, so that a plug-in need not be linked with libhepreco."""
    ctypes.CDLL("libhepreco.so.0", os.RTLD_NOLOAD | os.RTLD_GLOBAL)


def need(module: str, purpose: str) -> Any:
    """Imports a module of an optional package."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        package = module.partition(".")[0]
        extra = EXTRAS.get(package, "analysis")
        message = f"{purpose} needs the package {package}: install it, or hepreco[{extra}] ({error})"
        raise MissingPackageError(message, name=package) from error


def text(pointer: Pointer) -> str:
    return str(ffi.string(pointer).decode(errors="replace"))


def names(name_at: Any) -> tuple[str, ...]:
    """Calls name_at(0), name_at(1), ... until it gives NULL."""
    found: list[str] = []
    while name := name_at(len(found)):
        found.append(text(name))
    return tuple(found)


def chain_names() -> tuple[str, ...]:
    return names(lambda index: (chain := lib.hepreco_chain_at(index)) and chain.name)


def address_of(pointer: Pointer) -> int:
    return int(ffi.cast("uintptr_t", pointer))


class _Memory:
    """The base of an array over foreign memory. It keeps that memory's owner alive."""

    def __init__(self, owner: object, interface: dict[str, Any]) -> None:
        self.owner, self.__array_interface__ = owner, interface


def view(owner: object, pointer: Pointer, dtype: Any, length: int, read_only: bool = False) -> NDArray[Any]:
    if not length:
        return np.empty(0, dtype)
    data = (address_of(pointer), read_only)
    return np.asarray(_Memory(owner, {"version": 3, "shape": (length,), "typestr": np.dtype(dtype).str, "data": data}))
