"""simdata's files must agree with each other and with the truth that it states."""

import shutil
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

from harness import fails, parse_mtx, parse_table, read_text, records, rscript, run, shell

EVERYTHING = "signatures,counts,expression,peaks,genesets,cage,chip,rna,array,genome,alignments"


def simulate(write, *options, promoters=300, folder="sim"):
    run("simdata", "-o", folder, "--write", write, "--n-promoters", promoters, *options)


def rows_of(path):
    return [line.split("\t") for line in read_text(path).splitlines()]


def fasta(path):
    entries = [entry.split("\n", 1) for entry in read_text(path).split(">") if entry]
    return {name.split()[0]: bases.replace("\n", "") for name, bases in entries}


def reverse_complement(bases):
    return bases[::-1].translate(str.maketrans("ACGT", "TGCA"))


def contents(folder):
    return {p.relative_to(folder): p.read_bytes() for p in Path(folder).rglob("*.*")}


def test_bytes_depend_on_the_seed_alone():
    small = ("--n-signatures", 30, "--depth", 2000, "--n-replicates", 1)
    simulate(EVERYTHING, *small, "-t", 1, folder="a")
    simulate(EVERYTHING, *small, "-t", 3, folder="b")
    simulate("counts", *small, "--gzip", folder="alone")
    simulate("counts", *small, "--seed", 2, folder="other")
    assert contents("a") == contents("b")
    assert read_text("a/counts.tsv") == read_text("alone/counts.tsv.gz")
    assert read_text("a/counts.tsv") != read_text("other/counts.tsv")
    assert "SIMULATED" in read_text("a/README.txt")


def test_signatures_look_like_real_chip_sets():
    simulate("signatures", "--n-signatures", 200, "--density", 0.36, promoters=3000)
    rows, _, values = parse_mtx(read_text("sim/signatures.mtx"))
    density = values.mean(axis=0)
    assert values.mean() == pytest.approx(0.36, abs=0.01)
    assert density.min() < 0.003 and density.max() > 0.8
    spectrum = np.linalg.eigvalsh(np.corrcoef(values.T))[::-1]
    assert spectrum[0] > 4 * spectrum[1] > 6 * spectrum[9] > 6
    assert len(rows) / len({row["locus"] for row in rows}) == pytest.approx(1.6, abs=0.1)
    assert all(row["locus"] == f"p1@{row['gene']}" for row in rows)


def test_peaks_give_the_signatures_in_bedtools():
    simulate("signatures,peaks", "--n-signatures", 40, "--locus-size", 3)
    rows, columns, values = parse_mtx(read_text("sim/signatures.mtx"))
    hits = shell("bedtools window -w 500 -a sim/promoters.bed -b sim/peaks.bed | cut -f4,11")
    expected = {f"{rows[i]['name']}\t{columns[j]['name']}" for i, j in np.argwhere(values)}
    assert set(hits.stdout.splitlines()) == expected
    shell("LC_ALL=C sort -c -s -k1,1 -k2,2n sim/peaks.bed")


def test_peaks_give_the_signatures_and_their_fields_in_peaks2sig():
    simulate("signatures,peaks", "--n-signatures", 40, "--locus-size", 3)
    rows, columns, values = parse_mtx(read_text("sim/signatures.mtx"))
    built = run("peaks2sig", "--promoters", "sim/promoters.bed", "sim/peaks.bed").stdout
    built_rows, built_columns, built_values = parse_mtx(built)
    order = [[c["name"] for c in built_columns].index(column["name"]) for column in columns]
    assert built_rows == rows and (built_values[:, order] == values).all()
    assert all(column.items() <= built_columns[j].items() for column, j in zip(columns, order))


def test_counts_follow_the_stated_activities_and_dispersion():
    options = ("--noise", 0, "--n-replicates", 10, "--depth", 3e6, "--dispersion", 0.05)
    simulate("signatures,counts", "--n-signatures", 20, *options, promoters=3000)
    _, columns, values = parse_mtx(read_text("sim/signatures.mtx"))
    counts = parse_table(read_text("sim/counts.tsv"))[2]
    shares = (counts / counts.sum(axis=0)).reshape(-1, 3, 10)
    truth = records(read_text("sim/truth.tsv"))
    names = [column["name"] for column in columns]
    design = np.c_[values[:, [names.index(t["signature"]) for t in truth]], np.ones(3000)]
    change = np.log2(shares[:, 1:].mean(axis=2) / shares[:, :1].mean(axis=2))
    planted = [[float(t["activity.12h"]), float(t["activity.24h"])] for t in truth]
    fitted = np.linalg.lstsq(design, change, rcond=None)[0]
    np.testing.assert_allclose(fitted[:5], planted, atol=0.05)
    assert [int(t["targets"]) for t in truth] == design[:, :5].sum(axis=0).tolist()
    excess = shares.var(axis=2, ddof=1) / shares.mean(axis=2) ** 2 - 1e-3
    assert excess.mean() == pytest.approx(0.05, rel=0.1)


@pytest.mark.parametrize("pairing", [(), ("--paired",)])
def test_reads_add_up_to_the_counts(pairing):
    if not shutil.which("featureCounts"):
        pytest.skip("featureCounts is absent")
    size = ("--n-groups", 1, "--n-replicates", 1, "--depth", 6000, "--locus-size", 2)
    simulate("counts,cage,chip,rna", *size, *pairing)
    names, _, counts = parse_table(read_text("sim/counts.tsv"))
    by_gene = Counter()
    for name, count in zip(names, counts[:, 0]):
        by_gene[name.split("@")[1]] += count
    bam = records(read_text("sim/cage/samples.tsv"))[0]["path"]
    shell(f"for assay in cage chip rna; do samtools index sim/$assay/{bam}; done")

    first_reads = "samtools view -b -F 128 sim/{}/" + bam + " | bedtools bamtobed"
    five_prime = """awk -v OFS='\t' '{ if ($6 == "+") $3 = $2 + 1; else $2 = $3 - 1; print }'"""
    cage = f"{first_reads.format('cage')} | {five_prime} | "
    found = shell(cage + "bedtools intersect -s -c -a sim/promoters.bed -b - | cut -f8").stdout
    assert list(map(float, found.split())) == counts[:, 0].tolist()

    chip = f"{first_reads.format('chip')} | bedtools window -u -w 500 -a - -b sim/promoters.bed"
    assert len(shell(chip).stdout.splitlines()) == counts.sum()

    pairs = "-p --countReadPairs -B" if pairing else ""
    exonic = "-s 2 --fracOverlap 1 -g gene_name -a sim/genes.gtf"
    shell(f"featureCounts {pairs} {exonic} -o rna.txt sim/rna/{bam}")
    assert {row[0]: float(row[6]) for row in rows_of("rna.txt")[2:]} == dict(by_gene)
    assert "N" in shell(f"samtools view sim/rna/{bam} | cut -f6").stdout


def test_sequences_hold_their_sites_and_alignments_conserve_them():
    simulate("genome,alignments", "--n-species", 4)
    shell("samtools faidx sim/genome.fa")
    genome, promoters = fasta("sim/genome.fa"), fasta("sim/promoters.fa")
    blocks = fasta("sim/alignments.fa")
    for chromosome, start, end, name, _, strand, _ in rows_of("sim/promoters.bed"):
        bases = genome[chromosome][int(start) - 500 : int(end) + 500]
        assert promoters[name] == (bases if strand == "+" else reverse_complement(bases))
        assert blocks[name] == promoters[name]
        assert len(blocks[f"sp4_{name}"]) == len(bases)

    consensus = {}
    for entry in read_text("sim/motifs.jaspar").split(">")[1:]:
        title, *lines = entry.splitlines()
        counts = np.array([line.split()[2:-1] for line in lines], dtype=int)
        consensus[title.split()[0]] = "".join("ACGT"[i] for i in counts.argmax(axis=0))
    in_site, matches = set(), []
    for chromosome, start, end, motif, _, strand, _ in rows_of("sim/sites.bed"):
        expected = consensus[motif] if strand == "+" else reverse_complement(consensus[motif])
        found = genome[chromosome][int(start) : int(end)]
        matches += [a == b for a, b in zip(found, expected, strict=True)]
        in_site |= {(chromosome, at) for at in range(int(start), int(end))}
    assert 0.8 < np.mean(matches) < 0.95

    same = {True: [], False: []}
    lines = [line.split() for line in read_text("sim/alignments.maf").splitlines()]
    sequences = [line for line in lines if line[:1] == ["s"]]
    for reference, other in zip(sequences[::4], sequences[3::4]):
        chromosome, start = reference[1].removeprefix("sp1."), int(reference[2])
        assert reference[6] == genome[chromosome][start : start + int(reference[3])]
        assert len(other[6].replace("-", "")) == int(other[3])
        for at, (a, b) in enumerate(zip(reference[6], other[6], strict=True), start):
            if b != "-":
                same[(chromosome, at) in in_site].append(a == b)
    assert read_text("sim/tree.nwk") == "(((sp1:0.2,sp2:0.25):0.1,sp3:0.3):0.1,sp4:0.35);\n"
    assert np.mean(same[False]) == pytest.approx(0.25 + 0.75 * np.exp(-0.75), abs=0.01)
    assert np.mean(same[True]) > 0.85


def test_bioconductor_reads_the_arrays():
    simulate("counts,array", "--n-groups", 1, "--n-replicates", 1)
    sums = rscript(
        """cells <- affyio::read.celfile("sim/array/sim_0h_rep1.CEL")$INTENSITY$MEAN
        chip <- makecdfenv::make.cdf.env("SimChip.cdf", cdf.path = "sim", verbose = FALSE)
        for (set in read.delim("sim/probesets.tsv")$probeset)
            cat(sum(cells[chip[[set]][, 1]]), sum(cells[chip[[set]][, 2]]), "\\n")"""
    )
    match, mismatch = np.loadtxt(sums.splitlines()).T
    counts = parse_table(read_text("sim/counts.tsv"))[2][:, 0]
    assert np.corrcoef(np.log(match), np.log1p(counts))[0, 1] > 0.7
    assert mismatch.max() < 500


def test_the_smallest_experiment():
    sizes = ("--n-signatures", 1, "--n-active", 0, "--n-groups", 1, "--n-replicates", 1)
    simulate(EVERYTHING, *sizes, "--depth", 1, promoters=10)
    assert parse_table(read_text("sim/counts.tsv"))[2].shape == (10, 1)
    assert records(read_text("sim/truth.tsv")) == []


def test_wrong_requests_are_refused():
    assert "-o FOLDER" in fails("simdata", status=2)
    assert "'reads' is unknown" in fails("simdata", "-o", "sim", "--write", "reads", status=2)
    assert "--n-active <=" in fails("simdata", "-o", "sim", "--n-signatures", 2, status=2)
    assert "cannot make the folder" in fails("simdata", "-o", "absent/sim")
    huge = ("--n-promoters", 50_000_000, "--n-signatures", 1_000_000)
    assert "this simulation" in fails("simdata", "-o", "sim", *huge)
    assert not Path("sim").exists()


def test_a_folder_of_real_files_is_left_alone():
    shell("mkdir mine; echo real >mine/counts.tsv")
    assert "could be overwritten" in fails("simdata", "-o", "mine")
    assert read_text("mine/counts.tsv") == "real\n"
