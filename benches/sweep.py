"""Times inputs and conditions that nothing was tuned to beside the peers, worst ratios first.

Run it as compare.py is run. PyTorch has no sparse products of 16-bit floats on a CPU, so those are
set against its f32.
"""

import argparse
import tempfile
from collections.abc import Iterator
from pathlib import Path
from statistics import geometric_mean
from typing import NamedTuple

from compare import Conditions, Runner, fastest_peer, figure, print_row

EXTREME = ["ten-edges", "one-channel", "widest", "cubic-space", "ten-million-edges"]
SAMPLE = ["odd-widths", "eight"]
LEARNED = ["odd-widths", "narrow", "max-points"]
AVX2 = {"ATEN_CPU_CAPABILITY": "avx2", "MKL_ENABLE_INSTRUCTIONS": "AVX2"}
CONDITIONS = {
    "f64": Conditions(ours=["--float", "f64"], peers=["--f64"]),
    "f16": Conditions(ours=["--float", "f16"]),
    "bf16": Conditions(ours=["--float", "bf16"]),
    "one thread": Conditions({"RAYON_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}),
    "AVX2": Conditions(AVX2, ours=["--isa", "avx2"]),
    "cold heap": Conditions({"GLIBC_TUNABLES": ""}),
}


class Row(NamedTuple):
    ratio: float
    part: str
    case: str
    ms: float
    peer: float


def parts(mesh: Path | None) -> Iterator[tuple[str, str, list[str] | None, Conditions]]:
    """Each part's name, its suite, its workloads unless all untuned ones, and its conditions."""
    for suite in ("spline", "recurrent", "topk", "transpose", "split"):
        yield suite, suite, None, Conditions()
    yield "extreme", "spline", EXTREME, Conditions()
    yield "learned", "learned", LEARNED, Conditions()
    if mesh:
        yield "mesh", "spline", ["scan"], Conditions({"MESH": str(mesh)})
    for name, conditions in CONDITIONS.items():
        yield name, "spline", SAMPLE, conditions


def sweep(args: argparse.Namespace) -> Iterator[Row]:
    for part, suite, only, conditions in parts(args.mesh):
        if args.parts and part not in args.parts:
            continue
        # NdArray has no 16-bit floats.
        devices = [name for name in args.device if name != "ndarray" or not part.endswith("16")]
        choice = {"device": devices, "only": only, "untuned": True, "no_stock": True}
        with tempfile.TemporaryDirectory() as folder:
            runner = Runner(argparse.Namespace(**vars(args) | choice), Path(folder))
            runner.conditions = conditions
            for workload, modes in runner.measure(suite, runner.workloads(suite)).items():
                for mode, case in modes.items():
                    if peer := fastest_peer(case, devices):
                        for device in devices:
                            name, ms = f"{workload}, {mode}, {device}", case[device]
                            yield Row(peer / ms, part, name, ms, peer)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=", ".join(part for part, *_ in parts(Path())))
    parser.add_argument("--device", nargs="+", default=["flex", "ndarray"])
    parser.add_argument("--mesh", type=Path, help="a mesh file to add to the workloads")
    parser.add_argument("--rounds", type=int, default=1, help="how often each side is timed")
    parser.add_argument("--binary", type=Path, help="a benchmark binary that is already built")
    rows = sorted(sweep(parser.parse_args()))
    print_row("×", "part", "case", "ms", "peer")
    print_row("---:", "---", "---", "---:", "---:")
    for ratio, part, case, ms, peer in rows:
        print_row(figure(ratio), part, case, figure(ms), figure(peer))
    print()
    for part in dict.fromkeys(row.part for row in rows):
        ratios = [row.ratio for row in rows if row.part == part]
        print(f"{part}: {figure(geometric_mean(ratios))}×, at worst {figure(ratios[0])}×")


if __name__ == "__main__":
    main()
