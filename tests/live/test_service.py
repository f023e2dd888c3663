"""A handler as a service: what it tells systemd, its log, `check`, and examples/service.

It makes interfaces, so it runs only under in_namespace.
"""

import contextlib
import ctypes
import datetime
import os
import re
import shutil
import socket
import subprocess
import time
import urllib.request
from pathlib import Path

from rig import ANY_PORT, ITCH, TAPELINE, LiveTest, eventually, packet, trade

SERVICE = Path(__file__).resolve().parents[2] / "examples/service"
FEED = f"{ANY_PORT},{ITCH}"


def setUpModule():
    addresses = subprocess.check_output(["ip", "-brief", "address", "show", "up"], text=True)
    assert len(addresses.splitlines()) == 1, "run this through in_namespace"
    for command in (
        "link add eth1 type veth peer name eth2",
        "address add 192.0.2.1/24 dev eth1",
        "link set eth1 up",
        "link set eth2 up",
    ):
        subprocess.run(["ip", *command.split()], check=True)


@contextlib.contextmanager
def frozen(run, name):
    """Stops one thread of a run, as a debugger would."""
    tasks = Path(f"/proc/{run.process.pid}/task").iterdir()
    [task] = [task for task in tasks if (task / "comm").read_text().startswith(name)]
    ptrace = ctypes.CDLL(None, use_errno=True).ptrace
    seize, interrupt, detach, any_thread = 0x4206, 0x4207, 17, 0x40000000
    for request in seize, interrupt:
        assert ptrace(request, int(task.name), None, None) == 0, os.strerror(ctypes.get_errno())
    os.waitpid(int(task.name), any_thread)
    try:
        yield
    finally:
        ptrace(detach, int(task.name), None, None)


class Systemd(LiveTest):
    def setUp(self):
        super().setUp()
        self.manager = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
        self.addCleanup(self.manager.close)
        self.manager.bind(str(self.folder / "notify"))
        self.manager.settimeout(60)

    def supervise(self, *arguments, **variables):
        variables["NOTIFY_SOCKET"] = str(self.folder / "notify")
        return self.start("merge", *arguments, environment=variables)

    def heard(self):
        return self.manager.recv(100).decode()

    def heard_within(self, seconds):
        time.sleep(seconds)
        self.manager.settimeout(0)
        states = []
        with contextlib.suppress(BlockingIOError):
            while True:
                states.append(self.heard())
        self.manager.settimeout(60)
        return states

    def test_it_is_ready_once_it_listens_and_stopping_as_it_drains(self):
        run = self.supervise(FEED)
        self.assertEqual(self.heard(), "READY=1")
        self.assertIn("listening", run.err)
        self.send(run.ports()[0], packet(1, trade(1)))
        self.assertEqual(self.heard_within(0.2), [])
        self.assertEqual(run.drain().ids(), [1])
        self.assertEqual(self.heard_within(0), ["STOPPING=1"])

    def test_a_run_that_cannot_listen_is_never_ready(self):
        self.supervise(f"{FEED},iface=none").end(1)
        self.assertEqual(self.heard_within(0), [])

    def test_only_a_stuck_live_thread_misses_the_watchdog(self):
        outputs = "-o", f"shm://{self.name}", "-o", "day.tape"
        run = self.supervise(FEED, f"{FEED},clock_offset=1ns", *outputs, WATCHDOG_USEC="200000")
        self.assertEqual([self.heard() for _ in range(4)], ["READY=1"] + ["WATCHDOG=1"] * 3)
        with frozen(run, "tl-out"):
            self.heard_within(0.1)
            self.assertEqual([self.heard() for _ in range(3)], ["WATCHDOG=1"] * 3)
        with frozen(run, "tl-merge"):
            # One more may be owed for the steps before it stuck.
            self.heard_within(0)
            self.assertLessEqual(len(self.heard_within(0.8)), 2)
            self.assertEqual(self.heard_within(0.4), [])
        self.assertEqual(self.heard(), "WATCHDOG=1")

    def test_a_socket_that_is_not_there_is_reported_once(self):
        lost = {"NOTIFY_SOCKET": str(self.folder / "none")}
        run = self.start("merge", FEED, "--duration", "100ms", environment=lost).end()
        self.assertEqual(run.err.count("systemd cannot be notified"), 1)


class Log(LiveTest):
    def troubled_run(self, *flags):
        """It has a gap, a feed that dies and an output that fails."""
        outputs = "-o", "day.tape", "-o", "none/day.csv"
        run = self.start("merge", f"{FEED},silence=200ms", *outputs, *flags)
        self.send(run.ports()[0], packet(1, trade(1)), packet(3, trade(3)))
        run.says("lost messages")
        run.says("is down")
        return run.drain(3).err.splitlines()

    def assert_levels(self, lines, info, warning, error):
        for text, level in (
            ("listening on", info),
            ("is up.", info),
            ("lost messages 2 to 2", warning),
            ("is down", warning),
            ("The run goes on", error),
            ("= out", info),
        ):
            self.assertRegex(next(line for line in lines if text in line), f"^{level}")

    def test_timed_lines_have_utc_and_a_level(self):
        lines = self.troubled_run("--log", "timed")
        self.assert_levels(lines, r"\S+ info: ", r"\S+ warning: ", r"\S+ error: ")
        for line in lines:
            when = datetime.datetime.strptime(line.split()[0], "%Y-%m-%dT%H:%M:%S.%f%z")
            self.assertAlmostEqual(when.timestamp(), time.time(), delta=120)

    def test_the_journal_gets_priorities(self):
        self.assert_levels(self.troubled_run("--log", "journal"), "<6>", "<4>", "<3>")

    def test_the_default_is_plain_unless_standard_error_is_the_journal(self):
        def first_word(stream, *flags):
            with (self.folder / "log").open("w") as log:
                status = os.fstat(log.fileno())
                variables = {"JOURNAL_STREAM": stream.format(status.st_dev, status.st_ino)}
                command = [TAPELINE, "run", "none.toml", *flags]
                subprocess.run(command, stderr=log, env=os.environ | variables, check=False)
            return (self.folder / "log").read_text().split()[0]

        self.assertEqual(first_word("{}:{}"), "<3>none.toml:")
        self.assertEqual(first_word("{}:{}0"), "tapeline:")
        self.assertEqual(first_word("{}:{}", "--log", "plain"), "tapeline:")
        self.assertIn("timed", self.finish("merge", FEED, "--log", "json", status=2).err)


class Check(LiveTest):
    def write_job(self, *inputs, to="day-{n}.tape", job="", merge=""):
        (self.folder / "job.toml").write_text(
            f'[job]\n{job}\n[operator.feeds]\nkind = "source"\nfrom = {list(inputs)}\n'
            f'[operator.tape]\nkind = "merge"\ninputs = ["feeds"]\n{merge}\n'
            f'[operator.out]\nkind = "sink"\ninputs = ["tape"]\nto = "{to}"\n'
        )

    def test_it_refuses_what_run_refuses_in_the_same_words(self):
        pillar = f"{ANY_PORT},feed=pillar"
        (self.folder / "folder.csv").mkdir()
        (self.folder / "old.tape").touch()
        for status, feed, keys in (
            (2, FEED, {"job": "colour = 1"}),
            (2, f"{FEED},colour=1", {}),
            (2, FEED, {"job": "cpus = [1000]"}),
            (2, FEED, {"job": "resume = true", "to": "day.csv"}),
            (2, FEED, {"to": "old.tape"}),
            (2, FEED, {"merge": 'group_by = "colour"'}),
            (2, FEED, {"merge": 'key = "price"'}),
            (1, f"{FEED},iface=none", {}),
            (1, f"udp://198.51.100.1:26477,{ITCH}", {}),
            (1, f"{FEED},recover=198.51.100.1:26478", {}),
            (1, f"{pillar},symbol_map=none.txt", {}),
            (1, "none.csv", {}),
            (1, FEED, {"to": "none/day-{n}.tape"}),
            (1, FEED, {"to": "old.tape/day-{n}.tape"}),
            (1, FEED, {"to": "folder.csv"}),
            (1, FEED, {"job": 'metrics = "198.51.100.1:9100"'}),
        ):
            with self.subTest(feed=feed, **keys):
                self.write_job(feed, **keys)
                said = self.finish("check", "job.toml", status=status).err.splitlines()[0]
                self.assertIn(said, self.finish("run", "job.toml", status=status).err)

    def test_it_lists_each_fault_of_the_host_once(self):
        (self.folder / "bad.txt").write_text("not NYSE's\n")
        rest = "feed=pillar,venue=XNYS,iface=none,symbol_map=bad.txt"
        self.write_job(
            f"udp://233.252.0.1:1101,{rest}",
            f"udp://233.252.0.2:1102,{rest}",
            "udp://233.252.0.3:1103",
            "udp://127.0.0.1:1104,line_b=127.0.0.1:1105",
            "udp://127.0.0.1:1106,line_b=127.0.0.1:1105",
            to="nats://127.0.0.1:4222/tape,token_file=token.txt",
        )
        lines = self.finish("check", "job.toml", status=1).err.splitlines()
        expected = "no interface 'none'", "bad.txt", "add a route", "twice", "token.txt", "5 faults"
        for line, text in zip(lines, expected, strict=True):
            self.assertIn(text, line)

    def test_a_folder_that_its_user_cannot_write_to_is_a_fault(self):
        (self.folder / "locked").mkdir(0o500)
        self.write_job(FEED, to="locked/day-{n}.tape")
        command = ["setpriv", "--bounding-set=-all", "--inh-caps=-all", TAPELINE, "check"]
        run = subprocess.run([*command, self.folder / "job.toml"], capture_output=True, check=False)
        self.assertEqual(run.returncode, 1)
        self.assertIn(b"locked/day-1.tape: cannot write: Permission denied", run.stderr)

    def test_it_passes_beside_the_running_job_and_says_what_that_holds(self):
        feed = f"udp://127.0.0.1:26477,{ITCH}"
        self.write_job(feed, to=f"shm://{self.name}", job='metrics = "127.0.0.1:9101"')
        self.assertNotIn("in use", self.finish("check", "job.toml").err)
        run = self.start("run", "job.toml")
        run.ports()
        self.assertEqual(self.finish("check", "job.toml").err.count("it is in use"), 2)
        run.drain()


class Examples(LiveTest):
    def test_the_site_passes_the_check_starts_and_serves_what_the_alerts_name(self):
        self.generate("--events", "1000")
        shutil.copy(self.folder / "nyse_symbols.txt", self.folder / "arca_symbols.txt")
        for venue in ("nyse", "psx", "iex"):
            (self.folder / f"{venue}.login").write_text(
                "source_id=A\nuser=a\npassword=b\ntoken=c\n"
            )
        state = self.folder / "state"
        state.mkdir()
        job = (SERVICE / "site.toml").read_text().replace("/var/lib/tapeline/site", str(state))
        (self.folder / "site.toml").write_text(job.replace("shm://tape", f"shm://{self.name}"))

        self.assertIn("no fault", self.finish("check", "site.toml").out)
        self.assertEqual([*state.iterdir(), *Path("/dev/shm").glob(f"*{self.name}*")], [])

        run = self.start("run", "site.toml")
        self.assertEqual(len(run.ports()), 52)
        alerts = (SERVICE / "alerts.yml").read_text()
        named = set(re.findall(r"tapeline_\w+", alerts))
        self.assertGreater(len(named), 5)

        def metrics():
            direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
            with direct.open("http://127.0.0.1:9100/metrics") as page:
                return page.read().decode()

        eventually(lambda: re.search(r"^tapeline_thread_cpu", metrics(), re.M))
        eventually(lambda: not re.search(r"^tapeline_operator_up.* 0$", metrics(), re.M))
        self.assertEqual(named - set(re.findall(r"^(\w+)\{", metrics(), re.M)), set())
        run.drain()
        self.assertRegex(
            " ".join(sorted(path.name for path in state.iterdir())),
            r"^day-[\d-]+-1\.tape raw-[\d-]+-1\.pcap\.zst$",
        )

    def test_systemd_accepts_the_unit(self):
        # It looks for the command, which is not installed.
        unit = (SERVICE / "tapeline@.service").read_text()
        path = self.folder / "tapeline@site.service"
        path.write_text(re.sub(r"(?m)^(Exec\w+)=tapeline ", rf"\1={TAPELINE} ", unit))
        command = ["systemd-analyze", "verify", "--recursive-errors=no", str(path)]
        verdict = subprocess.run(command, capture_output=True, text=True, check=False)
        # An unknown key or a bad value is only a message.
        self.assertEqual((verdict.returncode, verdict.stderr), (0, ""))

    def test_prometheus_accepts_the_alerts(self):
        if not shutil.which("promtool"):
            self.skipTest("promtool is not installed")
        subprocess.run(["promtool", "check", "rules", SERVICE / "alerts.yml"], check=True)
