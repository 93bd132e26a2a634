#!/usr/bin/python3
"""cage2cpm beside fread + edgeR, and mapids beside data.table.

Usage: cage2cpm.py [small|usual|large|fantom5|files]... [--prepare] [--no-peer]
fantom5 (210,000 x 1,800) runs only when named: edgeR needs minutes and many GB for it.
"""

import sys
from pathlib import Path

from harness import make, measure, report, start

# promoters, groups, replicates
SIZES = {
    "small": (14_000, 3, 3),
    "usual": (60_000, 12, 4),
    "large": (210_000, 30, 3),
    "fantom5": (210_000, 600, 3),
}
TRANSCRIPTS, FILES = 200_000, 24

EDGER = """
suppressMessages({library(data.table); library(edgeR)})
setDTthreads(0)
folder <- commandArgs(TRUE)[1]
y <- DGEList(as.matrix(fread(file.path(folder, "counts.tsv")), rownames = 1),
             group = fread(file.path(folder, "samples.tsv"))$group)
y <- calcNormFactors(y[filterByExpr(y), , keep.lib.sizes = FALSE])
y <- log2(cpm(y) + 1)
"""

DATA_TABLE = """
suppressMessages(library(data.table))
setDTthreads(0)
files <- lapply(commandArgs(TRUE), fread, select = c("Name", "NumReads"))
map <- fread("tx2gene.tsv")
gene <- map$gene[chmatch(sub("[.][0-9]+$", "", files[[1]]$Name), map$transcript)]
counts <- rowsum(sapply(files, function(file) file$NumReads), gene, reorder = FALSE)
fwrite(as.data.table(counts, keep.rownames = TRUE), sep = "\\t")
"""


def make_counts(name: str) -> None:
    promoters, groups, replicates = SIZES[name]
    make(
        name,
        f"simdata -o {name} --write counts --n-signatures 20 --n-promoters {promoters}"
        f" --n-groups {groups} --n-replicates {replicates} --depth 5000000"
        f" && igzip -kf {name}/counts.tsv",
    )


def time_counts(name: str, with_peer: bool) -> None:
    promoters, groups, replicates = SIZES[name]
    job = f"cage2cpm, {promoters:,} x {groups * replicates:,}"
    ours = f"cage2cpm --samples {name}/samples.tsv"
    runs = 1 if name == "fantom5" else 3
    Path("edger.R").write_text(EDGER)
    peers = {}
    if with_peer:
        peers["fread + edgeR, writing nothing"] = measure(f"Rscript edger.R {name}", 1)
    report(job, measure(f"{ours} {name}/counts.tsv", runs), peers)
    report(f"{job}, gzip", measure(f"{ours} {name}/counts.tsv.gz", runs))
    report(f"{job}, pipes", measure(f"cat {name}/counts.tsv | {ours} | cat", runs))
    report(f"{job}, quantile", measure(f"{ours} {name}/counts.tsv --normalise quantile", 1))


def make_files() -> None:
    transcripts = f"for (i = 0; i < {TRANSCRIPTS}; i++)"
    make(
        "tx2gene.tsv",
        f"""awk 'BEGIN {{ print "transcript\\tgene"; {transcripts}
            printf "ENST%011d\\tENSG%011d\\n", i, rand() * 60000 }}' >tx2gene.tsv
        for s in $(seq {FILES}); do
            mkdir -p salmon/s$s
            awk -v s=$s 'BEGIN {{ srand(s); print "Name\\tLength\\tEffectiveLength\\tTPM\\tNumReads"
                {transcripts} {{ reads = rand() < 0.5 ? 0 : exp(8 * rand())
                printf "ENST%011d.2\\t1500\\t1321.250\\t%.6f\\t%.3f\\n", i, reads / 37, reads }} }}
            ' >salmon/s$s/quant.sf
            igzip -kf salmon/s$s/quant.sf
        done""",
    )


def time_files(with_peer: bool) -> None:
    job = f"mapids, {FILES} salmon files of {TRANSCRIPTS:,} transcripts"
    Path("sum.R").write_text(DATA_TABLE)
    peers = {"data.table": measure("Rscript sum.R salmon/*/quant.sf", 2)} if with_peer else {}
    report(job, measure("mapids --map tx2gene.tsv salmon/*/quant.sf"), peers)
    report(f"{job}, gzip", measure("mapids --map tx2gene.tsv salmon/*/quant.sf.gz"))
    peers = {"data.table": measure("Rscript sum.R salmon/s1/quant.sf", 2)} if with_peer else {}
    report("mapids, one, pipe", measure("cat salmon/s1/quant.sf | mapids --map tx2gene.tsv"), peers)


def main() -> None:
    start("cage2cpm")
    names = [word for word in sys.argv[1:] if not word.startswith("--")]
    with_peer = "--no-peer" not in sys.argv
    for name in names or ["small", "usual", "large", "files"]:
        if name == "files":
            make_files()
        else:
            make_counts(name)
        if "--prepare" in sys.argv:
            continue
        if name == "files":
            time_files(with_peer)
        else:
            time_counts(name, with_peer)


if __name__ == "__main__":
    main()
