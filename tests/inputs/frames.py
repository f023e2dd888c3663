"""The layers below a feed's transport, with real checksums: UDP, IP, Ethernet and tunnels."""

import socket
import struct
import zlib

UDP = 17
GRE = 47


def packed(host):
    return socket.inet_pton(socket.AF_INET6 if ":" in host else socket.AF_INET, host)


def source_for(host):
    return "fd00::1" if ":" in host else "10.0.0.1"


def udp(address, payload, source=None):
    host, port = address
    size = 8 + len(payload)
    head = struct.pack(">3H", 5000, port, size)
    covered = packed(source or source_for(host)) + packed(host) + struct.pack(">HH", UDP, size)
    covered += head + payload + bytes(size % 2)
    total = sum(struct.unpack(f">{len(covered) // 2}H", covered))
    while total >> 16:
        total = (total & 0xFFFF) + (total >> 16)
    return head + struct.pack(">H", ~total & 0xFFFF or 0xFFFF) + payload


def ip(host, body, protocol=UDP, source=None, piece=None):
    """`piece` is a fragment's (id, offset, whether more follow)."""
    addresses = packed(source or source_for(host)) + packed(host)
    number, offset, more = piece or (0, 0, False)
    if ":" not in host:
        place = offset // 8 | more << 13
        head = struct.pack(">BxHHHBB2x", 0x45, 20 + len(body), number, place, 64, protocol)
        return head + addresses + body
    if piece:
        body, protocol = struct.pack(">BxHI", protocol, offset | more, number) + body, 44
    return struct.pack(">IHBB", 6 << 28, len(body), protocol, 64) + addresses + body


def fragments(host, body, number, protocol=UDP, size=24):
    return [
        ip(host, body[at : at + size], protocol, piece=(number, at, at + size < len(body)))
        for at in range(0, len(body), size)
    ]


def ethernet(packet, tags=b""):
    ether_type = b"\x86\xdd" if packet[0] >> 4 == 6 else b"\x08\x00"
    return (bytes(12) + tags + ether_type + packet).ljust(60, b"\0")


def frame(address, payload, source=None):
    return ethernet(ip(address[0], udp(address, payload, source), source=source))


def with_fcs(whole):
    return whole + struct.pack("<I", zlib.crc32(whole))


def flipped(data, at, bits=1):
    changed = bytearray(data)
    changed[at] ^= bits
    return bytes(changed)
