"""bam2promsig: its inputs, whole and damaged, and the way from reads to regulators."""

import gzip
import http.server
import random
import re
import threading
from pathlib import Path

import pytest

from alignments import *
from harness import fails, parse_table, records, run, shell, write_rows

CAGE = ["bam2promsig", "--assay", "cage", "--promoters", "p.bed"]
COMMAND = " ".join(CAGE)


@pytest.fixture
def expected():
    """Writes p.bed, a.sam and a.bam, and returns their counts."""
    write_rows("p.bed", random_promoters(random.Random(1), 200))
    reads = random_reads(random.Random(2), 1500, paired=True)
    write_sam("a.sam", reads)
    return column(run(*CAGE, write_bam("a.bam", reads)).stdout)


@pytest.mark.parametrize(
    "source",
    [
        "cat a.bam",
        "cat a.sam",
        "gzip < a.sam",
        "bgzip < a.sam",
        "sed 's/$/\\r/' a.sam",
        "sed 's/chr//g' a.sam",
        "echo; sed 's/$/ /' a.sam; echo ' '",
        "samtools view a.bam",
        "samtools view -u a.bam",
        "samtools sort a.bam",
        "zcat < a.bam",
        "zcat < a.bam | gzip",
        "samtools sort -O cram,no_ref=1 a.bam",
        "samtools sort -O cram,no_ref=1,version=2.1 a.bam",
        "samtools view -u -q 10 -d NH:1 a.bam | bedtools bamtobed",
        "samtools view -u -q 10 -d NH:1 a.bam | bedtools bamtobed -bed12 | gzip",
        "samtools view -u -q 10 -d NH:1 a.bam | bedtools bamtobed -bedpe -mate1",
        "echo track name=x; samtools view -u -q 10 -d NH:1 a.bam | bedtools bamtobed | tr '\\t' ' '",
    ],
)
def test_every_format_by_file_and_pipe(expected, source):
    shell(f"({source}) > input")
    for command in (
        f"{COMMAND} input",
        f"cat input | {COMMAND} -t 3",
        f"{COMMAND} <(cat input) -t 1",
    ):
        assert column(shell(command).stdout) == expected


@pytest.mark.parametrize("block_bytes", [5, 61, 1000])
def test_records_may_span_blocks(expected, block_bytes):
    if block_bytes < 50:
        shell("head -200 a.sam | samtools view -b -o a.bam")
        expected = column(run(*CAGE, "a.bam").stdout)
    blocks = bgzf(gzip.decompress(Path("a.bam").read_bytes()), block_bytes)
    blocks[50:50] = blocks[-1:] * 20
    Path("b.bam").write_bytes(b"".join(blocks))
    for threads in 1, 3:
        assert column(run(*CAGE, "b.bam", "-t", threads).stdout) == expected


def test_a_read_longer_than_a_batch():
    write_rows("p.bed", [["chr1", 0, 10, "a", 0, "+"]])
    long_read = Read("long", 0, "chr1", 5, "30M2000000S", sequence="A" * 2_000_030)
    write_bam("a.bam", [Read("a", 0, "chr1", 1), long_read, long_read, Read("b", 0, "chr1", 2)])
    assert column(run(*CAGE, "a.bam", "-t", 3).stdout) == {"a": 4}


def damage(kind, content):
    blocks = bgzf(content, 4000)
    whole = b"".join(blocks)
    last = content.rindex(b"r1499\0") - 36
    return {
        "no end marker": whole[:-EOF_BYTES],
        "cut between blocks": b"".join(blocks[:20]),
        "cut in a block": whole[: len(whole) // 2],
        "cut in the header": whole[:60],
        "cut in a record": b"".join(bgzf(content[:-7], 4000)),
        "bad checksum": b"".join(
            [*blocks[:20], blocks[20][:-8] + bytes(4) + blocks[20][-4:], *blocks[21:]]
        ),
        "garbage": b"".join([*blocks[:20], b"x" * 100, *blocks[20:]]),
        "huge record": b"".join(bgzf(content[:last] + b"\xff" * 4 + content[last + 4 :], 4000)),
        "unknown chromosome": b"".join(
            bgzf(content[: last + 4] + b"\x63" + content[last + 5 :], 4000)
        ),
        "long CIGAR": b"".join(bgzf(content[: last + 17] + b"\x63" + content[last + 18 :], 4000)),
    }[kind]


@pytest.mark.parametrize(
    "kind",
    "no end marker,cut between blocks,cut in a block,cut in the header,cut in a record,bad checksum,"
    "garbage,huge record,unknown chromosome,long CIGAR".split(","),
)
def test_a_damaged_bam_is_an_error_and_leaves_no_output(expected, kind):
    content = damage(kind, gzip.decompress(Path("a.bam").read_bytes()))
    Path("b.bam").write_bytes(content)
    assert re.search("b.bam: .*(cut short|damaged)", fails(*CAGE, "b.bam", "-o", "out.tsv"))
    for threads in 1, 3:
        assert re.search("cut short|damaged", fails(*CAGE, "-t", threads, stdin=content))
    assert not list(Path().glob("*out*"))


@pytest.fixture
def htslib_may_leak(monkeypatch):
    """Its CRAM decoder does not free a slice that fails."""
    monkeypatch.setenv("ASAN_OPTIONS", "detect_leaks=0")


@pytest.mark.parametrize("lost", [38, 500])
def test_a_cut_cram_is_an_error(expected, lost):
    shell("samtools sort -O cram,no_ref=1,seqs_per_slice=500 -o a.cram a.bam")
    content = Path("a.cram").read_bytes()[:-lost]
    Path("b.cram").write_bytes(content)
    assert "cut short" in fails(*CAGE, "b.cram")
    for threads in 1, 3:
        assert "cut short" in fails(*CAGE, "-t", threads, stdin=content)


def test_damage_anywhere_in_a_cram_is_an_error(expected):
    """Also in the codec tables and slice headers, whose checksums htslib passes over."""
    shell("samtools sort -O cram,no_ref=1,seqs_per_slice=500 -o a.cram a.bam")
    whole = Path("a.cram").read_bytes()
    index = shell("samtools index a.cram; zcat a.cram.crai | cut -f4,5 | sed -n 2p").stdout
    container, tables = map(int, index.split())
    unpacked = range(container, container + tables + 80, 3)
    for at in [*unpacked, *range(26, len(whole), len(whole) // 30), len(whole) - 1]:
        Path("b.cram").write_bytes(whole[:at] + bytes([whole[at] ^ 0x74]) + whole[at + 1 :])
        assert "b.cram: the file is damaged" in fails(*CAGE, "b.cram", "-t", 1 + at % 3)


@pytest.mark.parametrize(
    "form",
    ["version=2.1", "version=3.1", "slices_per_container=3", "multi_seq_per_slice=1", "level=0"],
)
def test_every_form_of_cram_counts_the_same(expected, htslib_may_leak, form):
    shell(f"samtools view -O cram,no_ref=1,seqs_per_slice=200,{form} -o a.cram a.bam")
    for threads in 1, 3:
        assert column(run(*CAGE, "a.cram", "-t", threads).stdout) == expected
    marker = 30 if form == "version=2.1" else 38
    assert "cut short" in fails(*CAGE, stdin=Path("a.cram").read_bytes()[:-marker])


@pytest.mark.parametrize(
    "line, message",
    [
        ("r\t0\tchr1\t5\t60\t30M\t*", "has 7"),
        ("r\t0\tchr1\t5x\t60\t30M\t*\t0\t0\t*\t*", "'5x' is not a valid POS"),
        ("r\t0\tchr1\t5\t60\t30Q\t*\t0\t0\t*\t*", "'30Q' is not a valid CIGAR"),
        ("r\t0\tchr1\t5\t60\t30M7\t*\t0\t0\t*\t*", "'30M7' is not a valid CIGAR"),
        ("r\t0\tchr1\t5\t60\t30M\t*\t0\t0\t*\t*\tNH:i:x", "NH:i:x"),
    ],
)
def test_a_bad_sam_line_is_named(expected, line, message):
    Path("b.sam").write_text(Path("a.sam").read_text() + line + "\n")
    assert re.search(f"b.sam:3004: .*{message}", fails(*CAGE, "b.sam"))


def test_other_inputs_that_cannot_be_counted(expected):
    assert "not aligned" in fails(*CAGE, stdin="@r1\nACGT\n+\nIIII\n")
    assert "no line end" in shell(f"head -c -1 a.sam | {COMMAND} -q").stderr
    assert "holds no reads" in fails(*CAGE, stdin="")
    assert "0 reads" in fails(*CAGE, write_bam("empty.bam", []))
    assert "gone.bam: cannot open" in fails(*CAGE, "a.bam", "gone.bam")
    assert "cannot read" in fails(*CAGE, ".")
    assert ":2: the end '35chr1'" in fails(
        *CAGE, stdin="chr1\t5\t35\tr\t0\t+\nchr1\t5\t35chr1\t6\t36\n"
    )


def test_nothing_assigned_shows_both_lists_of_chromosomes(expected):
    write_rows("p.bed", [["NC_000001.11", 0, 9999], ["NC_000002.12", 0, 9999]])
    message = fails(*CAGE, "a.bam")
    assert "chr1, chr2, chrUn" in message and "NC_000001.11, NC_000002.12" in message


def test_cram_needs_no_reference_and_nothing_opens_the_network(expected):
    requests = []

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append(self.path)
            self.send_error(404)

    rng = random.Random(3)
    genome = {name: "".join(rng.choices("ACGT", k=length)) for name, length in LENGTHS.items()}
    Path("g.fa").write_text("".join(f">{name}\n{bases}\n" for name, bases in genome.items()))
    reads = [
        Read("r", 0, "chr1", at, sequence=genome["chr1"][at : at + 30]) for at in range(0, 9000, 9)
    ]
    expected = column(run(*CAGE, write_bam("b.bam", reads)).stdout)
    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            url = f"http://127.0.0.1:{server.server_port}"
            env = {"REF_PATH": f"{url}/%s", "REF_CACHE": "cache/%s"}
            shell(
                "samtools view -C -T g.fa -o b.cram b.bam; rm g.fa*; "
                f"samtools reheader -c 'sed s,UR:.*g.fa,UR:{url}/g.fa,' b.cram > c.cram",
                env=env,
            )
            requests.clear()
            assert column(run(*CAGE, "c.cram", env=env).stdout) == expected
            assert "samtools view" in fails(*CAGE, "--extra-g", "all", "c.cram", env=env)
            fails(*CAGE, f"{url}/a.bam")
            fails(*CAGE, stdin='{"htsget": {"format": "BAM", "urls": [{"url": "%s/a"}]}}' % url)
        finally:
            server.shutdown()
    assert requests == []


def test_column_names(expected):
    def names(*words, **options):
        return parse_table(run(*CAGE, *words, **options).stdout)[1]

    shell("mkdir study; cp a.bam study/a.bam; cp a.sam b.sam; gzip b.sam")
    assert names("b.sam.gz", "a.bam") == ["b", "a"]
    assert names(stdin=Path("a.bam").read_bytes()) == ["stdin"]
    assert names("a.bam", "a.sam", "--name", "x y", "--name", "z") == ["x y", "z"]
    assert "would both be the column 'a'" in fails(*CAGE, "a.bam", "study/a.bam")
    sheet = write_rows("study/s.tsv", [["Sample", "Path"], ["one", "a.bam"], ["two", "b.sam.gz"]])
    assert names("--samples", sheet) == ["one", "two"]
    assert names("--samples", sheet, "./b.sam.gz", "study/a.bam") == ["two", "one"]
    assert "no sample has the file a.bam" in fails(*CAGE, "--samples", sheet, "a.bam")
    write_rows("s.tsv", [["sample", "group"], ["a", "x"]])
    assert names("--samples", "s.tsv", "a.bam") == ["a"]
    assert "column 'path'" in fails(*CAGE, "--samples", "s.tsv")


@pytest.mark.parametrize(
    "words",
    [
        "--promoters p.bed",
        "--assay cage",
        "--assay rna --promoters p.bed",
        "--assay cage --promoters p.bed --window 100",
        "--assay chip --promoters p.bed --annotation a.gtf",
        "--assay cage --promoters p.bed --to-ctss bed",
        "--assay cage --promoters p.bed --name a --name b",
    ],
)
def test_wrong_command_lines(words):
    fails("bam2promsig", *words.split(), "a.bam", status=2)


@pytest.mark.parametrize("assay, layout", [("cage", ""), ("chip", "--paired"), ("rna", "--paired")])
def test_planted_regulators_are_recovered_and_shards_equal_a_joint_run(assay, layout):
    shell(
        f"simdata -o . --n-promoters 2500 --n-signatures 60 --depth 60000 --write signatures,{assay} {layout}"
    )
    count = f"bam2promsig --assay {assay} --promoters promoters.bed --samples {assay}/samples.tsv"
    count += " --annotation genes.gtf" * (assay == "rna")
    shell(f"{count} -t 2 -o table.tsv")
    assert shell(f"{count} -t 3").stdout == Path("table.tsv").read_text()
    rows, samples, values = parse_table(Path("table.tsv").read_text())
    shard = parse_table(shell(f"{count} {assay}/{samples[4]}.bam").stdout)
    assert shard[:2] == (rows, [samples[4]]) and (shard[2][:, 0] == values[:, 4]).all()

    logs = "cage2cpm table.tsv --samples samples.tsv" if assay == "cage" else "cat table.tsv"
    fit = "fitactivity --signatures signatures.mtx --samples samples.tsv --baseline 0h"
    ranking = records(shell(f"{logs} | {fit} | rankz --by regulator").stdout)
    planted = {row["regulator"] for row in records(Path("truth.tsv").read_text())}
    assert {row["regulator"] for row in ranking[: len(planted)]} == planted
