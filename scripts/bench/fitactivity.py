#!/usr/bin/python3
"""The main job, from counts to ranking. Usage: fitactivity.py [CASE...]"""

import sys
from collections.abc import Callable

from harness import DATA, Timing, make, measure, report, shell, start

# Only the Gram matrix and one eigendecomposition: no reading, cross-validation or errors.
NUMPY = """
import time, numpy
x = (numpy.random.default_rng(1).random((25000, 3600)) < 0.36).astype(float)
began = time.perf_counter()
numpy.linalg.eigh(x.T @ x)
print(time.perf_counter() - began)
"""

# Only the cross-validated fits of the first infected samples, of six.
GLMNET = """
lines <- readLines("{folder}/remap600.mtx.gz")
x <- as(Matrix::readMM("{folder}/remap600.mtx.gz"), "CsparseMatrix") * 1
rownames(x) <- sapply(strsplit(grep("^%row\\t", lines, value = TRUE), "\\t"), `[`, 2)
e <- as.matrix(read.delim("{folder}/expected/edger_log2cpm.tsv.gz", row.names = 1))
x <- x[rownames(e), ]
x <- x[, Matrix::colSums(x) >= 5]
x <- as.matrix(x)
y <- e[, 4:9] - rowMeans(e[, 1:3])
invisible(loadNamespace("glmnet"))
cat(system.time(for (s in 1:{samples}) glmnet::cv.glmnet(x, y[, s], alpha = {alpha}))[["elapsed"]])
"""


def pipe(counts: str, signatures: str, sheet: str, baseline: str, options: str = "") -> str:
    return (
        f"cage2cpm {counts} --samples {sheet} | fitactivity --signatures {signatures} "
        f"--samples {sheet} --baseline {baseline} {options} | rankz"
    )


def simulated(name: str, size: str) -> str:
    make(name, f"simdata -o {name} --write signatures,counts --density 0.36 {size}")
    return pipe(f"{name}/counts.tsv", f"{name}/signatures.mtx", f"{name}/samples.tsv", "0h")


def rinderpest(options: str, alpha: float, samples: int) -> None:
    folder = DATA / "rinderpest"
    if not folder.exists():
        print(f"skipped: {folder} is absent", file=sys.stderr)
        return
    files = [str(folder / name) for name in ("counts.tsv.gz", "remap600.mtx.gz", "samples.tsv")]
    ours = measure(pipe(files[0], files[1], files[2], "00hr", options), runs=5)
    script = GLMNET.format(folder=folder, alpha=alpha, samples=samples)
    peer = Timing(float(shell(f"Rscript - <<'END'\n{script}\nEND")), 0)
    report(f"Rinderpest {options}", ours, {f"cv.glmnet on {samples} of 6 samples": peer})


def remap() -> None:
    command = simulated("remap", "--n-promoters 25000 --n-signatures 3600")
    matrix = "remap/signatures.mtx"
    make("remap.gz", f"gzip -1 <{matrix} >{matrix}.gz")
    numpy = {"NumPy": Timing(float(shell(f"/usr/bin/python3 -c '{NUMPY}'")), 0)}
    for form, source in (("file", matrix), ("gzip", f"{matrix}.gz"), ("pipe", f"<(cat {matrix})")):
        report(f"25,000 x 3,600 x 9, {form}", measure(command.replace(matrix, source)), numpy)


def once(name: str, job: str, size: str) -> None:
    report(job, measure(simulated(name, f"--n-promoters 25000 {size}"), runs=1))


CASES: dict[str, Callable[[], None]] = {
    "rinderpest": lambda: rinderpest("", 0, 6),
    "lasso": lambda: rinderpest("--alpha 1", 1, 1),
    "elastic": lambda: rinderpest("--alpha 0.5", 0.5, 1),
    "remap": remap,
    "samples": lambda: once(
        "samples", "25,000 x 3,600 x 1,000", "--n-signatures 3600 --n-groups 100 --n-replicates 10"
    ),
    "atlas": lambda: once("atlas", "25,000 x 14,000 x 9", "--n-signatures 14000"),
}

if __name__ == "__main__":
    start("fitactivity")
    for case in sys.argv[1:] or CASES:
        CASES[case]()
