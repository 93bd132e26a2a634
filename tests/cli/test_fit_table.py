"""Reading fit tables, through rankz."""

import gzip
import random
from pathlib import Path

import pytest

from fit_tables import random_fit
from harness import ROOT, fails, read_text, run
from rank_oracle import rankz


@pytest.fixture
def text():
    return read_text(random_fit(["ctl", "a", "a"], 2).write())


def test_the_documented_table_of_version_1_opens():
    page = (ROOT / "docs/fit-table.md").read_text().splitlines(keepends=True)
    table = "".join(line[4:] for line in page if line.startswith("    ") and "\t" in line)
    assert rankz(stdin=table)["STAT1.K-562"]["activity.drug"] == "0.628"


def test_every_cut_is_an_error(text):
    ends = [i for i, c in enumerate(text) if c == "\n"]
    for length in {0, *ends, *(i + 1 for i in ends[:-1]), *range(0, len(text), 23)}:
        fails("rankz", "-o", "out.tsv", stdin=text[:length])
        assert not Path("out.tsv").exists()
    assert "cut short: it has 5 of 6 rows" in fails("rankz", stdin=text[: ends[-2] + 1])
    fails("rankz", stdin=gzip.compress(text.encode())[:-4])


def test_harmless_changes_change_nothing(text):
    lines = text.splitlines(keepends=True)
    rows = random.Random(1).sample(lines[-6:], 6)
    variants = [
        "".join(lines[:-6] + rows),
        text.replace("\n", "\r\n\r\n"),
        text.replace("##rows", "##new-key\t1\n##rows"),
        gzip.compress(text.encode("utf-16")),
    ]
    for variant in variants:
        assert run("rankz", stdin=variant).stdout == run("rankz", stdin=text).stdout


@pytest.mark.parametrize(
    "old, new, message",
    [
        ("##xmara-fit\t1", "##xmara-fit\t2", ":1: the fit table has format version 2"),
        ("##xmara-fit\t1", "id\ts1", ":1: this is not a fit table"),
        ("ridge", "magic", ":2: expected a known setting"),
        ("##rows", "##method\tridge\n##rows", "'##method' is given twice"),
        ("##baseline\tctl\n", "", "'##baseline' line is missing"),
        ("##signatures\t2", "##signatures\t1", "one more than"),
        ("##signatures\t2", "##signatures\t4000000000", "a count up to"),
        ("##correlation\ts1\t", "##correlation\ts1\t7\t", "expected a correlation"),
        ("sig1\tsig1\ts2", "sig1\tsig1\ts1", ":21: signature 'sig1' has sample 's1' twice"),
        ("sig1\tsig1\ts2", "sig1\tother\ts2", "had another regulator"),
        ("sig1\ts2\ta", "sig1\ts2\tctl", "sample 's2' in group 'ctl'"),
        ("sig1\ts2\ta\t", "sig1\ts2\ta\tx", ":21: the row is cut short or damaged"),
    ],
)
def test_damage_is_named(text, old, new, message):
    assert old in text
    assert message in fails("rankz", stdin=text.replace(old, new))
