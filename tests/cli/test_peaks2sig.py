"""peaks2sig's overlaps and values, against bedtools and a direct computation."""

import gzip
from pathlib import Path

import numpy as np
import pytest
import scipy.io

from harness import data, fails, parse_mtx, read_text, rscript, run, shell, write_rows

NAMES = [f"GSE{100 + i}.TF{i % 4}.cell" for i in range(7)]


def random_case(seed, promoters=150, peaks=1500, span=6000):
    """Crowded enough for touching and nested intervals; some are empty, long or at base 0."""
    rng = np.random.default_rng(seed)

    def interval(chromosomes):
        start = int(rng.choice([0, rng.integers(span // 10) * 10], p=[0.03, 0.97]))
        length = int(rng.choice([0, 1, 10, 50, 300, span], p=[0.1, 0.2, 0.3, 0.3, 0.09, 0.01]))
        # bedtools cannot take an empty interval at 0.
        return [rng.choice(chromosomes), start, start + (length or int(start == 0))]

    rows = [
        [*interval(["chr2", "chr10", "chr1", "chrM"]), f"p{i}", 0, rng.choice(["+", "-"])]
        for i in range(promoters)
    ]
    sites = [
        [*interval(["chr1", "chrUn", "chr2", "chr10"]), rng.choice(NAMES)]
        + [int(rng.integers(-8, 40)) / 4, rng.choice(["+", "-"])]
        for _ in range(peaks)
    ]
    write_rows("promoters.bed", rows)
    write_rows("peaks.bed", sites)
    return rows, sites


def build(*options, peaks="peaks.bed", **more):
    return run("peaks2sig", "--promoters", "promoters.bed", peaks, *options, **more).stdout


def window(promoter, up, down, tss=False):
    _, start, end, _, _, strand = promoter
    if tss:
        start, end = (end - 1, end) if strand == "-" else (start, start + 1)
    return (start - down, end + up) if strand == "-" else (start - up, end + down)


def reduce_hits(hits, rows, value):
    """From (row, signature, score, weight) to the dense matrix."""
    cells = {}
    for row, name, score, weight in hits:
        worth = weight * (score if value in ("sum", "max") else 1)
        cells.setdefault((row, NAMES.index(name)), []).append(worth)
    expected = np.zeros((rows, len(NAMES)))
    for cell, worths in cells.items():
        expected[cell] = sum(worths) if value in ("count", "sum") else max(worths)
    return expected


WINDOWS = {
    "default": ([], (500, 500), ""),
    "bare": (["--flank", 0], (0, 0), ""),
    "uneven": (["--upstream", 200, "--downstream", 30], (200, 30), ""),
    "tss": (["--tss", "--flank", 20, "--downstream", 0], (20, 0, True), ""),
    "same": (["--flank", 10, "--strand", "same"], (10, 10), "-s"),
    "opposite": (["--flank", 10, "--strand", "opposite"], (10, 10), "-S"),
}


@pytest.mark.parametrize("seed, kind", enumerate(WINDOWS))
def test_equals_bedtools(seed, kind):
    options, shape, flag = WINDOWS[kind]
    promoters, _ = random_case(seed)
    windows = [
        [p[0], max(0, start), end, row, 0, p[5]]
        for row, p in enumerate(promoters)
        for start, end in [window(p, *shape)]
    ]
    write_rows("windows.bed", windows)
    found = shell(f"bedtools intersect -wa -wb {flag} -a windows.bed -b peaks.bed").stdout
    hits = [(int(f[3]), f[9], float(f[10]), 1) for f in map(str.split, found.splitlines())]
    for value in ("presence", "count", "sum", "max"):
        rows, columns, values = parse_mtx(build(*options, "--value", value))
        assert [row["name"] for row in rows] == [p[3] for p in promoters]
        assert [column["name"] for column in columns] == NAMES
        assert np.array_equal(values, reduce_hits(hits, len(promoters), value))


@pytest.mark.parametrize("value", ["presence", "count", "sum", "max"])
def test_weights_halve_with_distance(value):
    promoters, peaks = random_case(11, promoters=40, peaks=400)
    hits = []
    for row, promoter in enumerate(promoters):
        start, end = window(promoter, 5, 5)
        for chromosome, left, right, name, score, _ in peaks:
            left, right = (left - 1, right + 1) if left == right else (left, right)
            distance = max(0, left - end + 1, start - right + 1)
            if chromosome == promoter[0] and distance <= 256:
                hits.append((row, name, score, 0.5 ** (distance / 100)))
    text = build("--flank", 5, "--decay", 100, "--max-distance", 256, "--value", value)
    assert np.allclose(parse_mtx(text)[2], reduce_hits(hits, 40, value), rtol=1e-9, atol=1e-12)


def test_an_empty_peak_touches_both_neighbours():
    write_rows("promoters.bed", [["1", 0, 5, "edge"], ["1", 10, 20, "p"]])
    write_rows("peaks.bed", [["1", at, at, f"at{at:02}"] for at in (0, 9, 10, 20, 21)])
    values = parse_mtx(build("--flank", 0, "--name-column", 4))[2]
    assert values.tolist() == [[1, 0, 0, 0, 0], [0, 0, 1, 1, 0]]


def test_min_score_drops_weak_peaks():
    _, peaks = random_case(3)
    strong = write_rows("strong.bed", [peak for peak in peaks if peak[4] >= 5])
    assert build("--min-score", 5, "--value", "count") == build("--value", "count", peaks=strong)


@pytest.mark.parametrize("value", ["presence", "sum", "max"])
def test_threads_order_packing_and_shards_do_not_matter(value):
    _, peaks = random_case(5, peaks=1000)
    peaks *= 40  # several blocks, and several rounds of settling
    write_rows("peaks.bed", peaks)
    expected = build("--value", value, "-t", 1)
    write_rows("sorted.bed", sorted(peaks))
    text = Path("peaks.bed").read_bytes()
    members = gzip.compress(text[:100001], 1) + gzip.compress(text[100001:], 1)
    for part in range(4):
        write_rows(f"{part}.bed", peaks[part::4])
    options = ("--value", value, "-t", 3)
    assert build(*options) == expected
    assert build(*options, peaks="sorted.bed") == expected
    assert build(*options, peaks="-", stdin=members) == expected
    assert build(*options, "1.bed", "2.bed", "3.bed", peaks="0.bed") == expected
    assert build(*options, env={"XMARA_SIMD": "baseline"}) == expected


def test_sums_survive_many_rounds():
    promoters, peaks = random_case(6, peaks=500)
    once = parse_mtx(build("--value", "sum"))[2]
    write_rows("peaks.bed", peaks * 30)
    assert np.array_equal(parse_mtx(build("--value", "sum"))[2], 30 * once)


def test_r_and_scipy_open_the_matrices():
    random_case(7)
    names = []
    for value in ("presence", "count", "sum"):
        for name in (f"{value}.mtx", f"{value}.mtx.gz"):
            build("--value", value, "-o", name)
            names.append(name)
            assert np.array_equal(scipy.io.mmread(name).toarray(), parse_mtx(read_text(name))[2])
    listed = ", ".join(f'"{name}"' for name in names)
    rscript(f"for (f in c({listed})) write(as.matrix(Matrix::readMM(f)) + 0, paste0(f, '.r'), 1)")
    for name in names:
        assert np.array_equal(np.loadtxt(f"{name}.r"), parse_mtx(read_text(name))[2].ravel("F"))


def test_loci_ignore_the_window():
    starts = {"a": 1000, "b": 2009, "c": 3019}
    write_rows("promoters.bed", [["1", s, s + 10, n, 0, "+", n.upper()] for n, s in starts.items()])
    write_rows("peaks.bed", [["1", 1000, 1001]])
    rows = parse_mtx(build("--flank", 5000))[0]
    assert [(row["locus"], row["gene"]) for row in rows] == [("a", "A"), ("a", "B"), ("c", "C")]


def test_a_repeated_promoter_is_named_with_its_line():
    write_rows("promoters.bed", [["1", i, i + 9, f"p{i % 29000}"] for i in range(30000)])
    message = fails("peaks2sig", "--promoters", "promoters.bed", stdin="1\t5\t9\n")
    assert "promoters.bed:29001: the name 'p0' is used before" in message


def test_chromosome_names():
    write_rows("promoters.bed", [[name, 10, 20, name] for name in ("chr1", "chrM", "Chr01", "X")])
    write_rows("peaks.bed", [[name, 10, 20] for name in ("1", "MT", "chrX", "scaffold_7")])
    result = run("peaks2sig", "--promoters", "promoters.bed", "peaks.bed")
    assert parse_mtx(result.stdout)[2].ravel().tolist() == [1, 1, 0, 1]
    assert "1 peaks lie on chromosomes without promoters: 'scaffold_7'" in result.stderr

    write_rows("peaks.bed", [["NC_000001.11", 10, 20]])
    message = fails("peaks2sig", "--promoters", "promoters.bed", "peaks.bed", "-o", "out.mtx")
    assert "no chromosome is shared" in message and "NC_000001.11" in message and "chr1" in message
    assert not Path("out.mtx").exists()


def test_warns_when_overlap_is_no_better_than_chance():
    rng = np.random.default_rng(1)
    starts = np.sort(rng.integers(0, 30_000_000, 2000))
    write_rows("promoters.bed", [["1", s, s + 20, f"p{i}"] for i, s in enumerate(starts)])
    positions = np.concatenate([rng.choice(starts, 600), rng.integers(0, 30_000_000, 3400)])
    rng.shuffle(positions)
    write_rows("right.bed", [["1", p, p + 200] for p in positions])
    write_rows("wrong.bed", [["1", p + 64000, p + 64200] for p in positions])

    def warnings(*words):
        return run("peaks2sig", "-q", "--promoters", "promoters.bed", *words).stderr

    assert warnings("right.bed") == warnings("right.bed", "--decay", 50000) == ""
    assert "genome build" in warnings("wrong.bed")
    assert "genome build? 'wrong.bed'" in warnings("right.bed", "wrong.bed")


@pytest.mark.parametrize("name", ["promoters.bed.gz", "core14191.bed"])
def test_real_peaks_of_another_build_draw_the_warning(name):
    promoters = data(f"cage/fantom5_hg38_{name}")
    hg19 = data("peaks/wgEncodeHaibTfbsGm12878Sp1Pcr1xPkRep1.broadPeak.gz")
    assert "genome build" in run("peaks2sig", "--promoters", promoters, hg19, "-o", "x.mtx").stderr


@pytest.mark.parametrize(
    "options",
    [
        ["--max-distance", 5],
        ["--flank", -1],
        ["--score-column", 7],
        ["--class", "Histone"],
        ["--per-file", "--name-column", 4],
        ["--value", "mean"],
    ],
)
def test_wrong_options(options):
    assert options[0] in fails("peaks2sig", "--promoters", "p.bed", *options, status=2)
