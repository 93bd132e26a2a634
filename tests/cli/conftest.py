"""Every test runs in its own empty folder, with the built tools first on PATH."""

import os

import pytest

from harness import BIN


@pytest.fixture(autouse=True)
def scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{BIN}:{os.environ['PATH']}")
