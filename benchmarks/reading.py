"""Time to read a network file, beside pyAgrum, pgmpy and bnlearn.

python -m benchmarks.reading [--only munin] [--formats bif net] [--peers pyagrum]
"""

from __future__ import annotations

import argparse
import gzip
import shutil
import tempfile
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path

import msbnlang
from benchmarks.harness import print_setting, print_table, public_network, time_call
from tests.formats import peers
from tests.formats.networks import EXCHANGE_FORMATS

NETWORKS = ("alarm", "pathfinder", "munin", "diabetes")
_BNLEARN_PROGRAM = """
path <- commandArgs(TRUE)[1]
read <- getExportedValue("bnlearn", paste0("read.", tools::file_ext(path)))
cat(system.time(read(path))[["elapsed"]])
"""
_DSC_PROGRAM = """
path <- commandArgs(TRUE)[1]
bnlearn::write.dsc(sub("bif$", "dsc", path), bnlearn::read.bif(path))
"""


def _seconds(read: Callable[[Path], object], path: Path) -> float:
    return time_call(partial(read, path))[0]


def _bnlearn_seconds(path: Path) -> float | None:
    if path.suffix not in (".bif", ".net", ".dsc") or not shutil.which("Rscript"):
        return None
    return float(peers.run_r(_BNLEARN_PROGRAM, path))


PEERS: dict[str, Callable[[Path], float | None]] = {
    "pyagrum": partial(_seconds, peers.pyagrum_model),
    "pgmpy": partial(_seconds, peers.pgmpy_model),
    "bnlearn": _bnlearn_seconds,
}


def _file(name: str, extension: str, folder: Path) -> Path:
    """A BIF file as it is published, unpacked; DSC as bnlearn writes it; any other as we do."""
    path = folder / f"{name}.{extension}"
    if extension == "bif":
        path.write_bytes(gzip.decompress(public_network(name).read_bytes()))
    elif extension == "dsc":
        peers.run_r(_DSC_PROGRAM, _file(name, "bif", folder))
    else:
        msbnlang.write(msbnlang.read(public_network(name)), path)
    return path


def measure(path: Path, chosen: list[str]) -> dict[str, object]:
    ours = _seconds(msbnlang.read, path)
    able = [peer for peer in chosen if peer == "bnlearn" or path.suffix != ".dsc"]
    theirs = {peer: PEERS[peer](path) if peer in able else None for peer in chosen}
    fastest = min(filter(None, theirs.values()), default=None)
    return {
        "file": path.name,
        "MB": path.stat().st_size / 1e6,
        "msbnlang (s)": ours,
        **{f"{peer} (s)": seconds for peer, seconds in theirs.items()},
        "speed-up": fastest and fastest / ours,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", default=NETWORKS, metavar="NETWORK")
    parser.add_argument("--formats", nargs="+", default=["bif"], choices=(*EXCHANGE_FORMATS, "dsc"))
    parser.add_argument("--peers", nargs="+", default=list(PEERS), choices=PEERS)
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    print_setting("pyagrum", "pgmpy")
    with tempfile.TemporaryDirectory() as folder:
        files = (_file(n, e, Path(folder)) for n in options.only for e in options.formats)
        print_table(measure(path, options.peers) for path in files)


if __name__ == "__main__":
    main()
