#!/usr/bin/python3
"""actreport's time and file size, and the time until its report is usable in headless Chromium.

Usage: actreport.py [--inputs-only]
"""

import importlib
import sys
import time
from pathlib import Path

from harness import ROOT, make, measure, report, start
from target_inputs import make_experiment, make_ontology, targets_command


def make_results(size: str) -> None:
    make_experiment(size)
    make_ontology(size)
    make(
        f"{size}/results",
        f"""{targets_command(size)} --fit {size}/fit.tsv --ranking {size}/ranking.tsv \
            --network {size}/network.tsv -o {size}/ranked-targets.tsv
        enrichtargets {size}/ranked-targets.tsv --gmt {size}/go.gmt --max-q 1 --top 30 \
            -o {size}/terms.tsv
        igzip -kf {size}/fit.tsv""",
    )


def report_command(size: str, fit: str, ranking: str, output: str) -> str:
    return (
        f"actreport --fit {fit} --ranking {ranking} --targets {size}/ranked-targets.tsv "
        f"--network {size}/network.tsv --enrichment {size}/terms.tsv --assembly hg38 "
        f"--expression {size}/expression.tsv --promoters {size}/promoters.bed -o {output}"
    )


def report_loading(pages: list[str]) -> None:
    """From navigation until every row can be searched; then a search, a sort and a packed page."""
    sys.path.append(str(ROOT / "tests/cli"))
    browser = importlib.import_module("browser").Browser(Path.cwd())
    for page in pages:
        browser.open(page)
        ready = browser.driver.execute_script("return performance.now()") / 1000
        began = time.perf_counter()
        browser.press("#regulators", "Regulator")
        browser.find("#regulators input").send_keys("TF12")
        browser.find("#regulators td.name a").click()
        browser.find("article.current")
        used = time.perf_counter() - began
        size = Path(page).stat().st_size / 1e6
        print(
            f"| {page} | {size:.1f} MB | usable after {ready:.2f} s | sort, search, open {used:.2f} s |"
        )
    browser.driver.quit()


def main() -> None:
    start("targets")
    for size in ("small", "ismara", "atlas"):
        make_results(size)
    # The worst case for the table: every signature is a regulator of its own.
    make(
        "atlas/own.tsv",
        r"""awk -F'\t' -v OFS='\t' '!/^##|^signature/ {$2 = $1} 1' atlas/fit.tsv >atlas/own.tsv
        rankz atlas/own.tsv -o atlas/own-ranking.tsv""",
    )
    if "--inputs-only" in sys.argv:
        return

    jobs = [
        ("100 signatures x 9 samples", "small", "fit.tsv", "ranking.tsv", "small.html"),
        ("276 x 75", "ismara", "fit.tsv", "ranking.tsv", "ismara.html"),
        ("14,000 x 75, 3,500 regulators", "atlas", "fit.tsv", "ranking.tsv", "atlas.html"),
        ("the same, gzip", "atlas", "fit.tsv.gz", "ranking.tsv", "atlas.html"),
        ("14,000 x 75, 14,000 regulators", "atlas", "own.tsv", "own-ranking.tsv", "own.html"),
    ]
    for job, size, fit, ranking, output in jobs:
        command = report_command(size, f"{size}/{fit}", f"{size}/{ranking}", output)
        report(job, measure(command, runs=2))
    report_loading(["ismara.html", "atlas.html", "own.html"])


if __name__ == "__main__":
    main()
