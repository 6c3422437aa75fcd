"""Runs the benchmarks beside the peers, and prints their times and ratios as Markdown.

Run it with a Python that has the packages of peers/requirements.txt, on an idle machine. Without
PyTorch it prints this project's times alone.
"""

import argparse
import importlib.util
import json
import os
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from statistics import geometric_mean

HERE = Path(__file__).resolve().parent
# Keeps the heap warm on both sides; otherwise page faults decide the figures, mostly the peers'.
WARM_HEAP = {"GLIBC_TUNABLES": "glibc.malloc.mmap_max=0:glibc.malloc.trim_threshold=17179869184"}
Times = dict[str, dict[str, dict[str, float]]]  # by workload, mode and who was timed


class Runner:
    def __init__(self, args: argparse.Namespace, folder: Path) -> None:
        self.args, self.folder = args, folder
        self.binary = args.binary or build(args.device)
        self.has_peers = importlib.util.find_spec("torch") is not None

    def spline_workloads(self) -> list[str]:
        choice = ["--only", *self.args.only] if self.args.only else ["--untuned"] * self.args.untuned
        self.run(self.binary, "export", self.folder, *choice)
        names = [path.stem for path in sorted(self.folder.iterdir(), key=os.path.getmtime)]
        self.peers("answers", names)
        return names

    def measure(self, suite: str, workloads: list[str]) -> Times:
        """Both sides take turns on each workload, so that they meet the same machine."""
        times: Times = defaultdict(lambda: defaultdict(dict))
        for workload in workloads:
            lines = self.peers(suite, [workload])
            for device in self.args.device:
                choice = ["--inputs", str(self.folder), "--only", workload, "--device", device]
                lines += self.run(self.binary, suite, *choice)
            for line in map(json.loads, lines):
                if "ms" in line:
                    times[line["workload"]][line["mode"]][line["peer"]] = line["ms"]
            print(f"measured {workload}", file=sys.stderr)
        return times

    def peers(self, suite: str, workloads: list[str]) -> list[str]:
        if not self.has_peers:
            return []
        device = "cuda" if "cuda" in self.args.device else "cpu"
        # On a CPU, PyG's own layer takes minutes and is never the fastest.
        skip = ["--skip", "pyg"] if device == "cpu" else []
        options = ["--inputs", str(self.folder), "--device", device, *skip, "--only", *workloads]
        return self.run(sys.executable, HERE / "peers/run.py", suite, *options)

    def run(self, *command: str | Path) -> list[str]:
        environment = os.environ | WARM_HEAP
        return subprocess.check_output(command, env=environment, text=True).splitlines()


def build(devices: list[str]) -> Path:
    packages = ["-p", "burn-spline-benches", "-p", "graph-classification"]
    features = ",".join(f"burn-spline-benches/{device}" for device in devices)
    command = ["cargo", "build", "--release", *packages, "--features", features]
    subprocess.run(command, cwd=HERE, check=True)
    return Path(os.environ.get("CARGO_TARGET_DIR", HERE.parent / "target")) / "release/burn-spline-benches"


def figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def print_table(times: Times, devices: list[str]) -> None:
    """A cell is the first device's time, the fastest peer's, and their ratio."""
    modes = list(dict.fromkeys(mode for by_mode in times.values() for mode in by_mode))
    ratios: dict[str, list[float]] = defaultdict(list)
    others: dict[str, list[float]] = defaultdict(list)
    print(f"| workload | {' | '.join(f'{mode}, ms | peer | ×' for mode in modes)} |")
    print("| --- |" + " ---: |" * 3 * len(modes))
    for workload, by_mode in times.items():
        cells = []
        for mode in modes:
            ours = by_mode[mode][devices[0]]
            peers = [ms for who, ms in by_mode[mode].items() if not is_ours(who, devices)]
            ratios[mode] += [min(peers) / ours] if peers else []
            cells += [figure(ours), *([figure(min(peers)), figure(min(peers) / ours)] if peers else ["", ""])]
            for who, ms in by_mode[mode].items():
                others[who].append(ms / ours)
        print(f"| {workload} | {' | '.join(cells)} |")
    if every := [ratio for mode in modes for ratio in ratios[mode]]:
        means = [f" | | {figure(geometric_mean(ratios[mode]))}" for mode in modes]
        print(f"| geometric mean |{' |'.join(means)} |")
        print(f"\nOver all: {figure(geometric_mean(every))}× the fastest peer, at worst {figure(min(every))}×.")
    for who, relative in others.items():
        if who != devices[0]:
            spread = f"{figure(min(relative))} to {figure(max(relative))}"
            print(f"{who} takes {figure(geometric_mean(relative))}× the time of {devices[0]} ({spread}).")


def is_ours(who: str, devices: list[str]) -> bool:
    return who in devices


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="*", default=["spline"], help="spline, unfused (needs PyG)")
    parser.add_argument("--device", nargs="+", default=["flex", "ndarray"])
    parser.add_argument("--only", nargs="+", help="workloads by name")
    parser.add_argument("--untuned", action="store_true", help="the workloads nothing was tuned to")
    parser.add_argument("--binary", type=Path, help="a benchmark binary that is already built")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        runner = Runner(args, Path(folder))
        workloads = runner.spline_workloads()
        for suite in args.suites:
            print(f"\n## {suite}\n")
            print_table(runner.measure(suite, workloads), args.device)


if __name__ == "__main__":
    main()
