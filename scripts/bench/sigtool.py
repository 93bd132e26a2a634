#!/usr/bin/python3
"""sigtool's commands beside a plain conversion, and reading beside R, SciPy and cat. Parts may be
given: inputs, small, usual, peers."""

import sys

from harness import make, measure, report, start
from peaks2sig import TOOL, make_promoters_and_generator

SIZES = {"small": ("1e5", 50), "usual": ("1.15e7", 5800)}
COMMANDS = [
    "columns",
    "rows",
    "coverage --by regulator,study",
    "select --rows core.bed --min-coverage 0.01",
    "merge",
    "cluster",
    "genes",
    "shuffle",
    "shuffle --each-column",
    "join core.mtx",
    "union core.mtx",
    "convert --to dense",
    "convert --to gmt",
    "convert --to edges",
]


def make_inputs() -> None:
    make_promoters_and_generator()
    make("core.bed", "awk 'NR % 15 == 0' promoters.bed > core.bed")
    make(
        "genes.tsv",
        """awk 'BEGIN {print "name\tgene"} {print $4 "\tG" int(NR / 9)}' promoters.bed > genes.tsv""",
    )
    for size, (peaks, experiments) in SIZES.items():
        make(
            f"{size}.mtx",
            f"./peak_stream promoters.bed {peaks} {experiments} | {TOOL} | "
            f"sigtool annotate -q --rows genes.tsv -o {size}.mtx",
        )
        make(f"{size}.mtx.gz", f"sigtool convert -q {size}.mtx -o {size}.mtx.gz")
    make("core.mtx", "sigtool select -q usual.mtx --rows core.bed --random 500 -o core.mtx")
    for form in ("dense", "gmt", "edges"):
        make(f"core.{form}", f"sigtool convert -q core.mtx --to {form} -o core.{form}")


def time_reading(size: str, with_peers: bool) -> None:
    beside = {"cat": measure(f"cat {size}.mtx")}
    if with_peers:
        beside["readMM"] = measure(f"""Rscript -e 'x <- Matrix::readMM("{size}.mtx")'""", 1)
        beside["mmread"] = measure(
            f"""{sys.executable} -c 'import scipy.io; scipy.io.mmread("{size}.mtx")'""", 1
        )
    report(f"sigtool info, {size}, file", measure(f"sigtool info {size}.mtx"), beside)
    inflating = {"inflating": measure(f"igzip -dc {size}.mtx.gz", 2)}
    report(f"sigtool info, {size}, gzip", measure(f"sigtool info {size}.mtx.gz", 2), inflating)
    report(f"sigtool info, {size}, pipe", measure(f"cat {size}.mtx | sigtool info", 2))


def main() -> None:
    start("sigtool")
    make_inputs()
    parts = sys.argv[1:] or [*SIZES, "peers"]
    for size in (size for size in SIZES if size in parts):
        time_reading(size, "peers" in parts)
        copying = measure(f"sigtool convert {size}.mtx", 2)
        report(f"sigtool convert, {size}", copying)
        for command in COMMANDS:
            ours = measure(f"sigtool {command} {size}.mtx", 1)
            report(f"sigtool {command}, {size}", ours, {"convert": copying})
    for form in ("mtx", "dense", "gmt", "edges") if "usual" in parts else ():
        report(f"sigtool info, 14,000 x 500 as {form}", measure(f"sigtool info core.{form}"))


if __name__ == "__main__":
    main()
