"""Gives a chain hits that are on the GPU, and takes its tracks there, with PyTorch and with CuPy.

It needs a build with --enable-offload=nvptx.
"""

from collections.abc import Callable
from typing import Any

import cupy
import numpy as np
import torch

import hepreco

data = hepreco.simulate("pixel", events=20, pileup=20)
hits = data["hits"]
on_cpu = hepreco.reconstruct(data)["tracks"]
chain = data.chain(device="gpu", outputs_on_device=True)


def find_tracks(upload: Callable[[Any], Any], take: Callable[[Any], Any]) -> None:
    columns = {name: upload(hits[name]) for name in chain.input_types("hits") if name in hits}
    tracks = chain.run(hits=hepreco.Table(columns, hits.offsets, hits.events))["tracks"]  # the offsets are on the host
    pt, first_hits = take(tracks["pt"]), take(tracks["hits"].values)[upload(tracks["hits"].offsets[:-1])]
    print(f"{len(pt)} tracks on {pt.device}, {int((pt > 2).sum())} of them above 2 GeV; first hits {first_hits[:3]}")
    assert np.asarray(tracks["pt"]).tobytes() == on_cpu["pt"].tobytes() and int((pt > 2).sum()) == sum(on_cpu["pt"] > 2)


find_tracks(lambda array: torch.from_numpy(array).cuda(), torch.from_dlpack)
find_tracks(cupy.asarray, cupy.from_dlpack)
