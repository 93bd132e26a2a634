#!/usr/bin/python3
"""marksplit beside the same method in R, on data.table. One table stands for every mark."""

from collections.abc import Iterator
from functools import partial

from harness import Job, main
from target_inputs import MOTIFS, Experiment, write_peer

MARKS = 6

PEER = r"""
signal <- sapply(files[-1], function(path) {
    y <- as.matrix(load(path)[, -1])
    y <- y - rowMeans(y)
    y - rep(colMeans(y), each = nrow(y))
})
covariance <- crossprod(signal) / nrow(signal)
scale <- sqrt(diag(covariance))
v <- eigen(cov2cor(covariance))$vectors[, 1]
mixing <- (diag(length(v)) - outer(v, v)) * outer(scale, scale, "/")
fits <- lapply(files[-1], function(path) load_fit(files[1]))
activity <- sapply(fits, `[[`, "activity") %*% t(mixing)
variance <- sapply(fits, `[[`, "se")^2 %*% t(mixing^2)
fwrite(as.data.table(sqrt(rowsum(activity^2 / variance, fits[[1]]$signature))), sep = "\t")
"""


def prepare(experiment: Experiment) -> None:
    write_peer("marks.R", PEER)
    experiment.make()


def jobs() -> Iterator[Job]:
    for experiment in MOTIFS:
        fit, table = f"{experiment.folder}/fit.tsv", f"{experiment.folder}/expression.tsv"
        yield Job(
            "marksplit",
            experiment.size,
            f"{MARKS} marks of {experiment.shape}",
            "marksplit" + "".join(f" --fit {m}={fit} --expression {m}=INPUT" for m in range(MARKS)),
            partial(prepare, experiment),
            table,
            [fit] * MARKS + [table] * (MARKS - 1),
            peers={"data.table": f"Rscript marks.R {fit}{' INPUT' * MARKS}"},
        )


if __name__ == "__main__":
    main("targets", jobs())
