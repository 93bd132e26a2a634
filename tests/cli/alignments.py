"""Seeded alignments of every kind, as SAM and BAM, for the tests of bam2promsig."""

import re
import struct
import zlib
from dataclasses import dataclass, field
from pathlib import Path

from harness import parse_table, run

LENGTHS = {"chr1": 60_000, "chr2": 40_000, "chrUn": 5_000}
PAIRED, PROPER, UNMAPPED, MATE_UNMAPPED, REVERSE, MATE_REVERSE = 1, 2, 4, 8, 16, 32
FIRST, SECOND, SECONDARY, FAILED, DUPLICATE, SUPPLEMENTARY = 64, 128, 256, 512, 1024, 2048
EOF_BYTES = 28


@dataclass
class Read:
    name: str
    flag: int
    chromosome: str
    start: int
    cigar: str = "30M"
    quality: int = 60
    tags: list = field(default_factory=list)
    sequence: str = "*"
    mate: tuple = ("*", 0, 0)

    @property
    def blocks(self):
        blocks = [[self.start, self.start]]
        for length, operation in re.findall(r"(\d+)(\D)", self.cigar):
            if operation == "N":
                blocks.append([blocks[-1][1] + int(length)] * 2)
            elif operation in "MD=X":
                blocks[-1][1] += int(length)
        return blocks

    @property
    def end(self):
        return self.blocks[-1][1]

    @property
    def strand(self):
        return "-" if self.flag & REVERSE else "+"

    def line(self):
        fixed = [self.name, self.flag, self.chromosome, self.start + 1, self.quality, self.cigar]
        return "\t".join(map(str, [*fixed, *self.mate, self.sequence, "*", *self.tags])) + "\n"


def pair(first, second, proper=True):
    """Marks two reads as the mates of one fragment."""
    length = max(first.end, second.end) - min(first.start, second.start)
    for read, other, number in ((first, second, FIRST), (second, first, SECOND)):
        read.flag |= PAIRED | number | PROPER * proper | MATE_REVERSE * (other.strand == "-")
        same = read.chromosome == other.chromosome
        leftmost = (read.start, number) < (other.start, FIRST + SECOND - number)
        signed = length if leftmost else -length
        read.mate = ("=" if same else other.chromosome, other.start + 1, signed * same)
    return [first, second]


def write_sam(path, reads):
    header = "".join(f"@SQ\tSN:{name}\tLN:{length}\n" for name, length in LENGTHS.items())
    Path(path).write_text(header + "".join(read.line() for read in reads))
    return path


def write_bam(path, reads):
    run("samtools", "view", "-b", "-o", path, write_sam("scratch.sam", reads))
    return path


def random_reads(rng, count, paired=False):
    """Clipped, spliced and gapped reads, some of them poor, duplicated or mapped twice."""
    cigars = ["30M", "30M", "1S29M", "27M3S", "10M2D20M", "10M2I18M", "12M200N18M", "2H3S25M"]
    reads = []
    for i in range(count):
        chromosome = rng.choice(list(LENGTHS))
        start = rng.randrange(400, LENGTHS[chromosome] - 1000)
        flag = DUPLICATE * (rng.random() < 0.1)
        shared = dict(
            quality=rng.choice([0, 9, 10, 60, 60, 255]), tags=[f"NH:i:{rng.choice([1] * 9 + [2])}"]
        )
        if not paired:
            flag |= rng.choice([0, REVERSE])
            reads.append(Read(f"r{i}", flag, chromosome, start, rng.choice(cigars), **shared))
            continue
        later = start + rng.randrange(250, 500)
        mates = [
            Read(f"r{i}", flag, chromosome, start, rng.choice(cigars), **shared),
            Read(f"r{i}", flag | REVERSE, chromosome, later, rng.choice(cigars), **shared),
        ]
        rng.shuffle(mates)
        reads += pair(*mates)
    return reads


def random_promoters(rng, count):
    """BED6 rows on both strands, many of them overlapping."""
    rows = []
    for i in range(count):
        chromosome = rng.choice(["chr1", "chr2"])
        start = rng.randrange(LENGTHS[chromosome] - 500)
        rows.append([chromosome, start, start + rng.randint(1, 400), f"p{i}", 0, rng.choice("+-")])
    return rows


def bgzf(content, block_bytes):
    """Blocks cut without regard to records, as Picard and GATK write them."""
    blocks = []
    for piece in [content[i : i + block_bytes] for i in range(0, len(content), block_bytes)] + [
        b""
    ]:
        packed = zlib.compress(piece)[2:-4]
        header = b"\x1f\x8b\x08\x04\0\0\0\0\0\xff\x06\0BC\x02\0" + struct.pack(
            "<H", len(packed) + 25
        )
        blocks.append(header + packed + struct.pack("<II", zlib.crc32(piece), len(piece)))
    return blocks


def column(text):
    """A one-sample table as a dict."""
    rows, _, values = parse_table(text)
    assert values.shape[1] == 1
    return dict(zip(rows, values[:, 0].tolist()))


def featurecounts(*arguments):
    run("featureCounts", "-o", "featurecounts.txt", *arguments)
    rows = [line.split("\t") for line in Path("featurecounts.txt").read_text().splitlines()[2:]]
    return {row[0]: float(row[6]) for row in rows}


def accounted(note):
    """The total of a sample's note, and the sum of its reasons."""
    total, reasons = re.search(r"of (\d+) reads: (.*)", note).groups()
    counts = re.findall(r"(?:^|; )(\d+) (?!5' ends|reads whose)", reasons)
    return int(total), sum(map(int, counts))
