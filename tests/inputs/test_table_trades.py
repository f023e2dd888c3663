"""Which of a vendor's rows are trades, and which columns give their fields."""

from tables import OPEN, TableTest


class RowKinds(TableTest):
    def write_kinds(self, *kinds, column="type", time="time"):
        """The price of each row is its place, from 1."""
        rows = [f"{OPEN + row},{kind},{row},5" for row, kind in enumerate(kinds, 1)]
        self.write(f"{time},{column},price,size", *rows)

    def test_words_decide_what_a_row_is(self):
        for column, kinds, expected in [
            ("Type", ["ASK", "BID", "TRADE", "BEST_ASK"], ["3 trade"]),
            ("EventType", ["TRADE NB", "QUOTE BID NB", "TRADE CANCELLED"], ["1 trade", "3 cancel"]),
            ("Type", ["Auction", "Mkt. Condition", "Correction"], ["1 cross", "3 correction"]),
            ("type", ["open", "match", "done", "received", "change"], ["2 trade"]),
            ("action", ["created", "deleted"], []),
            ("kind", ["", "bust", "cancel"], ["1 trade", "2 cancel", "3 cancel"]),
            ("action", ["cancel", "add", "fill", "trade_cancel"], ["3 trade", "4 cancel"]),
        ]:
            with self.subTest(kinds):
                self.write_kinds(*kinds, column=column)
                self.assertEqual(self.trades("price kind"), expected)
                filtered = len(kinds) - len(expected)
                self.assertIn(f"filtered {filtered} ", self.last.err)
                self.assertEqual("quotes or orders" in self.last.err, filtered > 0)

    def test_only_the_t_of_databentos_actions_is_a_trade(self):
        self.write_kinds(*"ATFCMR", column="action", time="ts_event")
        self.assertEqual(self.trades("price kind"), ["2 trade"])
        self.write_kinds(*"TC", column="action")
        self.refuses("line 3: .*'C' is not a kind of row.*where=")

    def test_a_condition_on_another_column_does_not_vouch_for_a_kind(self):
        self.write_kinds("trade", "X")
        self.refuses("'X' is not a kind of row", "a.csv,where=price>0")

    def test_fixs_entry_type_is_a_kind(self):
        self.write_kinds("BID", "TRADE", column="MDEntryType")
        self.assertEqual(self.trades("price kind"), ["2 trade"])

    def test_a_value_that_is_not_understood_stops_the_run(self):
        for kind in ["4", "limit", "trade summary", "no trade", "new", "deleted", "order filled"]:
            with self.subTest(kind):
                self.write_kinds("trade", kind)
                self.refuses(f"a.csv: line 3: .*'type', '{kind}' .*,where=")

    def test_one_far_down_stops_it_too(self):
        self.write_kinds(*["trade"] * 500, "odd")
        self.refuses("line 502: .*'odd'")

    def test_where_says_which_rows_are_trades(self):
        self.write_kinds(1, 4, 3, 5)
        self.assertEqual(self.trades("price", "a.csv,where=type in (4,5),venue=X"), ["2", "4"])
        self.assertIn("in 4 = out 2 + filtered 2", self.last.err)
        self.write_kinds("bid", "cancel", "ask", column="Event Type")
        self.assertEqual(
            self.trades("price kind", "a.csv,where=`event type` != 'ask'"), ["1 trade", "2 cancel"]
        )

    def test_where_on_another_column_makes_no_quote_a_trade(self):
        self.write_kinds("trade", "quote", "trade")
        self.assertEqual(self.trades("price", "a.csv,where=price > 1"), ["3"])

    def test_where_selects_rows_and_taq_too(self):
        self.write("time,id,n", "1,a,1", "2,b,", "3,c,2")
        self.assertEqual(self.row_ids("a.csv,where=n > 1"), "c")
        self.write(
            "DATE,TIME_M,EX,SYM_ROOT,SIZE,PRICE",
            "20260309,9:30:00,N,IBM,1,2500",
            "20260309,9:30:01,D,IBM,1,2600",
        )
        self.assertEqual(self.trades("price", "a.csv,where=EX != 'D',price_scale=0.1"), ["250"])
        self.refuses("do not apply to Daily TAQ", "a.csv,side=EX", status=2)

    def test_a_bad_condition_is_explained(self):
        self.write_kinds("trade")
        self.refuses("a.csv: where=: ", "a.csv,where=type =", status=2)
        self.refuses("line 1: where=: .*no field 'typo'", "a.csv,where=typo = 1")
        self.refuses("line 2: in where=, .*needs a number", "a.csv,where=type = 1")

    def test_a_correction_code_stops_the_run_until_where_reads_it(self):
        for column in ["correction", "CORR", "is_cancelled"]:
            self.write_kinds("00", "", 10, column=column)
            self.refuses(f"line 4: .*'{column}', '10' .*where=")
            self.refuses("line 4: .*where=", "a.csv,where=price > 0")
            self.assertEqual(self.trades("price", f"a.csv,where={column} = 0"), ["1"])
            advice = f"a.csv,where={column}=0 or {column} is null"
            self.assertEqual(self.trades("price", advice), ["1", "2"])

    def test_an_order_book_is_refused(self):
        self.write("time,is_snapshot,price,amount", f"{OPEN},true,9,5")
        self.refuses("order book.*'is_snapshot'.*where=")
        self.assertEqual(self.trades("price", "a.csv,where=true"), ["9"])
        self.write("time,side,price,size", f"{OPEN},ask,9,5", f"{OPEN},bid,8,0")
        self.refuses("order book.*where=")

    def test_a_snapshots_running_volume_is_no_size(self):
        self.write("time,LastPrice,Volume,Turnover,BidPrice1,AskPrice1", f"{OPEN},9,1012,9108,8,10")
        run = self.merge("a.csv", "--as", "trades")
        self.assertEqual([row["size"] for row in run.rows()], [""])
        self.assertIn("running total", run.err)
        self.assertEqual(self.trades("size", "a.csv,size=Volume"), ["1012"])

    def test_a_tick_that_only_moves_the_quote_is_filtered(self):
        self.write("time,bid,ask,last,volume", f"{OPEN},1,3,,", f"{OPEN},,,2,7", f"{OPEN},1,4,2,0")
        self.assertEqual(self.trades("price size"), ["2 7"])

    def test_a_job_file_takes_the_options(self):
        self.write_kinds(1, 4)
        self.write(
            "[operator.day]",
            'kind = "source"',
            'from = ["a.csv,where=type = 4,instrument=IBM,price_scale=100"]',
            'as = "trades"',
            "[operator.out]",
            'kind = "sink"',
            'inputs = ["day"]',
            'to = "-"',
            name="job.toml",
        )
        rows = self.start("run", "job.toml").end().rows()
        self.assertEqual([(row["symbol"], row["price"]) for row in rows], [("IBM", "200")])


class Fields(TableTest):
    def write_column(self, names, *values):
        self.write(f"time,price,{names}", *(f"{OPEN},1,{value}" for value in values))

    def test_one_line_names_the_column_behind_each_field(self):
        self.write("Date,Time,Ticker,Px,Qty,Buy/Sell,Fee", "20260309,09:30:00,IBM,1,2,BUY,3")
        self.trades("price")
        self.assertIn(
            "a.csv: its trades take ts_event from 'Date' and 'Time', symbol from 'Ticker', "
            "price from 'Px', size from 'Qty', side from 'Buy/Sell'.\n",
            self.last.err,
        )
        self.assertIn("no place for 'Fee'.", self.last.err)

    def test_a_trades_own_size_beats_a_running_volume(self):
        for name in ["last_volume", "last_quantity", "LastQty", "size"]:
            self.write_column(f"volume,{name}", "1000,4")
            self.assertEqual(self.trades("size"), ["4"])

    def test_sizes_that_compete_stop_the_run(self):
        self.write_column("Amount,Volume", "10,25")
        self.refuses("'Amount', 'Volume'.*size=COLUMN")
        self.assertEqual(self.trades("size", "a.csv,size=Amount"), ["10"])

    def test_the_side_is_the_aggressors(self):
        for names, values, options in [
            ("is_buyer_maker", ["true", "False"], ""),
            ("isBuyerMaker", ["1", "0"], ""),
            ("is_buyer_maker", ["true", "false"], ",side=is_buyer_maker"),
            ("m", ["true", "false"], ",side=m,side_of=maker"),
            ("direction", ["sell", "buy"], ""),
            ("direction", ["1", "-1"], ",side=direction,side_of=maker"),
            ("type", ["sell", "buy"], ""),
            ("Type", ["TRADE AGRESSOR ON SELL", "TRADE AGRESSOR ON BUY"], ""),
            ("side", ["buy", "sell"], ",side_of=maker"),
            ("side,aggressor", ["buy,sell", "sell,buy"], ""),
            ("side,maker_order_id,product_id", ["buy,x,A", "sell,y,A"], ""),
            ("side,type,product_id", ["buy,match,A", "sell,match,A"], ""),
            ("side,makerOrderId", ["sell,x", "buy,y"], ",side_of=taker"),
        ]:
            with self.subTest(names + options):
                self.write_column(names, *values)
                self.assertEqual(self.trades("side", "a.csv" + options), ["S", "B"])

    def test_a_side_is_not_guessed(self):
        self.write_column("direction", 1, -1)
        self.assertEqual(self.trades("side"), ["", ""])
        self.write_column("side,makerOrderId", "sell,x")
        self.refuses("side_of=")
        self.write_column("direction,Buy/Sell", "buy,sell")
        self.refuses("side=COLUMN")
        self.write_column("way", "buy", "up")
        self.refuses("line 3: .*'up' is not B, S", "a.csv,side=way")

    def test_a_sale_with_a_minus_has_its_size(self):
        self.write_column("Quantity,Buy/Sell", "-100,SELL", "100,BUY")
        self.assertEqual(self.trades("size side"), ["100 S", "100 B"])

    def test_instrument_gives_every_row_its_symbol(self):
        self.write_column("size", 1)
        self.refuses("no column 'IBM'.*instrument=", "a.csv,symbol=IBM")
        self.refuses("Give one of them", "a.csv,symbol=size,instrument=IBM", status=2)
        inputs = ["a.csv,instrument=IBM", "a.csv,instrument=AIG"]
        self.assertEqual(self.trades("symbol flags", *inputs), ["IBM ", "AIG "])
        self.assertEqual(self.trades("symbol", *inputs, "--symbols", "AIG"), ["AIG"])
        self.write_column("instrument_name", "ETH-PERPETUAL")
        self.assertEqual(self.trades("symbol"), ["ETH-PERPETUAL"])

    def test_scales_and_rounding_are_exact(self):
        for price, size, options, expected in [
            ("1821000", "300", "price_scale=1e-4", "182.1 300"),
            ("5510000000", "3", "price_scale=0.000000001,size_scale=100", "5.51 300"),
            ("65000000000000000000000", "", "price_scale=1e-18", "65000 "),
            ("1", "0.00297931", "size_scale=1e8", "1 297931"),
            ("3.3000000000000003", "0.00297931", "round=true", "3.3 0.002979"),
            ("-3.2999999999999998", "0.0000025", "round=true", "-3.3 0.000003"),
            ("15", "4e-7", "price_scale=1e-10,round=true", "0.000000002 0"),
        ]:
            with self.subTest(options):
                self.write("time,price,size", f"{OPEN},{price},{size}")
                self.assertEqual(self.trades("price size", "a.csv," + options), [expected])

    def test_digits_that_do_not_fit_name_the_options(self):
        self.write_column("size", "0.00297931")
        self.refuses("more than 6 decimal places.*round=true.*size_scale=")
        self.refuses("too large.*price_scale=", "a.csv,price_scale=1e10,round=true")
        for scale in ["2", "0", "-10", "1e19", "ten"]:
            self.refuses("not a power of ten", f"a.csv,size_scale={scale}", status=2)

    def test_our_own_csv_means_just_what_it_says(self):
        self.write(
            "ts_event,ts_recv,venue,symbol,price,size,side,kind,trade_id,seq,conditions,flags",
            f"0,{OPEN}000000000,X,A,1,-5,S,trade,1,,,",
            f"{OPEN}000000000,0,X,A,,0,B,cancel,2,,,no_price",
            f"{OPEN}000000000,{OPEN}000000001,X,A,2,1,,correction,3,,,",
        )
        run = self.merge("a.csv", "--as", "trades")
        self.assertEqual(run.out, (self.folder / "a.csv").read_text())
