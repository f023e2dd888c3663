import os

import pytest
from commands import tapeline_command


@pytest.fixture(scope="session")
def market(tmp_path_factory):
    folder = tmp_path_factory.mktemp("market")
    tapeline_command("generate", "-o", folder, "--events", "100000")
    return folder


@pytest.fixture
def captures(market):
    return [market / "nyse.pcap", f"{market}/psx.pcap,venue=XPSX", f"{market}/phlx.pcap,venue=XPHL"]


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_RUNTIME_DIR", os.fspath(tmp_path))
