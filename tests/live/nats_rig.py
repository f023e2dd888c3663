"""Real nats-server processes on loopback, and just enough of a client to look into them."""

import json
import os
import random
import shutil
import socket
import subprocess
import time

NATS_SERVER = shutil.which("nats-server", path=os.environ["PATH"] + ":/usr/sbin")
PATIENCE = 60
NO_SUITABLE_PEERS = 10005


def free_ports(count):
    """Below those that the kernel hands out, so that a server can restart on its own."""
    ports: set[int] = set()
    while len(ports) < count:
        port = random.randrange(15_000, 32_000)
        with socket.socket() as probe:
            try:
                probe.bind(("127.0.0.1", port))
            except OSError:
                continue
        ports.add(port)
    return list(ports)


class Client:
    def __init__(self, port):
        self.socket = socket.create_connection(("127.0.0.1", port), timeout=2)
        self.lines = self.socket.makefile("rb")
        self.socket.sendall(b'CONNECT {"verbose":false}\r\nSUB answer 1\r\n')

    def close(self):
        self.lines.close()
        self.socket.close()

    def ask(self, subject, body):
        self.socket.sendall(f"PUB {subject} answer {len(body)}\r\n".encode() + body + b"\r\n")
        while not (line := self.lines.readline()).startswith(b"MSG"):
            if not line:
                raise ConnectionError
        return json.loads(self.lines.read(int(line.split()[-1]) + 2))


class Server:
    def __init__(
        self, folder, settings="", *, jetstream=True, limits="", host="127.0.0.1", port=None
    ):
        self.port = port or free_ports(1)[0]
        self.address = f"{host}:{self.port}"
        self.name = f"s{self.port}"
        self.config = folder / f"{self.name}.conf"
        self.log = folder / f"{self.name}.log"
        store = f'jetstream {{ store_dir: "{folder / self.name}", limits {{ {limits} }} }}'
        store = store if jetstream else ""
        self.config.write_text(
            f'server_name: {self.name}\nlisten: "{self.address}"\n{store}\n{settings}\n'
        )
        self.start()

    def start(self):
        with self.log.open("w") as log:
            self.process = subprocess.Popen([str(NATS_SERVER), "-c", self.config], stderr=log)
        limit = time.monotonic() + PATIENCE
        while "Server is ready" not in (said := self.log.read_text()):
            assert self.process.poll() is None, said
            assert time.monotonic() < limit, said
            time.sleep(0.005)

    def kill(self):
        self.process.kill()
        self.process.wait()

    def ask(self, subject, body=b""):
        """It asks again for as long as the cluster has no leader, or one that lacks its peers."""
        limit = time.monotonic() + PATIENCE
        while True:
            client = Client(self.port)
            try:
                answer = client.ask(subject, body)
            except TimeoutError:
                answer = {"error": {"code": 503}}
            client.close()
            error = answer.get("error", {})
            if error.get("code") != 503 and error.get("err_code") != NO_SUITABLE_PEERS:
                assert "error" not in answer, answer
                return answer
            assert time.monotonic() < limit, answer
            time.sleep(0.1)

    def api(self, call, **fields):
        return self.ask(f"$JS.API.{call}", json.dumps(fields).encode() if fields else b"")


def start_cluster(folder):
    """Three servers. It returns once their leader has heard from all."""
    ports = free_ports(6)
    routes = ", ".join(f'"nats://127.0.0.1:{port}"' for port in ports[3:])
    servers: list[Server] = []
    try:
        for port, own in zip(ports[:3], ports[3:], strict=True):
            cluster = f'cluster {{ name: tapes, listen: "127.0.0.1:{own}", routes: [{routes}] }}'
            servers.append(Server(folder, cluster, port=port))
        limit = time.monotonic() + PATIENCE
        while not any("metadata leader" in server.log.read_text() for server in servers):
            assert time.monotonic() < limit, servers[0].log.read_text()
            time.sleep(0.01)
    except BaseException:
        for server in servers:
            server.kill()
        raise
    return servers
