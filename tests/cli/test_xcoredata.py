"""The Makefile that rebuilds xcoredata, from downloads to matrices."""

import gzip
import hashlib
import os
import random

import pytest
from harness import BIN, ROOT, parse_mtx, read_text, records, run, write_rows
from loopback import Reply, Server

GENES = 30
FANTOM = "hg38_v8/extra/CAGE_peaks{}/hg38_fair+new_CAGE_peaks_phase1and2{}.gz"
GENCODE = "/Gencode_human/release_38/"
REMAP = ["GSE10001.IRF1.K-562", "ENCSR000AAA.IRF1.HeLa_IFN", "GSE10003.SRF.K-562"]
ATLAS = {
    "SRX1": ("TFs and others", "IRF1"),
    "SRX2": ("TFs and others", "SRF"),
    "SRX3": ("Histone", "H3K4me3"),
    "SRX4": ("TFs and others", "Epitope tags"),
}


def text(rows):
    return "".join("\t".join(map(str, row)) + "\n" for row in rows).encode()


def promoter(gene, rank):
    return f"hg19::chr1:{gene}..{rank},+;hg_{gene}.{rank}"


def start(gene, rank=0):
    return 100_000 * (gene + 1) + 200 * rank


@pytest.fixture
def mirror():
    """Each gene has two peaks, of which the second is stronger. Every third is not coding."""
    peaks, table, gff = [], [["00Annotation", "short_description", "entrezgene_id"]], []
    for gene in range(GENES):
        for rank in (0, 1):
            at, name = start(gene, rank), promoter(gene, rank)
            peaks.append(["chr1", at, at + 20, name, 10 + rank, "+", at, at + 1, "255,0,0"])
            table.append([name, f"p{2 - rank}@G{gene}", 1000 + gene])
        kind = "protein_coding" if gene % 3 else "lncRNA"
        about = f"ID=T{gene};gene_id=ENSG{gene:011}.4;gene_name=G{gene};gene_type={kind}"
        gff.append(["chr1", "H", "transcript", at - 200, at + 999, ".", "+", ".", about])
    rng = random.Random(1)
    bound = {name: set(rng.sample(range(GENES), 12)) for name in [*REMAP, *ATLAS]}
    sites = sorted((start(gene), name) for name in bound for gene in bound[name])
    files = {
        "/" + FANTOM.format("", ".bed"): peaks,
        "/" + FANTOM.format("_expression", "_ann.txt"): table,
        GENCODE + "gencode.v38.annotation.gff3.gz": gff,
        "/remap2020/hg38/MACS2/remap2020_all_macs2_hg38_v1_0.bed.gz": [
            ["chr1", at, at + 300, name, 5.5, ".", at + 9, at + 10, "0,0,0"]
            for at, name in sites
            if name in REMAP
        ],
        "/hg38/allPeaks_light/allPeaks_light.hg38.05.bed.gz": [
            ["chr1", at, at + 300, name, 700] for at, name in sites if name in ATLAS
        ],
    }
    with Server() as server:
        server.files = {path: gzip.compress(text(rows)) for path, rows in files.items()}
        md5 = hashlib.md5(server.files[GENCODE + "gencode.v38.annotation.gff3.gz"]).hexdigest()
        server.files[GENCODE + "MD5SUMS"] = f"{md5}  gencode.v38.annotation.gff3.gz\n".encode()
        server.files["/metadata/experimentList.tab"] = text(
            [name, "hg38", *kind, "Blood", "K-562", "-", "1,2,3,4", 'a "title']
            for name, kind in ATLAS.items()
        )
        server.bound = bound
        yield server


def make(mirror, folder, *words, status=0):
    return run(
        *("make", "-j2", "-C", folder, "-f", ROOT / "share/xcoredata/Makefile"),
        *(f"BASE_URL={mirror.url}", "SIGFETCH_FLAGS=--retry-wait 0.01", *words),
        env={**mirror.env, "PATH": f"{BIN}:{os.environ['PATH']}", "MAKEFLAGS": ""},
        status=status,
    )


def test_rebuilds_everything_and_then_only_what_changed(mirror, tmp_path):
    mirror.script = [Reply(503), Reply(cut=50)]
    make(mirror, tmp_path)
    coding = [gene for gene in range(GENES) if gene % 3]
    for key, name in [("symbol", "G{}".format), ("entrez", lambda gene: str(1000 + gene))]:
        assert records(read_text(tmp_path / f"{key}2promoter.tsv")) == [
            {key: name(gene), "promoter": promoter(gene, 1)} for gene in coding
        ]
    for matrix, names in [("remap", REMAP), ("chipatlas", ["SRX1", "SRX2"])]:
        rows, columns, values = parse_mtx(read_text(tmp_path / f"{matrix}.mtx.gz"))
        assert len(rows) == 2 * GENES
        assert {
            column["name"]: {row["gene"] for row, value in zip(rows, values[:, j]) if value}
            for j, column in enumerate(columns)
        } == {name: {f"G{gene}" for gene in mirror.bound[name]} for name in names}
        meta = records(read_text(tmp_path / f"{matrix}_meta.tsv"))
        assert {row["regulator"] for row in meta} == {"IRF1", "SRF"}
    assert len(records(read_text(tmp_path / "downloads/sigfetch-manifest.tsv"))) == 6

    mirror.requests.clear()
    assert "--promoters" not in make(mirror, tmp_path).stdout
    support = write_rows(tmp_path / "it's.bed", [["chr1", start(1), start(1) + 5]])
    assert "peaks2sig" not in make(mirror, tmp_path, f"SUPPORT={support.name}").stdout
    assert read_text(tmp_path / "core.bed").split("\t")[3::7] == [promoter(1, 0)]
    write_rows(tmp_path / "f.tsv", [["regulator", "family"], ["SRF", "MADS"]])
    (tmp_path / "s.csv").write_text("Experiment,SRAStudy\nSRX2,SRP9\n")
    make(mirror, tmp_path, "FAMILIES=f.tsv", "STUDIES=s.csv")
    assert len(read_text(tmp_path / "core.bed").splitlines()) == len(coding)
    meta = {row["name"]: row for row in records(read_text(tmp_path / "chipatlas_meta.tsv"))}
    assert (meta["SRX2"]["family"], meta["SRX2"]["study"]) == ("MADS", "SRP9")
    assert mirror.requests == []


def test_a_lost_download_stops_only_what_needs_it(mirror, tmp_path):
    del mirror.files["/metadata/experimentList.tab"]
    assert "404" in make(mirror, tmp_path, "-k", status=2).stderr
    assert (tmp_path / "remap.mtx.gz").exists() and not (tmp_path / "chipatlas.mtx.gz").exists()
    assert "SUPPORT holds a blank" in make(mirror, tmp_path, "SUPPORT=a b.bed", status=2).stderr
