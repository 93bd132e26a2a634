#!/usr/bin/python3
"""bam2promsig beside featureCounts and bedtools, and beside inflating the input.

Name any of the parts: inputs, cage, chip, rna, formats, sizes."""

import struct
import subprocess
import sys
from pathlib import Path
from typing import Any

import numpy as np
from harness import DATA, make, measure, report, shell, start
from numpy.typing import NDArray

Integers = NDArray[np.int64]
READS, BASES, CHROMOSOMES, CHROMOSOME_BASES = 10_000_000, 50, 24, 250_000_000
NAMES = [f"chr{name}" for name in [*range(1, 23), "X", "Y"]]
GENES, ISOFORMS, EXONS, EXON_BASES, EXON_STEP = 25_000, 8, 9, 200, 2000
INTRON, SAME, DIFFERENT = 3, 7, 8
RECORD = np.dtype(
    [
        *[(name, "<i4") for name in ("size", "chromosome", "start")],
        *[("name_bytes", "u1"), ("mapq", "u1"), ("bin", "<u2"), ("operations", "<u2")],
        ("flag", "<u2"),
        *[(name, "<i4") for name in ("bases", "mate_chromosome", "mate_start", "length")],
        *[("name", "u1", 20), ("cigar", "<u4", 3), ("sequence", "u1", BASES // 2)],
        *[("quality", "u1", BASES), ("tags", "S16")],
    ]
)
CAGE, CHIP = (
    f"bam2promsig --assay {assay} --promoters promoters.bed" for assay in ("cage", "chip")
)
RNA = "bam2promsig --assay rna --promoters starts.bed --annotation genes.gtf"
FEATURECOUNTS = "featureCounts -T $(nproc) -o featurecounts.txt -O"
FEATURECOUNTS_CAGE = f"{FEATURECOUNTS} -F SAF -a promoters.saf -s 1 --read2pos 5 -Q 10"


def write_bam(path: str, place: Integers, fields: dict[str, Any], numbers: Integers) -> None:
    """Sorted reads with random bases and binned qualities. `place` runs over all chromosomes."""
    rng = np.random.default_rng(2)
    header = b"BAM\1" + struct.pack("<ii", 0, CHROMOSOMES)
    for name in NAMES:
        header += struct.pack(
            f"<i{len(name) + 1}si", len(name) + 1, name.encode(), CHROMOSOME_BASES
        )
    base_pairs = np.array([a << 4 | b for a in (1, 2, 4, 8) for b in (1, 2, 4, 8)], np.uint8)
    qualities = np.array([37] * 13 + [25, 25, 11], np.uint8)
    command = ["samtools", "view", "-@2", "-O", "bam,level=4", "-o", path]
    with subprocess.Popen(command, stdin=subprocess.PIPE) as samtools:
        assert samtools.stdin
        samtools.stdin.write(header)
        for part in np.array_split(np.argsort(place), 50):
            reads = np.zeros(len(part), RECORD)
            reads["size"], reads["name_bytes"], reads["mapq"] = RECORD.itemsize - 4, 20, 255
            reads["operations"], reads["bases"], reads["tags"] = 3, BASES, b"NHC\1HIC\1ASC1nMC\0"
            reads["chromosome"], reads["start"] = divmod(place[part], CHROMOSOME_BASES)
            reads["mate_chromosome"] = reads["chromosome"] if "mate_start" in fields else -1
            for name, values in fields.items():
                reads[name] = values[part]
            reads["name"][:, :11] = list(b"SRR1039508.")
            reads["name"][:, 11:19] = 48 + numbers[part, None] // 10 ** np.arange(8)[::-1] % 10
            reads["sequence"] = base_pairs[rng.integers(0, 16, (len(part), BASES // 2), np.uint8)]
            reads["quality"] = qualities[rng.integers(0, 16, (len(part), BASES), np.uint8)]
            samtools.stdin.write(reads.tobytes())


def cigars(first: Integers, intron: Integers) -> Integers:
    """Spliced after `first` bases; or, without an intron, one block."""
    spliced = np.stack([first << 4, intron << 4 | INTRON, (BASES - first) << 4], axis=1)
    return np.where(
        intron[:, None] > 0, spliced, [20 << 4 | SAME, 1 << 4 | DIFFERENT, (BASES - 21) << 4 | SAME]
    )


def by_expression(rng: np.random.Generator, items: int, count: int) -> Integers:
    level = rng.lognormal(0, 2, items)
    return np.repeat(np.arange(items), rng.multinomial(count, level / level.sum()))


def write_promoters() -> None:
    """FANTOM5's if the test data is there, or else as many in loci of about three."""
    fantom5 = DATA / "cage/fantom5_hg38_promoters.bed.gz"
    random = (
        "awk -v OFS='\t' 'BEGIN {for (i = 0; i < 210000; i++) {p = i % 3 ? p + 150 : 2e8 * rand(); "
        'print "chr" 1 + int(i / 10000), int(p), int(p) + 20, "p" i, 0, i % 6 < 3 ? "+" : "-"}}\''
    )
    make("promoters.bed", f"{f'zcat {fantom5}' if fantom5.exists() else random} >promoters.bed")
    for name, span in [
        ("promoters", "$2 + 1, $3"),
        ("windows", "m < 1000 ? 1 : m - 999, m + 1000"),
    ]:
        row = f"m = int(($2 + $3) / 2); print $4, $1, {span}, $6"
        make(f"{name}.saf", f"awk -v OFS='\t' '{{{row}}}' promoters.bed >{name}.saf")


def write_tags(path: str) -> None:
    """70% of the reads start in promoters, and the rest anywhere."""
    rng = np.random.default_rng(1)
    rows = [line.split() for line in Path("promoters.bed").read_text().splitlines()]
    first, width, minus = np.array(
        [
            [
                NAMES.index(row[0]) * CHROMOSOME_BASES + int(row[1]),
                int(row[2]) - int(row[1]),
                row[5] == "-",
            ]
            for row in rows
            if row[0] in NAMES
        ]
    ).T
    promoter = by_expression(rng, len(first), READS)
    place = first[promoter] + rng.integers(0, width[promoter]) - (BASES - 1) * minus[promoter]
    anywhere = rng.integers(0, CHROMOSOMES, READS) * CHROMOSOME_BASES + rng.integers(
        0, 10**8, READS
    )
    place = np.where(rng.random(READS) < 0.7, place, anywhere)
    none = np.zeros(READS, np.int64)
    write_bam(
        path,
        place,
        {"flag": 16 * minus[promoter], "cigar": cigars(none, none)},
        rng.permutation(READS),
    )


def gene_origin(gene: Any) -> Any:
    return gene % CHROMOSOMES * CHROMOSOME_BASES + gene // CHROMOSOMES * 100_000 + 10_000


def write_genes() -> None:
    """Each gene's first isoform has all exons, and each other skips one."""
    with open("genes.gtf", "w") as gtf, open("starts.bed", "w") as bed:
        for gene in range(GENES):
            on, origin = divmod(gene_origin(gene), CHROMOSOME_BASES)
            strand = "+-"[gene % 2]
            first = origin + gene % 2 * ((EXONS - 1) * EXON_STEP + EXON_BASES - 1)
            bed.write(f"{NAMES[on]}\t{first}\t{first + 1}\tp{gene}\t0\t{strand}\n")
            for isoform in range(ISOFORMS):
                about = f'.\t{strand}\t.\tgene_id "G{gene}"; transcript_id "T{gene}.{isoform}";\n'
                for exon in range(EXONS):
                    at = origin + exon * EXON_STEP
                    if exon == 0 or exon != isoform:
                        gtf.write(f"{NAMES[on]}\tx\texon\t{at + 1}\t{at + EXON_BASES}\t{about}")


def write_pairs(path: str) -> None:
    """A reverse-stranded library of 200 bp fragments."""
    rng = np.random.default_rng(3)
    gene = by_expression(rng, GENES, READS // 2)
    offset = rng.integers(0, EXONS * EXON_BASES - 200, READS // 2)
    exon, within = divmod(np.concatenate([offset, offset + 200 - BASES]), EXON_BASES)
    place = gene_origin(np.tile(gene, 2)) + exon * EXON_STEP + within
    mate = np.roll(place, READS // 2)
    first = np.minimum(EXON_BASES - within, BASES)
    fields = {
        "flag": np.concatenate([np.where(gene % 2, 99, 163), np.where(gene % 2, 147, 83)]),
        "cigar": cigars(first, (first < BASES) * (EXON_STEP - EXON_BASES)),
        "mate_start": mate % CHROMOSOME_BASES,
        "length": mate - place + BASES * np.sign(mate - place),
    }
    write_bam(path, place, fields, np.tile(rng.permutation(READS // 2), 2))


def write_inputs() -> None:
    write_promoters()
    for path, write in [("tags.bam", write_tags), ("pairs.bam", write_pairs)]:
        if not Path(f"{path}.done").exists():
            write(path)
            Path(f"{path}.done").touch()
    if not Path("genes.gtf").exists():
        write_genes()
    make("small.bam", "samtools view -b -@2 -s 0.01 -o small.bam tags.bam")
    make("part.bam", "samtools view -b -@2 -s 0.2 -o part.bam tags.bam")
    make("part.sam", "samtools view -h -o part.sam part.bam")
    make("part.cram", "samtools view -@2 -O cram,no_ref=1 -o part.cram part.bam")
    make("part.bed", "bedtools bamtobed -i part.bam >part.bed; igzip -3 -kf part.bed")
    make("shuffled.bam", "samtools collate -@2 -o shuffled.bam part.bam")
    make("tags.ctss.gz", "bam2promsig --assay cage --to-ctss bed tags.bam | igzip -3 >tags.ctss.gz")


def time_cage() -> None:
    peers = {
        "featureCounts": measure(f"{FEATURECOUNTS_CAGE} tags.bam"),
        "inflating": measure("bgzip -t -@$(nproc) tags.bam"),
    }
    shell(f"cmp <({CAGE} tags.bam | sed 1d) <(sed 1,2d featurecounts.txt | cut -f1,7)")
    report("cage, 10M reads, BAM", measure(f"{CAGE} tags.bam"), peers)
    report("cage, 10M reads, BAM, pipe", measure(f"cat tags.bam | {CAGE}"))
    report(
        "cage, 10M reads, BAM to CTSS", measure("bam2promsig --assay cage --to-ctss bed tags.bam")
    )


def time_chip() -> None:
    peer = measure(f"{FEATURECOUNTS} -F SAF -a windows.saf -Q 10 tags.bam", 1)
    report("chip, 10M reads, BAM", measure(f"{CHIP} tags.bam"), {"featureCounts": peer})


def time_rna() -> None:
    peer = measure(f"{FEATURECOUNTS} -a genes.gtf -p --countReadPairs -s 2 pairs.bam", 1)
    report("rna, 10M paired reads, BAM", measure(f"{RNA} pairs.bam"), {"featureCounts": peer})


def time_formats() -> None:
    for name, path in [("unsorted BAM", "shuffled.bam"), ("SAM", "part.sam")]:
        peer = measure(f"{FEATURECOUNTS_CAGE} {path}", 1)
        report(f"cage, 2M reads, {name}", measure(f"{CAGE} {path}"), {"featureCounts": peer})
    peer = measure("samtools view -c -@$(nproc) part.cram", 1)
    report("cage, 2M reads, CRAM", measure(f"{CAGE} part.cram"), {"samtools view -c": peer})
    for name, path in [("2M reads, BED", "part.bed"), ("2M reads, BED, gzip", "part.bed.gz")]:
        peer = measure(f"bedtools intersect -c -s -a promoters.bed -b {path}", 1)
        report(f"cage, {name}", measure(f"{CAGE} {path}"), {"bedtools": peer})
    peer = measure("igzip -dc tags.ctss.gz")
    report("cage, 10M tags, CTSS, gzip", measure(f"{CAGE} tags.ctss.gz"), {"inflating": peer})


def time_sizes() -> None:
    peer = measure(f"{FEATURECOUNTS_CAGE} small.bam")
    report("cage, 100,000 reads, BAM", measure(f"{CAGE} small.bam"), {"featureCounts": peer})
    report("cage, 100M reads, BAM, pipe", measure(f"samtools cat{' tags.bam' * 10} | {CAGE}", 1))
    report(
        "rna, 40M paired reads, BAM, pipe", measure(f"samtools cat{' pairs.bam' * 4} | {RNA}", 1)
    )


def main() -> None:
    parts = {"cage": time_cage, "chip": time_chip, "rna": time_rna}
    parts |= {"formats": time_formats, "sizes": time_sizes, "inputs": write_inputs}
    start("bam2promsig")
    write_inputs()
    for part in sys.argv[1:] or parts:
        parts[part]()


if __name__ == "__main__":
    main()
