"""The main job, for a package that was just installed with Parquet's extra alone, where there is no compiler."""

import shutil
import subprocess
import sys
from pathlib import Path

import hepreco

assert not shutil.which("cc") and not shutil.which("gcc")
hepreco.write(hepreco.simulate("pixel", events=2, pileup=3), "sim", "parquet")
subprocess.run([sys.executable, "-m", "hepreco", "pixel", "sim", "--format", "hdf5", "-o", "out"], check=True)
scores = hepreco.score("out", "sim")
assert scores["efficiency"] > 0.9
assert hepreco.compare(hepreco.reconstruct("sim"), "out")
assert "Chart" in hepreco.report("out", "sim").html
subprocess.run(["hepreco", "score", "--help"], check=True, stdout=subprocess.DEVNULL)

try:
    hepreco.plot.efficiency(scores)
    sys.exit("matplotlib should not be here")
except hepreco.MissingPackageError as error:
    assert error.name == "matplotlib"

loaded = {line.split()[-1] for line in Path("/proc/self/maps").read_text().splitlines() if ".so" in line}
ours = [path for path in loaded if any(name in path for name in ("hepreco", "jansson", "libcsv", "hdf5", "gomp"))]
assert len(ours) >= 7 and all(path.startswith(sys.prefix) for path in ours), ours
print(f"PASS: the main job in {sys.prefix}")
