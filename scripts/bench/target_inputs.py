"""Simulated inputs for the benchmarks of sigtargets, enrichtargets and actreport."""

import gzip
import random
from pathlib import Path

from harness import make, shell

# Promoters, signatures, groups of three samples, and the share of promoters in a signature.
SIZES = {
    "small": (2000, 100, 3, 0.2),
    "ismara": (36000, 276, 25, 0.12),
    "remap": (25000, 3600, 3, 0.36),
    "large": (200000, 600, 25, 0.12),
    "atlas": (6000, 14000, 25, 0.1),
}


def fit_command(size: str) -> str:
    method = "--method ismara" if size == "ismara" else "--baseline 0h"
    return (
        f"fitactivity {size}/expression.tsv --signatures {size}/signatures.mtx "
        f"--samples {size}/samples.tsv {method}"
    )


def targets_command(size: str, suffix: str = "") -> str:
    """Without the fit."""
    return (
        f"sigtargets --expression {size}/expression.tsv{suffix} "
        f"--signatures {size}/signatures.mtx{suffix}"
    )


def make_experiment(size: str) -> None:
    """The folder `size`, with the inputs of a fit, the fit, and its ranking by regulator."""
    promoters, signatures, groups, density = SIZES[size]
    # Motifs have real weights, and a regulator each.
    motifs = f"--n-regulators {signatures}" if size == "ismara" else ""
    weigh = (
        "awk 'NR == 1 {sub(/pattern/, \"real\")} !/^%/ && NF == 2 {$3 = 0.05 + (NR * 7919 % 9973) / 7000} 1' "
        f"{size}/signatures.mtx >weighted && mv weighted {size}/signatures.mtx"
    )
    make(
        size,
        f"""simdata -o {size} --write signatures,expression --n-promoters {promoters} \
            --n-signatures {signatures} --n-groups {groups} --density {density} --n-active 20 {motifs}
        {weigh if motifs else ""}
        {fit_command(size)} {"--lambda 1" if size == "atlas" else ""} -o {size}/fit.tsv
        rankz {size}/fit.tsv --by regulator -o {size}/ranking.tsv""",
    )


def genes_of(size: str) -> list[str]:
    return shell(f"cut -f7 {size}/promoters.bed | sort -u").split()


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


def make_ontology(size: str) -> None:
    done = Path(size, "go.done")
    if not done.exists():
        write_ontology(Path(size), genes_of(size), 2000 if size == "small" else 40000)
        done.touch()
