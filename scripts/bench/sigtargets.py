#!/usr/bin/python3
"""sigtargets beside the same formulas in R, on data.table, Matrix and OpenBLAS."""

from collections.abc import Iterator
from functools import partial

from harness import Job, main
from target_inputs import CHIP, MOTIFS, Experiment, write_peer

# The rows are taken to be in one order in all files, which spares R the joins.
PEER = r"""
suppressMessages(library(Matrix))
top <- as.integer(files[3])
y <- load(file.path(files[2], "expression.tsv"))
promoters <- y[[1]]
y <- as.matrix(y[, -1])
y <- y - rowMeans(y[, 1:3])
y <- y - rep(colMeans(y), each = nrow(y))
fit <- load_fit(file.path(files[2], "fit.tsv"))
a <- matrix(fit$activity, ncol = ncol(y), byrow = TRUE)
signatures <- unique(fit$signature)
chosen <- match(head(load(file.path(files[2], "ranking.tsv"))$signature, top), signatures)
lines <- readLines(files[1], nrow(y) + 2 * nrow(a))
columns <- tstrsplit(lines[startsWith(lines, "%col\t")], "\t")[[2]]
cells <- load(files[1], skip = sum(startsWith(lines, "%")) + 1, header = FALSE)
x <- sparseMatrix(cells$V1, cells$V2, x = if (ncol(cells) > 2) cells$V3 else 1)
if (ncol(x) > nrow(a)) x <- x[, match(signatures, columns)]
fitted <- as.matrix(x %*% a)
r <- y - fitted + rep(colMeans(fitted), each = nrow(y))
own <- as.data.table(mat2triplet(x[, chosen]))
at <- cbind(own$i, own$j)
product <- tcrossprod(r, a[chosen, ])[at]
squares <- rowSums(a[chosen, ]^2)[own$j]
own[, score := x * (2 * product + x * squares) / mean(r^2)]
if (files[4] == "exact") {
    rows <- nrow(y)
    z <- scale(as.matrix(x)) * sqrt(rows / (rows - 1))
    deviation <- attr(z, "scaled:scale") * sqrt((rows - 1) / rows)
    inverse <- chol2inv(chol(crossprod(z) + diag(rows, ncol(z))))
    u <- z %*% inverse
    v <- (1 - 1 / rows - rowSums(u * z))[own$i]
    n <- own$x / deviation[chosen][own$j]
    kept <- 1 - n * u[, chosen][at]
    spread <- n^2 * diag(inverse)[chosen][own$j]
    d <- kept^2 + spread * v
    q <- colSums(r^2) + rows * colSums((a * deviation)^2)
    own$score <- ncol(y) * log(d) / 2
    for (s in seq_len(ncol(y))) {
        effect <- own$x * a[chosen, s][own$j]
        residual <- r[own$i, s]
        change <- effect * (2 * kept * residual + v * effect) - spread * residual^2
        own$score <- own$score + rows / 2 * log1p(change / (d * q[s]))
    }
}
own <- own[score > 0][order(j, -score)]
fwrite(own[, .(signatures[chosen][j], promoters[i], score)], sep = "\t")
"""


def prepare(experiment: Experiment) -> None:
    write_peer("targets.R", PEER)
    experiment.make()


def jobs() -> Iterator[Job]:
    for experiment in [*MOTIFS, CHIP]:
        folder = experiment.folder
        top = experiment.signatures if experiment.motifs else 100
        modes = ["", "--score exact"]
        if experiment.size.startswith("usual"):
            modes.append("--network /dev/null --correlations /dev/null")
        for mode in modes:
            score = "exact" if "exact" in mode else "fixed"
            yield Job(
                f"sigtargets {mode.replace(' /dev/null', '')}".strip(),
                experiment.size,
                f"{experiment.shape}, {top} scored",
                f"{experiment.sigtargets('INPUT')} --top {top} {mode}",
                partial(prepare, experiment),
                f"{folder}/signatures.mtx",
                [f"{folder}/expression.tsv", f"{folder}/fit.tsv"],
                peers={"R": f"Rscript targets.R INPUT {folder} {top} {score}"},
            )


if __name__ == "__main__":
    main("targets", jobs())
