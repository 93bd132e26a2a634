#!/usr/bin/python3
"""enrichtargets beside vectorised R: fread, one sparse product, phyper and p.adjust.

Usage: enrichtargets.py [--inputs-only]
"""

import sys
from pathlib import Path

from harness import make, measure, report, start
from target_inputs import make_experiment, make_ontology, targets_command

PEER = r"""
suppressMessages({library(data.table); library(Matrix)})
folder <- commandArgs(TRUE)
ends <- strsplit(system(paste0("grep ^##universe ", folder, "/targets.tsv"), intern = TRUE), "\t")
genes <- unlist(lapply(ends, `[`, -1))
targets <- fread(cmd = paste0("grep -v ^## ", folder, "/targets.tsv"))
targets <- unique(targets[score > 1 & gene %in% genes, .(signature = factor(signature), gene)])
sets <- lapply(strsplit(readLines(paste0(folder, "/go.gmt")), "\t", fixed = TRUE), `[`, -(1:2))
member <- function(gene, set) sparseMatrix(match(gene, genes), set, x = 1,
                                           dims = c(length(genes), max(set)))
terms <- member(unlist(sets), rep(seq_along(sets), lengths(sets)))
drawn <- member(targets$gene, as.integer(targets$signature))
hits <- as.matrix(crossprod(terms, drawn))
size <- colSums(terms)
n <- colSums(drawn)
found <- rbindlist(lapply(seq_along(n), function(j) {
  p <- phyper(hits[, j] - 1, size, length(genes) - size, n[j], lower.tail = FALSE)
  data.table(j, term = seq_along(p), p, q = p.adjust(p, "BH"))[q <= 0.05]
}))
fwrite(found, "")
"""


def main() -> None:
    start("targets")
    Path("peer.R").write_text(PEER)
    for size in ("small", "ismara", "remap"):
        make_experiment(size)
        make_ontology(size)
        table = f"{size}/targets.tsv"
        make(
            table,
            f"{targets_command(size)} --fit {size}/fit.tsv --top 1000 -o {table}; igzip -kf {table}",
        )
    if "--inputs-only" in sys.argv:
        return

    for size, signatures in (("small", "100"), ("ismara", "276"), ("remap", "1,000")):
        table, sets = f"{size}/targets.tsv", f"--gmt {size}/go.gmt"
        job = f"{signatures} signatures"
        peer = {"R": measure(f"Rscript peer.R {size}", runs=1)}
        report(f"{job}, GMT", measure(f"enrichtargets {table} {sets}"), peer)
        if size == "ismara":
            report(f"{job}, GMT, gzip", measure(f"enrichtargets {table}.gz {sets}"))
            report(f"{job}, GMT, pipe", measure(f"cat {table} | enrichtargets {sets}"))
            ontology = f"--obo {size}/go.obo --gaf {size}/go.gaf.gz"
            report(f"{job}, OBO and GAF", measure(f"enrichtargets {table} {ontology}"))


if __name__ == "__main__":
    main()
