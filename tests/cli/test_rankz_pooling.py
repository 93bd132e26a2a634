"""xcore's and ISMARA's pooling, and ISMARA's tables."""

import re

import numpy as np
import pytest
from numpy.testing import assert_allclose

from fit_tables import random_fit
from harness import data, fails, read_text, rscript, run, write_rows
from rank_oracle import column, rankz

GROUPS = ["2h", "12h", "2h", "12h", "12h", "2h", "12h", "lone"]


def test_weighted_pools_by_name():
    fit = random_fit(GROUPS, shared_lambda=False, method="xcore", lambdas="per-sample")
    ranking = rankz(fit.write())
    z = []
    for group in ("2h", "12h", "lone"):
        weight = np.equal(fit.groups, group) / fit.se**2
        mean = (weight * fit.activity).sum(1) / weight.sum(1)
        z.append(mean * np.sqrt(weight.sum(1)))
        assert_allclose(column(ranking, f"activity.{group}", fit.signatures), mean, 1e-8)
        assert_allclose(column(ranking, f"z.{group}", fit.signatures), z[-1], 1e-8)
    assert_allclose(column(ranking, "z"), np.sort(np.abs(z).sum(0) / 3**0.5)[::-1], 1e-8)
    assert {row["p"] + row["q"] for row in ranking.values()} == {"NANA"}

    named = rankz("fit.tsv", "--contrast=x=2h-ctl")
    assert_allclose(column(named, "z.x", fit.signatures), z[0], 1e-8)
    assert "no batches" in fails("rankz", "fit.tsv", "--batch=group")
    assert "were not fitted" in run("rankz", "fit.tsv", "-q", "--pool=calibrated").stderr


def test_bayes_equals_metafor():
    fit = random_fit(GROUPS, 30, shared_lambda=False, method="ismara", response="mean")
    ranking = rankz(fit.write())
    expected = rscript(
        """d = read.delim("fit.tsv", comment.char = "#")
        for (g in c("2h", "12h")) for (s in unique(d$signature)) {
            m = metafor::rma(activity, sei = se, data = d[d$signature == s & d$group == g, ],
                             method = "ML", control = list(threshold = 1e-13, maxiter = 1e4))
            cat(sprintf("%.12g", c(m$beta, m$se, m$tau2)), "")
        }"""
    )
    expected = np.array(expected.split(), float).reshape(2, 30, 3)
    assert 10 < np.count_nonzero(expected[:, :, 2]) < 50
    for group, values in zip(("2h", "12h"), expected):
        assert_allclose(column(ranking, f"activity.{group}", fit.signatures), values[:, 0], 1e-6)
        assert_allclose(column(ranking, f"se.{group}", fit.signatures), values[:, 1], 1e-6)
    z = [column(ranking, f"z.{group}") for group in ("2h", "12h", "lone")]
    assert_allclose(column(ranking, "z"), np.sqrt(np.mean(np.square(z), 0)), 1e-8)

    difference = (expected[1, :, 0] - expected[0, :, 0]) / np.hypot(*expected[:, :, 1])
    contrast = rankz("fit.tsv", "--contrast=late=12h-2h")
    assert_allclose(column(contrast, "z.late", fit.signatures), difference, 1e-5)


def test_bayes_finds_the_highest_of_several_maxima():
    fit = random_fit(["a"] * 4, 300, method="ismara", response="mean")
    fit.se = np.random.default_rng(2).lognormal(-3, 1.5, fit.se.shape)
    spread = np.append(0, np.geomspace(1e-8, 10, 4000))[:, None, None]
    weight = 1 / (fit.se**2 + spread)
    mean = (weight * fit.activity).sum(2, keepdims=True) / weight.sum(2, keepdims=True)
    best = (np.log(weight) - weight * (fit.activity - mean) ** 2).sum(2).argmax(0)
    expected = weight.sum(2)[best, range(300)] ** -0.5
    assert_allclose(column(rankz(fit.write()), "se.a", fit.signatures), expected, 0.01)


def test_bayes_standardises_batches():
    day = np.array(list("xxyyxyyx"))
    columns = {"day": day, "lane": list("12222222")}
    fit = random_fit(GROUPS, method="ismara", response="mean", columns=columns)
    ranking = rankz(fit.write(), "--batch=day")
    assert "'s0' is alone in its 'lane'" in fails("rankz", "fit.tsv", "--batch=lane")
    for batch in (day == "x", day == "y"):
        values = fit.activity[:, batch]
        fit.se[:, batch] /= values.std(1, ddof=1)[:, None]
        fit.activity[:, batch] = ((values.T - values.mean(1)) / values.std(1, ddof=1)).T
    assert_allclose(column(rankz(fit.write()), "z", ranking), column(ranking, "z"), 1e-7)


def test_a_fit_without_errors_is_ranked_by_activity():
    fit = random_fit(["ctl", "a", "a"])
    fit.se[:] = np.nan
    ranking = rankz(fit.write())
    assert_allclose(column(ranking, "z", fit.signatures), abs(fit.activity[:, 1:].mean(1)), 1e-8)
    assert {row["p"] + row["se.a"] + row["z.a"] for row in ranking.values()} == {"NANANA"}
    assert "no standard errors" in fails("rankz", "fit.tsv", "--pool=calibrated")


def tables(folder):
    return [f"--{name}-table={folder}/{name}_table.txt" for name in ("activity", "delta")]


def active_matrices(folder):
    rows = [line.split("\t") for line in read_text(f"{folder}/active_matrices.txt").splitlines()]
    return {re.sub(r"[^\w.]", ".", name): float(z) for name, z in rows}


def test_the_servers_z_is_reproduced():
    run("rankz", *tables(data("ismara")), "--ismara-dir=out")
    ours, theirs = active_matrices("out"), active_matrices(data("ismara"))
    assert len(theirs) == 276 and list(ours)[:100] == list(theirs)[:100]
    assert_allclose([ours[name] for name in theirs], list(theirs.values()), 0, 1e-4)


def test_ismaras_tables_go_round():
    fit = random_fit(GROUPS, method="ismara", response="mean")
    ranking = rankz(fit.write(), "--group=sample", "--ismara-dir=out")
    z = np.sqrt(np.mean((fit.activity / fit.se) ** 2, 1))
    assert_allclose(column(ranking, "z", fit.signatures), z, 1e-8)
    assert list(active_matrices("out")) == list(ranking)
    assert rscript('cat(dim(read.table("out/delta_table.txt")))') == "8 40"

    write_rows("sheet.tsv", [["sample", "group"], *zip(fit.samples, fit.groups)])
    direct, through = rankz("fit.tsv"), rankz(*tables("out"), "--samples=sheet.tsv")
    assert_allclose(column(through, "z.12h", direct), column(direct, "z.12h"), 1e-7)


def test_ismaras_tables_are_joined_by_name():
    write_rows("activity_table.txt", [["", "A", "B"], ["s", 1, -6], ["t", 7, 0]])
    write_rows("delta_table.txt", [["B", "A"], ["t", 3, 7], ["s", 2, 0.5]])
    ranking = rankz(*tables("."))
    assert_allclose([column(ranking, "z.s"), column(ranking, "z.t")], [[-3, 2], [0, 1]])
    assert "residual correlations" in fails("rankz", *tables("."), "--pool=calibrated")
    assert "go together" in fails("rankz", tables(".")[0], status=2)


@pytest.mark.parametrize(
    "rows, message",
    [
        ([["A", "B"], ["s", 1, 1]], "lacks the sample 't'"),
        ([["A", "C"], ["s", 1, 1], ["t", 1, 1]], "lacks the motif 'B'"),
        ([["A", "B"], ["s", 1, 1], ["t", 1, -1]], "delta_table.txt:3: the value of 'B' is negative"),
        ([["A", "B"], ["s", "NA", 1], ["t", 1, 1]], "missing"),
    ],
)
def test_bad_delta_tables(rows, message):
    write_rows("activity_table.txt", [["A", "B"], ["s", 1, -6], ["t", 7, 0]])
    write_rows("delta_table.txt", rows)
    assert message in fails("rankz", *tables("."))
