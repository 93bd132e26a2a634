#!/usr/bin/python3
"""cel2expr beside affyio, affy and limma, on a simulated chip the size of HG-U133 Plus 2.

Usage: cel2expr.py [--prepare]
"""

import sys
from pathlib import Path

import numpy as np

from harness import ROOT, make, measure, report, start

sys.path.append(str(ROOT / "tests/cli"))
import affy_files  # noqa: E402

SHAPE, ARRAYS, TEXT_ARRAYS = (1164, 1164), 12, 4
TRANSCRIPTS, EXON = 100_000, 500

# The same steps, less the mixture.
PEER = """
sets <- as.list(makecdfenv::make.cdf.env("Big.cdf", verbose = FALSE))
pm <- lapply(sets, function(set) set[, "pm"])
cells <- unlist(pm, use.names = FALSE)
x <- sapply(commandArgs(TRUE), function(file)
    affy::bg.adjust(affyio::read.celfile(file, intensity.means.only = TRUE)$INTENSITY$MEAN[cells]))
x <- rowsum(limma::normalizeQuantiles(log2(x)), rep(seq_along(pm), lengths(pm))) / lengths(pm)
"""


def make_arrays() -> None:
    design, arrays = affy_files.simulate_chip(SHAPE, ARRAYS, 11)
    Path("Big.cdf").write_bytes(affy_files.binary_cdf(SHAPE, design))
    Path("Big.text.cdf").write_bytes(affy_files.text_cdf("Big", SHAPE, design))
    for i, values in enumerate(arrays):
        Path(f"b{i}.CEL").write_bytes(affy_files.binary_cel("Big", values))
        if i < TEXT_ARRAYS:
            Path(f"t{i}.CEL").write_bytes(affy_files.text_cel("Big", values))


def make_sequences() -> None:
    """Transcripts of four exons, each exon in four of them, and six probes per exon."""
    random = np.random.default_rng(0)
    letters = np.frombuffer(b"ACGT", np.uint8)[random.integers(0, 4, (TRANSCRIPTS, EXON), np.uint8)]
    exons = [row.tobytes().decode() for row in letters]
    with open("transcripts.fa", "w") as fasta:
        for i in range(TRANSCRIPTS):
            text = "".join(exons[i : i + 4])
            fasta.write(f">t{i}\n")
            fasta.writelines(text[at : at + 60] + "\n" for at in range(0, len(text), 60))
    with open("probes.tsv", "w") as table:
        table.write("x\ty\tsequence\n")
        for i in range(6 * TRANSCRIPTS):
            probe = exons[i // 6][i % 6 * 70 :][:25]
            table.write(f"{i % SHAPE[1]}\t{i // SHAPE[1]}\t{probe}\n")


def main() -> None:
    start("cel2expr")
    if not Path("inputs.done").exists():
        make_arrays()
        make_sequences()
    make("inputs", "igzip -kf b*.CEL")
    if "--prepare" in sys.argv:
        return
    Path("peer.R").write_text(PEER)
    ours = "cel2expr --cdf Big.cdf"
    for job, files in [
        ("2 binary arrays", "b0.CEL b1.CEL"),
        (f"{ARRAYS} binary arrays", "b*.CEL"),
        (f"{TEXT_ARRAYS} text arrays", "t*.CEL"),
    ]:
        peer = {"affy + limma": measure(f"Rscript peer.R {files}", 1)}
        report(f"cel2expr, {job}", measure(f"{ours} {files}"), peer)
    report(f"cel2expr, {ARRAYS} binary arrays, gzip", measure(f"{ours} b*.CEL.gz"))
    report("cel2expr, 2 binary arrays, pipes", measure(f"{ours} <(cat b0.CEL) <(cat b1.CEL)"))
    report("cel2expr, 2 binary arrays, text CDF", measure("cel2expr --cdf Big.text.cdf b[01].CEL"))
    report(
        "cel2expr, matching 600,000 probes in 200 Mb",
        measure("cel2expr --probe-sequences probes.tsv --transcript-fasta transcripts.fa", 2),
    )


if __name__ == "__main__":
    main()
