"""cel2expr: the file formats, and each step against Bioconductor or NumPy."""

import gzip
from pathlib import Path

import numpy as np
import pytest
from scipy.stats import norm

from affy_files import binary_cdf, binary_cel, calvin_cel, simulate_chip, text_cdf, text_cel
from harness import data, fails, parse_table, read_text, records, rscript, run, write_rows

SHAPE = (70, 90)
DESIGN, ARRAYS = simulate_chip(SHAPE, 3, 5)
WRITERS = {"text": text_cel, "binary": binary_cel, "calvin": calvin_cel}
RAW = ["--no-background", "--no-filter", "--normalise", "none"]


def save(path, content):
    Path(path).write_bytes(content)
    return path


def arrays(writer=binary_cel, chip="Toy-1"):
    return [save(f"a{i}.CEL", writer(chip, values)) for i, values in enumerate(ARRAYS)]


def cdf():
    return ["--cdf", save("toy1.cdf", binary_cdf(SHAPE, DESIGN))]


def table(*words):
    return parse_table(run("cel2expr", *words).stdout)


@pytest.mark.parametrize("kind", WRITERS)
def test_formats_give_the_perfect_matches(kind):
    files = arrays(WRITERS[kind])
    files[1] = save("a1.cel.gz", gzip.compress(Path(files[1]).read_bytes()))
    expected = [
        [
            np.mean([np.log2(values[y, x]) for x, y, perfect in cells if perfect])
            for values in ARRAYS
        ]
        for cells in DESIGN.values()
    ]
    text = ["--cdf", save("any.cdf.gz", gzip.compress(text_cdf("Toy-1", SHAPE, DESIGN)))]
    for design in (cdf(), text):
        rows, columns, values = table(*design, *files, *RAW)
        assert (rows, columns) == (list(DESIGN), ["a0", "a1", "a2"])
        np.testing.assert_allclose(values, expected, atol=1e-8, rtol=0)


def expressed_by_em(values):
    upper = (values > values.mean()).astype(float)
    for _ in range(5000):
        shares = np.array([1 - upper, upper])
        mean = shares @ values / shares.sum(1)
        deviation = np.sqrt(shares @ values**2 / shares.sum(1) - mean**2)
        density = shares.mean(1)[:, None] * norm.pdf(values, mean[:, None], deviation[:, None])
        upper, before = density[1] / density.sum(0), upper
        if np.abs(upper - before).max() < 1e-7:
            break
    # The posterior turns back far out in the tails, where the side of the means decides.
    return (values > mean[0]) & ((upper > 0.4) | (values > mean[1])), np.abs(upper - 0.4) < 1e-3


def check_steps(cdf_path, files):
    """Reading by affyio and makecdfenv, background by affy, quantiles by limma, EM by NumPy."""
    words = ["--cdf", cdf_path, *files]
    probes, _, corrected = table(*words, "--per-probe", "--no-filter", "--normalise", "none")
    kept, _, normalised = table(*words, "--per-probe")
    sets, _, means = table(*words)
    write_rows("kept", [[name] for name in kept])
    rscript(
        f"""
        files <- c({", ".join(repr(str(file)) for file in files)})
        sets <- as.list(makecdfenv::make.cdf.env('{Path(cdf_path).name}',
                        cdf.path='{Path(cdf_path).parent}', verbose=FALSE))
        cels <- lapply(files, affyio::read.celfile)
        width <- cels[[1]]$HEADER$`CEL dimensions`[1]
        name <- function(i) paste((i - 1) %% width, (i - 1) %/% width, sep=':')
        pm <- sort(unique(unlist(lapply(sets, function(set) set[, 'pm']))))
        x <- log2(sapply(cels, function(cel) affy::bg.adjust(cel$INTENSITY$MEAN[pm])))
        rownames(x) <- name(pm)
        save <- function(x, file) write.table(x, file, sep='\\t', quote=FALSE, col.names=NA)
        save(x, 'corrected')
        x <- limma::normalizeQuantiles(x[readLines('kept'), ])
        save(x, 'normalised')
        save(t(sapply(sets, function(set)
            colMeans(x[intersect(name(set[, 'pm']), rownames(x)), , drop=FALSE]))), 'means')
        """
    )
    expected_probes, _, expected = parse_table(read_text("corrected"))
    assert probes == expected_probes
    np.testing.assert_allclose(corrected, expected, atol=1e-7, rtol=0)
    expressed, borderline = np.any([expressed_by_em(column) for column in expected.T], axis=0)
    assert np.array_equal(np.isin(probes, kept)[~borderline], expressed[~borderline])
    assert 0.2 * len(probes) < len(kept) < 0.9 * len(probes) and borderline.mean() < 0.01
    np.testing.assert_allclose(
        normalised, parse_table(read_text("normalised"))[2], atol=1e-7, rtol=0
    )
    names, _, expected = parse_table(read_text("means"))
    by_set = {name: row for name, row in zip(names, expected) if not np.isnan(row[0])}
    assert sorted(sets) == sorted(by_set)
    np.testing.assert_allclose(means, [by_set[name] for name in sets], atol=1e-7, rtol=0)


def test_each_step_equals_its_oracle():
    design, intensities = simulate_chip((80, 80), 3, 8, seed=1)
    files = [save(f"{i}.CEL", text_cel("Toy", values)) for i, values in enumerate(intensities)]
    check_steps(save("Toy.CDF", binary_cdf((80, 80), design)), files)


def test_test3_steps_equal_their_oracles():
    check_steps(data("affy/Test3/Test3.text.CDF"), sorted(data("affy/Test3/calvin").iterdir()))


def test_test3_formats_give_the_same_bytes():
    folder = data("affy/Test3")
    outputs = {
        run(
            "cel2expr", "--cdf", folder / f"Test3.{kind}.CDF", *sorted((folder / form).iterdir())
        ).stdout
        for kind in ("text", "xda")
        for form in ("text_v3", "binary_v4", "calvin")
    }
    assert len(outputs) == 1 and len(parse_table(outputs.pop())[0]) == 345


def test_real_files_of_different_chips_are_refused():
    focus = data("affy/HG-Focus-1-121502.calvin.CEL")
    message = fails("cel2expr", "--cdf", data("affy/Hu6800.CDF.gz"), focus)
    assert "'HG-Focus' with 448 x 448" in message and "536 x 536" in message


def test_threads_pipes_and_sheets_do_not_change_the_values():
    files = arrays()
    first = run("cel2expr", *cdf(), *files, "-t", 1).stdout
    assert first == run("cel2expr", *cdf(), *files, "-t", 3).stdout
    write_rows("sheet", [("sample", "path"), ("a0", "-"), ("a1", files[1]), ("a2", files[2])])
    piped = run("cel2expr", *cdf(), "--samples", "sheet", stdin=text_cel("Toy-1", ARRAYS[0]))
    assert first == piped.stdout


def test_a_very_dim_probe_stays_finite_and_lowest():
    values = ARRAYS[0] + 5000
    x, y, _ = DESIGN["0_at"][0]
    values[y, x] = 0
    file = save("a.CEL", binary_cel("Toy-1", values))
    probes, _, logs = table(*cdf(), file, "--per-probe", "--no-filter")
    assert np.isfinite(logs).all() and probes[np.argmin(logs)] == f"{x}:{y}"


def test_the_chip_type_is_checked():
    assert "'Toy-1b'" in fails("cel2expr", *cdf(), *arrays(chip="Toy-1b"))
    assert "--chip" in fails("cel2expr", *cdf(), *arrays(chip="Toy"))
    assert table(*cdf(), *arrays(chip="Toy"), "--chip", "toy")[1] == ["a0", "a1", "a2"]
    small = save("small.CEL", calvin_cel("Toy-1", ARRAYS[0][:60]))
    assert "90 x 60 cells" in fails("cel2expr", *cdf(), small)
    write_rows("probes", [("x", "y", "transcript"), (1, 65, "t")])
    assert "no probe at x 1, y 65" in fails("cel2expr", "--probes", "probes", small, *RAW)
    other = save("other.CEL", binary_cel("Other", ARRAYS[0]))
    assert "each type on its own" in fails("cel2expr", "--probes", "probes", "a0.CEL", other, *RAW)


@pytest.mark.parametrize("kind", WRITERS)
@pytest.mark.parametrize("share", [0.001, 0.5, 0.99])
def test_a_cut_array_is_an_error(kind, share):
    whole = WRITERS[kind]("Toy-1", ARRAYS[0])
    for content in (whole, gzip.compress(whole)):
        cut = save("cut.CEL", content[: int(share * len(content))])
        assert "cut short" in fails("cel2expr", *cdf(), cut, "-o", "out")
        assert not Path("out").exists()


@pytest.mark.parametrize("share", [0.001, 0.3, 0.5, 0.9999])
def test_a_cut_cdf_is_an_error(share):
    for whole in (text_cdf("Toy-1", SHAPE, DESIGN), binary_cdf(SHAPE, DESIGN)):
        cut = save("toy1.cdf", whole[: int(share * len(whole))])
        assert "cut short" in fails("cel2expr", "--cdf", cut, *arrays())


def test_other_bad_input():
    assert "not a CEL file" in fails("cel2expr", *cdf(), "toy1.cdf")
    assert "not a text or binary CDF" in fails("cel2expr", "--cdf", *arrays())
    assert "too alike" in fails(
        "cel2expr", *cdf(), save("flat", binary_cel("Toy-1", ARRAYS[0] * 0))
    )
    assert "is nan" in fails(
        "cel2expr", *cdf(), save("nan", binary_cel("Toy-1", ARRAYS[0] * np.nan))
    )
    huge = text_cel("Toy-1", ARRAYS[0]).replace(b"Cols=90", b"Cols=4000000000")
    assert "4000000000 x 70" in fails("cel2expr", *cdf(), save("huge", huge))
    assert "two files" in fails("cel2expr", *cdf(), "a0.CEL", "./a0.CEL", status=2)
    assert "--cdf" in fails("cel2expr", "a0.CEL", status=2)


def test_probes_are_weighted_by_their_transcripts():
    hits = [(0, "ENST000001.2"), (1, "ENST000001.2"), (1, "t2"), (1, "t3"), (1, "t3"), (2, "t2")]
    write_rows("probes", [("x", "y", "transcript")] + [(x, 7, name) for x, name in hits])
    links = [("p1", "ENST000001.9"), ("p1", "t2"), ("p2", "t3"), ("p3", "t9")]
    write_rows("transcripts", [("promoter", "transcript"), *links])
    logs = np.log2([values[7, :3] for values in ARRAYS]).T
    words = ["--probes", "probes", *arrays(), *RAW]
    rows, _, values = table(*words)
    assert rows == ["ENST000001.2", "t2", "t3"]
    np.testing.assert_allclose(values[0], np.average(logs[:2], 0, [1, 1 / 3]), atol=1e-8, rtol=0)
    rows, _, values = table(*words, "--transcripts", "transcripts")
    assert rows == ["p1", "p2"]
    np.testing.assert_allclose(
        values, [np.average(logs, 0, [1, 1 / 3, 1]), logs[1]], atol=1e-8, rtol=0
    )
    write_rows("transcripts", [("promoter", "transcript"), ("p", "other")])
    assert "no transcript is shared" in fails("cel2expr", *words, "--transcripts", "transcripts")


@pytest.mark.parametrize("reverse", [False, True])
def test_probe_matching_equals_a_plain_search(reverse):
    random = np.random.default_rng(4)
    exons = ["".join(random.choice(list("ACGT"), 900)) for _ in range(40)] + ["A" * 40, "N" * 3]
    transcripts = {f"ENST{i:06}.1": "".join(random.choice(exons, 5)) for i in range(150)}
    probes = {(0, 69): "A" * 25, (1, 69): "ACGT" * 6}
    for i in range(600):
        source = transcripts[f"ENST{i % 150:06}.1"]
        length = random.choice([25, 25, 21, 32])
        start = [0, len(source) - length, random.integers(len(source) - length)][min(i // 150, 2)]
        probes[i % 90, i // 90] = source[start : start + length].replace("N", "A")
    flip = str.maketrans("ACGT", "TGCA")
    listed = [
        ("s", *at, text.translate(flip)[::-1] if reverse else text) for at, text in probes.items()
    ]
    write_rows("tab", [("Probe Set Name", "Probe X", "Probe Y", "Probe Sequence"), *listed])
    fasta = (
        f">{name}|g| x\n{text[:70].lower()}\n{text[70:]}\n" for name, text in transcripts.items()
    )
    Path("fasta").write_text("".join(fasta))

    matching = ["--probe-sequences", "tab", "--transcript-fasta", "fasta", "--chip", "Toy-1"]
    run("cel2expr", *matching, "-o", "probes", "-t", 1)
    assert read_text("probes") == run("cel2expr", *matching, "-t", 3).stdout
    chip, rest = read_text("probes").split("\n", 1)
    assert chip == "# chip: Toy-1"
    assert sorted(
        (int(row["x"]), int(row["y"]), row["transcript"]) for row in records(rest)
    ) == sorted(
        (*at, name)
        for at, probe in probes.items()
        for name, text in transcripts.items()
        if probe in text
    )
    direct = run("cel2expr", *matching, *arrays()).stdout
    assert direct == run("cel2expr", "--probes", "probes", *arrays()).stdout
    assert "--chip" in fails("cel2expr", "--probes", "probes", *arrays(chip="Other"))


def test_no_file_means_standard_input():
    file = arrays()[0]
    piped = parse_table(run("cel2expr", *cdf(), stdin=Path(file).read_bytes()).stdout)
    assert np.array_equal(piped[2], table(*cdf(), file)[2])


def test_an_array_from_standard_input_is_called_stdin():
    result = run("cel2expr", *cdf(), stdin=text_cel("Toy-1", ARRAYS[0]))
    assert parse_table(result.stdout)[1] == ["stdin"]


def test_a_position_that_may_be_thousands_is_refused():
    Path("probes").write_text("x\ty\ttranscript\n3\t1.000\tt1\n")
    assert "probes:2: x and y must be whole" in fails("cel2expr", "--probes", "probes")
