import re
from pathlib import Path

from harness import fails, records, run, write_rows

NAMES = ["plain_1.x", "a b", "a'b", "a_b", "-x", "..", "é", "x" * 300, "x" * 301]


def listed(*words):
    return records(run("listsamples", *words).stdout)


def test_keys_are_safe_distinct_and_independent_of_the_other_samples():
    rows = listed(write_rows("all.tsv", [["sample", "group"], *([name, "g"] for name in NAMES)]))
    keys = [row["key"] for row in rows]
    assert [row["sample"] for row in rows] == NAMES
    assert keys[0] == NAMES[0] and len(set(keys)) == len(NAMES)
    assert all(re.fullmatch(r"\w[\w.-]{0,80}", key, re.ASCII) for key in keys)
    assert listed(write_rows("one.tsv", [["sample", "group"], ["a'b", "g"]]))[0]["key"] == keys[2]


def test_a_spreadsheets_export_gives_paths_from_the_working_folder():
    Path("sheets").mkdir()
    Path("sheets/a; b.bam").touch()
    Path("-c.bam").touch()
    text = 'My samples\r\n\r\nSample;Cell;Dose;Path\r\ns1;K;0;"a; b.bam"\r\ns2;K;1;-c.bam\r\n'
    Path("sheets/s.csv").write_text(text, encoding="utf-16")
    assert listed("sheets/s.csv", "--group", "cell,dose", "--paths", "path") == [
        {"key": "s1", "sample": "s1", "group": "K_0", "path": "sheets/a; b.bam"},
        {"key": "s2", "sample": "s2", "group": "K_1", "path": "./-c.bam"},
    ]


def test_what_is_missing_is_named():
    sheet = write_rows("s.tsv", [["sample", "group", "path"], ["s1", "ctrl", "gone.bam"]])
    assert "'gone.bam', the file of sample 's1'" in fails("listsamples", sheet, "--paths", "path")
    assert "column 'file'" in fails("listsamples", sheet, "--paths", "file")
    assert "no group 'control'" in fails("listsamples", sheet, "--baseline", "control")


def test_a_name_never_spills_into_another_field_or_row():
    Path("s.csv").write_text('sample,group\n"a\tb",g\n"c\nd",g\ne,g\nf,g\n')
    lines = run("listsamples", "s.csv").stdout.splitlines()
    assert [line.count("\t") for line in lines] == [2] * 5
