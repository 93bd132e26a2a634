#!/usr/bin/python3
"""sigtargets beside the fit that it follows, and ISMARA's whole analysis.

Usage: sigtargets.py [--inputs-only]
"""

import sys

from harness import make, measure, report, start
from target_inputs import SIZES, fit_command, make_experiment, make_ontology, targets_command


def main() -> None:
    start("targets")
    for size in ("small", "ismara", "remap", "large"):
        make_experiment(size)
    make_ontology("ismara")
    make("remap/gzip", "igzip -kf remap/signatures.mtx remap/expression.tsv")
    if "--inputs-only" in sys.argv:
        return

    report(
        "36,000 x 276 x 75: fit, all targets, GO (OBO and GAF) for every motif",
        measure(
            f"{fit_command('ismara')} | {targets_command('ismara')} | "
            "enrichtargets --obo ismara/go.obo --gaf ismara/go.gaf.gz"
        ),
    )
    for size in ("small", "ismara", "remap", "large"):
        promoters, signatures, groups, _ = SIZES[size]
        shape = f"{promoters:,} x {signatures:,} x {3 * groups}"
        fit = {"the fit": measure(fit_command(size), runs=1 if size == "large" else 2)}
        command = f"{targets_command(size)} --fit {size}/fit.tsv"
        if size != "remap":
            report(f"{shape}, all targets", measure(command, runs=2), fit)
        if size == "ismara":
            report(f"{shape}, all targets, exact", measure(f"{command} --score exact"), fit)
        if size == "remap":
            top = "--fit remap/fit.tsv --ranking remap/ranking.tsv --top 100"
            plain = f"{targets_command(size)} {top}"
            piped = f"cat remap/signatures.mtx | {plain.replace('remap/signatures.mtx', '-')}"
            report(f"{shape}, top 100", measure(plain), fit)
            report(f"{shape}, top 100, gzip", measure(f"{targets_command(size, '.gz')} {top}"))
            report(f"{shape}, top 100, pipe", measure(piped))
            report(f"{shape}, top 100, exact", measure(f"{plain} --score exact", runs=1), fit)


if __name__ == "__main__":
    main()
