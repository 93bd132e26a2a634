#!/usr/bin/python3
"""cel2expr beside affy and limma, on a simulated chip the size of HG-U133 Plus 2, and its matching
of probes beside Biostrings."""

import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from harness import ROOT, Job, main, make

sys.path.append(str(ROOT / "tests/cli"))
import affy_files  # noqa: E402

SHAPE, DISTINCT = (1164, 1164), 4
ARRAYS = {
    "binary": [("small", 2), ("usual", 8), ("10x", 80)],
    "text": [("small", 2), ("usual", 4), ("10x", 40)],
}
TRANSCRIPTS, EXON = [("small", 1_000), ("usual", 20_000), ("10x", 200_000)], 500

# The same steps, less the mixture, with the chip ready as in a CDF package.
RMA = """
load("Big.rda")
pm <- lapply(as.list(Big), function(set) set[, "pm"])
cells <- unlist(pm, use.names = FALSE)
x <- sapply(commandArgs(TRUE), function(file)
    affy::bg.adjust(affyio::read.celfile(file, intensity.means.only = TRUE)$INTENSITY$MEAN[cells]))
x <- rowsum(limma::normalizeQuantiles(log2(x)), rep(seq_along(pm), lengths(pm))) / lengths(pm)
"""

# One orientation only.
BIOSTRINGS = """
suppressMessages(library(Biostrings))
probes <- PDict(data.table::fread(commandArgs(TRUE)[2])$sequence)
x <- matchPDict(probes, unlist(readDNAStringSet(commandArgs(TRUE)[1])))
"""


def write_chip() -> None:
    design, arrays = affy_files.simulate_chip(SHAPE, DISTINCT, 11)
    Path("Big.cdf").write_bytes(affy_files.binary_cdf(SHAPE, design))
    Path("Big.text.cdf").write_bytes(affy_files.text_cdf("Big", SHAPE, design))
    for i, values in enumerate(arrays):
        Path(f"binary{i}.CEL").write_bytes(affy_files.binary_cel("Big", values))
        Path(f"text{i}.CEL").write_bytes(affy_files.text_cel("Big", values))


def make_arrays(kind: str, size: str, count: int) -> None:
    Path("rma.R").write_text(RMA)
    make("Big.cdf", write_chip)
    environment = 'Big <- makecdfenv::make.cdf.env("Big.cdf", verbose = FALSE)'
    make("Big.rda", f"""Rscript -e '{environment}; save(Big, file = "Big.rda", compress = FALSE)'""")
    for i in range(DISTINCT):
        make(f"{kind}{i}.CEL.gz", f"igzip -3 -kf {kind}{i}.CEL")
    links = (
        f"ln -f {kind}{i % DISTINCT}.CEL{ending} {kind}-{size}-{i}.CEL{ending}"
        for i in range(count)
        for ending in ("", ".gz")
    )
    make(f"{kind}-{size}-*.CEL.gz", "; ".join(links))


def array_jobs() -> Iterator[Job]:
    for kind, chip in (("binary", "Big.cdf"), ("text", "Big.text.cdf")):
        for size, count in ARRAYS[kind]:
            yield Job(
                f"cel2expr, {kind} files",
                size,
                f"{count} arrays",
                f"cel2expr --cdf {chip} INPUT",
                partial(make_arrays, kind, size, count),
                f"{kind}-{size}-*.CEL",
                [chip],
                ways=("file", "gzip"),
                peers={"affy + limma": "Rscript rma.R INPUT"},
            )


def write_sequences(size: str, transcripts: int) -> None:
    """Transcripts of four exons, each exon in four of them, and six probes per exon."""
    random = np.random.default_rng(0)
    letters = np.frombuffer(b"ACGT", np.uint8)[random.integers(0, 4, (transcripts, EXON), np.uint8)]
    exons = [row.tobytes().decode() for row in letters]
    with open(f"{size}.fa", "w") as fasta:
        for i in range(transcripts):
            text = "".join(exons[i : i + 4])
            fasta.write(f">t{i}\n")
            fasta.writelines(text[at : at + 60] + "\n" for at in range(0, len(text), 60))
    with open(f"{size}-probes.tsv", "w") as table:
        table.write("x\ty\tsequence\n")
        for i in range(6 * transcripts):
            probe = exons[i // 6][i % 6 * 70 :][:25]
            table.write(f"{i % SHAPE[1]}\t{i // SHAPE[1]}\t{probe}\n")


def make_sequences(size: str, transcripts: int) -> None:
    Path("match.R").write_text(BIOSTRINGS)
    make(f"{size}.fa", partial(write_sequences, size, transcripts))


def matching_jobs() -> Iterator[Job]:
    for size, transcripts in TRANSCRIPTS:
        probes = f"{size}-probes.tsv"
        yield Job(
            "cel2expr --probe-sequences",
            size,
            f"{6 * transcripts:,} probes in {4 * EXON * transcripts // 10**6} Mb",
            f"cel2expr --probe-sequences {probes} --transcript-fasta INPUT",
            partial(make_sequences, size, transcripts),
            f"{size}.fa",
            [probes],
            peers={"Biostrings": f"Rscript match.R INPUT {probes}"},
        )


if __name__ == "__main__":
    main("cel2expr", [*array_jobs(), *matching_jobs()])
