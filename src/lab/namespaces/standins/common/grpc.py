"""One gRPC call at a time over HTTP/2.

etcd's JSON gateway would be less code, but it cannot work with the server certificates that
etcd-manager issued in 2019. Response headers are never decoded: a call that brings no message
has failed.
"""

import socket
import struct

_DATA, _HEADERS, _RESET, _SETTINGS, _PING, _GO_AWAY, _WINDOW_UPDATE = 0, 1, 3, 4, 6, 7, 8
_END_STREAM = _ACK = 1
_END_HEADERS = 4
_INITIAL_WINDOW_SIZE = 4
_DEFAULT_WINDOW, _OUR_WINDOW, _LARGEST_FRAME = 65535, 1 << 30, 16384


class Channel:
    def __init__(self, connection: socket.socket, scheme: str, authority: str) -> None:
        self._socket, self._reader = connection, connection.makefile("rb")
        self._scheme, self._authority = scheme, authority
        self._stream = -1
        self._connection_window = self._first_window = self._stream_window = _DEFAULT_WINDOW
        self._received, self._ended = bytearray(), False
        connection.sendall(b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n")
        self._send(_SETTINGS, 0, 0, struct.pack(">HI", _INITIAL_WINDOW_SIZE, _OUR_WINDOW))
        self._send(_WINDOW_UPDATE, 0, 0, struct.pack(">I", _OUR_WINDOW))

    def close(self) -> None:
        self._reader.close()
        self._socket.close()

    def call(self, method: str, request: bytes) -> list[bytes]:
        self._stream += 2
        self._stream_window, self._received, self._ended = self._first_window, bytearray(), False
        self._send(_HEADERS, _END_HEADERS, self._stream, self._headers(method))
        self._send_body(struct.pack(">BI", 0, len(request)) + request)
        while not self._ended:
            self._receive()
        messages, at = [], 0
        while at < len(self._received):
            end = at + 5 + int.from_bytes(self._received[at + 1 : at + 5])
            messages.append(bytes(self._received[at + 5 : end]))
            at = end
        if not messages:
            raise ConnectionError(f"rpc error: {method} was refused")
        return messages

    def _headers(self, method: str) -> bytes:
        headers = {
            ":method": "POST",
            ":scheme": self._scheme,
            ":path": method,
            ":authority": self._authority,
            "content-type": "application/grpc",
            "te": "trailers",
        }
        # HPACK's literal form, whose lengths fit one byte below 127.
        return b"".join(
            bytes([0, len(name)]) + name.encode() + bytes([len(value)]) + value.encode()
            for name, value in headers.items()
        )

    def _send_body(self, body: bytes) -> None:
        while body and not self._ended:
            room = min(self._connection_window, self._stream_window, _LARGEST_FRAME)
            if room <= 0:
                self._receive()
                continue
            part, body = body[:room], body[room:]
            self._connection_window -= len(part)
            self._stream_window -= len(part)
            self._send(_DATA, 0 if body else _END_STREAM, self._stream, part)

    def _send(self, kind: int, flags: int, stream: int, payload: bytes) -> None:
        head = len(payload).to_bytes(3) + struct.pack(">BBI", kind, flags, stream)
        self._socket.sendall(head + payload)

    def _read(self, count: int) -> bytes:
        data = self._reader.read(count)
        if len(data) < count:
            raise ConnectionError("transport is closing")
        return data

    def _receive(self) -> None:
        head = self._read(9)
        kind, flags, stream = struct.unpack(">BBI", head[3:])
        if kind > 9:
            raise ConnectionError("transport: the server does not speak HTTP/2")
        payload = self._read(int.from_bytes(head[:3]))
        ours = stream == self._stream
        if kind == _GO_AWAY or (kind == _RESET and ours):
            raise ConnectionError("transport is closing")
        if kind == _SETTINGS and not flags & _ACK:
            window = dict(struct.iter_unpack(">HI", payload)).get(_INITIAL_WINDOW_SIZE)
            if window is not None:
                self._stream_window += window - self._first_window
                self._first_window = window
            self._send(_SETTINGS, _ACK, 0, b"")
        elif kind == _PING and not flags & _ACK:
            self._send(_PING, _ACK, 0, payload)
        elif kind == _WINDOW_UPDATE and stream == 0:
            self._connection_window += int.from_bytes(payload)
        elif kind == _WINDOW_UPDATE and ours:
            self._stream_window += int.from_bytes(payload)
        elif kind in (_DATA, _HEADERS) and ours:
            self._received += payload if kind == _DATA else b""
            self._ended = bool(flags & _END_STREAM)
