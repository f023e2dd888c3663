"""Several batches in flight over a distant link, and the streams that must be sent only one."""

import struct

from nats_link import SEVERAL, Link
from nats_rig import start_cluster
from test_nats import NatsTest, lines
from test_nats import setUpModule as require_nats

from rig import eventually

TRADES = 12_000


def setUpModule():
    require_nats()


class LinkTest(NatsTest):
    def link(self):
        link = Link(self.server)
        self.addCleanup(link.close)
        return link

    def send_over(self, link, rest="tape"):
        output = f"nats://{link.address}/{rest},batch=4KiB"
        return self.start("merge", self.table("t.csv", TRADES), "-o", output)

    def assert_arrives(self, sender, rest="tape"):
        digest = sender.end().stats["digest"]
        reader = self.finish("merge", self.url(rest))
        self.assertEqual(reader.ids(), list(range(TRADES)))
        self.assertEqual(reader.stats["digest"], digest)

    def assert_stored_once_in_order(self, sender, stream, partitions):
        self.assert_arrives(sender, f"tape,partitions={partitions}")
        self.assertNotIn("one at a time", sender.err)
        stored = [(struct.unpack_from("<Q", one, 24)[0], one[12]) for one in self.stored(stream)]
        self.assertEqual(stored, [divmod(n, partitions) for n in range(len(stored))])


class Several(LinkTest):
    def setUp(self):
        super().setUp()
        self.serve()

    def test_a_distant_link_carries_several_batches_at_once_in_each_run(self):
        for rest in "tape", "tape", "parts,partitions=3", "parts,partitions=3":
            link = self.link()
            self.assert_arrives(self.send_over(link, rest), f"{rest},position={rest[0]}.at")
            self.assertGreaterEqual(link.most_in_flight, SEVERAL)

    def test_the_batches_behind_a_lost_message_are_refused_and_sent_again(self):
        link = self.link()
        link.once_several_are_in_flight(loses=True)
        sender = self.send_over(link, "tape,partitions=3")
        self.assert_stored_once_in_order(sender, "TAPELINE_tape_PARTS", 3)
        self.assertGreater(link.out_of_turn, 3)

    def test_the_server_is_killed(self):
        link = self.link()
        first = self.server.process
        link.once_several_are_in_flight(first.kill)
        sender = self.send_over(link, "tape,partitions=2")
        first.wait(60)
        self.server.start()
        self.assert_stored_once_in_order(sender, "TAPELINE_tape_PARTS", 2)

    def test_the_link_is_cut_for_longer_than_the_stream_remembers_ids(self):
        self.server.api("STREAM.CREATE.S", name="S", subjects=["tape.*"], duplicate_window=10**8)
        link = self.link()

        def cut():
            eventually(lambda: self.server.api("STREAM.INFO.S")["state"]["last_seq"] == link.passed)
            link.cut(seconds=0.5)

        link.once_several_are_in_flight(cut)
        self.assert_stored_once_in_order(self.send_over(link, "tape,partitions=2"), "S", 2)
        self.assertGreater(link.out_of_turn, 0)

    def test_the_batches_behind_one_that_a_full_stream_refuses_wait_for_it(self):
        full = {"name": "F", "subjects": ["tape.*"], "discard": "new"}
        self.server.api("STREAM.CREATE.F", **full, max_bytes=60_000)
        link = self.link()
        sender = self.send_over(link, "tape,partitions=2")
        eventually(lambda: link.out_of_turn)
        self.server.api("STREAM.UPDATE.F", **full, max_bytes=-1)
        self.assert_stored_once_in_order(sender, "F", 2)

    def test_a_mirror_takes_a_stream_whose_beginning_has_gone(self):
        self.send_over(self.link()).end()
        self.server.api("STREAM.PURGE.TAPELINE_tape", seq=10)
        kept = self.finish("merge", self.url("tape,start=oldest"))
        self.server.api("STREAM.CREATE.M", name="M", mirror={"name": "TAPELINE_tape"})
        self.assertEqual(self.finish("merge", self.url("tape,stream=M,start=oldest")).out, kept.out)

    def assert_survives(self, intrude, options=""):
        link = self.link()
        link.once_several_are_in_flight(intrude)
        self.assertIn("one at a time", self.send_over(link, "tape" + options).end().err)
        reader = self.finish("merge", self.url("tape,foreign=skip" + options))
        self.assertTrue(reader.ids() == sorted(set(reader.ids())))
        self.assertEqual((reader.stats["out"], reader.stats["dropped"]), (TRADES, 0))
        self.assertGreater(reader.stats["duplicates"], 0, "no batch overtook another")

    def test_a_foreign_message_that_takes_a_slot_costs_no_trade(self):
        self.assert_survives(lambda: self.server.ask("tape", b"hello"))

    def test_a_subject_that_is_added_during_a_run_costs_no_trade(self):
        def add_subject():
            name = "TAPELINE_tape_PARTS"
            config = self.server.api(f"STREAM.INFO.{name}")["config"]
            config["subjects"].append("news")
            self.server.api(f"STREAM.UPDATE.{name}", **config)
            self.server.ask("news", b"hello")

        self.assert_survives(add_subject, ",partitions=3")


class Failover(LinkTest):
    def setUp(self):
        super().setUp()
        servers = start_cluster(self.folder)
        for server in servers:
            self.addCleanup(server.kill)
        self.server = servers[0]
        self.server.api("STREAM.CREATE.S", name="S", subjects=["tape.*"], num_replicas=3)
        name = eventually(self.leader_name)
        (self.leader,) = (one for one in servers if one.name == name)
        self.server = next(one for one in servers if one is not self.leader)

    def leader_name(self):
        return self.server.api("STREAM.INFO.S")["cluster"].get("leader")

    def test_the_leader_is_killed(self):
        link = self.link()
        link.once_several_are_in_flight(self.leader.kill)
        self.assert_stored_once_in_order(self.send_over(link, "tape,partitions=2"), "S", 2)
        self.assertIsNotNone(self.leader.process.poll())

    def test_a_message_is_lost_with_one_leader_and_those_behind_it_reach_the_next(self):
        def change_leader():
            self.server.api("STREAM.LEADER.STEPDOWN.S")
            eventually(self.leader_name)

        link = self.link()
        link.once_several_are_in_flight(change_leader, loses=True)
        self.assert_stored_once_in_order(self.send_over(link, "tape,partitions=2"), "S", 2)
        self.assertGreaterEqual(link.most_in_flight, SEVERAL)


class OneAtATime(LinkTest):
    def setUp(self):
        super().setUp()
        self.serve()

    def assert_one_at_a_time(self, link):
        self.assertEqual((link.most_in_flight, link.conditions), (1, 0))

    def test_two_senders_share_a_stream(self):
        self.server.api("STREAM.CREATE.ALL", name="ALL", subjects=["t.>"])
        links = {"t.ny": self.link(), "t.ldn,partitions=2": self.link()}
        outputs = [f"nats://{link.address}/{rest},batch=4KiB" for rest, link in links.items()]
        senders, pipes = zip(*map(self.piped_sender, outputs), strict=True)
        for first in range(0, TRADES, 500):
            for pipe in pipes:
                pipe.write(lines(range(first, first + 500)))
        for pipe in pipes:
            pipe.close()
        for sender, (rest, link) in zip(senders, links.items(), strict=True):
            self.assert_arrives(sender, rest)
            self.assert_one_at_a_time(link)

    def test_a_stream_whose_wildcard_holds_another_tape(self):
        self.server.api("STREAM.CREATE.W", name="W", subjects=["tape.*"])
        self.send_table("tape.ny", count=1)
        link = self.link()
        self.assert_arrives(self.send_over(link, "tape,partitions=2"), "tape,partitions=2")
        self.assert_one_at_a_time(link)

    def test_a_stream_that_republishes(self):
        republish = {"src": "tape", "dest": "copy"}
        self.server.api("STREAM.CREATE.R", name="R", subjects=["tape"], republish=republish)
        self.server.api("STREAM.CREATE.C", name="C", subjects=["copy", "other"])
        self.server.ask("other", b"hello")
        link = self.link()
        self.assert_arrives(self.send_over(link), "copy")
        self.assert_one_at_a_time(link)

    def test_a_stream_that_is_the_source_of_another(self):
        self.server.api("STREAM.CREATE.S", name="S", subjects=["tape"])
        self.server.api("STREAM.CREATE.HUB", name="HUB", subjects=["hub"], sources=[{"name": "S"}])
        self.server.ask("hub", b"hello")
        link = self.link()
        self.assert_arrives(self.send_over(link), "tape,stream=HUB")
        self.assert_one_at_a_time(link)
