#!/usr/bin/python3
"""simdata at the sizes that the other benchmarks ask of it."""

from harness import measure, report, shell, start

REMAP = "--n-promoters 25000 --n-signatures 3600 --density 0.36"
JOBS = {
    "default": "",
    "25,000 x 3,600, 36% dense": REMAP,
    "25,000 x 14,000, 36% dense": f"{REMAP} --n-signatures 14000",
    "counts of 1,000 samples": f"{REMAP} --n-groups 100 --n-replicates 10 --write counts",
    "10 million peaks": "--n-promoters 25000 --n-signatures 1300 --write peaks",
    "2 million reads": "--n-groups 1 --n-replicates 1 --depth 2e6 --write cage",
    "genome and 7-way alignments": "--write genome,alignments",
}

start("simdata")
for job, options in JOBS.items():
    report(f"simdata, {job}", measure(f"simdata -o made {options}", runs=1))
    shell("rm -r made")
