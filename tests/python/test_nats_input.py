import os
from pathlib import Path

import pyarrow.parquet as pq
import pytest
from commands import rows_of, rows_of_csv, tapeline_command
from nats_rig import NATS_SERVER, Server

import tapeline

pytestmark = pytest.mark.skipif(
    NATS_SERVER is None and os.environ.get("TAPELINE_NO_SKIPS") != "1",
    reason="nats-server is not installed",
)


@pytest.fixture
def url(tmp_path):
    server = Server(tmp_path)
    yield f"nats://{server.address}/tape"
    server.kill()


@pytest.mark.filterwarnings("ignore:.*did not reach its end")
def test_a_position_moves_only_once_the_trades_are_safe(market, url):
    sent = rows_of_csv(tapeline_command("merge", market / "psx.csv", "-o", url, "-o", "-"))
    source = f"{url},position=at"
    with tapeline.read(source, batch_rows=len(sent) - 1) as tape:
        assert len(next(iter(tape))) < len(sent)
    with pytest.raises(FileNotFoundError):
        tapeline.read(source).to_parquet("nowhere/tape.parquet")
    assert not Path("at").exists()

    ledger = tapeline.read(source).to_parquet("tape.parquet")
    assert rows_of(pq.read_table("tape.parquet")) == sent
    assert Path("at").read_text().strip() == ledger["ports"][0]["position"]


def test_a_password_in_the_url_is_refused_and_not_repeated():
    with pytest.raises(tapeline.UsageError) as caught:
        tapeline.read("nats://user:hunter2@127.0.0.1:1/tape")
    assert "hunter2" not in str(caught.value)
