#!/usr/bin/python3
"""mkpromoters beside awk with bedtools."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
from harness import Job, main, make

TRANSCRIPTS = {"small": 2_000, "usual": 50_000, "10x": 500_000}
SORT = "LC_ALL=C sort -k1,1 -k2,2n"
# grep passes over the other lines several times faster than awk does.
FIVE_PRIME_ENDS = (
    r"""LC_ALL=C grep -F $'\ttranscript\t' | awk -F'\t' -v OFS='\t' '{split($9, a, "\""); """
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
    make(f"{size}.gtf", partial(write_annotation, Path(f"{size}.gtf"), transcripts))
    make(
        f"{size}.bed",
        f"cat {size}.gtf | {FIVE_PRIME_ENDS} | awk -v OFS='\t' '{{for (k = 0; k < 2; k++) {{"
        "p = $2 + int(3000 * rand()); print $1, p, p + 20, "
        '"hg19::" $1 ":" p ".." p + 20 "," $6 ";hg_" ++n ".1", int(999 * rand()), $6}}'
        f"' | {SORT} >{size}.bed",
    )
    make(
        f"{size}.ctss",
        "awk -v OFS='\t' '{for (k = 0; k < 10; k++) {p = $2 += 1 + int(30 * rand()); "
        'print $1, p, p + 1, $1 ":" p ".." p + 1 "," $6, int(1 / (rand() + 0.001)), $6}}'
        f"' {size}.bed | {SORT} >{size}.ctss",
    )


def jobs(size: str, transcripts: int) -> Iterator[Job]:
    prepare = partial(write_inputs, size, transcripts)
    closest = f"bedtools closest -s -d -a {size}.bed -b -"
    for step, shape, command, rest in [
        ("from GTF", f"{transcripts:,} transcripts", "--transcripts /dev/null INPUT", MERGE),
        ("--annotation", f"{2 * transcripts:,} peaks", f"{size}.bed --annotation INPUT", closest),
    ]:
        yield Job(
            f"mkpromoters {step}",
            size,
            shape,
            f"mkpromoters {command}",
            prepare,
            f"{size}.gtf",
            [f"{size}.bed"] if rest == closest else [],
            peers={"grep, awk, bedtools": f"< INPUT {FIVE_PRIME_ENDS} | {rest}"},
            gzip_peers={"grep, awk, bedtools": f"igzip -dc INPUT | {FIVE_PRIME_ENDS} | {rest}"},
            peers_read_pipes=True,
        )
    yield Job(
        "mkpromoters from CTSS",
        size,
        f"{20 * transcripts:,} sites",
        "mkpromoters INPUT --min-tpm 0",
        prepare,
        f"{size}.ctss",
        peers={"bedtools": "bedtools merge -s -d 20 -c 5,6 -o sum,distinct -i INPUT"},
    )


if __name__ == "__main__":
    main("mkpromoters", [job for size in TRANSCRIPTS.items() for job in jobs(*size)])
