#!/usr/bin/python3
"""rankz beside fread + limma, which tests the same contrasts without the row noise; and marksplit
beside fread, which only reads its input.

Usage: rankz.py [small|usual|large|groups|marks]... [--prepare] [--no-peer]
"""

import sys
from pathlib import Path

from harness import make, measure, report, start

# signatures, promoters, groups, replicates
SIZES = {
    "small": (600, 5_000, 3, 3),
    "usual": (3_600, 5_000, 25, 3),
    "large": (3_600, 5_000, 100, 10),
    "groups": (3_600, 5_000, 1_000, 1),
    "marks": (276, 36_000, 25, 3),
}
MARKS = 6

LIMMA = """
suppressMessages({library(data.table); library(limma)})
setDTthreads(0)
rows <- fread(commandArgs(TRUE)[1], skip = "signature\\tregulator")
samples <- uniqueN(rows$sample)
group <- factor(rows$group[1:samples], unique(rows$group))
fit <- eBayes(lmFit(matrix(rows$activity, ncol = samples, byrow = TRUE), model.matrix(~group)))
fwrite(as.data.table(cbind(fit$coefficients, fit$t, fit$p.value)), sep = "\\t")
"""

FREAD = """
library(data.table)
setDTthreads(0)
for (file in commandArgs(TRUE))
    fread(file, skip = if (grepl("fit", file)) "signature\\tregulator" else 0)
"""


def make_fit(folder: str, size: str) -> None:
    signatures, promoters, groups, replicates = SIZES[size]
    make(
        folder,
        f"simdata -o {folder} --write signatures,expression --n-signatures {signatures}"
        f" --n-promoters {promoters} --n-groups {groups} --n-replicates {replicates}"
        f" && cd {folder} && fitactivity expression.tsv --signatures signatures.mtx --lambda 1"
        " --samples samples.tsv --baseline 0h -o fit.tsv && igzip -kf fit.tsv",
    )


def time_rankz(name: str, with_peer: bool) -> None:
    signatures, _, groups, replicates = SIZES[name]
    job = f"rankz, {signatures:,} x {groups * replicates:,} in {groups:,} groups"
    fit = f"{name}/fit.tsv"
    peers = {"wc -l": measure(f"wc -l {fit}")}
    if with_peer:
        Path("limma.R").write_text(LIMMA)
        Path("fread.R").write_text(FREAD)
        peers["fread alone"] = measure(f"Rscript fread.R {fit}", 1)
        if replicates > 1:
            peers["fread + limma"] = measure(f"Rscript limma.R {fit}", 1)
    report(job, measure(f"rankz {fit}"), peers)
    inflate = {"igzip -d": measure(f"igzip -dc {fit}.gz", 1)}
    report(f"{job}, gzip", measure(f"rankz {fit}.gz", 2), inflate)
    report(f"{job}, pipe", measure(f"cat {fit} | rankz", 2))
    for option in ("--by regulator", "--pool bayes"):
        report(f"{job}, {option}", measure(f"rankz {fit} {option}", 2))


def time_marksplit(with_peer: bool) -> None:
    signatures, promoters, groups, replicates = SIZES["marks"]
    marks = [f"mark{i}" for i in range(MARKS)]
    options = " ".join(f"--fit {m}={m}/fit.tsv --expression {m}={m}/expression.tsv" for m in marks)
    files = "mark?/fit.tsv mark?/expression.tsv"
    peers = {"wc -l": measure(f"wc -l {files}")}
    if with_peer:
        Path("fread.R").write_text(FREAD)
        peers["fread alone"] = measure(f"Rscript fread.R {files}", 1)
    job = f"marksplit, {MARKS} marks of {promoters:,} x {groups * replicates}, {signatures} motifs"
    report(job, measure(f"marksplit {options}"), peers)


def main(words: list[str]) -> None:
    start("rankz")
    with_peer = "--no-peer" not in words
    for name in [word for word in words if word in SIZES] or SIZES:
        if name == "marks":
            for mark in range(MARKS):
                make_fit(f"mark{mark}", name)
        else:
            make_fit(name, name)
        if "--prepare" in words:
            continue
        if name == "marks":
            time_marksplit(with_peer)
        else:
            time_rankz(name, with_peer)


if __name__ == "__main__":
    main(sys.argv[1:])
