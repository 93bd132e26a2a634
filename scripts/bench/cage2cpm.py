#!/usr/bin/python3
"""cage2cpm beside data.table, edgeR and SciPy; mapids beside data.table and Polars; listsamples
beside awk. Polars and SciPy (1.12 or later) join in when $XMARA_PEER_PYTHON names a Python with
both."""

import os
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from harness import Job, main, make

# Promoters, groups and replicates.
TABLES = [("small", 14_000, 3, 3), ("usual", 60_000, 12, 4), ("10x", 200_000, 48, 3)]
FILES, TRANSCRIPTS = [("small", 2), ("usual", 12), ("10x", 120)], 200_000
CELLS = [("small", 1_000), ("usual", 10_000), ("10x", 100_000)]
GENES, GENES_PER_CELL = 30_000, 1_500
SHEETS = [("small", 9), ("usual", 100), ("10x", 1_000)]

R_START = """
suppressMessages(library(data.table))
setDTthreads(0)
a <- commandArgs(TRUE)
read <- function(file, ...)
    if (endsWith(file, ".gz")) fread(cmd = paste("igzip -dc", file), ...) else fread(file, ...)
write <- function(y) fwrite(as.data.table(y, keep.rownames = TRUE), sep = "\\t")
normalise <- function(counts, group, quantile = FALSE) {
    y <- edgeR::DGEList(counts, group = group)
    y <- y[edgeR::filterByExpr(y), , keep.lib.sizes = FALSE]
    if (!quantile) y <- edgeR::calcNormFactors(y)
    y <- log2(edgeR::cpm(y) + 1)
    write(if (quantile) limma::normalizeQuantiles(y) else y)
}
"""
R_PEERS = {
    "table": """
normalise(as.matrix(read(a[1]), rownames = 1), fread(a[2])$group, length(a) > 2)
""",
    "files": """
files <- lapply(a, read, select = c("Name", "NumReads"))
counts <- sapply(files, function(file) file$NumReads)
rownames(counts) <- files[[1]]$Name
normalise(counts, rep(1, length(a)))
""",
    "map_table": """
counts <- read(a[1])
map <- fread(a[2], select = c(4, 7))
counts[, promoter := map$V7[chmatch(promoter, map$V4)]]
fwrite(counts[, lapply(.SD, sum), by = promoter], sep = "\\t")
""",
    "map_files": """
files <- lapply(a, read, select = c("Name", "NumReads"))
map <- fread("tx2gene.tsv")
gene <- map$gene[chmatch(sub("[.][0-9]+$", "", files[[1]]$Name), map$transcript)]
write(rowsum(sapply(files, function(file) file$NumReads), gene, reorder = FALSE))
""",
    "cells": """
entries <- read(a[1], skip = 2, header = FALSE)
entries[, V2 := as.integer(factor(fread(a[2])$sample))[V2]]
sums <- entries[, sum(V3), by = .(gene = V1, sample = V2)]
write(as.matrix(Matrix::sparseMatrix(sums$gene, sums$sample, x = sums$V1)))
""",
}

PYTHON_START = "import sys\nimport polars as pl\na = sys.argv[1:]\n"
PYTHON_PEERS = {
    "map_table": """
genes = pl.scan_csv(a[1], separator="\\t", has_header=False)
genes = genes.select(promoter=pl.nth(3), gene=pl.nth(6))
counts = pl.scan_csv(a[0], separator="\\t").join(genes, on="promoter").drop("promoter")
counts.group_by("gene").sum().sink_csv("/dev/null", separator="\\t")
""",
    "map_files": """
files = [pl.scan_csv(file, separator="\\t") for file in a]
names = files[0].select(transcript=pl.col("Name").str.split(".").list.first())
counts = [file.select(pl.col("NumReads").alias(name)) for file, name in zip(files, a)]
table = pl.concat(pl.collect_all([names, *counts]), how="horizontal")
table = table.join(pl.read_csv("tx2gene.tsv", separator="\\t"), on="transcript")
table.drop("transcript").group_by("gene").sum().write_csv("/dev/null", separator="\\t")
""",
    "cells": """
import numpy, scipy.io
matrix = scipy.io.mmread(a[0])
names, sample = numpy.unique(pl.read_csv(a[1])["sample"], return_inverse=True)
sums = numpy.bincount(matrix.row * len(names) + sample[matrix.col], matrix.data,
                      matrix.shape[0] * len(names))
pl.DataFrame(sums.reshape(-1, len(names))).write_csv("/dev/null", separator="\\t")
""",
}


def peers(script: str, arguments: str, in_r: str, in_python: str = "") -> dict[str, str]:
    commands = {in_r: f"Rscript {script}.R {arguments}"}
    if in_python and "XMARA_PEER_PYTHON" in os.environ:
        commands[in_python] = f"{os.environ['XMARA_PEER_PYTHON']} {script}.py {arguments}"
    return commands


def write_peers() -> None:
    for script, text in R_PEERS.items():
        Path(f"{script}.R").write_text(R_START + text)
    for script, text in PYTHON_PEERS.items():
        Path(f"{script}.py").write_text(PYTHON_START + text)


def make_table(folder: str, options: str) -> None:
    write_peers()
    make(folder, f"simdata -o {folder} --write counts --n-signatures 20 --depth 5e6 {options}")


def table_jobs() -> Iterator[Job]:
    for size, rows, groups, replicates in TABLES:
        folder = f"counts-{size}"
        options = f"--n-promoters {rows} --n-groups {groups} --n-replicates {replicates}"
        job = partial(
            Job,
            size=size,
            shape=f"{rows:,} x {groups * replicates}",
            prepare=partial(make_table, folder, options),
            source=f"{folder}/counts.tsv",
        )
        sheet, bed = f"{folder}/samples.tsv", f"{folder}/promoters.bed"
        yield job(
            "cage2cpm",
            command=f"cage2cpm INPUT --samples {sheet}",
            peers=peers("table", f"INPUT {sheet}", "edgeR"),
        )
        yield job(
            "cage2cpm --normalise quantile",
            command=f"cage2cpm INPUT --samples {sheet} --normalise quantile",
            peers=peers("table", f"INPUT {sheet} quantile", "limma"),
        )
        yield job(
            "mapids",
            command=f"mapids INPUT --map {bed}",
            other_inputs=[bed],
            peers=peers("map_table", f"INPUT {bed}", "data.table", "Polars"),
        )


def write_salmon_files() -> None:
    random = np.random.default_rng(1)
    names = [f"ENST{i:011}" for i in range(TRANSCRIPTS)]
    genes = random.integers(0, 60_000, TRANSCRIPTS)
    pairs = "".join(f"{name}\tENSG{gene:011}\n" for name, gene in zip(names, genes))
    Path("tx2gene.tsv").write_text("transcript\tgene\n" + pairs)
    level = np.where(random.random(TRANSCRIPTS) < 0.5, 0, np.exp(8 * random.random(TRANSCRIPTS)))
    for sample in range(FILES[1][1]):
        reads = (level * random.gamma(10, 0.1, TRANSCRIPTS)).tolist()
        rows = (f"{n}.2\t1500\t1321.250\t{r / 37:.6f}\t{r:.3f}\n" for n, r in zip(names, reads))
        header = "Name\tLength\tEffectiveLength\tTPM\tNumReads\n"
        Path(f"s{sample}.sf").write_text(header + "".join(rows))


def make_files(size: str, count: int) -> None:
    write_peers()
    make("tx2gene.tsv", write_salmon_files)
    copies = (f"cp s{i % FILES[1][1]}.sf {size}-{i}.sf" for i in range(count))
    make(f"{size}-files", "; ".join(copies))


def file_jobs() -> Iterator[Job]:
    for size, count in FILES:
        job = partial(
            Job,
            size=size,
            shape=f"{count} files of {TRANSCRIPTS:,}",
            prepare=partial(make_files, size, count),
            source=f"{size}-*.sf",
            ways=("file", "gzip"),
        )
        yield job(
            "cage2cpm, salmon files",
            command="cage2cpm INPUT",
            peers=peers("files", "INPUT", "edgeR"),
        )
        yield job(
            "mapids, salmon files",
            command="mapids INPUT --map tx2gene.tsv",
            other_inputs=["tx2gene.tsv"],
            peers=peers("map_files", "INPUT", "data.table", "Polars"),
        )


def write_cells(prefix: str, cells: int) -> None:
    """A thousand distinct cells, over and over."""
    random = np.random.default_rng(1)
    odds = random.lognormal(0, 2, GENES)
    kinds = []
    for _ in range(1000):
        keys = random.exponential(size=GENES) / odds
        genes = np.sort(np.argpartition(keys, GENES_PER_CELL)[:GENES_PER_CELL]) + 1
        counts = random.geometric(0.4, GENES_PER_CELL)
        kinds.append("".join(map("{} @ {}\n".format, genes.tolist(), counts.tolist())))
    with open(f"{prefix}matrix.mtx", "w") as matrix:
        matrix.write("%%MatrixMarket matrix coordinate integer general\n")
        matrix.write(f"{GENES} {cells} {cells * GENES_PER_CELL}\n")
        matrix.writelines(kinds[i % len(kinds)].replace("@", str(i + 1)) for i in range(cells))
    features = (f"ENSG{i:011}\tG{i}\tGene Expression\n" for i in range(GENES))
    Path(f"{prefix}features.tsv").write_text("".join(features))
    Path(f"{prefix}barcodes.tsv").write_text("".join(f"{i:016}-1\n" for i in range(cells)))
    samples = (f"{i:016}-1,s{random.integers(24)}\n" for i in range(cells))
    Path(f"{prefix}cells.csv").write_text("barcode,sample\n" + "".join(samples))


def make_cells(prefix: str, cells: int) -> None:
    write_peers()
    make(f"{prefix}matrix.mtx", partial(write_cells, prefix, cells))


def cell_jobs() -> Iterator[Job]:
    """The peers only sum. A pipe has no files of names beside it."""
    for size, cells in CELLS:
        yield Job(
            "cage2cpm --cells",
            size,
            f"{cells:,} cells, {cells * GENES_PER_CELL:,} entries",
            f"cage2cpm INPUT --cells {size}_cells.csv",
            partial(make_cells, f"{size}_", cells),
            f"{size}_matrix.mtx",
            ways=("file", "gzip"),
            peers=peers("cells", f"INPUT {size}_cells.csv", "data.table", "SciPy"),
        )


def sheet_jobs() -> Iterator[Job]:
    """awk only prints the columns."""
    awk = """awk -F, -v OFS='\\t' '{ print $1, $1, $2 }'"""
    for size, samples in SHEETS:
        sheet = f"{size}-sheet.csv"
        yield Job(
            "listsamples",
            size,
            f"{samples:,} samples",
            "listsamples INPUT",
            partial(make, sheet, f"(echo sample,group; seq -f s%g,control {samples}) >{sheet}"),
            sheet,
            peers={"awk": f"{awk} INPUT"},
            gzip_peers={"awk": f"igzip -dc INPUT | {awk}"},
        )


if __name__ == "__main__":
    jobs = [*table_jobs(), *file_jobs(), *cell_jobs(), *sheet_jobs()]
    main("cage2cpm", sorted(jobs, key=lambda job: job.step))
