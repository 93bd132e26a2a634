"""Every test runs in its own empty folder, with the built tools first on PATH."""

import os

import pytest

# Tests run side by side, so NumPy and R must not start threads of their own.
os.environ["OPENBLAS_NUM_THREADS"] = "1"

from harness import BIN


@pytest.fixture
def htslib_leaks(monkeypatch):
    """htslib 1.16 does not free a BGZF handle whose last write fails."""
    monkeypatch.setenv("ASAN_OPTIONS", "detect_leaks=0")


@pytest.fixture(autouse=True)
def scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{BIN}:{os.environ['PATH']}")
