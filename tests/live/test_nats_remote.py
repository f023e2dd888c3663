"""Secrets and a broker on another host, which is a second address in the test's own namespace."""

import contextlib
import os
import socket
import subprocess
from unittest import mock

from test_nats import SECRET, NatsTest, certify
from test_nats import setUpModule as require_nats

REMOTE = "192.0.2.7"
IDENTITIES = {
    f"user: me, password: {SECRET}": {"NATS_USER": "me", "NATS_PASSWORD": SECRET},
    f"token: {SECRET}": {"NATS_TOKEN": SECRET},
}


def setUpModule():
    assert socket.if_nameindex() == [(1, "lo")], "run it through in_namespace"
    require_nats()
    subprocess.run(["ip", "address", "add", f"{REMOTE}/32", "dev", "lo"], check=True)


class Secrets(NatsTest):
    def setUp(self):
        super().setUp()
        self.table("t.csv", 100)

    def test_a_secret_is_not_sent_to_a_server_without_tls(self):
        greeting = b'INFO {"max_payload":1048576,"auth_required":true}\r\n'
        for environment in IDENTITIES.values():
            for arguments in ("merge",), ("merge", "t.csv", "-o"):
                with socket.create_server((REMOTE, 0)) as server:
                    server.settimeout(60)
                    with mock.patch.dict(os.environ, environment):
                        run = self.start(*arguments, f"nats://{REMOTE}:{server.getsockname()[1]}/t")
                    # Whatever was sent before a reset would be received before it.
                    with server.accept()[0] as client, contextlib.suppress(ConnectionResetError):
                        client.sendall(greeting)
                        self.assertEqual(client.recv(4096), b"")
                self.assertIn("add ,tls=false", run.end(1).err)

    def test_it_is_sent_over_tls_or_when_tls_is_turned_off(self):
        tls = f"tls {{ {certify(self.folder, 'server', f'IP:{REMOTE}')}, timeout: 30 }}"
        trusted = {"SSL_CERT_FILE": str(self.folder / "server.pem")}
        for identity, environment in IDENTITIES.items():
            with mock.patch.dict(os.environ, environment):
                self.serve(f"authorization {{ {identity} }}", host=REMOTE)
                sent = self.send_table("tape,tls=false")
                self.assertEqual(self.finish("merge", self.url("tape,tls=false")).out, sent.out)

                self.serve(f"authorization {{ {identity} }}\n{tls}", host=REMOTE)
                self.fails("TLS failed", "merge", self.url())
                with mock.patch.dict(os.environ, trusted):
                    sent = self.send_table()
                    self.assertEqual(self.finish("merge", self.url()).out, sent.out)

    def test_a_client_with_no_secret_needs_no_tls(self):
        self.serve(host=REMOTE)
        sent = self.send_table()
        self.assertEqual(self.finish("merge", self.url()).out, sent.out)

    def test_a_failover_from_this_host_does_not_take_it_to_another(self):
        with socket.create_server((REMOTE, 0)) as other:
            other.setblocking(False)  # noqa: FBT003
            advertised = f"{REMOTE}:{other.getsockname()[1]}"
            with socket.create_server(("127.0.0.1", 0)) as local:
                local.settimeout(60)
                url = f"nats://127.0.0.1:{local.getsockname()[1]}/t,timeout=1s"
                with mock.patch.dict(os.environ, {"NATS_TOKEN": SECRET}):
                    run = self.start("merge", url)
                with local.accept()[0] as client, client.makefile("rb") as lines:
                    client.sendall(
                        f'INFO {{"max_payload":4096,"connect_urls":["{advertised}"]}}\r\n'.encode()
                    )
                    self.assertIn(SECRET.encode(), lines.readline())
                    lines.readline()
                    client.sendall(b"PONG\r\n")
                    lines.readline()
            self.assertIn("gave up", run.end(1).err)
            self.assertRaises(BlockingIOError, other.accept)
