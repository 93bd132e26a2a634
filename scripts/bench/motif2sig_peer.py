"""Expected sites by matrix products in NumPy, on all CPUs: MOTIFS FASTA [alone | compete].

It does less than motif2sig: sites may overlap, a motif has one prior everywhere, which EM fits to
500 sequences if a mode is given, and aligned species are only scanned."""

import os
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

os.environ["OPENBLAS_NUM_THREADS"] = "1"

import numpy as np

WIDTHS = (8, 12, 16, 20, 36, 64)
EM_SEQUENCES, EM_STEPS = 500, {"": 0, "alone": 8, "compete": 16}
ONE_HOT = np.zeros((256, 4), "f")
ONE_HOT[list(b"ACGT")] = ONE_HOT[list(b"acgt")] = np.eye(4)


def read_banks(path: str) -> list[Any]:
    """Per width, the log odds of its motifs as columns: all plus strands, then all minus ones."""
    banks: dict[int, list[Any]] = {}
    for record in open(path).read().split(">")[1:]:
        rows = [line.strip("ACGT []\t").split() for line in record.splitlines()[1:5]]
        counts = np.array(rows, "f").T + 0.5
        width = next(width for width in WIDTHS if width >= len(counts))
        odds = np.log(4 * counts / counts.sum(1, keepdims=True))
        padding = ((0, width - len(counts)), (0, 0))
        strands = [np.pad(strand, padding).ravel() for strand in (odds, odds[::-1, ::-1])]
        banks.setdefault(width, []).append(strands)
    return [
        np.array(bank).transpose(2, 1, 0).reshape(4 * width, -1) for width, bank in banks.items()
    ]


def ratios(sequence: bytes, banks: Sequence[Any]) -> Any:
    bases = ONE_HOT[np.frombuffer(sequence + bytes(WIDTHS[-1]), np.uint8)].ravel()
    parts = []
    for bank in banks:
        windows = np.lib.stride_tricks.sliding_window_view(bases, len(bank))[
            : 4 * len(sequence) : 4
        ]
        scores = np.ascontiguousarray(windows) @ bank
        parts.append(np.add(*np.hsplit(np.exp(scores, out=scores), 2)))
    return np.hstack(parts)


def main(motifs: str, fasta: str, mode: str = "") -> None:
    banks = read_banks(motifs)
    records = open(fasta, "rb").read().replace(b">>", b">").split(b">")[1:]
    sequences = [record.partition(b"\n")[2].replace(b"\n", b"") for record in records]
    prior = np.full(sum(bank.shape[1] for bank in banks) // 2, 5e-5, "f")

    def sites(ratio: Any) -> Any:
        if mode == "compete":
            return (1 / (1 + ratio @ prior)) @ ratio * prior
        return np.ones(len(ratio), "f") @ (ratio / (ratio + 1 / prior))

    def scan(sequence: bytes) -> Any:
        return ratios(sequence, banks)

    def scan_for_sites(sequence: bytes) -> Any:
        return sites(scan(sequence))

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        sample = list(pool.map(scan, sequences[: EM_SEQUENCES if mode else 0]))
        for _ in range(EM_STEPS[mode]):
            found = np.sum(list(pool.map(sites, sample)), 0)
            prior[:] = np.maximum(found / sum(map(len, sample)) / 2, 5e-6)
        rest = pool.map(scan_for_sites, sequences[len(sample) :])
        sys.stdout.buffer.write(np.array([*pool.map(sites, sample), *rest]).tobytes())


if __name__ == "__main__":
    main(*sys.argv[1:])
