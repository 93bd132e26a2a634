#!/usr/bin/python3
"""mirna2sig beside R's data.table."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
from harness import Job, main, make

# Sites; each has a row for 5 species.
SITES = {"small": 2_000, "usual": 150_000, "10x": 1_500_000}
TRANSCRIPTS, FAMILIES = 19_000, 200
DATA_TABLE = (
    'Rscript -e \'library(data.table); setDTthreads(0); x <- fread({}, na.strings = "NULL");'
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
    make(f"{size}.txt", partial(write_sites, Path(f"{size}.txt"), SITES[size]))
    make(f"{size}.zip", f"igzip -3 -kf {size}.txt; python3 -m zipfile -c {size}.zip {size}.txt")


def jobs() -> Iterator[Job]:
    for size, sites in SITES.items():
        yield Job(
            "mirna2sig",
            size,
            f"{5 * sites:,} rows",
            "mirna2sig INPUT",
            partial(write_inputs, size),
            f"{size}.txt",
            peers={"data.table": DATA_TABLE.format('"INPUT"')},
            gzip_peers={"data.table": DATA_TABLE.format('cmd = "igzip -dc INPUT"')},
        )
    for size, sites in SITES.items():
        yield Job(
            "mirna2sig, ZIP",
            size,
            f"{5 * sites:,} rows",
            "mirna2sig INPUT",
            partial(write_inputs, size),
            f"{size}.zip",
            ways=["file"],
            peers={"data.table": DATA_TABLE.format('cmd = "zcat <INPUT"')},
            floor=f"igzip -dc {size}.txt.gz",
        )


if __name__ == "__main__":
    main("mirna2sig", jobs())
