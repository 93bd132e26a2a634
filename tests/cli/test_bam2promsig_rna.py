"""bam2promsig --assay rna."""

import random
import re
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
import pytest

from alignments import *
from harness import data, fails, run, shell, write_rows

RNA = ["bam2promsig", "--assay", "rna", "--promoters", "p.bed", "--annotation", "a.gtf"]
LINKED = [*RNA, "--transcripts", "t.tsv"]


def write_genes(transcripts):
    """Each transcript gets a promoter of its own name. Returns them."""
    gtf, bed = [], []
    for name, (on, strand, exons) in transcripts.items():
        text = f'gene_id "{name.split(".")[0]}"; transcript_id "{name}";'
        gtf += [[on, "x", "exon", start + 1, end, ".", strand, ".", text] for start, end in exons]
        first = exons[0][0] if strand == "+" else exons[-1][1] - 1
        bed.append([on, first, first + 1, name, 0, strand])
    write_rows("a.gtf", gtf)
    write_rows("p.bed", bed)
    write_rows("t.tsv", [["promoter", "transcript"], *zip(transcripts, transcripts)])
    return transcripts


def random_genes(rng):
    """Isoforms that skip exons, shorten them and keep introns, in genes that overlap."""
    transcripts = {}
    for gene in range(25):
        on, strand, origin = rng.choice(["chr1", "chr2"]), rng.choice("+-"), rng.randrange(30_000)
        for isoform in range(rng.randint(1, 5)):
            starts = sorted(rng.sample(range(origin, origin + 1800, 300), rng.randint(2, 5)))
            exons = [(start, start + rng.choice([25, 150, 150, 150])) for start in starts]
            exons[0] = (exons[0][0], exons[0][0] + 200)
            if rng.random() < 0.2:
                exons[:2] = [(exons[0][0], exons[1][1])]
            transcripts[f"g{gene}.{isoform}"] = (on, strand, exons)
    return write_genes(transcripts)


def read_along(name, flag, on, bases, rng):
    shift = rng.choice([0] * 12 + [-1, 1])
    cigar, run_length = "", 1
    for before, base in zip(bases, bases[1:]):
        if base > before + 1:
            cigar, run_length = f"{cigar}{run_length}M{base - before - 1}N", 0
        run_length += 1
    return Read(name, flag, on, bases[0] + shift, f"{cigar}{run_length}M" + rng.choice(["", "2S"]))


def library(rng, transcripts, count, forward, paired):
    """`forward` is the share of fragments whose first read follows its transcript."""
    reads = []
    for i in range(count):
        on, strand, exons = rng.choice(list(transcripts.values()))
        bases = [base for start, end in exons for base in range(start, end)]
        at = rng.randrange(1, len(bases) - 150)
        mates = [
            read_along(f"r{i}", 0, on, bases[at : at + 60], rng),
            read_along(f"r{i}", REVERSE, on, bases[at + 90 : at + 150], rng),
        ]
        if (strand == "+") != (rng.random() < forward):
            mates.reverse()
        reads += pair(*mates) if paired else mates[:1]
    return reads


def brute_force(transcripts, reads, stranding):
    """A read fits when the transcript's bases between its ends are exactly its own."""
    bases = {
        t: {b for s, e in exons for b in range(s, e)} for t, (_, _, exons) in transcripts.items()
    }
    fragments = defaultdict(list)
    for read in reads:
        fragments[read.name].append(read)
    weights = dict.fromkeys(transcripts, 0.0)
    for mates in fragments.values():
        first = min(mates, key=lambda read: read.flag & SECOND)
        fits = [
            name
            for name, (on, strand, exons) in transcripts.items()
            if all(on == read.chromosome for read in mates)
            and exons[0][0] <= first.start < exons[-1][1]
            and stranding
            in (
                "unstranded",
                ["reverse", "forward"][(strand == first.strand) != (first.flag & SECOND > 0)],
            )
        ]
        for read in mates:
            own = {base for start, end in read.blocks for base in range(start, end)}
            fits = [
                t
                for t in fits
                if own <= bases[t] and own == bases[t].intersection(range(read.start, read.end))
            ]
        for name in fits:
            weights[name] += 1 / len(fits)
    return weights


@pytest.mark.parametrize("paired", [False, True])
@pytest.mark.parametrize(
    "forward, stranding", [(0.95, "forward"), (0.03, "reverse"), (0.5, "unstranded")]
)
def test_weights_equal_brute_force_with_the_stranding_inferred(paired, forward, stranding):
    rng = random.Random(5)
    transcripts = random_genes(rng)
    reads = library(rng, transcripts, 1500, forward, paired)
    rng.shuffle(reads)
    reads = reads[:-100]
    result = run(*LINKED, "--counts", write_bam("a.bam", reads))
    assert f"inferred as {stranding}" in result.stderr
    expected = brute_force(transcripts, reads, stranding)
    assert column(result.stdout) == pytest.approx(expected, rel=1e-9)
    assert 1000 < sum(expected.values()) < 1480
    assert accounted(result.stderr) == (len(reads), len(reads))


def test_order_format_and_threads_do_not_matter():
    rng = random.Random(6)
    write_bam("a.bam", library(rng, random_genes(rng), 6000, 0, paired=True))
    shell("samtools sort -o b.bam a.bam; samtools view b.bam > b.sam")
    shell("bedtools bamtobed -bed12 -i b.bam > b.bed")
    shell("samtools view -O cram,no_ref=1 -o b.cram b.bam")
    expected = column(run(*LINKED, "a.bam").stdout)
    for path in "b.bam", "b.sam", "b.bed", "b.cram":
        one, three = (run(*LINKED, path, "-t", threads) for threads in (1, 3))
        assert (one.stdout, one.stderr) == (three.stdout, three.stderr)
        assert column(one.stdout) == pytest.approx(expected, rel=1e-9)


@pytest.fixture
def three_transcripts():
    write_genes(
        {
            "long": ("chr1", "+", [(1000, 1100), (2000, 2300)]),
            "short": ("chr1", "+", [(1010, 1110)]),
            "lone": ("chr1", "-", [(5000, 5200)]),
        }
    )


def test_tpm_of_the_nearest_promoters(three_transcripts):
    rows = [[990, "near", "+"], [700, "far", "+"], [1000, "opposite", "-"], [5699, "edge", "-"]]
    write_rows("p.bed", [["1", at, at + 1, name, 0, strand] for at, name, strand in rows])
    starts = [1020, 1020, 2100, 5050]
    write_sam("a.sam", [Read("r", 0, "chr1", start) for start in starts])
    density = np.array([2 / 400 + 1 / 100, 0, 0, 1 / 200])
    for words, pseudocount in ([], 1), (["--pseudocount", 0.5], 0.5):
        signal = list(column(run(*RNA, *words, "a.sam").stdout).values())
        np.testing.assert_allclose(signal, np.log2(1e6 * density / density.sum() + pseudocount))
    result = run(*RNA, "--counts", "--strand", "forward", "a.sam")
    assert list(column(result.stdout).values()) == [3, 0, 0, 0]
    assert "1 on the other strand" in result.stderr


def test_each_alignment_of_a_multimapper_meets_its_own_mate(three_transcripts):
    def alignment(flag, left, right):
        shared = dict(quality=1, tags=["NH:i:3"])
        return pair(
            Read("m", flag, "chr1", left, **shared),
            Read("m", flag | REVERSE, "chr1", right, **shared),
        )

    reads = (
        alignment(0, 1020, 2100)
        + alignment(SECONDARY, 1020, 1075)
        + alignment(SECONDARY, 5000, 5100)
    )
    write_bam("a.bam", sorted(reads, key=lambda read: read.start))
    for rule, expected in ("split", [1 / 3] * 3), ("primary", [1, 0, 0]):
        counts = column(run(*LINKED, "--counts", "--multimappers", rule, "a.bam").stdout)
        assert list(counts.values()) == pytest.approx(expected)
    assert "1 multi-mappers" in fails(*LINKED, "a.bam")


def test_a_wrong_or_unclear_stranding_gives_a_warning():
    rng = random.Random(7)
    transcripts = random_genes(rng)
    write_sam("a.sam", library(rng, transcripts, 2000, 0.05, paired=False))
    assert "looks reverse, not forward" in run(*RNA, "-q", "--strand", "forward", "a.sam").stderr
    write_sam("b.sam", library(rng, transcripts, 2000, 0.72, paired=False))
    assert "neither stranded nor" in run(*RNA, "-q", "b.sam").stderr


def test_joins_that_fail_or_lose_rows(three_transcripts):
    write_sam("a.sam", [Read("r", 0, "chr1", 2100)])
    header = ["promoter", "transcript"]
    write_rows("t.tsv", [header, ["long", "long"], ["lone", "long"], ["short", "gone"]])
    result = run(*LINKED, "--counts", "a.sam")
    assert column(result.stdout) == {"long": 1, "short": 0, "lone": 1}
    assert "left out 1 of 3 rows" in result.stderr
    for row in ["long", "ENST1"], ["ENST1", "long"]:
        write_rows("t.tsv", [header, row])
        message = fails(*LINKED, "a.sam")
        assert "'ENST1'" in message and "'short'" in message
    write_rows("p.bed", [["NC_1", 1000, 1001]])
    message = fails(*RNA, "a.sam")
    assert "'NC_1'" in message and "'chr1'" in message


def test_airway_equals_brute_force_and_tracks_featurecounts():
    gtf = data("bam/airway/Homo_sapiens.GRCh37.75_subset.gtf")
    bam = data("bam/airway/SRR1039508_subset.bam")
    transcripts = {}
    for row in (line.split("\t") for line in gtf.read_text().splitlines()):
        if row[2:3] == ["exon"]:
            name = ".".join(
                re.search(f'{key}_id "(\\w+)"', row[8])[1] for key in ("gene", "transcript")
            )
            exons = transcripts.setdefault(name, (row[0], row[6], []))[2]
            exons[:] = sorted([*exons, (int(row[3]) - 1, int(row[4]))])
    write_genes(transcripts)
    result = run(*LINKED, "--counts", bam)
    assert "inferred as unstranded" in result.stderr
    ours = column(result.stdout)

    rows = map(str.split, shell(f"samtools view -d NH:1 {bam}").stdout.splitlines())
    reads = [Read(row[0], int(row[1]), row[2], int(row[3]) - 1, row[5]) for row in rows]
    assert ours == pytest.approx(brute_force(transcripts, reads, "unstranded"), rel=1e-9)

    theirs = featurecounts("-a", gtf, "-p", "--countReadPairs", "-O", "--fraction", bam)
    genes = Counter()
    for name, weight in ours.items():
        genes[name.split(".")[0]] += weight
    counts = np.array([[genes[gene], theirs[gene]] for gene in theirs])
    assert np.corrcoef(counts.T)[0, 1] > 0.99
    assert 0.85 < counts[:, 0].sum() / counts[:, 1].sum() <= 1
