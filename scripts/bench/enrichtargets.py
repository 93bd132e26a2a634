#!/usr/bin/python3
"""enrichtargets beside vectorised R: fread, one sparse product, phyper and p.adjust. R is given
the ontology already propagated, as a GMT file."""

from collections.abc import Iterator
from functools import partial

from harness import Job, main
from target_inputs import MOTIFS, Experiment, write_peer

PEER = r"""
suppressMessages(library(Matrix))
folder <- files[2]
ends <- system(paste0("tail -n 1000 ", folder, "/targets.tsv | grep ^##universe"), intern = TRUE)
genes <- unlist(lapply(strsplit(ends, "\t"), `[`, -1))
targets <- load(files[1])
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


def prepare(experiment: Experiment) -> None:
    write_peer("terms.R", PEER)
    experiment.make_targets()


def jobs() -> Iterator[Job]:
    for experiment in MOTIFS:
        folder = experiment.folder
        for terms in ({"gmt": "go.gmt"}, {"obo": "go.obo", "gaf": "go.gaf.gz"}):
            yield Job(
                f"enrichtargets {' '.join(f'--{option}' for option in terms)}",
                experiment.size,
                f"targets of {experiment.shape}",
                "enrichtargets INPUT"
                + "".join(f" --{option} {folder}/{name}" for option, name in terms.items()),
                partial(prepare, experiment),
                f"{folder}/targets.tsv",
                [f"{folder}/{name}" for name in terms.values()],
                peers={"R": f"Rscript terms.R INPUT {folder}"},
            )


if __name__ == "__main__":
    main("targets", jobs())
