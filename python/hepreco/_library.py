"""The C library, declared by its own installed headers. cffi releases the GIL during every call."""

import re
from typing import Any, TypeAlias

import cffi
import numpy as np

from ._prefix import PREFIX

Pointer: TypeAlias = Any

HOST = -1
DTYPES = tuple(map(np.dtype, ("i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f4", "f8")))  # by hepreco_type


def _declarations(header: str) -> str:
    """The header as a C compiler would see it, less its macros."""
    source = (PREFIX / "include" / header).read_text(encoding="utf-8")
    return re.sub(r"^#ifdef __cplusplus.*?^#endif|^#[^\n]*|HEPRECO_API", "", source, flags=re.MULTILINE | re.DOTALL)


def _load() -> Any:
    found = [*PREFIX.glob("lib*/libhepreco.so.0"), *PREFIX.glob("lib/*/libhepreco.so.0")]
    if not found:
        raise ImportError(f"libhepreco.so.0 is not installed in {PREFIX}")
    ffi.cdef(_declarations("hepreco.h") + _declarations("hepreco/bindings.h"))
    return ffi.dlopen(str(found[0]), ffi.RTLD_NOW | ffi.RTLD_NODELETE)  # OpenMP's threads outlive the module


ffi: Any = cffi.FFI()
lib = _load()


def text(pointer: Pointer) -> str:
    return str(ffi.string(pointer).decode(errors="replace"))


def names(name_at: Any) -> tuple[str, ...]:
    """Calls name_at(0), name_at(1), ... until it gives NULL."""
    found: list[str] = []
    while name := name_at(len(found)):
        found.append(text(name))
    return tuple(found)
