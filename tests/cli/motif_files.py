"""Made-up motifs, sequences and alignments for the tests of motif2sig."""

import numpy as np
from harness import BIN, parse_mtx, run

MOTIF2SIG = BIN / "motif2sig"
PLAIN = ("--background", "uniform", "--background-prior", 0.9, "--fixed-priors")


def random_counts(rng, length, sharpness=0.3):
    return np.array([rng.multinomial(40, rng.dirichlet([sharpness] * 4)) for _ in range(length)])


def consensus_counts(word):
    return np.array([[100 * (base == letter) for base in "ACGT"] for letter in word])


def random_dna(rng, length):
    return "".join(rng.choice(list("ACGT"), length))


def write_jaspar(path, motifs):
    with path.open("w") as out:
        for name, counts in motifs.items():
            out.write(f">{name}\n")
            for base, row in zip("ACGT", np.transpose(counts)):
                out.write(f"{base} [ {' '.join(map(str, row))} ]\n")
    return path


def fasta(sequences):
    return "".join(f">{name}\n{text}\n" for name, text in sequences.items())


def blocks(alignments):
    return "".join(
        ">" + fasta({f"{species}_{name}": text for species, text in alignment.items()})
        for name, alignment in alignments.items()
    )


def random_alignment(rng, species, columns, change=0.15, gaps=0.06):
    """Gaps fall in the reference too, which makes insertions of the others' bases."""
    ancestor = random_dna(rng, columns)
    draw = [1 - change - gaps, change, gaps]
    return {
        name: "".join(rng.choice([base, random_dna(rng, 1), "-"], p=draw) for base in ancestor)
        for name in species
    }


def scan(*words, **options):
    """The rows, the columns and all counts, however small."""
    return parse_mtx(run(MOTIF2SIG, "--min-count", 0, *words, **options).stdout)


def read_sites(path):
    """Maps (promoter, motif, start, strand) to the posterior."""
    rows = (line.split("\t") for line in path.read_text().splitlines())
    return {(row[6], row[3], int(row[1]), row[5]): float(row[4]) for row in rows}
