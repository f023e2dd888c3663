"""The consolidated trade feeds, CTS and UTDF."""

import csv
import random
import struct
import unittest
from decimal import Decimal

from handlers import free_port
from sip_wire import FEEDS, SHARE, Cts, Sale, Utdf, packets_of
from test_real_quotes import DATA
from wire import DAY, LINE_A, LINE_B, OPEN, SECOND, Itch, on_line, session_of, write_capture

from rig import ANY_PORT, LiveTest, eventually, statuses_in

STEP = 1_000_000
SAMPLES = DATA.resolve().parent / "samples"
VENUES = {"N ": "XNYS", "P ": "ARCX", "T ": "XNAS", "K ": "EDGX", "DT": "FINN", "DN": "FINY"}


def fields_of(row):
    amounts = (int(Decimal(row[name]) * 10**6) for name in ("price", "size"))
    names = (row[name] for name in ("kind", "venue", "symbol", "conditions"))
    return (int(row["ts_event"]), int(row["seq"]), int(row["trade_id"]), *amounts, *names)


def expected(sale, time, sequence, kind):
    names = (VENUES[sale.participant + sale.facility], sale.symbol.replace("p", "-"))
    return (time, sequence, sale.id, sale.price, sale.size, kind, *names, sale.conditions.strip())


def random_day(feed, seed, count=400):
    """Its timed messages, and by a plain model, its tape and how much is filtered."""
    rng = random.Random(seed)
    messages, tape, filtered = [], [], 0

    def sale_at(sent):
        return Sale(
            sent - rng.choice((1000, 5 * STEP, 600 * SECOND)),
            rng.randrange(1, 2**48),
            rng.choice(("IBM", "BACpD", "BRK.B", f"S{rng.randrange(99)}")),
            *rng.choice(list(VENUES)),
            rng.randrange(1, 60_000) * 10**4,
            rng.randrange(1, 4000) * feed.pick(SHARE, 999_983),
            rng.choice(("    ", "   I", "@F  ", " O  ", " 6 X", "   Q", "   M", " 9  ")),
        )

    def give(sale, time, kind=None):
        nonlocal filtered
        if set(sale.conditions) & set("QM9"):
            filtered += 1
        else:
            kind = kind or ("cross" if set(sale.conditions) & set("O6") else "trade")
            tape.append(expected(sale, time, len(messages), kind))

    for step in range(count):
        sent = OPEN + step * STEP
        sale, other, choice = sale_at(sent), sale_at(sent), rng.randrange(8)
        if choice == 0:
            messages.append((sent, feed.cancel(sale, sent)))
            give(sale, sent, "cancel")
        elif choice == 1:
            new = sale._replace(id=other.id, price=other.price, conditions=other.conditions)
            new = new._replace(size=other.size)
            messages.append((sent, feed.correction(sale, new, sent)))
            give(sale, sent, "cancel")
            give(new, sent)
        elif choice == 2:
            reports = feed.earlier_days(sale, sent)
            messages += [(sent, report) for report in reports]
            filtered += len(reports)
        elif choice == 3:
            sale = sale._replace(participant="P", facility=" ", conditions="   I")
            messages.append((sent, feed.short_trade(sale, sent)))
            give(sale, sale.time)
        else:
            messages.append((sent, feed.trade(sale, sent)))
            give(sale, sale.time)
    return messages, sorted(tape, key=lambda trade: trade[0]), filtered


def sale(step, **fields):
    return Sale(OPEN + step * STEP, step, **fields)


def trades(feed, steps, **fields):
    return [(OPEN + n * STEP, feed.trade(sale(n, **fields), OPEN + n * STEP)) for n in steps]


def packed(feed, messages, size):
    groups = [(at, messages[at : at + size]) for at in range(0, len(messages), size)]
    return [
        (group[-1][0], feed.packet(at + 1, [one for _, one in group], group[-1][0]))
        for at, group in groups
    ]


class SipTest(LiveTest):
    def merge(self, packets, *flags, status=0, options=""):
        write_capture(self.folder / "a.pcap", on_line(LINE_A, packets))
        return self.finish("merge", "a.pcap" + options, *flags, status=status)


class Decoding(SipTest):
    def test_a_random_day_agrees_with_a_plain_model(self):
        for seed, feed in enumerate(FEEDS):
            with self.subTest(seed):
                messages, tape, filtered = random_day(feed, seed)
                run = self.merge(packets_of(feed, messages))
                self.assertEqual([fields_of(row) for row in run.rows()], tape)
                self.assertEqual(run.stats["filtered"], filtered)
                self.assertEqual(run.stats["streams"][0]["feed"], feed.feed)

    def test_lines_that_are_packed_differently_fill_each_others_gaps(self):
        for feed in (Cts(), Utdf()):
            messages = trades(feed, range(1, 61))
            a, b = packed(feed, messages, 2), packed(feed, messages, 3)
            lines = on_line(LINE_A, a[:4] + a[6:]) + on_line(LINE_B, b[:9] + b[11:])
            write_capture(self.folder / "ab.pcap", lines)
            run = self.finish("merge", "ab.pcap")
            self.assertEqual((run.ids(), len(run.stats["streams"])), (list(range(1, 61)), 1))

    def test_a_malformed_report_is_rejected(self):
        for feed, price_at in ((Cts(), 42), (Utdf(), 56)):
            messages = trades(feed, range(1, 6))
            whole = messages[1][1]
            type_at = whole.index(b"T") + 1
            longer = whole + b"  " if feed.feed == "utdf" else b"\0\x4e" + whole[2:] + b"  "
            messages[1:4] = [
                (messages[1][0], whole[:price_at] + b"\xff" + whole[price_at + 1 :]),
                (messages[2][0], whole[:type_at] + b"J" + whole[type_at + 1 :]),
                (messages[3][0], longer),
            ]
            run = self.merge(packets_of(feed, messages), status=3)
            self.assertEqual((run.ids(), run.stats["rejected"]), ([1, 5], 3))
            self.assertIn("a type that is not known", run.err)

    def test_venue_applies_only_to_the_other_streams_of_a_capture(self):
        direct = on_line(LINE_B, session_of(Itch(), [9]))
        consolidated = on_line(LINE_A, packets_of(Cts(), trades(Cts(), [2])))
        write_capture(self.folder / "all.pcap", direct + consolidated)
        run = self.finish("merge", "all.pcap,venue=XPSX")
        self.assertEqual([row["venue"] for row in run.rows()], ["XPSX", "XNYS"])
        self.assertIn("venue= does not apply to CTS", run.err)

    def test_an_unknown_participant_keeps_its_letter(self):
        run = self.merge(packets_of(Cts(), trades(Cts(), [1], participant="R")))
        self.assertEqual([row["venue"] for row in run.rows()], ["R"])
        self.assertIn("participant R has no known exchange", run.err)

    def test_a_directory_gives_other_inputs_their_round_lots(self):
        order = Itch.message(b"A", OPEN, struct.pack(">QcI8sI", 9, b"B", 40, b"IBM     ", 10**6))
        opening = Itch().opening(OPEN)
        direct = on_line(LINE_B, [(OPEN, Itch().packet(1, [*opening, order], 0))])
        write_capture(self.folder / "psx.pcap", direct)
        for feed in (Cts(), Utdf()):
            for lot, sizes in ((40, ["40"]), (100, [])):
                messages = [(OPEN - SECOND, feed.directory(sale(0), lot))]
                flags = ("psx.pcap,venue=XPSX", "--as", "nbbo")
                run = self.merge(packets_of(feed, messages), *flags)
                self.assertEqual([row["bid_size"] for row in run.rows()], sizes)

    def test_a_cut_decodes_to_that_part_of_the_whole(self):
        for feed in (Cts(), Utdf()):
            messages = trades(feed, range(1, 41, 2)) + trades(feed, range(2, 41, 2), symbol="BACpD")
            packets = packed(feed, sorted(messages), 3)
            for flags in (["--symbols", "BAC-D"], ["--from", "09:30:00.02"]):
                part = self.merge(packets, *flags).ids()
                self.finish("cut", "a.pcap", *flags, "-o", "cut.pcap")
                self.assertGreaterEqual(len(part), 20)
                self.assertEqual(self.finish("merge", "cut.pcap").ids(), part)


class Blocks(SipTest):
    feed = Cts()

    def numbered(self, *items):
        """Takes (sequence, a trade's id or a control message's name)."""
        packets = []
        for step, (sequence, item) in enumerate(items):
            time = OPEN + step * STEP
            if isinstance(item, str):
                packets.append((time, self.feed.control(item, sequence, time)))
            else:
                message = self.feed.trade(Sale(time, item), time)
                packets.append((time, self.feed.packet(sequence, [message], time)))
        return packets

    def test_a_whole_day_has_no_gap_on_one_line_or_two(self):
        start = [(0, "CA"), (0, "CA"), (0, "CT"), (1, 1), (1, "CT"), (2, 2)]
        failover = [(10**8, "CL"), (10**8, "CL"), (10**8 + 1, "CP"), (10**8 + 2, 3)]
        end = [(10**8 + 3, "CZ")] * 3 + [(10**8 + 3, "CT"), (10**8 + 4, 99)]
        day = self.numbered(*start, *failover, *end)
        for second_line in ([], day):
            lines = on_line(LINE_A, day) + on_line(LINE_B, second_line, delay=30_000)
            write_capture(self.folder / "day.pcap", lines)
            run = self.finish("merge", "day.pcap")
            self.assertEqual((run.ids(), run.stats["filtered"]), ([1, 2, 3], 1))
            self.assertEqual(run.stats["streams"][0]["restarts"], 0)
            self.assertIn("test data", run.err)

    def test_the_next_day_is_read_after_the_end_of_one(self):
        today = self.numbered((0, "CA"), (1, 1), (2, 2), (3, "CZ"))
        time = OPEN + DAY
        trade = self.feed.packet(1, [self.feed.trade(Sale(time, 3), time)], time)
        tomorrow = [(time - SECOND, self.feed.control("CA", 0, time - SECOND)), (time, trade)]
        self.assertEqual(self.merge(today + tomorrow).ids(), [1, 2, 3])

    def test_the_numbers_may_start_again_from_one(self):
        last = 2**32 - 1
        run = self.merge(self.numbered((last - 1, 1), (last, 2), (1, "CL"), (2, 3)))
        self.assertEqual(run.ids(), [1, 2, 3])

    def test_a_test_of_the_line_shows_a_lost_last_message(self):
        run = self.merge(self.numbered((1, 1), (2, "CT")), status=3)
        self.assertIn("message 2 is missing", run.err)

    def test_a_block_whose_checksum_fails_is_a_gap_until_it_is_resent(self):
        packets = packets_of(self.feed, messages := trades(self.feed, [1, 2, 3]))
        time, block = packets[1]
        packets[1] = (time, block[:66] + b"\x01" + block[67:])
        run = self.merge(packets, status=3)
        self.assertEqual(run.ids(), [1, 3])
        self.assertIn("checksum", run.err)
        resent = self.feed.packet(2, [messages[1][1]], time, kind=b"TV")
        lines = on_line(LINE_A, packets) + on_line(LINE_B, [(time + 2 * STEP, resent)])
        write_capture(self.folder / "resent.pcap", lines)
        self.assertEqual(self.finish("merge", "resent.pcap").ids(), [1, 2, 3])

    def test_a_resent_block_fills_only_a_line_that_carries_its_symbol(self):
        ours, theirs = trades(self.feed, [1, 2, 3]), trades(self.feed, [11, 12, 13], symbol="KO")
        lines = on_line(LINE_A, packets_of(self.feed, ours)[::2])
        other_line = on_line(("224.0.89.7", 40007), packets_of(self.feed, theirs)[::2])
        resent = self.feed.packet(2, [theirs[1][1]], OPEN + 14 * STEP, kind=b"TV")
        for others, ids in (([], [1, 3]), (other_line, [1, 3, 11, 12, 13])):
            packets = lines + others + on_line(LINE_B, [(OPEN + 13 * STEP + 1000, resent)])
            write_capture(self.folder / "resent.pcap", packets)
            run = self.finish("merge", "resent.pcap", "--gap-wait", "1s", status=3)
            self.assertEqual(run.ids(), ids)

    def test_a_cut_after_the_end_of_the_day_has_no_trades(self):
        packets = packets_of(self.feed, trades(self.feed, range(1, 6)))
        packets[1] = (OPEN + 2 * STEP, self.feed.control("CZ", 2, OPEN + 2 * STEP))
        self.assertEqual(self.merge(packets).ids(), [1])
        self.finish("cut", "a.pcap", "--from", str(OPEN + 4 * STEP), "-o", "cut.pcap")
        run = self.finish("merge", "cut.pcap")
        self.assertEqual((run.ids(), run.stats["filtered"]), ([], 2))

    def test_version_0_numbers_blocks(self):
        feed = Cts(is_fractional=False, version=0)
        messages = [message for _, message in trades(feed, range(1, 7))]
        blocks = [messages[:3], messages[3:4], messages[4:]]
        packets = [(OPEN + n, feed.packet(n + 1, one, OPEN + n)) for n, one in enumerate(blocks)]
        run = self.merge(packets)
        self.assertEqual([row["seq"] for row in run.rows()], list("111233"))
        self.assertEqual(run.ids(), list(range(1, 7)))
        cut = self.finish("cut", "a.pcap", "--symbols", "IBM", "-o", "cut.pcap", status=1)
        self.assertIn("cannot be cut", cut.err)


class Live(SipTest):
    def test_trades_and_halts_come_through_a_socket(self):
        for feed in (Cts(), Utdf()):
            states = [(OPEN, feed.status(sale(0), halted)) for halted in (False, True, False)]
            run = self.start("merge", ANY_PORT, "-o", "-", "-o", f"{feed.feed}.tape")
            messages = states + trades(feed, [1, 2])
            self.send(run.ports()[0], *(payload for _, payload in packets_of(feed, messages)))
            eventually(lambda run=run: run.ids() == [1, 2])
            run.drain()
            statuses = statuses_in((self.folder / f"{feed.feed}.tape").read_bytes())
            changes = [status[:2] for status in statuses if status[0] in ("halt", "resume")]
            self.assertEqual(changes, [("halt", "IBM"), ("resume", "IBM")])

    def test_a_gap_in_utdf_is_requested_again(self):
        server = self.bound_socket()
        run = self.start(
            "merge", f"{ANY_PORT},recover=127.0.0.1:{server.getsockname()[1]}", "--gap-wait", "30s"
        )
        first, second, third = (one for _, one in packets_of(Utdf(), trades(Utdf(), [1, 2, 3])))
        self.send(run.ports()[0], first, third)
        request, client = server.recvfrom(100)
        self.assertEqual(request, second[:20])
        server.sendto(second, client)
        eventually(lambda: run.ids() == [1, 2, 3])
        run.drain()

    def test_cts_has_no_server_to_ask(self):
        run = self.finish("merge", f"{ANY_PORT},feed=cts,recover=127.0.0.1:9", status=2)
        self.assertIn("Leave out recover=", run.err)

    def test_a_quote_feed_is_refused_by_name(self):
        quote = Cts.message("QL", 87, sale(1), {})
        for name, payload in (
            ("(CQS)", Cts().packet(1, [quote], OPEN, kind=b"QO")),
            ("(UQDF)", Utdf.packet(1, [Utdf.message("QE", 48, sale(1), OPEN, {})], OPEN)),
        ):
            run = self.start("merge", ANY_PORT)
            self.send(run.ports()[0], payload)
            self.assertIn(name, run.drain(status=3).err)

    def test_a_restart_records_each_trade_once_though_times_step_back(self):
        for feed in (Cts(), Utdf()):
            steps = (5, 6, 2, 7, 3, 8)
            sales = [sale(step, participant="D", facility="N") for step in steps]
            messages = [(OPEN + SECOND, feed.trade(one, OPEN + SECOND)) for one in sales]
            packets = [payload for _, payload in packets_of(feed, messages)]
            address, pattern = f"udp://127.0.0.1:{free_port()}", feed.feed + "-{n}.tape"
            for sent in (packets[:3], packets[3:]):
                run = self.start("merge", address, "--resume", "-o", pattern)
                self.send(run.ports()[0], *sent)
                run.drain()
            both = self.finish("merge", f"{feed.feed}-*.tape", "--keep-duplicates")
            self.assertEqual(sorted(both.ids()), sorted(steps))

    def test_restarts_after_the_end_of_the_day_lose_nothing(self):
        feed, address = Cts(), f"udp://127.0.0.1:{free_port()}"

        def block(sequence, step):
            return feed.packet(sequence, [feed.trade(sale(step), 0)], OPEN + step * STEP)

        def control(name, sequence, step):
            return feed.control(name, sequence, OPEN + step * STEP)

        for sent in (
            [control("CA", 0, 0), block(1, 1), block(2, 2), control("CZ", 3, 3)],
            [control("CZ", 3, 4), block(4, 5)],
            [control("CA", 0, 6), block(1, 7)],
        ):
            run = self.start("merge", address, "--resume", "-o", "day-{n}.tape")
            self.send(run.ports()[0], *sent)
            run.drain()
        self.assertEqual(self.finish("merge", "day-*.tape").ids(), [1, 2, 7])

    def test_a_replay_of_packets_gives_the_same_trades(self):
        for feed in (Cts(), Utdf()):
            self.merge(packed(feed, trades(feed, range(1, 21)), 3))
            run = self.start("merge", f"{ANY_PORT},feed={feed.feed}")
            self.finish("replay", "a.pcap", "-o", f"udp://127.0.0.1:{run.ports()[0]}")
            eventually(lambda run=run: run.ids() == list(range(1, 21)))
            run.drain()


@unittest.skipUnless((SAMPLES / "sip").is_dir(), "it needs the real samples")
class RealBytes(SipTest):
    @staticmethod
    def tape_of(answer):
        def record(time, kind, prefix, trade_id):
            price, size, conditions = (
                answer[prefix + name] for name in ("price", "size", "conditions")
            )
            amounts = (int(Decimal(amount) * 10**6) for amount in (price, size))
            who = (answer["participant"], answer["trf"] or " ")
            one = Sale(0, int(answer[trade_id]), answer["symbol"], *who, *amounts, conditions)
            return expected(one, int(answer[time]), int(answer["seq"]), kind)

        if answer["msg_type"] == "TE":
            return [record("sip_ns", "cancel", "", "orig_ref")]
        if answer["msg_type"] == "TC":
            old = record("sip_ns", "cancel", "orig_", "orig_ref")
            return [old, record("sip_ns", "trade", "", "ref")]
        return [] if answer["msg_type"] == "PR" else [record("ts1_ns", "trade", "", "ref")]

    def test_every_packet_of_cts_gives_its_answer(self):
        matched = 0
        for path in sorted(SAMPLES.glob("sip/cts-*/*.pcap")):
            with self.subTest(path.name):
                table = path.with_name(path.name + ".expected.csv")
                lines = table.read_text().splitlines() if table.exists() else []
                answers = list(csv.DictReader(lines))
                run = self.finish("merge", str(path))
                tape = [record for answer in answers for record in self.tape_of(answer)]
                self.assertEqual([fields_of(row) for row in run.rows()], tape)
                for answer in answers:
                    matched += 1
                    if answer["msg_type"] == "PR":
                        self.assertEqual(run.stats["filtered"], 1)
                        self.assertIn("of {size} {symbol} at {price}.".format(**answer), run.err)
        self.assertEqual(matched, 8)

    def test_the_quote_feeds_are_refused_by_name(self):
        for pattern, name in (("cqs-*/[AMQL]*.pcap", "(CQS)"), ("uqdf-*/Quote*.pcap", "(UQDF)")):
            paths = sorted(SAMPLES.glob("sip/" + pattern))
            self.assertGreater(len(paths), 1)
            for path in paths:
                run = self.finish("merge", str(path), status=3)
                self.assertEqual(run.rows(), [])
                self.assertIn(name, run.err)
