"""Lists of genes and of a matrix's names, as people save them."""

from pathlib import Path

import numpy as np
import pytest

from harness import fails, parse_mtx, run, write_mtx

GENES = [f"G{i}" for i in range(60)]
UP = GENES[:12]


def lines(names, form="{0}"):
    return "".join(form.format(name, i) + "\n" for i, name in enumerate(names, 1))


FORMS = {
    "header": lambda names: "hgnc_symbol\n" + lines(names),
    "title": lambda names: "Genes that went up, day 2\n\n" + lines(names),
    "title_and_header": lambda names: "Table S2,\n,\nGene,logFC\n" + lines(names, "{0},{1}.5"),
    "quoted": lambda names: lines(names, '"{0}"'),
    "csv": lambda names: lines(names, "{0},{1}.5"),
    "csv_of_text": lambda names: "symbol,about\n" + lines(names, "{0},a gene"),
    "decimal_commas": lambda names: "locus;logFC\n" + lines(names, "{0};{1},5"),
    "blanks": lambda names: lines(names, "{0} {1}"),
    "padded": lambda names: lines(names, "{0};;"),
    "tsv": lambda names: lines(names, "{0}\tsome, text"),
    "write_csv": lambda names: '"","x"\n' + lines(names, '"{1}","{0}"'),
    "write_table": lambda names: '"x"\n' + lines(names, '"{1}" "{0}"'),
    "row_names": lambda names: '"","stat"\n' + lines(names, '"{0}",{1}'),
    "pandas": lambda names: ",0\n" + lines(names, "{1},{0}"),
    "values_first": lambda names: "logFC,gene\n" + lines(names, "{1}.5,{0}"),
    "one_line": lambda names: ", ".join(names),
    "one_line_of_blanks": lambda names: " ".join(names),
    "gaps_and_totals": lambda names: lines(names, "{0}\t1") + "NA\t1\n\nTotal\t13\n",
}


def fit(up, genes=GENES, status=0):
    write_mtx("x.mtx", genes, ["A", "B"], np.random.default_rng(1).random((60, 2)) < 0.5)
    Path("up").write_text(up)
    Path("all").write_text(lines(genes))
    command = "fitactivity --signatures x.mtx --up up --background all"
    return run(*command.split(), status=status)


@pytest.mark.parametrize("form", FORMS)
def test_gene_lists_give_the_clean_result(form):
    result = fit(FORMS[form](UP))
    assert result.stdout == fit(lines(UP)).stdout and "were added" not in result.stderr


@pytest.mark.parametrize("form", ["chr1:{1}..20,-", "hg19::chr1:{1}..9,+;hg_1.{1}", "p1@{0},p2@X"])
def test_promoters_with_commas_stay_whole(form):
    names = lines(GENES, form).split()
    assert "##dropped\trows_unmatched\t0\n" in fit(lines(names[:12]), names).stdout


@pytest.mark.parametrize("form", ["header", "write_csv", "write_table", "csv", "one_line"])
def test_numbers_may_be_genes(form):
    names = [str(7000 + 3 * i) for i in range(60)]
    assert fit(FORMS[form](names[:12]), names).stdout == fit(lines(names[:12]), names).stdout


def test_several_names_on_each_line_are_refused():
    assert "up: its lines hold several names" in fit("G1,G2\nG3,G4\n", status=1).stderr


BARE = "%%MatrixMarket matrix coordinate pattern general\n3 1 1\n2 1\n"


def row_names(content):
    Path("rows").write_text(content)
    Path("columns").write_text("A\n")
    return ("sigtool", "convert", "--row-names", "rows", "--col-names", "columns")


@pytest.mark.parametrize(
    "form", ["header", "title", "title_and_header", "quoted", "padded", "write_csv", "write_table"]
)
def test_names_of_a_matrix_give_the_clean_result(form):
    rows, _, _ = parse_mtx(run(*row_names(FORMS[form](GENES[:3])), stdin=BARE).stdout)
    assert [row["name"] for row in rows] == GENES[:3]


@pytest.mark.parametrize(
    "names", [["name", "b", "c"], ["a b", "c", "d"], ["a,1", "a,2", "a,3"], ["a 1", "a 2", "NA"]]
)
def test_names_of_a_matrix_are_kept_when_their_count_fits(names):
    rows, _, _ = parse_mtx(run(*row_names(lines(names)), stdin=BARE).stdout)
    assert [row["name"] for row in rows] == names


def test_a_surplus_name_is_not_taken_for_a_header():
    assert "has 4 names" in fails(*row_names(lines(GENES[:4])), stdin=BARE)


def test_a_footnote_does_not_hide_the_separator():
    result = fit(FORMS["csv"](UP) + "unpublished\n")
    assert "1 of its 13 genes are not in" in result.stderr
