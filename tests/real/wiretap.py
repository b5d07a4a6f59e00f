"""Passes Ethernet frames between the interfaces tap0 and tap1, and copies them to standard output.

usage: wiretap.py listen|change|replay
`change` flips one bit of one full TCP segment, and `replay` gives it the previous one's payload.
"""
import select
import socket
import struct
import sys

EVERY_PROTOCOL = 3
VICTIM = 20


def checksum(data):
    total = int.from_bytes(data + b"\0" * (len(data) % 2), "big") % 0xffff
    return struct.pack("!H", 0xffff - total)


def open_tap(name):
    tap = socket.socket(socket.AF_PACKET, socket.SOCK_RAW, 0)
    tap.bind((name, EVERY_PROTOCOL))
    return tap


def main(mode):
    taps = [open_tap("tap0"), open_tap("tap1")]
    print("ready", flush=True)
    full_segments = []
    while True:
        for tap in select.select(taps, [], [])[0]:
            frame = bytearray(tap.recv(65536))
            if frame[12:14] == b"\x08\x00" and frame[23] == socket.IPPROTO_TCP:
                start = 34 + 4 * (frame[46] >> 4)
                if len(frame) == 1514 and bytes(frame[38:42]) not in dict(full_segments):
                    full_segments.append((bytes(frame[38:42]), bytes(frame[start:])))
                    if len(full_segments) == VICTIM and mode == "change":
                        frame[-1] ^= 1
                    if len(full_segments) == VICTIM and mode == "replay":
                        frame[start:] = full_segments[-2][1]
                # The sender leaves the checksum to its adapter, and a change must pass it too.
                frame[50:52] = b"\0\0"
                length = struct.pack("!HH", socket.IPPROTO_TCP, len(frame) - 34)
                frame[50:52] = checksum(frame[26:34] + length + frame[34:])
            sys.stdout.buffer.write(frame)
            sys.stdout.buffer.flush()
            taps[1 - taps.index(tap)].send(frame)


main(sys.argv[1])
