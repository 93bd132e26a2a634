"""Simulated inputs for the benchmarks of the tools that read a fit."""

import gzip
import random
from dataclasses import dataclass
from pathlib import Path

from harness import make, shell


@dataclass
class Experiment:
    """A folder with the inputs of a fit, the fit, and its ranking by regulator."""

    folder: str
    size: str
    promoters: int
    signatures: int
    groups: int  # of three samples
    density: float
    motifs: bool = False  # which have real weights, and a regulator each

    @property
    def shape(self) -> str:
        return f"{self.promoters:,} x {self.signatures:,} x {3 * self.groups:,}"

    def make(self) -> None:
        weigh = """awk 'NR == 1 {sub(/pattern/, "real")}
            !/^%/ && NF == 2 {$3 = 0.05 + (NR * 7919 % 9973) / 7000} 1' signatures.mtx >weighted
            mv weighted signatures.mtx"""
        make(
            self.folder,
            f"""simdata -o {self.folder} --write signatures,expression --n-active 20 \
                --n-promoters {self.promoters} --n-signatures {self.signatures} \
                --n-groups {self.groups} --density {self.density} \
                {f"--n-regulators {self.signatures}" if self.motifs else ""}
            cd {self.folder}
            {weigh if self.motifs else ""}
            fitactivity expression.tsv --signatures signatures.mtx --samples samples.tsv \
                --baseline 0h --lambda 1 -o fit.tsv
            rankz fit.tsv --by regulator -o ranking.tsv""",
        )

    def sigtargets(self, signatures: str) -> str:
        return (
            f"sigtargets --fit {self.folder}/fit.tsv --ranking {self.folder}/ranking.tsv "
            f"--expression {self.folder}/expression.tsv --signatures {signatures}"
        )

    def make_targets(self) -> None:
        """Also the network, an ontology, and the enriched terms."""
        self.make()
        folder = Path(self.folder)
        terms = 2_000 if self.size == "small" else 40_000
        make(f"{folder}/go", lambda: write_ontology(folder, genes_of(self.folder)[:20_000], terms))
        make(
            f"{folder}/targets.tsv",
            f"""{self.sigtargets(f"{folder}/signatures.mtx")} --network {folder}/network.tsv \
                -o {folder}/targets.tsv
            enrichtargets {folder}/targets.tsv --gmt {folder}/go.gmt --max-q 1 --top 30 \
                -o {folder}/terms.tsv""",
        )


MOTIFS = [
    Experiment("small", "small", 3_600, 100, 3, 0.12, motifs=True),
    Experiment("motifs", "usual", 36_000, 276, 25, 0.12, motifs=True),
    Experiment("motifs-10x", "10x", 360_000, 276, 25, 0.12, motifs=True),
]
CHIP = Experiment("chip", "usual, ChIP", 25_000, 3_600, 3, 0.36)
ATLAS = Experiment("atlas", "4x signatures", 6_000, 14_000, 25, 0.1)

# R that reads a file or its gzip copy as fast as it can, on all threads.
R_READER = r"""
suppressMessages(library(data.table))
setDTthreads(0)
load <- function(path, ...) suppressWarnings(
    if (endsWith(path, ".gz")) fread(cmd = paste("igzip -dc", path), ...) else fread(path, ...))
load_fit <- function(path) load(path, skip = "signature\tregulator")
files <- commandArgs(TRUE)
"""


def write_peer(name: str, code: str) -> None:
    """`code` finds its arguments in `files`."""
    Path(name).write_text(R_READER + code)


def genes_of(folder: str) -> list[str]:
    return shell(f"cut -f7 {folder}/promoters.bed | sort -u").split()


def write_ontology(folder: Path, genes: list[str], terms: int) -> None:
    """As OBO with GAF, and the same propagated as GMT. At 40,000 terms and 20,000 genes, the
    files are about the size of the Gene Ontology's for human."""
    draw = random.Random(1)
    ancestors = [{0}]
    with open(folder / "go.obo", "w") as obo:
        obo.write("format-version: 1.2\n\n[Term]\nid: GO:0000000\nname: root\n")
        for term in range(1, terms):
            parents = {draw.randint(term // 12, term // 4) for _ in range(draw.choice([1, 1, 2]))}
            ancestors.append({term}.union(*(ancestors[parent] for parent in parents)))
            obo.write(f"\n[Term]\nid: GO:{term:07}\nname: process {term}\nnamespace: process\n")
            obo.write(f'def: "{"A made-up step. " * 16}" []\n')
            obo.write(f'synonym: "another name for process {term}" EXACT []\n' * 8)
            obo.writelines(f"is_a: GO:{parent:07} ! process {parent}\n" for parent in parents)
    members: dict[int, list[str]] = {}
    with gzip.open(folder / "go.gaf.gz", "wt", compresslevel=6) as gaf:
        gaf.write("!gaf-version: 2.2\n")
        for gene in genes:
            direct = [int(terms * draw.random() ** 3) for _ in range(draw.randint(1, 30))]
            for term in set().union(*(ancestors[term] for term in direct)):
                members.setdefault(term, []).append(gene)
            gaf.writelines(
                f"DB\tID{gene}\t{gene}\tinvolved_in\tGO:{term:07}\tPMID:{draw.randrange(10**7)}\t"
                f"IDA\t\tP\tThe made-up protein of the gene {gene}\t{gene}|{gene}A|{gene}B\t"
                "protein\ttaxon:9606\t20200101\tDB\t\t\n"
                for term in direct * 3
            )
    with open(folder / "go.gmt", "w") as gmt:
        for term, listed in sorted(members.items()):
            if 5 <= len(listed) <= 2000:
                gmt.write("\t".join([f"GO:{term:07}", f"process {term}", *listed]) + "\n")
