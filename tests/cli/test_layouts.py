"""Other programs' count files, read as they come."""

import gzip
from pathlib import Path

import numpy as np
import pytest

from harness import data, fails, parse_mtx, parse_table, read_text, records, run, write_rows


def gather(*words, **options):
    return run("mapids", "--keep-ids", *words, **options)


def table(*words):
    rows, columns, values = parse_table(gather(*words).stdout)
    return rows, columns, values.tolist()


def write(path, rows):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    return write_rows(path, rows)


def write_osc():
    samples = [
        "liver%2c%20adult.CNhs1.10-1A",
        "A549%3a%200hr.CNhs2.10-1B",
        "A549%3a%206hr.CNhs3.10-1C",
    ]
    notes = "short_description description association_with_transcript entrezgene_id hgnc_id"
    write(
        "f5.osc",
        [[f"##ColumnVariables[c{i}]=CAGE, of something"] for i in range(1900)]
        + [
            ["00Annotation", *notes.split(), "uniprot_id", *[f"counts.{s}" for s in samples]],
            ["01STAT:MAPPED", *["NA"] * 6, 9e6, 8e6, 7e6],
            ["chr1:1..9,-", "p1@A", "CAGE_peak_1", "0bp_to_X,Y", 7157, "HGNC:1", "NA", 100, 2, 3],
            ["chr1:20..29,+", "NA", "CAGE_peak_2", "NA", 7158, "NA", "NA", 4, 500, 600],
        ],
    )


def test_fantom_table():
    write_osc()
    assert table("f5.osc") == (
        ["chr1:1..9,-", "chr1:20..29,+"],
        ["liver, adult.CNhs1.10-1A", "A549: 0hr.CNhs2.10-1B", "A549: 6hr.CNhs3.10-1C"],
        [[100, 2, 3], [4, 500, 600]],
    )
    assert "'01STAT:MAPPED'" in gather("f5.osc").stderr
    assert table("f5.osc", "--select", "^A549: [0-9]hr")[2] == [[2, 3], [500, 600]]
    assert table("f5.osc", "--select", "adult", "--select", "6hr")[2] == [[100, 3], [4, 600]]
    assert table("f5.osc", "--key", "short_description")[0] == ["p1@A"]
    assert "no sample matches" in fails("cage2cpm", "f5.osc", "--select", "kidney")
    assert "regular expression" in fails("cage2cpm", "f5.osc", "--select", "(", status=2)


def test_a_sheet_may_name_fantom_libraries():
    write_osc()
    write("sheet", [("sample", "group"), ("CNhs3", "a"), ("liver, adult", "b")])
    assert table("f5.osc", "--samples", "sheet")[1:] == (
        ["liver, adult", "CNhs3"],
        [[100, 3], [4, 600]],
    )


def test_featurecounts():
    files = ["bam/s1.sorted.bam", "star/s10_Aligned.out.bam"]
    write(
        "fc.txt",
        [
            ['# Program:featureCounts v2; Command:"featureCounts" "-a" "x.gtf"'],
            ["Geneid", "Chr", "Start", "End", "Strand", "Length", *files],
            [7157, 1, 100, 200, "+", 101, 5, 6],
            [7158, 2, 300, 400, "-", 101, 7, 8],
            [7159, "2;2", "1;50", "9;70", "-;-", 30, 0, 1],
        ],
    )
    assert table("fc.txt") == (["7157", "7158", "7159"], files, [[5, 6], [7, 8], [0, 1]])
    write("sheet", [("sample", "group"), ("s10", "a"), ("s1", "b")])
    assert table("fc.txt", "--samples", "sheet")[1] == ["s1", "s10"]
    write("sheet", [("sample", "group"), ("bam", "a")])
    Path("fc.txt").write_text(read_text("fc.txt").replace("star/s10", "bam/s10"))
    assert "could be" in fails("cage2cpm", "fc.txt", "--samples", "sheet")


@pytest.mark.parametrize("prefix", ["__", ""])
def test_htseq_files_are_joined_by_name_without_summary_rows(prefix):
    summary = [(prefix + name, 9999) for name in ("no_feature", "ambiguous", "too_low_aQual")]
    write("a.htseq.txt", [("A1BG", 1), ("BID", 2), ("C3", 3), *summary])
    write("b.counts", [("BID", "x", 20), ("C3", "y", 30), ("A1BG", "z", 10)])
    assert table("a.htseq.txt", "b.counts") == (
        ["A1BG", "BID", "C3"],
        ["a", "b"],
        [[1, 10], [2, 20], [3, 30]],
    )
    assert "left out 3 summary rows" in gather("a.htseq.txt").stderr


def test_rows_that_a_file_lacks_are_counted():
    write("a", [("p", 1), ("q", 2), ("r", 3)])
    write("b", [("r", 30), ("s", 40), ("q", 20)])
    write("c", [("x", 1)])
    result = gather("a", "b", "-q")
    assert result.stdout == "name\ta\tb\nq\t2\t20\nr\t3\t30\n"
    assert "lacks 1 rows of a and has 1 others" in result.stderr
    assert "no row name is shared" in fails("cage2cpm", "a", "c")
    assert "has a sample 'a' too" in fails("cage2cpm", "a", "a")
    assert "absent" in fails("cage2cpm", "a", "absent", "b")


@pytest.mark.parametrize("names, kept", [("pq", "pq"), ("pqrs", "pqr"), ("prq", "pqr")])
def test_files_that_start_alike_are_still_joined_by_name(names, kept):
    write("a", [(name, ord(name)) for name in "pqr"])
    write("b", [(name, ord(name)) for name in names])
    assert table("a", "b") == (list(kept), ["a", "b"], [[ord(name)] * 2 for name in kept])
    write("c", [(name, 1) for name in "pqp"])
    assert "c:3: 'p' is also the name of line 1" in fails("cage2cpm", "a", "c")


def test_many_files_give_the_same_bytes_on_any_threads():
    counts = np.random.default_rng(0).integers(0, 999, (600, 11))
    files = [write(f"s{j}", [(f"g{i}", c) for i, c in enumerate(counts[:, j])]) for j in range(11)]
    first, second = (gather(*files, "-t", threads).stdout for threads in (1, 3))
    assert first == second and np.array_equal(parse_table(first)[2], counts)


def test_star_strand_is_inferred_per_file():
    def star(path, first, second):
        names = ["N_unmapped", "N_multimapping", "N_noFeature", "N_ambiguous"]
        return write(path, [(n, 5, 9000, 9) for n in names] + [("g1", *first), ("g2", *second)])

    files = [
        star("u_ReadsPerGene.out.tab", (100, 52, 48), (10, 4, 6)),
        star("f/ReadsPerGene.out.tab", (100, 97, 3), (10, 9, 1)),
        star("rReadsPerGene.out.tab", (100, 4, 96), (10, 2, 8)),
    ]
    assert table(*files)[1:] == (["u", "f", "r"], [[100, 97, 96], [10, 9, 8]])
    assert table(*files, "--strand", "reverse")[2] == [[48, 3, 96], [6, 1, 8]]
    assert "took the forward counts" in gather(files[1]).stderr


def test_star_counts_from_the_gdc():
    header = "gene_id gene_name gene_type unstranded stranded_first stranded_second tpm_unstranded"
    rows = [("N_unmapped", "", "", 7, 7, 7, ""), ("ENSG1.1", "A", "coding", 100, 1, 99, 0.5)]
    write("x.tsv", [["# gene-model: GENCODE v36"], header.split(), *rows])
    assert table("x.tsv", "--key", "gene_name") == (["A"], ["x"], [[99]])


@pytest.mark.parametrize(
    "name, header, values",
    [
        ("/quant.sf", "Name Length EffectiveLength TPM NumReads", "900 750.5 0.25 {}"),
        ("/abundance.tsv", "target_id length eff_length est_counts tpm", "900 750.5 {} 0.25"),
        (".genes.results", "gene_id length effective_length expected_count TPM", "9 7 {} 0.2"),
    ],
)
def test_quantifiers_give_a_column_each(name, header, values):
    files = [
        write(f"run/{sample}{name}", [header.split(), ["t1", *values.format(count).split()]])
        for sample, count in (("s1", 1.5), ("s2", 20.125))
    ]
    expected = (["t1"], ["s1", "s2"], [[1.5, 20.125]])
    assert table(*files) == expected
    if name[0] == "/":
        assert table("run/s1", "run/s2/") == expected
    write("run/sheet", [("sample", "path"), ("x", f"s2{name}"), ("y", files[0])])
    assert table("--samples", "run/sheet", "--paths", "path")[1:] == (["x", "y"], [[20.125, 1.5]])
    # Small estimated counts are not mistaken for logs.
    assert run("cage2cpm", *files).stdout.count("\n") == 2


SERIES = """!Series_title\t"A study, of sorts"

!Sample_title\t"liver"\t"lung"
!Sample_characteristics_ch1\t"age: 5"\t"age: 6"
!series_matrix_table_begin
"ID_REF"\t"GSM1"\t"GSM2"
"1007_s_at"\t255\t1023
"1053_at"\t511\tnull
!series_matrix_table_end
"""

PLATFORM = """^PLATFORM = GPL1
#ID = Probe set
!platform_table_begin
ID\tGB_ACC\tGene Symbol
1007_s_at\tU48705\tDDR1
1053_at\tM87338\tDDR1
117_at\tX51757\tHSPA6 /// HSPA7
!platform_table_end
"""


def test_geo_series_matrix():
    assert (
        gather(stdin=SERIES).stdout
        == "ID_REF\tGSM1\tGSM2\n1007_s_at\t255\t1023\n1053_at\t511\tNA\n"
    )
    assert gather("--geo-titles", stdin=SERIES).stdout.startswith("ID_REF\tliver\tlung\n")
    Path("gpl").write_text(PLATFORM)
    assert run("mapids", "--map", "gpl", stdin=SERIES).stdout.endswith("DDR1\t383\t1023\n")
    assert run("mapids", "--map", "gpl", "--log2", stdin=SERIES).stdout.endswith("DDR1\t8.5\t10\n")


def test_cut_geo_files_are_errors():
    assert "cut short" in fails("cage2cpm", stdin=SERIES[: SERIES.index('"1053_at')])
    assert "ends before its table" in fails("cage2cpm", stdin=SERIES[:50])
    Path("gpl").write_text(PLATFORM[: PLATFORM.index("117_at")])
    assert "no end marker" in fails("mapids", "--map", "gpl", stdin=SERIES)


def write_10x(prefix, counts):
    Path(prefix + "x").parent.mkdir(parents=True, exist_ok=True)
    entries = [f"{i + 1} {j + 1} {counts[i, j]}\n" for j, i in np.argwhere(counts.T)]
    banner = f"%%MatrixMarket matrix coordinate integer general\n4 6 {len(entries)}\n"
    Path(prefix + "matrix.mtx.gz").write_bytes(gzip.compress((banner + "".join(entries)).encode()))
    kinds = ["Gene Expression", "Antibody Capture", "Gene Expression", "Gene Expression"]
    write(prefix + "features.tsv", zip(["E1", "CD3_tag", "E2", "E3"], "ABCA", kinds))
    write(prefix + "barcodes.tsv", [[f"c{j}-1"] for j in range(6)])


def test_cells_are_summed_by_a_sheet():
    counts = np.random.default_rng(3).poisson(2, (4, 6))
    write_10x("GSM1_", counts)
    cells = [
        ("c4-1", "T", 1),
        ("c0-1", "B", 1),
        ("c1-1", "T", 1),
        ("c2-1", "NA", 2),
        ("c5-1", "T", 2),
    ]
    write("cells", [("", "type", "donor"), *cells])
    sums = np.column_stack([counts[:, [4, 1]].sum(1), counts[:, 0], counts[:, 5]])[[0, 2, 3]]
    options = ["--cells", "cells", "--sum-by", "type,donor"]
    expected = (["E1", "E2", "E3"], ["T_1", "B_1", "T_2"], sums.tolist())
    assert table("GSM1_matrix.mtx.gz", *options) == expected
    by_symbol = ["GSM1_matrix.mtx.gz", *options, "--key", "symbol"]
    assert ":4: 'A' names two features" in fails("cage2cpm", *by_symbol)
    assert table(*by_symbol, "--duplicates", "sum")[2] == [list(sums[0] + sums[2]), list(sums[1])]
    assert "with --sum-by" in fails("cage2cpm", "GSM1_matrix.mtx.gz", "--cells", "cells")

    dense = [[name, *counts[row]] for name, row in (("E1", 0), ("E2", 2), ("E3", 3))]
    write("dense", [["gene", *(f"c{j}-1" for j in range(6))], *dense])
    assert table("dense", *options) == expected


def test_each_10x_run_is_a_sample_without_a_sheet():
    counts = np.arange(24).reshape(4, 6)
    write_10x("a/outs/filtered_feature_bc_matrix/", counts)
    write_10x("b/", 2 * counts)
    assert table("a/outs/filtered_feature_bc_matrix", "b")[1:] == (
        ["a", "b"],
        [[15, 30], [87, 174], [123, 246]],
    )
    write("b/features.tsv", [("E1", "A")])
    assert "has 1 names, but b/matrix.mtx.gz declares 4" in fails("cage2cpm", "b")
    Path("b/features.tsv").unlink()
    assert "no features.tsv" in fails("cage2cpm", "b")


@pytest.mark.parametrize(
    "pattern, column",
    [("salmon/{}/quant.sf.gz", "NumReads"), ("kallisto/{}/abundance.tsv.gz", "est_counts")],
)
def test_real_quantifier_files(pattern, column):
    samples = ["SRR1039508", "SRR1039509"]
    files = [data("quant/" + pattern.format(sample)) for sample in samples]
    _, columns, values = parse_table(gather(*files).stdout)
    assert columns == samples
    assert values[:, 1].tolist() == [float(row[column]) for row in records(read_text(files[1]))]


def test_real_featurecounts_sums_to_its_summary():
    _, columns, values = table(data("quant/airway_featureCounts.txt"))
    assigned = records(read_text(data("quant/airway_featureCounts.txt.summary")))[0]
    assert np.sum(values, 0).tolist() == [int(assigned[column]) for column in columns]


def test_real_geo_files():
    rows, columns, values = table(data("quant/GDS507.soft.gz"))
    assert (len(rows), len(columns), values[0][:2]) == (22645, 17, [4254, 5298.2])
    assert "supplementary" in fails("cage2cpm", data("quant/GSE52778_series_matrix.txt"))


def test_real_10x_matrix():
    folder = data("quant/10x")
    write(
        "cells",
        [("barcode", "sample")]
        + [
            (barcode, f"s{i % 2}")
            for i, barcode in enumerate(read_text(folder / "barcodes.tsv").split())
        ],
    )
    values = table(folder, "--cells", "cells", "--key", "symbol", "--duplicates", "sum")[2]
    counts = parse_mtx(read_text(folder / "matrix.mtx.gz"))[2]
    assert np.sum(values, 0).tolist() == [counts[:, 0::2].sum(), counts[:, 1::2].sum()]
