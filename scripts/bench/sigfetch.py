#!/usr/bin/python3
"""sigfetch from a loopback server, beside curl with the same checks."""

import http.server
import os
import threading
from typing import Any

from harness import make, measure, report, start


class Handler(http.server.SimpleHTTPRequestHandler):
    def log_message(self, format: str, *args: Any) -> None:
        pass

    def copyfile(self, source: Any, outputfile: Any) -> None:
        self.connection.sendfile(source)


def main() -> None:
    start("sigfetch")
    os.environ["no_proxy"] = "127.0.0.1"
    server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    for size, peaks in [("0.1 million peaks", 10**5), ("10 million peaks", 10**7)]:
        name = f"{peaks}.bed.gz"
        make(
            name,
            f"seq {peaks} | awk -v OFS='\t' '{{print \"chr1\", 99 * $1, 99 * $1 + 300, "
            f'"GSE" int(5800 * rand()) ".TF.cell", 99 * rand(), "."}}\' | igzip -3 >{name}',
        )
        url = f"http://127.0.0.1:{server.server_port}/{name}"
        saved = f"curl -fso copy.gz {url}; sync copy.gz; sha256sum copy.gz & igzip -t copy.gz; wait"
        report(
            f"{size}, to a file",
            measure(f"sigfetch {url} -o copy.gz --force"),
            {"curl, sha256sum, igzip -t": measure(saved)},
        )
        report(
            f"{size}, to a pipe",
            measure(f"sigfetch {url} | cat"),
            {"curl, sha256sum": measure(f"curl -fs {url} | sha256sum")},
        )


if __name__ == "__main__":
    main()
