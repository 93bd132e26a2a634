"""The commands of docs/coming-from-xcore-or-ismara.md."""

import os
import re

from harness import BIN, ROOT, parse_mtx, read_text, records, rscript, run, shell

PAGE = (ROOT / "docs/coming-from-xcore-or-ismara.md").read_text()

# Objects like xcoredata's: the metadata and promoters are in another order than the matrix.
OBJECTS = """
x <- as(Matrix::readMM("original.mtx") * 1, "CsparseMatrix")
columns <- read.delim("original_columns.tsv")
bed <- read.delim("promoters.bed", header = FALSE)
dimnames(x) <- list(bed$V4, columns$name)
meta <- with(columns, data.frame(id = name, tf = regulator, biotype, study))[ncol(x):1, ]
promoters <- with(bed, data.frame(seqnames = factor(V1), start = V2 + 1, end = V3, name = V4,
                                  SYMBOL = V7))[nrow(x):1, ]
"""


def blocks(language):
    return re.findall(rf"^```{language}\n(.*?)^```", PAGE, re.S | re.M)


def test_the_export_is_whole_and_the_pipes_find_the_planted_regulator(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{BIN}:{os.environ['PATH']}")
    size = ["--n-promoters", 1500, "--n-signatures", 20, "--n-active", 1]
    run("simdata", *size, "--write", "peaks,counts,expression", "-o", ".")
    shell(
        "peaks2sig --promoters promoters.bed peaks.bed -o original.mtx;"
        "sigtool columns original.mtx -o original_columns.tsv;"
        "sigtool convert original.mtx --to dense -o sitecounts.tsv"
    )
    (tmp_path / "export.R").write_text(OBJECTS + blocks("r")[0])
    rscript('source("export.R")')
    vignette, export, *ismara = blocks("sh")
    for commands in (export, vignette, *ismara):
        shell(commands)

    rows, columns, values = parse_mtx(read_text("remap.mtx.gz"))
    true_rows, true_columns, true_values = parse_mtx(read_text("original.mtx"))
    assert rows == true_rows and (values == true_values).all()
    assert len({row["locus"] for row in rows}) < len(rows)
    for column, true_column in zip(columns, true_columns, strict=True):
        assert column.items() < true_column.items()
    assert all(column["regulator"] for column in columns)
    planted = records(read_text("truth.tsv"))[0]["signature"]
    for ranking in ("ranking.tsv", "ismara_ranking.tsv", "pooled.tsv"):
        assert records(read_text(ranking))[0]["signature"] == planted
