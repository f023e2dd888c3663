"""A distant link to a nats-server: a proxy on loopback that delays answers and counts batches."""

import contextlib
import queue
import re
import socket
import threading
import time

SEVERAL = 4


def frames(connection):
    """Each is the words of a protocol line, and the payload that follows with its line end."""
    with contextlib.suppress(OSError), connection.makefile("rb") as lines:
        while (line := lines.readline()).endswith(b"\r\n"):
            words = line[:-2].split(b" ")
            size = int(words[-1]) + 2 if words[0] in (b"PUB", b"HPUB", b"MSG", b"HMSG") else 0
            if len(payload := lines.read(size)) < size:
                return
            yield words, payload


class Link:
    """Every answer of the server's is held for `delay` seconds."""

    def __init__(self, server, delay=0.02):
        self.server, self.delay = server, delay
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.address = f"127.0.0.1:{self.listener.getsockname()[1]}"
        self.mended_at = 0.0
        self.lock = threading.Lock()
        self.unanswered = {}  # From a reply subject to its batch.
        self.most_in_flight = self.conditions = self.out_of_turn = self.passed = 0
        self.intercept = lambda _in_flight: False
        threading.Thread(target=self.accept, daemon=True).start()

    def once_several_are_in_flight(self, action=lambda: None, *, loses=False):
        """Acts as the fourth comes, while no answer passes. With `loses`, that message is lost."""

        def intercept(in_flight):
            if in_flight < SEVERAL:
                return False
            self.intercept = lambda _in_flight: False
            action()
            return loses

        self.intercept = intercept

    def cut(self, seconds):
        """The answers that it holds are lost, and the next connection waits."""
        self.mended_at = time.monotonic() + seconds
        self.client.shutdown(socket.SHUT_RDWR)

    def close(self):
        self.listener.shutdown(socket.SHUT_RDWR)
        self.listener.close()

    def accept(self):
        with contextlib.suppress(OSError):
            while True:
                self.client = self.listener.accept()[0]
                threading.Thread(target=self.serve, args=[self.client], daemon=True).start()

    def serve(self, client):
        time.sleep(max(self.mended_at - time.monotonic(), 0))
        place = "127.0.0.1", self.server.port
        with contextlib.suppress(OSError), client, socket.create_connection(place) as server:
            for end in client, server:
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            held: queue.SimpleQueue[tuple[float, list[bytes], bytes] | None] = queue.SimpleQueue()
            threading.Thread(target=self.hold_answers, args=[server, held], daemon=True).start()
            threading.Thread(target=self.pass_requests, args=[client, server], daemon=True).start()
            while answer := held.get():
                due, words, payload = answer
                time.sleep(max(due - time.monotonic(), 0))
                with self.lock:
                    if words[0] in (b"MSG", b"HMSG"):
                        self.unanswered.pop(words[1], None)
                    self.out_of_turn += b"wrong last sequence" in payload
                client.sendall(b" ".join(words) + b"\r\n" + payload)
            client.shutdown(socket.SHUT_RDWR)

    def pass_requests(self, client, server):
        with contextlib.suppress(OSError):
            for words, payload in frames(client):
                if batch := re.search(rb"Nats-Msg-Id: (\w+-\d+)-", payload):
                    with self.lock:
                        self.unanswered[words[2]] = batch.group(1)
                        in_flight = len(set(self.unanswered.values()))
                        self.most_in_flight = max(self.most_in_flight, in_flight)
                        self.conditions += b"Nats-Expected-" in payload
                        if self.intercept(in_flight):
                            continue
                        self.passed += 1
                server.sendall(b" ".join(words) + b"\r\n" + payload)
            server.shutdown(socket.SHUT_RDWR)

    def hold_answers(self, server, held):
        for words, payload in frames(server):
            held.put((time.monotonic() + self.delay, words, payload))
        held.put(None)
