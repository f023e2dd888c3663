"""The times of vendors' tables, as rows and as trades."""

import os

from tables import OPEN, TableTest

from rig import eventually

NANOS = OPEN * 10**9


class FinerTimes(TableTest):
    def test_a_finer_column_beats_whole_seconds(self):
        for name, whole in [("time", OPEN), ("time", "2026-03-09 13:30:00")]:
            for fine in ["time_msc", "timestamp"]:
                self.write(
                    f"{name},{fine},price,id", f"{whole},{OPEN}900,1,b", f"{whole},{OPEN}100,1,a"
                )
                self.assertEqual(self.row_ids("a.csv"), "ab")
                self.assertIn(f"taken from '{fine}', not from 'time'", self.last.err)
                self.assertEqual(self.clocks(), ["13:30:00.1", "13:30:00.9"])
                self.assertEqual(self.row_ids("a.csv,time=time"), "ba")

    def test_the_time_of_something_else_does_not(self):
        self.write("time,order_time,recv_time,price", f"{OPEN + 1},{OPEN}900,{OPEN + 1}900,1")
        self.assertEqual(self.clocks(), ["13:30:01"])

    def test_two_finer_columns_stop_the_run(self):
        self.write("time,time_ms,time_us,price", f"{OPEN},{OPEN}900,{OPEN}100000,1")
        self.refuses("'time_ms', 'time_us'.*time=COLUMN")

    def test_a_part_of_a_second_is_added(self):
        for name, parts in [("UpdateMillisec", (500, 20)), ("nanos", (5 * 10**8, 2 * 10**7))]:
            rows = [
                f"20260309,21:00:01,{part},1,{id_}" for part, id_ in zip(parts, "ba", strict=True)
            ]
            self.write(f"date,time,{name},price,id", *rows)
            self.assertEqual(self.row_ids("a.csv"), "ab")
            self.assertEqual(self.clocks(), ["21:00:01.02", "21:00:01.5"])

    def test_the_half_of_the_day_is_never_dropped(self):
        self.write("date,time,AM/PM,price", "20260309,01:30:00,PM,1")
        self.refuses("AM and PM are in 'AM/PM'")

    def test_a_part_that_is_no_part_is_a_bad_row(self):
        self.write("time,ms,price", f"{OPEN},1,1", f"{OPEN},2,1", f"{OPEN},1000,1")
        self.refuses("line 4: .*'1000' is not a part of a second")


class ZeroTimes(TableTest):
    HEADER = "participant_timestamp,sip_timestamp,trf_timestamp,price,id"

    def test_zero_gives_way_to_the_next_column(self):
        for zeros in [1, 5, 300]:
            late = [f"0,{NANOS + 3},0,3,c"] * zeros
            self.write(self.HEADER, *late, f"{NANOS + 1},{NANOS + 9},0,1,a", f"0,{NANOS + 2},0,2,b")
            for options in ["", ",unit=ns", ",time=participant_timestamp"]:
                with self.subTest(zeros=zeros, options=options):
                    self.assertEqual(self.row_ids("a.csv" + options), "ab" + "c" * zeros)
                    self.assertIn("is 0, the time is taken from 'sip_timestamp'", self.last.err)
                    self.assertEqual(
                        self.clocks("a.csv" + options)[:3],
                        [f"13:30:00.00000000{nanos}" for nanos in (1, 2, 3)],
                    )

    def test_a_bound_takes_its_date_from_that_column(self):
        self.write(self.HEADER, f"0,{NANOS - 1},0,1,a", f"0,{NANOS},0,1,b")
        self.assertEqual(self.row_ids("a.csv", "--from", "13:30"), "b")

    def test_no_trade_is_dated_1970(self):
        self.write("time,price", f"{OPEN},1", "0,2")
        self.refuses("line 3: .*the time is 0")
        self.write(self.HEADER, f"{NANOS},{NANOS},0,1,a", "0,0,0,1,b")
        self.refuses("line 3: .*the time is 0")

    def test_a_receive_time_of_zero_is_unknown(self):
        self.write(self.HEADER, f"{NANOS},0,0,1,a", f"{NANOS},{NANOS},0,1,b")
        self.assertEqual(self.trades("ts_recv"), ["", "2026-03-09T13:30:00.000000000Z"])

    def test_a_clock_time_of_zero_is_midnight(self):
        self.write("date,time,recv_time,price", f"20260309,000000000,{NANOS},1")
        self.assertEqual(self.trades("ts_event"), ["2026-03-09T00:00:00.000000000Z"])


class Forms(TableTest):
    def write_times(self, *times):
        self.write("date,time,price", *(f"20260309,{time},1" for time in times))

    def test_padded_digits_keep_their_zeros(self):
        for times, expected in [
            (["000000123", "000102500"], ["00:00:00.123", "00:01:02.5"]),
            (["000000004", "000000175"], ["00:00:00.004", "00:00:00.175"]),
            (["000001000002"], ["00:00:01.000002"]),
            (["000000123456789"], ["00:00:00.123456789"]),
            (["000001773063000"], ["00:00:01.773063"]),
            (["000101"], ["00:01:01"]),
        ]:
            self.write_times(*times)
            self.assertEqual(self.clocks(), expected)

    def test_clock_names_the_digits(self):
        for time, clock, expected in [
            ("1251", "HHMMSSmmm", "00:00:01.251"),
            ("00000112", "HHMMSSff", "00:00:01.12"),
            ("931", "HHMM", "09:31:00"),
        ]:
            self.write_times(time)
            self.refuses("unit=.*clock=")
            self.assertEqual(self.clocks(f"a.csv,clock={clock}"), [expected])
        self.refuses("not a form such as", "a.csv,clock=MMSS", status=2)
        self.refuses("Give one of them", "a.csv,clock=HHMM,unit=s", status=2)

    def test_such_digits_need_a_date_only_as_trades(self):
        self.write("time,price,id", "1251,1,b", "999,1,a")
        self.assertEqual(self.row_ids("a.csv,clock=HHMMSSmmm"), "ab")
        self.refuses("needs a date", "a.csv,clock=HHMMSSmmm")

    def test_ten_millionths_may_follow_a_space(self):
        self.write("20260309 133001 1230000;5800.25;2", "20260309 133001 0000001;5800.5;1")
        self.assertEqual(
            self.clocks("a.csv,columns=time:price:size"), ["13:30:01.0000001", "13:30:01.123"]
        )

    def test_a_time_may_name_its_zone(self):
        self.write(
            "time,price",
            "20260309 09:30:01 US/Eastern,1",
            "20260309 09:30:02 US/Eastern,1",
            "20260309 09:30:03 US/Central,1",
            "20260306  09:30:04 US/Eastern,1",
        )
        self.assertEqual(self.clocks(), ["14:30:04", "13:30:01", "13:30:02", "14:30:03"])
        self.assertNotIn("UTC", self.last.err)
        self.write("time,price", "20260309 09:30:01 US/Nowhere,1")
        self.refuses("a zone that is not known")
        self.write("time,price", "20261101 01:30:00 US/Eastern,1")
        self.refuses("came twice in US/Eastern")


class Zones(TableTest):
    def setUp(self):
        super().setUp()
        self.write("time,price,id", "2026-03-09 12:00:01,1,b")

    def test_alone_they_are_utc_with_a_note(self):
        for records in ["rows", "trades"]:
            run = self.merge("a.csv", "a.csv", "--as", records)
            self.assertRegex(run.err, "'time' name no zone, and are read as UTC.*tz=")
            self.assertNotIn("zone", self.merge("a.csv,tz=UTC", "--as", records).err)

    def test_beside_times_that_have_a_zone_they_stop_the_run(self):
        for time, options in [
            (OPEN, ""),
            ("2026-03-09T09:30:00-04:00", ""),
            ("2026-03-09 09:30:00", ",tz=America/New_York"),
        ]:
            self.write("time,price,id", f"{time},1,a", name="b.csv")
            for inputs in [("a.csv", "b.csv" + options), ("b.csv" + options, "a.csv")]:
                for records in ["rows", "trades"]:
                    self.refuses("a.csv: line 2: .*no zone.*b.csv.*tz=", *inputs, records=records)
            self.assertEqual(self.row_ids("a.csv,tz=America/New_York", "b.csv" + options), "ab")

    def test_so_do_times_with_and_without_a_zone_in_one_table(self):
        self.write("time,price", "2026-03-09T09:30:00-04:00,1", "2026-03-09T09:31:00,2")
        self.refuses("a.csv: .*its other rows.*tz=")
        self.assertEqual(self.clocks("a.csv,tz=-04:00"), ["13:30:00", "13:31:00"])

    def test_an_exchanges_format_has_a_zone(self):
        self.write("DATE,TIME_M,SYM_ROOT,PRICE", "20260309,9:30:01,IBM,1", name="wrds.csv")
        self.merge("wrds.csv", "-o", "day.tape")
        for other in ["wrds.csv", "day.tape"]:
            self.refuses(f"a.csv: .*{other}.*tz=", other, "a.csv")
            self.assertEqual(self.clocks("a.csv,tz=-04:00", other), ["13:30:01", "16:00:01"])
        self.start("inspect", "a.csv", "day.tape").end()

    def test_a_pipe_that_starts_late_is_checked_too(self):
        os.mkfifo(self.folder / "pipe")
        run = self.start("merge", "a.csv", "pipe", "--max-hold", "10ms")
        with (self.folder / "pipe").open("w") as pipe:
            eventually(lambda: run.rows())
            pipe.write(f"time,price,id\n{OPEN},1,a\n")
        self.assertRegex(run.end(1).err, "a.csv: .*no zone.*pipe.*tz=")

    def test_a_columns_name_may_give_the_zone(self):
        self.write("time,price", f"{OPEN + 1},1", name="b.csv")
        self.write("Time (UTC),price", "2026-03-09 12:00:01,1")
        self.assertEqual(self.clocks("a.csv", "b.csv"), ["12:00:01", "13:30:01"])
        self.write("Time (CT),price", "2026-03-09 12:00:01,1")
        self.refuses("seems to name a zone.*tz=")
        self.assertEqual(self.clocks("a.csv,tz=America/Chicago"), ["17:00:01"])

    def test_a_bound_is_in_the_offset_of_the_first_input(self):
        for zone in ["-04:00", " America/New_York"]:
            times = zip(["09:29", "09:30", "13:30", "20:30"], "abcd", strict=True)
            self.write("time,price,id", *(f"2026-03-09T{at}{zone},1,{id_}" for at, id_ in times))
            self.assertEqual(self.row_ids("a.csv", "--from", "09:30", "--to", "16:00"), "bc")
            self.assertEqual(self.clocks("a.csv", "--to", "09:30"), ["13:29:00"])
            self.assertEqual(self.row_ids("a.csv", "--where", "time >= '13:30'"), "cd")
            self.assertEqual(self.row_ids("a.csv", "--to", "17:00", "--tz", "UTC"), "ab")
            self.assertEqual(self.row_ids("a.csv,tz=UTC", "--to", "17:00"), "ab")
