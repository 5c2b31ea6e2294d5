"""Fails if a file includes a header that the layout of docs/architecture.md forbids it."""

import re
import sys
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[1] / "src"
# From the bottom up. A folder that is not named here is a detector's.
LEVELS = ["core", "offload", "math", "physics", "detector", "chain", "io", "tools", "detector/tools"]


def folder_of(path: str) -> tuple[str, int]:
    """The top folder of a path below src/, and its place among the levels."""
    top, second = path.split("/")[:2]
    level = top if top in LEVELS else "detector/tools" if second == "tools" else "detector"
    return top, LEVELS.index(level)


def fault(path: str, header: str) -> str | None:
    if path.startswith("cli/"):
        return None if header.startswith("cli/") else "the program sees only the public headers"
    if header.startswith("cli/"):
        return "nothing includes the program"
    (own, own_level), (other, other_level) = folder_of(path), folder_of(header)
    if other_level > own_level:
        return "includes point down the layout"
    if other not in LEVELS and other != own:
        return "only a detector includes its own headers"
    return None


def main() -> None:
    faults = []
    files = sorted(SOURCE.rglob("*.[ch]"))
    for file in files:
        path = file.relative_to(SOURCE).as_posix()
        for number, line in enumerate(file.read_text().splitlines(), 1):
            header = re.match(r'\s*#\s*include\s*["<](.+)[">]', line)
            if not header:
                continue
            if "/" not in header[1] and (file.parent / header[1]).exists() and '"' in line or ".." in header[1]:
                faults.append(f"src/{path}:{number}: {header[1]}: name a header by its path below src/")
            elif (SOURCE / header[1]).exists() and (cause := fault(path, header[1])):
                faults.append(f"src/{path}:{number}: {header[1]}: {cause}")
    if faults:
        sys.exit("\n".join(faults))
    print(f"PASS: the includes of {len(files)} files point one way")


if __name__ == "__main__":
    main()
