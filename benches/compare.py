"""Runs the benchmarks beside the peers, and prints their times and ratios as Markdown.

Run it with a Python that has the packages of peers/requirements.txt, on an idle machine. Without
PyTorch it prints this project's times alone.
"""

import argparse
import importlib.util
import json
import math
import os
import subprocess
import sys
import tempfile
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from statistics import geometric_mean

HERE = Path(__file__).resolve().parent
# Keeps the heap warm on both sides; otherwise page faults decide the figures, mostly the peers'.
WARM_HEAP = {"GLIBC_TUNABLES": "glibc.malloc.mmap_max=0:glibc.malloc.trim_threshold=17179869184"}
SIZES = json.loads((HERE / "peers/sizes.json").read_text())
DEFAULT_SUITES = ["spline", "recurrent", "topk", "transpose", "split"]
# Shown beside the peers without being one: Burn's own version, and a plain copy.
REFERENCES = ("burn", "copy")
Times = dict[str, dict[str, dict[str, float]]]  # by workload, mode and who was timed


@dataclass
class Conditions:
    """Further variables for both sides, and further options for each."""

    variables: dict[str, str] = field(default_factory=dict)
    ours: list[str] = field(default_factory=list)
    peers: list[str] = field(default_factory=list)


class Runner:
    def __init__(self, args: argparse.Namespace, folder: Path) -> None:
        self.args, self.folder, self.conditions = args, folder, Conditions()
        self.binary = (args.binary or build(args.device)).resolve()
        self.has_peers = importlib.util.find_spec("torch") is not None

    def workloads(self, suite: str) -> list[str]:
        only, untuned = self.args.only, self.args.untuned
        if suite == "tu":
            return only or sys.exit("give the TUDataset folders to read as --only")
        if suite in SIZES:
            return only or [
                name
                for name, sizes in SIZES[suite].items()
                if sizes.get("untuned", False) == untuned
            ]
        self.run(
            self.binary,
            "export",
            self.folder,
            *(["--only", *only] if only else ["--untuned"] * untuned),
        )
        names = [path.stem for path in sorted(self.folder.iterdir(), key=os.path.getmtime)]
        self.peers("answers", names, [])
        return names

    def measure(self, suite: str, workloads: list[str]) -> Times:
        """Both sides take turns on each workload, so that they meet the same machine, and each
        keeps its best round."""
        times: Times = defaultdict(lambda: defaultdict(dict))
        for workload in workloads:
            hopeless: list[str] = []
            for turn in range(self.args.rounds):
                lines = self.peers(suite, [workload], hopeless)
                for device in self.args.device:
                    choice = ["--inputs", str(self.folder), "--only", workload, "--device", device]
                    stock = device == self.args.device[0] and turn == 0 and not self.args.no_stock
                    lines += self.run(
                        self.binary, suite, *choice, *self.conditions.ours, *["--stock"] * stock
                    )
                for line in map(json.loads, lines):
                    if "ms" in line:
                        case = times[line["workload"]][line["mode"]]
                        case[line["peer"]] = min(line["ms"], case.get(line["peer"], math.inf))
                hopeless = far_behind(list(times.get(workload, {}).values()), self.args.device)
            print(f"measured {workload}", file=sys.stderr)
        return times

    def peers(self, suite: str, workloads: list[str], skipped: list[str]) -> list[str]:
        if not self.has_peers:
            return []
        device = "cuda" if "cuda" in self.args.device else "cpu"
        # On a CPU, PyG's own layer takes minutes and is never the fastest.
        skip = ["--skip", *skipped, *["pyg"] * (device == "cpu")]
        options = ["--inputs", str(self.folder), "--device", device, *skip, "--only", *workloads]
        return self.run(
            sys.executable, HERE / "peers/run.py", suite, *options, *self.conditions.peers
        )

    def run(self, *command: str | Path) -> list[str]:
        environment = os.environ | WARM_HEAP | self.conditions.variables
        return subprocess.check_output(command, env=environment, text=True).splitlines()


def far_behind(cases: list[dict[str, float]], ours: list[str]) -> list[str]:
    """The peers that take over three times as long as the fastest in every mode."""
    cases = [{who: ms for who, ms in case.items() if who not in ours} for case in cases]
    everyone = {who for case in cases for who in case}
    close = {who for case in cases for who, ms in case.items() if ms <= 3 * min(case.values())}
    return sorted(everyone - close)


def build(devices: list[str]) -> Path:
    packages = ["-p", "burn-spline-benches", "-p", "graph-classification"]
    features = ",".join(f"burn-spline-benches/{device}" for device in devices)
    command = ["cargo", "build", "--release", *packages, "--features", features]
    subprocess.run(command, cwd=HERE, check=True)
    return (
        Path(os.environ.get("CARGO_TARGET_DIR", HERE.parent / "target"))
        / "release/burn-spline-benches"
    )


def fastest_peer(case: dict[str, float], ours: list[str]) -> float | None:
    return min((ms for who, ms in case.items() if who not in (*ours, *REFERENCES)), default=None)


def figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def print_table(times: Times, devices: list[str]) -> None:
    """For each mode the first device's time, the fastest peer's, their ratio and any references."""
    cases = [case for by_mode in times.values() for case in by_mode.values()]
    modes = list(dict.fromkeys(mode for by_mode in times.values() for mode in by_mode))
    shown = [who for who in REFERENCES if who in cases[0]]
    ratios: dict[str, list[float]] = defaultdict(list)
    print_row(
        "workload", *(title for mode in modes for title in (f"{mode}, ms", "peer", "×", *shown))
    )
    print_row("---", *["---:"] * (3 + len(shown)) * len(modes))
    for workload, by_mode in times.items():
        cells: list[float | None] = []
        for mode, case in by_mode.items():
            peer = fastest_peer(case, devices)
            ratio = peer and peer / case[devices[0]]
            ratios[mode] += [ratio] if ratio else []
            cells += [case[devices[0]], peer, ratio, *map(case.get, shown)]
        print_row(workload, *(figure(cell) if cell else "" for cell in cells))
    if every := [ratio for mode in modes for ratio in ratios[mode]]:
        means = (figure(geometric_mean(ratios[mode])) for mode in modes)
        print_row(
            "geometric mean",
            *(cell for mean in means for cell in ("", "", mean, *[""] * len(shown))),
        )
        mean, worst = figure(geometric_mean(every)), figure(min(every))
        print(f"\nOver all: {mean}× the fastest peer, at worst {worst}×.")
    for who in (*devices[1:], *shown):
        relative = [case[who] / case[devices[0]] for case in cases]
        spread = f"{figure(min(relative))} to {figure(max(relative))}"
        print(
            f"{who} takes {figure(geometric_mean(relative))}× the time of {devices[0]} ({spread})."
        )


def print_row(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "suites",
        nargs="*",
        default=DEFAULT_SUITES,
        help=f"{', '.join(DEFAULT_SUITES)}, learned; with PyG's kernels unfused, graph, tu",
    )
    parser.add_argument("--device", nargs="+", default=["flex", "ndarray"])
    parser.add_argument("--only", nargs="+", help="workloads by name")
    parser.add_argument("--untuned", action="store_true", help="the workloads nothing was tuned to")
    parser.add_argument("--rounds", type=int, default=3, help="how often each side is timed")
    parser.add_argument("--no-stock", action="store_true", help="leaves out Burn's own versions")
    parser.add_argument("--binary", type=Path, help="a benchmark binary that is already built")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        runner = Runner(args, Path(folder))
        for suite in args.suites:
            print(f"\n## {suite}\n")
            print_table(runner.measure(suite, runner.workloads(suite)), args.device)


if __name__ == "__main__":
    main()
