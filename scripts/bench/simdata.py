#!/usr/bin/python3
"""simdata's outputs. It reads nothing, and only its counts have a peer."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from harness import Job, main

PROMOTERS = [("small", 500), ("usual", 5_000), ("10x", 50_000)]
OUTPUTS = {
    "counts": ("100 samples", "--n-groups 25 --n-replicates 4"),
    "signatures": ("1,000 signatures", "--n-signatures 1000"),
    "peaks": ("100 signatures", "--n-signatures 100"),
    "cage": ("20 reads", "--n-groups 1 --n-replicates 1 --depth {reads}"),
    "array": ("2 arrays", "--n-groups 1 --n-replicates 2"),
    "genome,alignments": ("3 species", "--n-species 3"),
}

# Only the draws and the table.
RNBINOM = """
rows <- as.integer(commandArgs(TRUE))
counts <- matrix(rnbinom(100 * rows, mu = 200 * rlnorm(rows, 0, 0.9), size = 50), rows)
data.table::fwrite(data.table::as.data.table(counts), "counts.tsv", sep = "\\t")
"""


def jobs() -> Iterator[Job]:
    for output, (shape, options) in OUTPUTS.items():
        for size, rows in PROMOTERS:
            yield Job(
                f"simdata --write {output}",
                size,
                f"{rows:,} promoters x {shape}",
                f"rm -rf made; simdata -o made --write {output} --n-promoters {rows} "
                + options.format(reads=20 * rows),
                partial(Path("counts.R").write_text, RNBINOM),
                peers={"rnbinom": f"Rscript counts.R {rows}"} if output == "counts" else {},
            )


if __name__ == "__main__":
    main("simdata", jobs())
