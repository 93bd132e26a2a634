#!/usr/bin/python3
"""sigfetch from a loopback server, beside curl with the same checks."""

import http.server
import os
import threading
from collections.abc import Iterator
from functools import partial
from typing import Any

from harness import Job, main, make

PEAKS = {"small": 100_000, "usual": 5_000_000, "10x": 50_000_000}


class Handler(http.server.SimpleHTTPRequestHandler):
    def log_message(self, format: str, *args: Any) -> None:
        pass

    def copyfile(self, source: Any, outputfile: Any) -> None:
        self.connection.sendfile(source)


def make_peaks(size: str) -> None:
    """Gzip members of 100,000 peaks."""
    make(
        "member.gz",
        "seq 100000 | awk -v OFS='\t' '{print \"chr1\", 99 * $1, 99 * $1 + 300, "
        '"GSE" int(5800 * rand()) ".TF.cell", 99 * rand(), "."}\' | gzip >member.gz',
    )
    make(f"{size}.bed.gz", f"cat{' member.gz' * (PEAKS[size] // 100_000)} >{size}.bed.gz")


def jobs(address: str) -> Iterator[Job]:
    """Both sides hash every byte, and inflate and sync a saved file."""
    checks = "{ sync copy.gz & openssl sha256 copy.gz & igzip -t copy.gz; wait; }"
    for step, ours, peers, floor in [
        (
            "sigfetch -o",
            f"rm -f copy.gz; sigfetch {address}/INPUT -o copy.gz",
            {"curl, openssl, igzip": f"rm -f copy.gz; curl -so copy.gz {address}/INPUT; {checks}"},
            "igzip -t INPUT",
        ),
        (
            "sigfetch to a pipe",
            f"sigfetch {address}/INPUT | cat",
            {"curl, openssl": f"curl -fs {address}/INPUT | tee >(openssl sha256 >&2) | cat"},
            "openssl sha256 INPUT",
        ),
    ]:
        for size, peaks in PEAKS.items():
            yield Job(
                step,
                size,
                f"{peaks:,} peaks, gzip",
                ours,
                partial(make_peaks, size),
                f"{size}.bed.gz",
                ways=("file",),
                peers=peers,
                floor=floor,
            )


if __name__ == "__main__":
    os.environ["no_proxy"] = "127.0.0.1"
    server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    main("sigfetch", jobs(f"http://127.0.0.1:{server.server_port}"))
