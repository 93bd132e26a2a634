#!/usr/bin/python3
"""motif2sig beside Biopython's C scanner. Cases may be given; `inputs` only makes their files."""

import sys
import time
from pathlib import Path

from Bio import SeqIO, motifs
from harness import DATA, Timing, make, measure, report, start

JASPAR = DATA / "motifs/JASPAR2022_CORE_non-redundant_pfms_jaspar.txt"
PROMOTERS = {"small": 500, "usual": 4_000, "large": 36_000}
# Biopython's time is proportional to the sequence, so it scans this much and is scaled up.
PEER_BASES = 30_000


def write_inputs(size: str) -> None:
    make(size, f"simdata -o {size} --n-promoters {PROMOTERS[size]} --write genome,alignments")
    make(f"{size}/gz", f"igzip -kf {size}/promoters.fa {size}/genome.fa")


def write_motifs(count: int) -> None:
    """An even sample of JASPAR, or simulated motifs when that is absent."""
    if JASPAR.exists():
        records = JASPAR.read_text().split(">")[1:]
        picks = (records[i * len(records) // count] for i in range(count))
        Path(f"{count}.jaspar").write_text("".join(f">{record}" for record in picks))
    else:
        sizes = f"--n-promoters 1000 --n-signatures {count} --n-regulators {count}"
        make(
            f"{count}.jaspar",
            f"simdata -o simulated {sizes} --n-motifs {count} --write motifs; "
            f"cp simulated/motifs.jaspar {count}.jaspar",
        )


def sequence_of(size: str) -> str:
    records = SeqIO.parse(f"{size}/promoters.fa", "fasta")
    return "".join(str(record.seq) for record in records)


def biopython_seconds(sequence: str, count: int) -> float:
    """Both strands' raw scores on one core, in one call a motif: no posteriors, no EM, no files."""
    with open(f"{count}.jaspar") as text:
        parsed = motifs.parse(text, "jaspar")
    matrices = [motif.counts.normalize(pseudocounts=0.5).log_odds() for motif in parsed]
    matrices += [matrix.reverse_complement() for matrix in matrices]
    sample = sequence[:PEER_BASES].encode()
    began = time.perf_counter()
    for matrix in matrices:
        matrix.calculate(sample)
    return (time.perf_counter() - began) * len(sequence) / len(sample)


def one_species(size: str) -> None:
    sequence = sequence_of(size)
    peer = Timing(biopython_seconds(sequence, 800), 0)
    scan = "motif2sig --motifs 800.jaspar"
    commands = {"FASTA": f"{scan} {size}/promoters.fa"}
    if size != "large":
        commands["gzip"] = f"{scan} {size}/promoters.fa.gz"
        commands["pipe"] = f"cat {size}/promoters.fa | {scan}"
        commands["genome"] = f"{scan} --promoters {size}/promoters.bed --genome {size}/genome.fa"
        commands["fixed priors"] = f"{commands['FASTA']} --fixed-priors"
    for kind, command in commands.items():
        ours = measure(command, runs=1)
        billions = len(sequence) * 800 / 1e9
        job = f"{PROMOTERS[size]:,} promoters x 800 motifs, {kind}"
        job += f" ({billions / ours.seconds:.2f} billion positions x motifs/s)"
        report(job, ours, {f"Biopython ({billions / peer.seconds:.3f} billion/s)": peer})


def seven_species(size: str) -> None:
    scan = f"motif2sig --motifs 200.jaspar --tree {size}/tree.nwk --reference sp1 --alignments"
    commands = {"MAF": f"{scan} {size}/alignments.maf --promoters {size}/promoters.bed"}
    if size != "large":
        commands["FASTA blocks"] = f"{scan} {size}/alignments.fa"
    for kind, command in commands.items():
        job = f"{PROMOTERS[size]:,} promoters x 200 motifs, 7 species, {kind}"
        report(job, measure(command, runs=1))


def main() -> None:
    start("motif2sig")
    wanted = [word for word in sys.argv[1:] if word != "inputs"]
    write_motifs(800)
    write_motifs(200)
    for case in wanted or [f"{size}{kind}" for size in PROMOTERS for kind in ("", "-aligned")]:
        size, _, aligned = case.partition("-")
        write_inputs(size)
        if "inputs" not in sys.argv:
            (seven_species if aligned else one_species)(size)


main()
