import re
import subprocess
import sys
from pathlib import Path

import awkward as ak
import numpy as np
import uproot

TOP = Path(__file__).parents[2]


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
