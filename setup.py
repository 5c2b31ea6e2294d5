"""Builds the C libraries into the Python package, unless HEPRECO_PREFIX names installed ones."""

import os
import re
import shlex
import shutil
import subprocess
import tempfile
from pathlib import Path

from setuptools import Distribution, setup
from setuptools.command.bdist_wheel import bdist_wheel
from setuptools.command.build_py import build_py

SOURCE = Path(__file__).resolve().parent
BUILD_FOLDER = "build-python"  # setuptools' own choice is the C build's folder


def install_library(prefix: Path) -> None:
    if not (SOURCE / "configure").exists():
        subprocess.run(["autoreconf", "--install"], cwd=SOURCE, check=True)
    chosen = shlex.split(os.environ.get("HEPRECO_CONFIGURE", ""))
    fixed = [f"--prefix={prefix}", f"--libdir={prefix}/lib", "--disable-static", "--disable-tests"]
    jobs = [] if "MAKEFLAGS" in os.environ else [f"-j{len(os.sched_getaffinity(0))}"]
    with tempfile.TemporaryDirectory(dir=SOURCE / BUILD_FOLDER) as folder:
        subprocess.run(["../../configure", *chosen, *fixed], cwd=folder, check=True)
        subprocess.run(["make", *jobs, "install"], cwd=folder, check=True)

    # A wheel holds no links, and the other files name this temporary prefix.
    for library in list(prefix.glob("lib/*.so.0")):
        library.resolve().replace(library)
    for unused in [*(file for file in prefix.rglob("*.so") if file.is_symlink()), *prefix.rglob("*.la")]:
        unused.unlink()
    shutil.rmtree(prefix / "lib/pkgconfig")


class BuildWithLibrary(build_py):
    def run(self) -> None:
        package = Path(self.build_lib, "hepreco").resolve()
        shutil.rmtree(package, ignore_errors=True)
        super().run()
        package.mkdir(parents=True, exist_ok=True)
        installed = os.environ.get("HEPRECO_PREFIX")
        if not installed:
            install_library(package / "native")
        elif not Path(installed, "include/hepreco.h").exists():
            raise SystemExit(f"HEPRECO_PREFIX is {installed}, but hepreco is not installed there")
        (package / "prefix.txt").write_text(os.path.abspath(installed) if installed else "native")


class WheelForAnyPython(bdist_wheel):
    def get_tag(self) -> tuple[str, str, str]:
        return "py3", "none", super().get_tag()[2]


class PlatformDistribution(Distribution):
    def has_ext_modules(self) -> bool:
        return True


setup(
    version=re.findall(r"AC_INIT\(\[hepreco\], \[(.*?)\]", (SOURCE / "configure.ac").read_text())[0],
    cmdclass={"build_py": BuildWithLibrary, "bdist_wheel": WheelForAnyPython},
    distclass=PlatformDistribution,
    options={"build": {"build_base": BUILD_FOLDER}},
)
