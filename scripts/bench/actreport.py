#!/usr/bin/python3
"""actreport, which has no peer, beside what a report in R must do first: read the same tables."""

from collections.abc import Iterator
from functools import partial

from harness import Job, main
from target_inputs import ATLAS, MOTIFS, Experiment, write_peer

INPUTS = {
    "fit": "fit.tsv",
    "ranking": "ranking.tsv",
    "network": "network.tsv",
    "enrichment": "terms.tsv",
    "expression": "expression.tsv",
    "promoters": "promoters.bed",
}


def prepare(experiment: Experiment) -> None:
    write_peer("read.R", "tables <- c(list(load_fit(files[2])), lapply(files[-2], load))")
    experiment.make_targets()


def command(experiment: Experiment, targets: str) -> str:
    options = " ".join(f"--{name} {experiment.folder}/{file}" for name, file in INPUTS.items())
    return f"actreport --targets {targets} {options} --assembly hg38"


def jobs() -> Iterator[Job]:
    for experiment in [*MOTIFS, ATLAS]:
        others = [f"{experiment.folder}/{file}" for file in INPUTS.values()]
        yield Job(
            "actreport",
            experiment.size,
            experiment.shape,
            command(experiment, "INPUT"),
            partial(prepare, experiment),
            f"{experiment.folder}/targets.tsv",
            others,
            peers={"fread alone": f"Rscript read.R INPUT {' '.join(others)}"},
        )


if __name__ == "__main__":
    main("targets", jobs())
