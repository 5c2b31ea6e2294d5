import os
import re
import subprocess
import sys

import awkward as ak
import nbformat
import numpy as np
import uproot
from nbclient import NotebookClient

from support import TOP


def test_the_manual(sample, tmp_path):
    page = (TOP / "docs/python.md").read_text()
    blocks = re.findall(r"^```python\n(.*?)^```", page, flags=re.MULTILINE | re.DOTALL)
    assert len(blocks) >= 3
    for chain, folder in re.findall(r"^hepreco simulate (\w+) .*-o (\w+)", page, flags=re.MULTILINE):
        (tmp_path / folder).symlink_to(sample(chain).truth)
    subprocess.run([sys.executable, "-c", "\n".join(blocks)], cwd=tmp_path, check=True)


def test_root_in_and_out(pixel, hits, tmp_path):
    counts = hits.groupby("event").size()
    branches = {name: ak.unflatten(hits[name].to_numpy(), counts.to_numpy()) for name in hits.drop(columns="event")}
    branches["event"] = ak.Array(counts.index.to_numpy() + 100)
    with uproot.recreate(tmp_path / "hits.root") as file:
        file.mktree("hits", {name: array.type.content for name, array in branches.items()}).extend(branches)

    files = [tmp_path / "hits.root", tmp_path / "tracks.root", pixel.truth / "modules.csv"]
    subprocess.run([sys.executable, TOP / "examples/root_tracks.py", *files], check=True)

    with uproot.open(tmp_path / "tracks.root") as file:
        written = file["tracks"].arrays()
    tracks = pixel.expected("tracks")
    assert written.event.tolist() == [100, 101, 102]
    assert ak.num(written.track_pt).tolist() == tracks.groupby("event").size().tolist()
    np.testing.assert_array_equal(ak.flatten(written.track_pt), tracks.pt.to_numpy("f4"))
    assert " ".join(map(str, ak.flatten(written.hits).tolist())) == " ".join(tracks.hits)
    np.testing.assert_array_equal(ak.flatten(written.vertex_z), pixel.expected("vertices").z.to_numpy("f4"))


def test_the_notebook(tmp_path):
    notebook = nbformat.read(TOP / "docs/tutorials/root-to-parquet.ipynb", as_version=4)
    environment = {name: value for name, value in os.environ.items() if name != "MPLBACKEND"}
    client = NotebookClient(notebook, resources={"metadata": {"path": tmp_path}})
    client.km = client.create_kernel_manager()
    client.km.transport, client.km.ip = "ipc", str(tmp_path / "kernel")
    client.execute(env=environment, cleanup_kc=True)
    shown = [output.get("data", {}) for cell in notebook.cells for output in cell.get("outputs", ())]
    assert sum("image/png" in output for output in shown) == 4
    assert (tmp_path / "tracks.parquet").exists()
