#!/usr/bin/python3
"""mkpromoters beside awk with bedtools, and beside reading the input. Sizes may be given."""

import sys
from pathlib import Path

import numpy as np
from harness import make, measure, report, start

TRANSCRIPTS = {"small": 2_000, "usual": 100_000, "large": 500_000}
SORT = "LC_ALL=C sort -k1,1 -k2,2n"
FIVE_PRIME_ENDS = (
    r"""awk -F'\t' -v OFS='\t' '$3 == "transcript" {split($9, a, "\""); """
    r"""p = $7 == "+" ? $4 : $5; print $1, p - 1, p, a[4], a[8], $7}'"""
    f" | {SORT}"
)
MERGE = "bedtools merge -s -d 150 -c 4,5,6 -o collapse,distinct,distinct"


def write_annotation(path: Path, transcripts: int) -> None:
    """GENCODE's layout: 4 transcripts a gene, and 13 lines of some 400 bytes each."""
    rng = np.random.default_rng(1)
    per_chromosome = transcripts // 80
    with path.open("w") as out:
        for i, shift in enumerate(rng.integers(0, 900, transcripts).tolist()):
            gene = i // 4
            chromosome = f"chr{1 + gene // per_chromosome}"
            at = 20_000 * (gene % per_chromosome) + shift + 1
            about = (
                f'\t.\t{"+-"[gene % 2]}\t.\tgene_id "ENSG{gene:011}.5"; '
                f'transcript_id "ENST{i:011}.2"; gene_type "protein_coding"; gene_name "G{gene}"; '
                f'transcript_type "protein_coding"; transcript_name "G{gene}-20{i % 4}"; level 2; '
                f'protein_id "ENSP{i:011}.1"; hgnc_id "HGNC:{gene}"; tag "basic"; '
                f'havana_gene "OTTHUMG{gene:011}.2"; havana_transcript "OTTHUMT{i:011}.1";'
            )
            out.write(f"{chromosome}\tHAVANA\ttranscript\t{at}\t{at + 5199}{about}\n")
            for exon in range(6):
                place = f"{at + 1000 * exon}\t{at + 1000 * exon + 199}"
                number = f'exon_number {exon + 1}; exon_id "ENSE{6 * i + exon:011}.1";'
                for kind in ("exon", "CDS"):
                    out.write(f"{chromosome}\tHAVANA\t{kind}\t{place}{about} {number}\n")


def write_inputs(size: str, transcripts: int) -> None:
    if not Path(f"{size}.gtf.gz.done").exists():
        write_annotation(Path(f"{size}.gtf"), transcripts)
    make(f"{size}.gtf.gz", f"igzip -3 -kf {size}.gtf")
    make(
        f"{size}.bed",
        f"<{size}.gtf {FIVE_PRIME_ENDS} | awk -v OFS='\t' '{{for (k = 0; k < 2; k++) {{"
        "p = $2 + int(3000 * rand()); print $1, p, p + 20, "
        '"hg19::" $1 ":" p ".." p + 20 "," $6 ";hg_" ++n ".1", int(999 * rand()), $6}}'
        f"' | {SORT} >{size}.bed",
    )
    make(
        f"{size}.ctss",
        "awk -v OFS='\t' '{for (k = 0; k < 10; k++) {p = $2 += 1 + int(30 * rand()); "
        'print $1, p, p + 1, $1 ":" p ".." p + 1 "," $6, int(1 / (rand() + 0.001)), $6}}'
        f"' {size}.bed | {SORT} >{size}.ctss; igzip -3 -kf {size}.ctss",
    )


def time_size(size: str) -> None:
    gtf, peaks, tags = f"{size}.gtf", f"{size}.bed", f"{size}.ctss"
    runs = 1 if size == "large" else 3
    for way, reader, ours in [
        ("file", f"cat {gtf}", f"mkpromoters {gtf}"),
        ("gzip", f"igzip -dc {gtf}.gz", f"mkpromoters {gtf}.gz"),
        ("pipe", f"cat {gtf} | cat", f"cat {gtf} | mkpromoters"),
    ]:
        peers = {"reading": measure(reader)}
        if way != "pipe":
            peers["awk, bedtools"] = measure(f"{reader} | {FIVE_PRIME_ENDS} | {MERGE}", runs)
        report(f"GTF, {size}, {way}", measure(f"{ours} --transcripts /dev/null"), peers)
    closest = f"bedtools closest -s -d -a {peaks} -b <(igzip -dc {gtf}.gz | {FIVE_PRIME_ENDS})"
    report(
        f"peaks and GTF, {size}, gzip",
        measure(f"mkpromoters {peaks} --annotation {gtf}.gz"),
        {"awk, bedtools": measure(closest, runs)},
    )
    report(
        f"peaks, {size}, file",
        measure(f"mkpromoters {peaks}"),
        {"bedtools sort": measure(f"bedtools sort -i {peaks}", runs)},
    )
    for way, path in [("file", tags), ("gzip", f"{tags}.gz")]:
        merge = f"bedtools merge -s -d 20 -c 5,6 -o sum,distinct -i {path}"
        report(
            f"CTSS, {size}, {way}",
            measure(f"mkpromoters {path} --min-tpm 0"),
            {"bedtools merge": measure(merge, runs)},
        )


def main() -> None:
    start("mkpromoters")
    for size in sys.argv[1:] or TRANSCRIPTS:
        write_inputs(size, TRANSCRIPTS[size])
        time_size(size)


if __name__ == "__main__":
    main()
