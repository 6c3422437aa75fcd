"""Compiles a folder of CUDA sources with NVRTC, and fails on any spill or stack frame.

The benchmark binary's `emit-cuda` writes the sources. This needs no GPU and no toolkit, only the
packages of .ci/requirements.txt.
"""

import re
import sys
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from importlib.metadata import distribution
from itertools import product
from pathlib import Path

from cuda.bindings import nvrtc

ARCHITECTURES = ("sm_80", "sm_90")
INCLUDE = distribution("nvidia-cuda-runtime").locate_file("nvidia/cu13/include")
WASTE = re.compile(r"(\d+) bytes (?:stack frame|spill stores|spill loads)")


def compile_kernel(job: tuple[Path, str]) -> int:
    """The number of registers that the kernel uses."""
    path, architecture = job
    _, program = nvrtc.nvrtcCreateProgram(path.read_bytes(), path.name.encode(), 0, [], [])
    options = [
        f"-arch={architecture}",
        f"-I{INCLUDE}",
        f"-I{INCLUDE}/cccl",
        "--ptxas-options=-v",
        "--no-cache",
    ]
    (status,) = nvrtc.nvrtcCompileProgram(program, len(options), [o.encode() for o in options])
    buffer = b" " * nvrtc.nvrtcGetProgramLogSize(program)[1]
    nvrtc.nvrtcGetProgramLog(program, buffer)
    nvrtc.nvrtcDestroyProgram(program)
    log = buffer.decode()
    registers, waste = re.search(r"Used (\d+) registers", log), WASTE.findall(log)
    if status != nvrtc.nvrtcResult.NVRTC_SUCCESS or not registers or set(waste) != {"0"}:
        raise SystemExit(f"{path.name} for {architecture}:\n{log}")
    return int(registers[1])


def main() -> None:
    jobs = list(product(sorted(Path(sys.argv[1]).glob("*.cu")), ARCHITECTURES))
    if not jobs:
        raise SystemExit(f"there are no .cu files in {sys.argv[1]}")
    registers = defaultdict(list)
    with ProcessPoolExecutor() as pool:
        for (path, _), count in zip(jobs, pool.map(compile_kernel, jobs), strict=True):
            registers[path.name.split(".")[0]].append(count)
    for kernel, counts in registers.items():
        print(f"{kernel}: {len(counts)} compilations, {min(counts)} to {max(counts)} registers")
    version = ".".join(map(str, nvrtc.nvrtcVersion()[1:]))
    print(f"NVRTC {version}: no spills and no stack frames in {len(jobs)} compilations")


if __name__ == "__main__":
    main()
