"""`python -m hepreco`: the program itself, with Parquet and ROOT supplied to it."""

import argparse
import os
import signal
import sys

from ._formats import Formats, format_of
from ._layouts import Choices
from ._library import ffi, find_module


def _pairs(text: str) -> dict[str, str]:
    if not all("=" in pair for pair in text.split(",")):
        raise argparse.ArgumentTypeError(f"'{text}' is not NAME=VALUE,...")
    return {name: value for name, _, value in (pair.partition("=") for pair in text.split(","))}


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("python -m hepreco", argparse.SUPPRESS, add_help=False, allow_abbrev=False)
    group = parser.add_argument_group("Parquet and ROOT files (--format parquet|root writes them)")
    group.add_argument("--tree", help="the TTree or RNTuple, if a file has several")
    group.add_argument("--collections", type=lambda text: text.split(","), default=(), help="as in hit, for hit_x")
    group.add_argument("--columns", type=_pairs, default={}, help="our names and the file's, as in x=gx,y=gy,z=gz")
    group.add_argument("--units", type=_pairs, default={}, help="the file's units, as in x=mm,y=mm,z=mm")
    group.add_argument("--per-event", action="store_true", help="write a list for each event, not a row for each row")
    group.add_argument("--rntuple", action="store_true", help="write RNTuples, not TTrees")
    return parser


def main() -> None:
    for number in (signal.SIGPIPE, signal.SIGINT):  # Python has its own ways with these
        signal.signal(number, signal.SIG_DFL)
    parser = _parser()
    own, words = parser.parse_known_args()
    if {"--help", "-h", "help"} & {*words[:2]}:
        print(parser.format_help(), flush=True)
    formats = Formats()
    formats.per_event, formats.rntuple = own.per_event, own.rntuple
    choices = Choices(own.columns, own.units, own.tree, own.collections)
    formats.choices = {path: choices for path in words if format_of(path)}
    if choices != Choices() and not formats.choices:
        parser.error("--tree, --collections, --columns and --units need a Parquet or ROOT file")

    ffi.cdef("int hepreco_main(int argc, char **argv, const hepreco_formats *formats);")
    flags = ffi.RTLD_NOW | ffi.RTLD_GLOBAL | ffi.RTLD_NODELETE  # the last two for MPI's modules and OpenMP's threads
    program = ffi.dlopen(str(find_module("hepreco-program.so")), flags)
    arguments = [ffi.new("char[]", os.fsencode(word)) for word in ["hepreco", *words]]
    sys.exit(program.hepreco_main(len(arguments), ffi.new("char *[]", [*arguments, ffi.NULL]), formats.struct))


if __name__ == "__main__":
    main()
