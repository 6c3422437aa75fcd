"""Compiles a folder of CUDA sources with NVRTC, and checks the report of spills and stack frames.

CubeCL bounds a kernel's threads but not its blocks, and ptxas may then spill a few words to fit one
more block on a processor. So a kernel fails if it has a frame with all registers to itself, which
an array in local memory or too many live values would cause, or a frame of over TRADED bytes as it
is. The benchmark binary's `emit-cuda` writes the sources. This needs no GPU and no toolkit, only
the packages of .ci/requirements.txt.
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
FRAME = re.compile(r"(\d+) bytes stack frame")
BOUNDS = re.compile(rb"__launch_bounds__\((\d+)\)")
TRADED = 32


def report(source: bytes, architecture: str) -> tuple[int, int]:
    """The registers that a kernel uses, and the bytes of its stack frame, spills included."""
    _, program = nvrtc.nvrtcCreateProgram(source, b"kernel.cu", 0, [], [])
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
    registers, frames = re.search(r"Used (\d+) registers", log), FRAME.findall(log)
    if status != nvrtc.nvrtcResult.NVRTC_SUCCESS or not registers or not frames:
        raise RuntimeError(log)
    return int(registers[1]), max(map(int, frames))


def check(job: tuple[Path, str]) -> tuple[int, int]:
    path, architecture = job
    try:
        registers, frame = report(path.read_bytes(), architecture)
        alone = BOUNDS.sub(rb"__launch_bounds__(\1, 1)", path.read_bytes())
        if frame > TRADED or (frame and report(alone, architecture)[1]):
            raise RuntimeError(f"it needs a stack frame, of {frame} bytes")
    except RuntimeError as error:
        raise RuntimeError(f"{path.name} for {architecture}: {error}") from None
    return registers, frame


def main() -> None:
    jobs = list(product(sorted(Path(sys.argv[1]).glob("*.cu")), ARCHITECTURES))
    if not jobs:
        raise SystemExit(f"there are no .cu files in {sys.argv[1]}")
    results = defaultdict(list)
    with ProcessPoolExecutor() as pool:
        for (path, _), result in zip(jobs, pool.map(check, jobs), strict=True):
            results[path.name.split(".")[0]].append(result)
    for kernel, own in results.items():
        registers, frames = zip(*own, strict=True)
        traded = f", {sum(map(bool, frames))} with a frame of up to {max(frames)} bytes"
        print(
            f"{kernel}: {len(own)} compilations, {min(registers)} to {max(registers)} registers"
            + traded * any(frames)
        )
    print(f"NVRTC {'.'.join(map(str, nvrtc.nvrtcVersion()[1:]))}: {len(jobs)} compilations pass")


if __name__ == "__main__":
    main()
