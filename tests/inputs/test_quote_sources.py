"""The NBBO and the books of inputs that end early, overlap or disagree."""

from quotes import Orders, QuoteTest, best, brief, two_sided
from wire import LINE_A, OPEN, Itch, write_capture

SECOND = 10**9
HELD = "--max-hold=1ms", "--late=fail"
BOTH = ["10 100 XPSX 10.02 200 XPSX -", "9.99 100 XBOS - 0 - -"]


def longer(seconds):
    """A worse bid, and a second order so much later."""
    return Orders(OPEN + 10).add(1, "B", 100, 999).wait(seconds).add(2, "S", 100, 1005)


class Ends(QuoteTest):
    def test_a_capture_that_ends_leaves_the_nbbo_three_seconds_later(self):
        inputs = self.capture("XPSX", two_sided()), self.capture("XBOS", longer(10))
        for flags in ([], ["--cpus=0"], ["--symbols=IBM", "--to=09:31"], HELD, ["--reorder=1ms"]):
            rows = self.merge(*inputs, "--as=nbbo", *flags)
            self.assertEqual(best(rows)[1:], [*BOTH, "9.99 100 XBOS 10.05 100 XBOS -"])
            self.assertEqual(int(rows[2]["ts_event"]), OPEN + 3 + 3 * SECOND)
        later = self.merge(*inputs, "--as=nbbo", "--from=09:30:05")
        self.assertEqual(best(later), ["9.99 100 XBOS 10.05 100 XBOS -"])

    def test_inputs_that_end_together_keep_their_quotes(self):
        inputs = self.capture("XPSX", two_sided()), self.capture("XBOS", longer(2))
        for flags in ([], HELD):
            self.assertEqual(best(self.merge(*inputs, "--as=nbbo", *flags))[1:], BOTH[:1])

    def test_the_ends_of_many_books_do_not_make_a_market_be_sorted_whole(self):
        self.generate("--events=200k", "--symbols=8000", "--live-orders=100k", "--formats=captures")
        market = "nyse.pcap", "psx.pcap,venue=XPSX", "phlx.pcap"
        stats = self.finish("merge", *market, "--as=nbbo", "-o", "nbbo.tape").stats
        self.assertEqual([one["sorted_whole"] for one in stats["ports"]], [False] * 3)

    def test_heartbeats_keep_a_quiet_venue_in(self):
        packets = [(OPEN + n, LINE_A, one) for n, one in enumerate(two_sided().packets(), 3)]
        beats = [(OPEN + n * SECOND, LINE_A, Itch(1).packet(5, [], 0)) for n in range(1, 10)]
        write_capture(self.folder / "quiet.pcap", packets + beats)
        inputs = "quiet.pcap,feed=itch,venue=XPSX", self.capture("XBOS", longer(10))
        self.assertEqual(best(self.merge(*inputs, "--as=nbbo"))[1:], BOTH[:1])

    def test_a_trade_is_not_given_the_quote_of_a_day_file_that_has_ended(self):
        rows = "".join(f"{OPEN + n * SECOND},IBM,10,1\n" for n in (2, 4))
        trades = self.write("t.csv", "ts_event,symbol,price,size\n" + rows)
        joined = self.merge(self.day_file(two_sided()), trades, "--with-quote")
        self.assertEqual(brief(joined, ["bid"]), ["10", "-"])

    def test_a_day_file_is_heard_until_its_last_message(self):
        orders = two_sided().wait(20).add(3, "B", 100, 900)
        inputs = self.day_file(orders), self.capture("XBOS", longer(10))
        for flags in ([], ["--to=09:30:15"]):
            self.assertEqual(best(self.merge(*inputs, "--as=nbbo", *flags))[1:], BOTH[:1])

    def test_a_day_ends_with_the_same_rows_whether_or_not_another_follows(self):
        next_day = self.day_file(two_sided(), "2020-01-31")
        rows = self.merge(self.capture("XBOS", two_sided()), next_day, "--as=nbbo")
        self.assertEqual(brief(rows, ["bid"]), ["10"] * 4)


class Copies(QuoteTest):
    def record(self, name, orders, lost=()):
        feed = self.capture("XPSX", orders, lost, name)
        self.merge(feed, "--as=quotes,levels", "--allow-loss", "-o", f"{name}.tape")
        return f"{name}.tape"

    def test_a_whole_copy_of_a_venue_outweighs_a_stale_one(self):
        orders = two_sided().add(3, "B", 100, 1001).wait(9).add(4, "S", 100, 1002).delete(1)
        whole, stale = self.record("whole", orders), self.record("stale", orders, [5])
        for kind in ("quotes", "levels", "nbbo"):
            expected = self.merge(whole, "--as", kind)
            for inputs in ((whole, stale), (stale, whole)):
                self.assertEqual(self.merge(*inputs, "--as", kind, "--allow-loss"), expected)
        book = "book", "--symbol=IBM", "--allow-loss"
        self.assertEqual(self.finish(*book, stale, whole).out, self.finish(*book, whole).out)

    def test_a_stale_copy_is_kept_once_the_whole_one_has_stopped(self):
        whole = self.record("whole", two_sided())
        orders = two_sided().add(3, "B", 1, 900).add(4, "B", 100, 1001)
        rows = self.merge(whole, self.record("stale", orders, [5]), "--as=quotes", "--allow-loss")
        self.assertEqual(brief(rows)[-1], "10.01 100 10.02 200 gap|stale")

    def test_consecutive_pieces_of_a_recording_are_not_copies(self):
        orders = two_sided().add(3, "B", 100, 1001).add(4, "S", 100, 1002).delete(1).delete(2)
        whole = self.finish("merge", self.record("day", orders, [5]), "--as=quotes", status=3).out
        head, *lines = whole.splitlines(keepends=True)
        for cut in range(1, len(lines)):
            pieces = {"1.csv": lines[:cut], "2.csv": lines[cut:]}
            names = [self.write(name, head + "".join(rows)) for name, rows in pieces.items()]
            self.assertEqual(self.finish("merge", *names, "--as=quotes").out, whole)

    def test_a_venue_stays_in_while_either_of_its_inputs_goes_on(self):
        orders = two_sided()
        inputs = self.day_file(orders), self.capture("XBOS", longer(10))
        rest = self.capture("XPSX", orders.wait(20).add(3, "B", 100, 900))
        for order in ((*inputs, rest), (rest, *inputs)):
            self.assertEqual(best(self.merge(*order, "--as=nbbo"))[1:], BOTH[:1])

    def test_recorded_nbbos_that_overlap_and_differ_are_noted(self):
        def recorded(name, *rows):
            head = "ts_event,symbol,bid,bid_size,bid_venue,ask,ask_size,ask_venue\n"
            text = "".join(f"{OPEN + n},IBM,{bid},100,XNYS,11,100,XNYS\n" for n, bid in rows)
            return self.write(name, head + text)

        first = recorded("a.csv", (1, 10), (3, 9))
        for other, is_noted in (((2, 8), True), ((4, 8), False)):
            run = self.finish("merge", first, recorded("b.csv", other), "--as=nbbo")
            self.assertEqual("overlap in time" in run.err, is_noted)

    def test_recorded_odd_lots_are_noted(self):
        feed = self.capture("XPSX", two_sided().add(3, "B", 5, 1001))
        for top, is_noted in (("best", True), ("round-lot", False)):
            self.merge(feed, "--as=quotes", "--top", top, "-o", f"{top}.tape")
            run = self.finish("merge", f"{top}.tape", "--as=nbbo")
            self.assertEqual("top round-lot" in run.err, is_noted, run.err)

    def test_books_that_a_gap_left_stale_are_noted(self):
        feed = self.capture("XPSX", two_sided().delete(1).add(3, "S", 100, 1001), [5])
        self.assertIn("out of the NBBO", self.finish("merge", feed, "--as=nbbo", status=3).err)

    def test_a_tape_of_two_days_shows_the_second_days_book_alone(self):
        head = "ts_event,ts_recv,venue,symbol,side,price,size,seq,flags\n"
        days = (OPEN, 10, 9), (OPEN + 24 * 3600 * SECOND, 8, 2)
        rows = "".join(f"{time},,XPSX,IBM,B,{bid},100,{seq},last\n" for time, bid, seq in days)
        shown = self.finish("book", self.write("levels.csv", head + rows), "--symbol=IBM").out
        self.assertEqual([line.split() for line in shown.splitlines()[2:]], [["100", "8.00"]])
