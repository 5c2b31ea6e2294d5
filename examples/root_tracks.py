"""Reads pixel hits from a ROOT file, and writes their tracks and vertices to another.

    python root_tracks.py hits.root tracks.root [modules.csv]

The tree "hits" has an entry for each event: the number `event`, and the lists x, y, z, layer and any other column of
the table `hits`.
"""

import sys

import awkward as ak
import pandas as pd
import uproot

import hepreco


def as_entries(results: dict[str, hepreco.Table]) -> dict[str, ak.Array]:
    tracks, vertices = results["tracks"].to_awkward(), results["vertices"].to_awkward()
    return {
        "event": ak.Array(results["tracks"].events),
        "track": tracks[["charge", "pt", "eta", "phi", "tip", "zip", "chi2", "n_hits", "vertex"]],
        "hits": ak.flatten(tracks.hits, axis=2),  # a TTree cannot nest lists: track_n_hits divides these
        "vertex": vertices[["z", "z_err", "n_tracks", "sum_pt2"]],
    }


def reconstruct(hits_path: str, tracks_path: str, modules_path: str | None = None) -> None:
    chain = hepreco.Chain("pixel")
    if modules_path:
        chain.set_conditions(modules=pd.read_csv(modules_path))
    with uproot.open(hits_path) as source, uproot.recreate(tracks_path) as output:
        for hits in source["hits"].iterate(step_size="100 MB"):
            entries = as_entries(chain.run(hits=hits))
            if "tracks" not in output:
                output.mktree("tracks", {name: array.type.content for name, array in entries.items()})
            output["tracks"].extend(entries)


if __name__ == "__main__":
    if len(sys.argv) not in (3, 4):
        sys.exit(__doc__)
    reconstruct(*sys.argv[1:])
