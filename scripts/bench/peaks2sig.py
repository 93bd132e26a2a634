#!/usr/bin/python3
"""peaks2sig beside BEDOPS and bedtools, and beside reading the input. Parts may be given:
inputs, small, usual, peers, files, remap (165 million peaks), atlas (35,000 experiments)."""

import sys
from pathlib import Path

from harness import DATA, ROOT, make, measure, report, start

TOOL = "peaks2sig -q --promoters promoters.bed"
# A fresh name: replacing a file makes ext4 flush the new one, which would time the disk.
OUT = "rm -f out.mtx;"
SORT = "LC_ALL=C sort -k1,1 -k2,2n"


def make_promoters_and_generator() -> None:
    real = DATA / "cage/fantom5_hg38_promoters.bed.gz"
    simulated = "simdata -q -o sim --n-promoters 209911 --n-signatures 5; cat sim/promoters.bed"
    source = f"zcat {real}" if real.exists() else f"({simulated})"
    make("promoters.bed", f"{source} | {SORT} > promoters.bed")
    make(
        "peak_stream",
        f"cc -O2 -D_GNU_SOURCE -I{ROOT} {ROOT}/scripts/bench/peak_stream.c "
        f"{ROOT}/build/libxmara.a -pthread -lhts -lisal -ldeflate -lm -o peak_stream",
    )


def make_inputs() -> None:
    make_promoters_and_generator()
    for size, peaks, experiments in (("small", "1e5", 50), ("usual", "1e7", 5800)):
        make(f"{size}.bed", f"./peak_stream promoters.bed {peaks} {experiments} > {size}.bed")
        make(f"{size}.bed.gz", f"gzip -kf {size}.bed")
    widen = "awk -v OFS='\t' '{print $1, ($2 > 500 ? $2 - 500 : 0), $3 + 500, $4}'"
    make("windows.bed", f"{widen} promoters.bed | sort-bed - > windows.bed")
    Path("files").mkdir(exist_ok=True)
    make(
        "files.txt",
        "./peak_stream promoters.bed 1e4 1 | cut -f1-3 | gzip > one.bed.gz; for i in {1..5000}; "
        "do ln -f one.bed.gz files/$i.bed.gz; echo files/$i.bed.gz; done > files.txt",
    )


def peers(size: str) -> dict[str, str]:
    return {
        "bedmap": f"igzip -dc {size}.bed.gz | bedmap --echo --echo-map-id-uniq windows.bed - > peer",
        "bedtools": f"bedtools intersect -sorted -wa -wb -a windows.bed -b {size}.bed.gz",
    }


def time_size(size: str, label: str, with_peers: bool) -> None:
    beside = {"inflating": measure(f"igzip -dc {size}.bed.gz")}
    if with_peers:
        beside |= {name: measure(command, 1) for name, command in peers(size).items()}
    report(f"{label}, gzip", measure(f"{OUT} {TOOL} {size}.bed.gz -o out.mtx"), beside)


def time_interfaces(size: str, label: str) -> None:
    report(f"{label}, file", measure(f"{OUT} {TOOL} {size}.bed -o out.mtx", 2))
    report(f"{label}, pipe", measure(f"cat {size}.bed | {TOOL}", 2))
    report(f"{label}, gzip to gzip", measure(f"{TOOL} {size}.bed.gz -o out.mtx.gz", 1))
    report(f"{label}, gzip, summed scores", measure(f"{TOOL} {size}.bed.gz --value sum", 1))


def main() -> None:
    start("peaks2sig")
    make_inputs()
    parts = sys.argv[1:] or ["small", "usual", "peers", "files", "remap", "atlas"]
    if "small" in parts:
        time_size("small", "peaks2sig, 100,000 peaks", True)
    if "usual" in parts or "peers" in parts:
        time_size("usual", "peaks2sig, 10 million peaks", "peers" in parts)
    if "usual" in parts:
        time_interfaces("usual", "peaks2sig, 10 million peaks")
    if "files" in parts:
        floor = {"inflating": measure("xargs cat < files.txt | igzip -dc", 1)}
        report(
            "peaks2sig, 5,000 files of 10,000 peaks", measure(f"{TOOL} --list files.txt", 1), floor
        )
    for part, peaks, experiments in (("remap", 165_000_000, 5800), ("atlas", 30_000_000, 35_000)):
        if part in parts:
            report(
                f"peaks2sig, {peaks // 10**6} million peaks, {experiments:,} experiments, "
                "piped from a generator",
                measure(f"./peak_stream promoters.bed {peaks} {experiments} | {TOOL}", 1),
            )


if __name__ == "__main__":
    main()
