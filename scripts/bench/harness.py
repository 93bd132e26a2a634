"""Timing commands side by side. Each benchmark is a script beside this file."""

import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
DATA = Path(os.environ.get("XMARA_DATA", ROOT.parent / "shared/data"))


@dataclass
class Timing:
    seconds: float
    megabytes: float  # peak resident memory of the largest process


def start(name: str) -> None:
    """Puts the tools on PATH and enters the benchmark's folder, where inputs are kept."""
    os.environ["PATH"] = f"{ROOT / 'build/bin'}:{os.environ['PATH']}"
    folder = Path(os.environ.get("XMARA_BENCH_DIR", ROOT / "build/bench")) / name
    folder.mkdir(parents=True, exist_ok=True)
    os.chdir(folder)


def shell(command: str) -> str:
    """Runs a command, stops on failure, and returns its standard output."""
    result = subprocess.run(["bash", "-eo", "pipefail", "-c", command], capture_output=True)
    if result.returncode != 0:
        sys.exit(f"{command}\n{result.stderr.decode(errors='replace')}")
    return result.stdout.decode(errors="replace")


def make(path: str, command: str) -> None:
    """Makes an input, unless an earlier run has finished it."""
    done = Path(f"{path}.done")
    if not done.exists():
        shell(command)
        done.touch()


def measure(command: str, runs: int = 3) -> Timing:
    """The best wall time of some runs."""
    timings = []
    with tempfile.NamedTemporaryFile("r") as memory:
        timed = ["time", "-f%M", "-o", memory.name, "bash", "-eo", "pipefail", "-c", command]
        for _ in range(runs):
            began = time.perf_counter()
            result = subprocess.run(timed, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
            seconds = time.perf_counter() - began
            if result.returncode != 0:
                sys.exit(f"{command}\n{result.stderr.decode(errors='replace')}")
            timings.append(Timing(seconds, int(Path(memory.name).read_text()) * 1024 / 1e6))
    return min(timings, key=lambda timing: timing.seconds)


def report(job: str, ours: Timing, peers: dict[str, Timing] | None = None) -> None:
    """Prints a row of a Markdown table: job, time, memory, and each peer with its ratio."""
    beside = "; ".join(
        f"{name} {peer.seconds:.3g} s ({peer.seconds / ours.seconds:.1f}x)"
        for name, peer in (peers or {}).items()
    )
    print(f"| {job} | {ours.seconds:.3g} s | {ours.megabytes:.0f} MB | {beside} |", flush=True)
