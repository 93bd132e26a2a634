#!/usr/bin/python3
"""mirna2sig beside R's data.table, and beside reading the input. Sizes may be given, or "inputs"."""

import sys
from pathlib import Path

import numpy as np
from harness import make, measure, report, start

# Sites; each has a row for 5 species.
SITES = {"small": 2_000, "usual": 150_000, "large": 1_500_000}
TRANSCRIPTS, FAMILIES = 19_000, 200
DATA_TABLE = (
    'Rscript -e \'library(data.table); x <- fread({}, na.strings = "NULL");'
    "x <- x[`Species ID` == 9606]; x[is.na(PCT), PCT := 0][, miss := 1 - PCT];"
    "x <- x[, .(miss = prod(miss)), by = .(`miR Family`, `Gene Symbol`, `Transcript ID`)];"
    "fwrite(x[, .(miss = mean(miss)), by = .(`miR Family`, `Gene Symbol`)])'"
)


def write_sites(path: Path, sites: int) -> None:
    """The layout of Predicted_Targets_Info."""
    rng = np.random.default_rng(1)
    with path.open("w") as out:
        out.write(
            "miR Family\tGene ID\tGene Symbol\tTranscript ID\tSpecies ID\tUTR start\tUTR end\t"
            "MSA start\tMSA end\tSeed match\tPCT\n"
        )
        drawn = rng.integers(0, [TRANSCRIPTS, FAMILIES, 5000, 100], (sites, 4))
        for gene, family, at, pct in sorted(drawn.tolist()):
            names = (
                f"miR-{family}-5p/{family + 300}-5p\tENSG{gene:011}.5\tG{gene}\tENST{gene:011}.2"
            )
            score = pct / 100 if family % 2 else "NULL"
            for shift, species in enumerate((9606, 9598, 9544, 10090, 10116)):
                place = f"{at + shift}\t{at + shift + 7}\t{2 * at}\t{2 * at + 7}"
                out.write(f"{names}\t{species}\t{place}\t7mer-m8\t{score}\n")


def write_inputs(size: str) -> None:
    if not Path(f"{size}.zip.done").exists():
        write_sites(Path(f"{size}.txt"), SITES[size])
    make(f"{size}.zip", f"igzip -3 -kf {size}.txt; python3 -m zipfile -c {size}.zip {size}.txt")


def time_size(size: str) -> None:
    text = f"{size}.txt"
    for way, ours, reader, source in [
        ("file", f"mirna2sig {text}", f"cat {text}", f'"{text}"'),
        ("gzip", f"mirna2sig {text}.gz", f"igzip -dc {text}.gz", None),
        ("ZIP", f"mirna2sig {size}.zip", f"zcat <{size}.zip", f'cmd = "zcat <{size}.zip"'),
        ("pipe", f"cat {text} | mirna2sig", f"cat {text} | cat", None),
    ]:
        peers = {"reading": measure(reader, 1)}
        if source:
            peers["data.table"] = measure(DATA_TABLE.format(source), 1)
        report(f"{5 * SITES[size]:,} rows, {way}", measure(ours), peers)


def main() -> None:
    start("mirna2sig")
    for size in [size for size in sys.argv[1:] if size in SITES] or SITES:
        write_inputs(size)
        if "inputs" not in sys.argv:
            time_size(size)


if __name__ == "__main__":
    main()
