"""nats:// as an output and an input, through real servers."""

import base64
import binascii
import json
import os
import signal
import struct
import subprocess
import tempfile
import unittest
import urllib.request
from pathlib import Path
from unittest import mock

from nats_rig import NATS_SERVER, Server, free_ports, start_cluster

from rig import ANY_PORT, ITCH, TAPELINE, LiveTest, eventually, packet, statuses_in, trade

FEED = f"{ANY_PORT},{ITCH}"
SECRET = "hunter2secret"
HEADER = "time,symbol,price,size,trade_id\n"


def setUpModule():
    closed = f"nats://127.0.0.1:{free_ports(1)[0]}/x"
    said = subprocess.run([TAPELINE, "merge", closed], capture_output=True, check=False).stderr
    if NATS_SERVER is None:
        why = "nats-server is not installed"
    elif b"no NATS client" in said:
        why = "tapeline was built without libnats"
    else:
        return
    assert os.environ.get("TAPELINE_NO_SKIPS") != "1", why
    raise unittest.SkipTest(why)


def lines(ids, step=3):
    """Each time comes twice, so that only the sender's order tells those trades apart."""
    start = 1_700_000_000 * 10**9
    return "".join(f"{start + n // 2 * step},S{n * 7 % 41},{n % 97}.25,{n % 13},{n}\n" for n in ids)


class NatsTest(LiveTest):
    def serve(self, settings="", **options):
        self.server = Server(self.folder, settings, **options)
        self.addCleanup(self.server.kill)
        return self.server

    def url(self, rest="tape"):
        return f"nats://{self.server.address}/{rest}"

    def table(self, name, count, step=3):
        (self.folder / name).write_text(HEADER + lines(range(count), step))
        return name

    def send_table(self, rest="tape", count=3000):
        return self.finish("merge", self.table("t.csv", count), "-o", self.url(rest), "-o", "-")

    def piped_sender(self, output):
        """A sender, and the pipe that feeds it."""
        name = tempfile.mkdtemp(dir=self.folder) + "/pipe"
        os.mkfifo(name)
        sender = self.start("merge", name, "--late", "fail", "-o", output)
        pipe = Path(name).open("w", buffering=1)  # noqa: SIM115
        self.addCleanup(pipe.close)
        pipe.write(HEADER)
        return sender, pipe

    def stored(self, stream="TAPELINE_tape"):
        last = self.server.api(f"STREAM.INFO.{stream}")["state"]["last_seq"]
        found = [self.server.api(f"STREAM.MSG.GET.{stream}", seq=n + 1) for n in range(last)]
        return [base64.b64decode(one["message"]["data"]) for one in found]

    def fails(self, words, *arguments, status=1):
        run = self.finish(*arguments, status=status)
        self.assertIn(words, run.err)
        return run


def trades_in(message):
    return struct.unpack_from("<I", message, 52)[0]


class Failover(NatsTest):
    def test_a_tape_arrives_with_its_digest_though_the_streams_leader_is_killed_midway(self):
        servers = start_cluster(self.folder)
        for server in servers:
            self.addCleanup(server.kill)
        self.server = servers[0]
        self.send_table("tapes,partitions=1,stream=ALL", count=1)
        info = self.server.api("STREAM.INFO.ALL")
        self.assertEqual(info["config"]["num_replicas"], 3)
        self.server.api("STREAM.UPDATE.ALL", **info["config"] | {"subjects": ["tapes.>"]})
        (leader,) = (one for one in servers if one.name == info["cluster"]["leader"])
        other = next(one for one in servers if one is not leader)

        # One pair knows only the leader, and must find the others. One is on a server that lives.
        urls = (
            f"nats://{leader.address}/tapes.whole",
            f"nats://{other.address},{leader.address}/tapes.parts,partitions=3",
        )
        senders, pipes = zip(*(self.piped_sender(url + ",batch=8KiB") for url in urls), strict=True)
        readers = [self.start("merge", url) for url in urls]
        for first in range(0, 120_000, 2000):
            if first == 10_000:
                eventually(lambda: all(reader.ids() for reader in readers))
            if first == 60_000:
                leader.kill()
            for pipe in pipes:
                pipe.write(lines(range(first, first + 2000)))
        for pipe in pipes:
            pipe.close()
        for sender, reader in zip(senders, readers, strict=True):
            self.assertEqual(reader.end().stats["digest"], sender.end().stats["digest"])
            self.assertEqual(reader.stats["out"], 120_000)
        self.assertNotEqual(other.api("STREAM.INFO.ALL")["cluster"]["leader"], leader.name)


class Tapes(NatsTest):
    """The quick ones, which also run under the sanitizers."""

    def setUp(self):
        super().setUp()
        self.serve("max_payload: 4096")

    def test_every_field_arrives_in_messages_that_the_server_allows(self):
        tape = str(Path(__file__).parent.parent / "feeds/tape/version-1.tape")
        for source, subject in (tape, "fields"), (self.table("t.csv", 5000), "tape"):
            sent = self.finish("merge", source, "-o", self.url(subject), "-o", "-")
            self.assertEqual(self.finish("merge", self.url(subject)).out, sent.out)
        self.assertGreater(len(self.stored()), 10)

    def test_every_kind_of_record_comes_back_in_its_place(self):
        self.generate("--events", "5k", "--formats", "captures")
        kinds, url = "--as=trades,quotes,levels,nbbo", self.url("tape,partitions=3")
        sent = self.finish("merge", "nyse.pcap", "psx.pcap,venue=XPSX", kinds, "-o", url)
        read = self.finish("merge", url, kinds, "-o", "null:")
        self.assertGreater(read.stats["out"], 5000)
        self.assertEqual(read.stats["digest"], sent.stats["digest"])
        self.assertEqual({message[8] for message in self.stored("TAPELINE_tape_PARTS")}, {2})

    def test_messages_of_version_1_are_read(self):
        self.server.api("STREAM.CREATE.OLD", name="OLD", subjects=["old.*"])
        folder = Path(__file__).parent
        for message in (folder / "version-1.messages").read_text().split():
            self.server.ask(f"old.{bytes.fromhex(message)[12]}", bytes.fromhex(message))
        rows = self.finish("merge", self.url("old,partitions=2")).rows()
        self.assertEqual(
            [(row["trade_id"], row["symbol"], row["price"]) for row in rows],
            [(str(n), f"S{n * 7 % 41}", f"{n}.25") for n in range(6)],
        )

    def test_partitions_are_the_channels_of_a_hash_and_come_back_as_one_tape(self):
        (self.folder / "job.toml").write_text(f"""
            region.r.width = 3
            [operator]
            a = {{ kind = "source", from = "{self.table("t.csv", 3000)}" }}
            all = {{ kind = "sink", inputs = ["a"], to = ["{self.url()},partitions=3", "all.csv"] }}
            each = {{ kind = "sink", region = "r", to = "{{channel}}.csv", inputs = [
              {{ from = "a", dispatch = "hash", expression = "symbol" }}] }}""")
        self.finish("run", "job.toml")
        for rest, name in ("tape,partitions=3", "all"), *((f"tape.{n}", n) for n in range(3)):
            read = self.finish("merge", self.url(rest))
            self.assertEqual(read.out, (self.folder / f"{name}.csv").read_text())
            self.assertGreater(read.stats["out"], 300)
        self.fails("Add ,partitions=N", "merge", self.url())
        self.fails("Give partitions=3", "merge", self.url("tape,partitions=2"))

    def test_two_sites_merge_as_they_would_locally_however_late_one_is(self):
        sites = f"{self.table('a.csv', 20_000, 3)}", f"{self.table('b.csv', 9000, 7)}"
        local = self.finish("merge", *sites, "--as", "trades")
        self.finish("merge", sites[0], "-o", self.url("a"))
        hub = self.start("merge", self.url("a"), self.url("b,partitions=2"), "--max-hold", "1ms")
        hub.ports()
        self.finish("replay", sites[1], "--speed", "max", "-o", self.url("b,partitions=2"))
        self.assertEqual(hub.end().out, local.out)

        (self.folder / "job.toml").write_text(f"""
            [operator]
            a = {{ kind = "source", from = "{self.url("a")},position=a.position" }}
            b = {{ kind = "source", from = "{self.url("b")},partitions=2" }}
            tape = {{ kind = "merge", inputs = ["a", "b"] }}
            out = {{ kind = "sink", inputs = ["tape"], to = "{self.url("both")}" }}""")
        self.finish("run", "job.toml")
        self.assertEqual(self.finish("merge", self.url("both")).out, local.out)
        self.assertRegex((self.folder / "a.position").read_text(), "-20000-end\n$")

    def test_a_message_that_the_stream_holds_twice_is_read_once(self):
        sent = self.send_table()
        messages = self.stored()
        self.server.api("STREAM.CREATE.TWICE", name="TWICE", subjects=["twice"])
        for message in [*messages[:3], messages[2], messages[0], *messages[3:]]:
            self.server.ask("twice", message)
        read = self.finish("merge", self.url("twice"))
        self.assertEqual((read.out, read.stats["duplicates"]), (sent.out, 2))

    def test_what_the_stream_has_lost_is_counted(self):
        self.send_table()
        messages = self.stored()
        full = [n for n, message in enumerate(messages) if trades_in(message)]
        self.server.api("STREAM.MSG.DELETE.TAPELINE_tape", seq=full[4] + 1)
        read = self.fails("expired, been purged", "merge", self.url(), status=3)
        self.assertEqual(read.stats["dropped"], trades_in(messages[full[4]]))
        after_gap = [int(row["trade_id"]) for row in read.rows() if row["flags"] == "gap"]
        self.assertEqual(after_gap, [sum(map(trades_in, messages[: full[5]]))])

        self.server.api("STREAM.PURGE.TAPELINE_tape", seq=full[6] + 1)
        purged = sum(map(trades_in, messages[: full[6]]))
        self.assertEqual(self.finish("merge", self.url(), status=3).stats["dropped"], purged)
        kept = self.finish("merge", self.url("tape,start=oldest"))
        self.assertEqual(kept.ids(), list(range(purged, 3000)))
        self.server.api("STREAM.PURGE.TAPELINE_tape")
        self.fails("purged", "merge", self.url(), "--duration", "10ms", status=3)

    def test_a_damaged_or_missing_partition_loses_only_its_own_trades(self):
        self.send_table("tape,partitions=2")
        messages = self.stored("TAPELINE_tape_PARTS")
        lost = [n for n, message in enumerate(messages) if trades_in(message)][3]
        self.server.api("STREAM.CREATE.BAD", name="BAD", subjects=["bad.*"])
        for n, message in enumerate(messages):
            self.server.ask(f"bad.{message[12]}", message[:-9] if n == lost else message)
        read = self.finish("merge", self.url("bad,partitions=2"), status=3)
        self.assertEqual(read.stats["dropped"], trades_in(messages[lost]))
        self.assertEqual(read.ids(), sorted(read.ids()))
        self.assertEqual(read.stats["in"], 3000)


class Resuming(NatsTest):
    def setUp(self):
        super().setUp()
        self.serve()

    def test_a_merge_that_is_stopped_while_it_holds_trades_resumes_exactly(self):
        local = self.finish(
            "merge", self.table("a.csv", 40_000, 3), self.table("b.csv", 9000, 7), "--as", "trades"
        )
        self.finish("merge", "a.csv", "-o", self.url("a,partitions=2"))
        sender, pipe = self.piped_sender(self.url("b"))
        pipe.write(lines(range(1000), 7))
        inputs = self.url("a,partitions=2,position=a.at"), self.url("b,position=b.at")
        first = self.start("merge", *inputs)
        eventually(lambda: len(first.ids()) > 3000)
        self.fails("another reader", "merge", inputs[0])

        # The merge is waiting for b, with trades from the middle of a's message in its ring.
        first.pause()
        pipe.write(lines(range(1000, 9000), 7))
        pipe.close()
        sender.end()
        first.process.send_signal(signal.SIGTERM)
        first.resume()
        self.assertLess(first.end().stats["out"], 49_000)
        self.assertEqual(first.rows() + self.finish("merge", *inputs).rows(), local.rows())
        self.assertEqual(self.fails("no run has begun", "merge", *inputs, status=0).ids(), [])

    def test_a_merge_of_backlogs_can_be_stopped_again_and_again(self):
        sites = self.table("a.csv", 150_000, 3), self.table("b.csv", 60_000, 7)
        self.finish("merge", sites[0], "-o", self.url("a,partitions=5,batch=64KiB"))
        self.finish("merge", sites[1], "-o", self.url("b"))
        inputs = self.url("a,partitions=5,position=a.at"), self.url("b,position=b.at")
        runs = []
        while len(runs) < 4 or not any(run.stats["out"] for run in runs):
            runs.append(self.finish("merge", *inputs, "--duration", "1ms"))
        pieces = [run.out.partition("\n")[2] for run in (*runs, self.finish("merge", *inputs))]
        local = self.finish("merge", *sites, "--as", "trades").out.partition("\n")[2]
        self.assertEqual("".join(pieces), local)

    def test_runs_are_read_one_at_a_time_or_followed(self):
        self.send_table(count=10)
        self.send_table(count=20)
        first = self.fails("more follows", "merge", self.url(), status=0)
        position = first.says(r"start=(\S+)").group(1)
        second = self.finish("merge", self.url(f"tape,start={position}"))
        self.assertEqual((first.ids(), second.ids()), (list(range(10)), list(range(20))))

        follower = self.start("merge", self.url("tape,follow=true"))
        newcomer = self.start("merge", self.url("tape,start=now"))
        newcomer.ports()
        self.send_table(count=5)
        self.assertEqual(newcomer.end().ids(), list(range(5)))
        eventually(lambda: len(follower.ids()) == 35)
        follower.drain()

        self.send_table("other")
        self.fails("another subject", "merge", self.url(f"other,start={position}"))
        last = self.server.api("STREAM.INFO.TAPELINE_tape")["state"]["last_seq"]
        self.send_table(count=7)
        self.server.api("STREAM.PURGE.TAPELINE_tape", seq=last + 1)
        self.fails("whole runs", "merge", self.url(f"tape,start={position}"), status=3)

    def test_a_stream_that_is_made_anew_under_a_follower_is_a_loss_however_long_it_is(self):
        self.send_table(count=3)
        follower = self.start("merge", self.url("tape,follow=true"))
        eventually(lambda: len(follower.ids()) == 3)
        follower.pause()
        self.server.api("STREAM.DELETE.TAPELINE_tape")
        self.send_table("tape,batch=1KiB", count=500)
        follower.resume()
        eventually(lambda: len(follower.ids()) == 503)
        self.assertRegex(follower.drain(3).err, "(?s)flagged late .2..*made anew")
        self.assertEqual([row["flags"] for row in follower.rows()[2:6]], ["", "late", "late", ""])

    def test_a_run_that_was_purged_from_a_shared_stream_is_a_loss(self):
        self.server.api("STREAM.CREATE.ALL", name="ALL", subjects=["t.*"])
        for subject in "t.ldn", "t.ny", "t.ldn", "t.ny":
            self.send_table(subject, count=3)
        for _ in range(2):
            self.assertEqual(len(self.finish("merge", self.url("t.ny,position=at")).ids()), 3)
        self.send_table("t.ny", count=4)
        self.server.api("STREAM.PURGE.ALL", filter="t.ny")
        self.fails("whole runs", "merge", self.url("t.ny,position=at"), status=3)
        self.send_table("t.ny", count=5)
        self.fails("whole runs", "merge", self.url("t.ny,position=at"), status=3)

    def test_a_merge_that_goes_on_without_a_sites_next_run_is_a_loss(self):
        for subject in "a", "a", "b":
            self.send_table(subject, count=3)
        self.fails("began another run", "merge", self.url("a"), self.url("b"), status=3)

    def test_two_senders_at_once_are_a_loss(self):
        reader = self.start("merge", self.url("tape,follow=true"))
        _, pipe = self.piped_sender(self.url())
        pipe.write(lines([1]))
        eventually(reader.ids)
        self.send_table(count=1)
        pipe.write(lines([2]))
        pipe.close()
        eventually(lambda: sum(map(trades_in, self.stored())) == 3)
        self.send_table(count=1)
        eventually(lambda: len(reader.ids()) == 3)
        self.assertIn("two senders wrote to it at once", reader.drain(3).err)

    def test_a_position_is_neither_an_output_nor_past_what_a_relay_could_not_send(self):
        self.send_table()
        self.fails("goes there", "merge", self.url("tape,position=a.csv"), "-o", "a.csv", status=2)
        self.server.api("STREAM.CREATE.F", name="F", subjects=["f"], max_bytes=100, discard="new")
        relay = "merge", self.url("tape,position=at"), "-o", self.url("f,timeout=300ms")
        self.fails("has not moved", *relay, status=3)
        self.server.api("STREAM.UPDATE.F", name="F", subjects=["f"], max_bytes=-1, discard="new")
        self.assertEqual(self.finish(*relay).stats["out"], 3000)

    def test_a_reader_that_was_killed_says_that_its_trades_come_again(self):
        self.send_table()
        killed = self.start("merge", self.url("tape,position=at,follow=true"))
        eventually(killed.ids)
        killed.end(-signal.SIGKILL, signal.SIGKILL)
        again = self.fails("comes again", "merge", self.url("tape,position=at"), status=0)
        self.assertEqual(again.stats["out"], 3000)
        self.assertEqual([path.name for path in self.folder.glob("at*")], ["at"])

    def test_a_sender_that_dies_or_fails_is_a_loss(self):
        sender, pipe = self.piped_sender(self.url())
        pipe.write(lines(range(10)))
        reader = self.start("merge", self.url())
        eventually(lambda: len(reader.ids()) == 10)
        sender.end(-signal.SIGKILL, signal.SIGKILL)
        self.fails("no end", "merge", self.url("tape,timeout=200ms"), status=3)

        sender, pipe = self.piped_sender(self.url())
        pipe.write(lines([10, 11]))
        eventually(lambda: len(reader.ids()) == 12)
        pipe.write(lines([1]))
        sender.end(1)
        self.assertIn("no end and another follows", reader.end(3).err)
        self.assertIn("its sender failed", reader.err)


class Outages(NatsTest):
    def live_sender(self, options=""):
        """A sender and its port, once the stream has trade 1."""
        self.serve()
        sender = self.start("merge", FEED, "-o", self.url("tape" + options), "-o", "-")
        (port,) = sender.ports()
        self.send(port, packet(1, trade(1)))
        return sender, port

    def send_trades(self, sender, port, first, end):
        """Each packet must come out of the sender before the next goes in."""
        for start in range(first, end, 1000):
            self.send(
                port, packet(start, *(trade(n, f"S{n % 9}") for n in range(start, start + 1000)))
            )
            eventually(lambda start=start: sender.ends_with(start + 999))

    def test_a_live_run_goes_on_through_an_outage_and_then_sends_all(self):
        sender, port = self.live_sender()
        reader = self.start("merge", self.url(), "-o", "-", "-o", "seen.tape")
        eventually(reader.ids)
        self.server.kill()
        self.send_trades(sender, port, 2, 20_002)
        sender.says("tape is down: no server")
        self.server.start()
        self.assertEqual(sender.drain().stats["digest"], reader.end().stats["digest"])
        self.assertEqual(reader.stats["out"], 20_001)
        self.assertEqual(statuses_in((self.folder / "seen.tape").read_bytes())[0][0], "up")

    def test_what_a_hung_broker_costs_is_counted_alike_at_both_ends(self):
        sender, port = self.live_sender(",partitions=2,backlog=2000,batch=4KiB")
        reader = self.start("merge", self.url("tape,partitions=2"))
        eventually(reader.ids)
        self.server.process.send_signal(signal.SIGSTOP)
        self.send_trades(sender, port, 2, 10_002)
        top = self.finish("top", self.name, "--once", "--json")
        self.assertIn("unacknowledged", top.out)
        self.server.process.send_signal(signal.SIGCONT)
        eventually(lambda: len(reader.ids()) > 2000)
        self.send_trades(sender, port, 10_002, 11_002)
        self.assertEqual(sender.drain(3).ids(), list(range(1, 11_002)))
        dropped = sender.stats["dropped"]
        self.assertGreater(dropped, 7000)
        self.assertIn(f"its sender dropped {dropped} trades", reader.end(3).err)
        self.assertEqual((reader.stats["out"], sender.stats["out"]), (11_001 - dropped,) * 2)
        self.assertEqual(reader.ids(), sorted(set(reader.ids())))
        parts = [self.finish("merge", self.url(f"tape.{n}"), status=3) for n in range(2)]
        self.assertEqual(sum(part.stats["dropped"] for part in parts), dropped)

    def test_a_broker_that_never_returns_is_a_loss_live_and_a_failure_for_files(self):
        live, port = self.live_sender(",timeout=300ms")
        files, pipe = self.piped_sender(self.url("files,timeout=2s"))
        pipe.write(lines([1]))
        reader = self.start("merge", self.url("files,timeout=2s"))
        eventually(reader.ids)
        self.server.kill()
        self.send_trades(live, port, 2, 1002)
        self.assertIn("never acknowledged", live.drain(3).err)
        self.assertGreaterEqual(live.stats["dropped"], 1000)
        pipe.close()
        self.assertIn("gave up after 2s", files.end(1).err)
        self.assertIn("broker could not be reached", reader.end(3).err)

    def test_a_feed_is_not_held_up_by_a_broker_that_is_merged_with_it(self):
        self.serve()
        _, pipe = self.piped_sender(self.url())
        pipe.write(lines([1]))
        later = FEED.replace("2020", "2024")
        hub = self.start("merge", later, self.url("tape,silence=1h,timeout=1h"))
        eventually(hub.ids)
        self.server.process.send_signal(signal.SIGSTOP)
        self.send(hub.ports()[0], packet(1, trade(7)))
        eventually(lambda: hub.ids() == [1, 7])

    def test_a_live_job_sends_from_a_region_that_is_resized_and_counts_its_losses(self):
        self.serve()
        (self.folder / "job.toml").write_text(f"""
            region.r.width = 1
            operator.a = {{ kind = "source", from = "{FEED}" }}
            [operator.out]
            kind = "sink"
            region = "r"
            inputs = [{{ from = "a", dispatch = "numeric", expression = "trade_id" }}]
            to = "{self.url("c{channel}")},timeout=300ms"
            """)
        job = self.start("run", "job.toml")
        (port,) = job.ports()
        readers = [self.start("merge", self.url(f"c{channel}")) for channel in range(2)]
        self.send(port, packet(1, trade(1), trade(2)))
        eventually(lambda: readers[0].ids() == [1, 2])
        self.finish("resize", self.name, "r", "2")
        self.send(port, packet(3, trade(3), trade(4)))
        eventually(lambda: [reader.ids() for reader in readers] == [[1, 2, 4], [3]])
        self.server.kill()
        self.send(port, packet(5, trade(5), trade(6)))
        whole = job.drain(3).stats
        for ledger in whole, whole["operators"][-1]:
            self.assertEqual(ledger["out"] + ledger["dropped"], 6)
            self.assertGreaterEqual(ledger["dropped"], 2)

    def test_each_loop_of_a_replay_is_part_of_one_run(self):
        self.serve()
        flags = "--speed", "max", "--loop", "3", "-o", self.url("tape,backlog=100,batch=1KiB")
        sender = self.finish("replay", self.table("t.csv", 500), *flags)
        reader = self.finish("merge", self.url())
        self.assertEqual(reader.ids(), list(range(500)) * 3)
        self.assertEqual(reader.stats["digest"], sender.stats["digest"])

    def test_a_site_with_no_trades_still_lets_the_others_through(self):
        sender, port = self.live_sender()
        other = self.start("merge", FEED, "-o", self.url("other"))
        self.send(*other.ports(), packet(1, trade(5), trade(500)))
        hub = self.start("merge", self.url(), self.url("other"), "--max-hold", "off")
        add_order = b"A" + bytes(4) + (100).to_bytes(6, "big")
        self.send(port, packet(2, add_order + struct.pack(">QcI8sI", 1, b"B", 1, b"IBM     ", 1)))
        eventually(lambda: hub.ids() == [1, 5])
        sender.drain()
        other.drain()
        self.assertEqual(hub.end().ids(), [1, 5, 500])


class Refusals(NatsTest):
    def test_bad_urls_say_what_to_do(self):
        for rest, words in (
            ("", "a subject is"),
            ("a.*", "no wildcard"),
            ("a..b", "a subject is"),
            ("a,partitions=0", "partitions="),
            ("a,colour=red", "The options are"),
            ("a,user=u,creds=c", "Give one of them"),
        ):
            url = f"nats://127.0.0.1:1/{rest}"
            self.fails(words, "merge", url, status=2)
            self.fails(words, "merge", self.table("t.csv", 1), "-o", url, status=2)
        self.fails("is not first", "merge", "nats://127.0.0.1:1/a,start=soon", status=2)
        self.fails("the port", "merge", "nats://127.0.0.1:99999/a", status=2)
        self.fails("cannot connect", "merge", f"nats://127.0.0.1:{free_ports(1)[0]}/a")
        self.serve(jetstream=False)
        self.fails("no JetStream", "merge", "t.csv", "-o", self.url(), "-o", "out.csv")
        self.assertFalse((self.folder / "out.csv").exists())

    def test_streams_that_could_lose_trades_are_refused_or_warned_of(self):
        self.serve()
        self.table("t.csv", 3000)
        for name, settings, words, status in (
            ("queue", {"retention": "interest"}, "retention is 'limits'", 1),
            ("memory", {"storage": "memory"}, "is in memory", 0),
            ("short", {"max_msgs": 100}, "discards old", 0),
            ("full", {"max_bytes": 1000, "discard": "new"}, "maximum bytes", 1),
        ):
            self.server.api(f"STREAM.CREATE.{name}", name=name, subjects=[name], **settings)
            url = self.url(name + (",timeout=500ms" if status else ""))
            self.fails(words, "merge", "t.csv", "-o", url, status=status)
        self.fails("does not hold", "merge", "t.csv", "-o", self.url("tape,stream=short"))
        self.fails("cannot make", "merge", "t.csv", "-o", self.url("tape,replicas=3"))

    def test_a_foreign_message_stops_a_reader_unless_it_may_skip(self):
        self.serve()
        self.server.api("STREAM.CREATE.S", name="S", subjects=["tape"])
        self.server.ask("tape", b"hello")
        sent = self.send_table()
        self.fails("message 1 of the stream is not Tapeline's", "merge", self.url())
        self.assertEqual(self.finish("merge", self.url("tape,foreign=skip")).out, sent.out)


def openssl(*arguments, given=b""):
    return subprocess.run(
        ["openssl", *arguments], input=given, capture_output=True, check=True
    ).stdout


class KeyPair:
    """An Ed25519 key in NATS's spelling. `role` is O, A or U: operator, account or user."""

    def __init__(self, folder, role):
        self.pem = Path(tempfile.mkdtemp(dir=folder)) / "key"
        self.pem.write_bytes(openssl("genpkey", "-algorithm", "ed25519"))
        der = "pkey", "-in", self.pem, "-outform", "DER"
        letter = ord(role) - ord("A")
        self.public = self.spell(bytes([letter << 3]) + openssl(*der, "-pubout")[-32:])
        self.seed = self.spell(struct.pack(">H", 18 << 11 | letter << 6) + openssl(*der)[-32:])

    @staticmethod
    def spell(raw):
        checked = raw + struct.pack("<H", binascii.crc_hqx(raw, 0))
        return base64.b32encode(checked).decode().rstrip("=")

    def vouch_for(self, other, kind, **claims):
        def encode(raw):
            return base64.urlsafe_b64encode(raw).decode().rstrip("=")

        nats = {"type": kind, "version": 2, **claims}
        parts = (
            {"typ": "JWT", "alg": "ed25519-nkey"},
            {"iss": self.public, "sub": other.public, "nats": nats},
        )
        text = self.pem.with_name("text")
        text.write_text(".".join(encode(json.dumps(part).encode()) for part in parts))
        signature = openssl("pkeyutl", "-sign", "-rawin", "-inkey", self.pem, "-in", text)
        return f"{text.read_text()}.{encode(signature)}"


class Limits(NatsTest):
    def test_pulls_keep_within_the_servers_largest_batch(self):
        self.serve(limits="max_request_batch: 3")
        sent = self.send_table("tape,batch=2KiB")
        self.assertGreater(len(self.stored()), 10)
        self.assertEqual(self.finish("merge", self.url("tape,timeout=20s")).out, sent.out)

    def test_a_refusal_is_told_in_the_servers_words(self):
        self.serve()
        self.server.api("STREAM.CREATE.ONE", name="ONE", subjects=["tape"], max_consumers=1)
        self.send_table()
        config = {"durable_name": "other", "ack_policy": "explicit"}
        self.server.api("CONSUMER.DURABLE.CREATE.ONE.other", stream_name="ONE", config=config)
        self.fails("maximum consumers limit reached", "merge", self.url())

    def test_a_refused_pull_is_told_in_the_servers_words(self):
        self.serve()
        self.piped_sender(self.url())[1].write(lines(range(10)))
        reader = self.start("merge", self.url())
        eventually(reader.ids)
        (consumer,) = self.server.api("CONSUMER.LIST.TAPELINE_tape")["consumers"]
        self.server.api(
            f"CONSUMER.CREATE.TAPELINE_tape.{consumer['name']}",
            stream_name="TAPELINE_tape",
            config=consumer["config"] | {"name": consumer["name"], "max_batch": 1},
        )
        self.assertIn("Exceeded MaxRequestBatch of 1", reader.end(1).err)


def certify(folder, name, host):
    stem = folder / name
    request = "req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 -subj"
    files = "-keyout", f"{stem}.key", "-out", f"{stem}.pem"
    openssl(*request.split(), f"/CN={name}", "-addext", f"subjectAltName={host}", *files)
    return f'cert_file: "{stem}.pem", key_file: "{stem}.key"'


class Credentials(NatsTest):
    def setUp(self):
        super().setUp()
        self.table("t.csv", 100)
        (self.folder / "secret").write_text(SECRET + "\n")
        (self.folder / "wrong").write_text(SECRET + "x\n")

    def round_trip(self, options, **environment):
        """It is sent with the options, and read with the environment."""
        sent = self.finish("merge", "t.csv", "-o", self.url("tape," + options), "-o", "-")
        with mock.patch.dict(os.environ, environment):
            self.assertEqual(self.finish("merge", self.url()).out, sent.out)

    def assert_never_shown(self, secret=SECRET):
        outputs = [
            path for name in ("out", "err", "stats") for path in self.folder.glob(f"*/{name}")
        ]
        self.assertGreater(len(outputs), 3)
        for path in outputs:
            self.assertNotIn(secret, path.read_text())

    def test_a_password(self):
        self.serve(f"""authorization {{ users: [{{ user: me, password: {SECRET} }},
            {{ user: guest, password: {SECRET}, permissions: {{ publish: "$JS.API.>" }} }}] }}""")
        self.round_trip("user=me,password_file=secret", NATS_USER="me", NATS_PASSWORD=SECRET)
        for options in "", ",user=me,password_file=wrong":
            self.fails("refused the credentials", "merge", self.url("tape" + options))
        self.fails("cannot read", "merge", self.url(f"tape,user=me,password_file={SECRET}"))
        guest = self.url("tape,user=guest,password_file=secret")
        self.fails("Permissions Violation", "merge", "t.csv", "-o", guest)

        url = self.url("tape,user=me,password_file=secret,follow=true")
        run = self.start("merge", url, "--metrics", "127.0.0.1:0")
        address = run.says(r"http://\S+").group()
        eventually(lambda: self.url() in self.finish("top", self.name, "--once", "--json").out)
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with direct.open(address) as metrics:
            self.assertNotIn(SECRET.encode(), metrics.read())
        run.drain()
        self.assert_never_shown()

    def test_a_token(self):
        self.serve(f"authorization {{ token: {SECRET} }}")
        self.round_trip("token_file=secret", NATS_TOKEN=SECRET)
        run = self.fails("refused the credentials", "merge", self.url("tape,token_file=wrong"))
        self.assertIn("Authorization Violation", run.err)
        self.assert_never_shown()

    def test_an_nkey(self):
        user = KeyPair(self.folder, "U")
        (self.folder / "me.nk").write_text(f"{user.seed}\n{user.public}\n")
        self.serve(f"authorization {{ users: [{{ nkey: {user.public} }}] }}")
        self.round_trip("nkey=me.nk", NATS_NKEY="me.nk")
        self.fails("a user's seed", "merge", self.url("tape,nkey=secret"))
        self.assert_never_shown(user.seed)

    def test_a_creds_file(self):
        operator, system, account, user = (KeyPair(self.folder, role) for role in "OAAU")
        unlimited = dict.fromkeys(("subs", "data", "payload"), -1)
        limits = unlimited | dict.fromkeys(("conn", "disk_storage", "mem_storage"), -1)
        self.serve(f"""
            operator: "{operator.vouch_for(operator, "operator")}"
            system_account: {system.public}
            resolver: MEMORY
            resolver_preload: {{
              {system.public}: "{operator.vouch_for(system, "account")}"
              {account.public}: "{operator.vouch_for(account, "account", limits=limits)}" }}""")
        parts = {
            "NATS USER JWT": account.vouch_for(user, "user", **unlimited),
            "USER NKEY SEED": user.seed,
        }
        (self.folder / "me.creds").write_text(
            "".join(f"-----BEGIN {k}-----\n{v}\n------END {k}------\n" for k, v in parts.items())
        )
        self.round_trip("creds=me.creds", NATS_CREDS="me.creds")
        self.fails("lacks a user's JWT", "merge", self.url("tape,creds=secret"))
        self.assert_never_shown(user.seed)

    def test_tls_with_a_client_certificate(self):
        own = certify(self.folder, "server", "IP:127.0.0.1")
        certify(self.folder, "me", "DNS:me")
        self.serve(f'tls {{ {own}, ca_file: "{self.folder}/me.pem", verify: true, timeout: 30 }}')
        files = {"NATS_CA": "server.pem", "NATS_CERT": "me.pem", "NATS_KEY": "me.key"}
        self.round_trip("ca=server.pem,cert=me.pem,key=me.key", **files)
        for options in "", ",ca=me.pem,cert=me.pem,key=me.key":
            self.fails("TLS failed", "merge", self.url("tape" + options))
        self.fails("cert= and key=", "merge", self.url("tape,ca=server.pem"))
        self.assert_never_shown((self.folder / "me.key").read_text().split("\n")[1])

        self.serve(f"tls {{ {certify(self.folder, 'elsewhere', 'DNS:elsewhere')} }}")
        self.fails("TLS failed", "merge", self.url("tape,ca=elsewhere.pem"))
        self.serve()
        self.fails("the server has none", "merge", self.url("tape,tls=true"))

    def test_a_secret_in_a_url_is_refused_and_never_repeated(self):
        for url in (
            f"nats://me:{SECRET}@127.0.0.1:1/tape",
            f"nats://me:{SECRET},a=/b@127.0.0.1:1/tape,a=1",
            f"tls://{SECRET}@127.0.0.1:1/tape",
            f"nats://127.0.0.1:1/tape,password={SECRET}",
            f"nats://127.0.0.1:1/tape?Pass={SECRET}",
            f"nats://127.0.0.1:1/tape,user=me:{SECRET}",
        ):
            for arguments in ("merge", url), ("merge", "t.csv", "-o", url), ("top", "a", url):
                self.fails("holds a password", *arguments, status=2)
            for source, sink in (url, "out.csv"), ("t.csv", url):
                (self.folder / "job.toml").write_text(f"""
                    operator.a = {{ kind = "source", from = "{source}" }}
                    operator.b = {{ kind = "sink", inputs = ["a"], to = "{sink}" }}""")
                for command in "plan", "run":
                    self.fails("holds a password", command, "job.toml", status=2)
        self.assert_never_shown()
