"""As much of protobuf's wire format as etcd's API and etcd-manager's `state` need."""

from collections import defaultdict

Value = int | str | bytes


def encode(*fields: tuple[int, Value]) -> bytes:
    """Zero, false and empty values are left out, as in proto3."""
    out = b""
    for number, value in fields:
        if not value:
            continue
        if isinstance(value, int):
            out += _varint(number << 3) + _varint(value)
        else:
            data = value.encode() if isinstance(value, str) else value
            out += _varint(number << 3 | 2) + _varint(len(data)) + data
    return out


def _varint(value: int) -> bytes:
    out = bytearray()
    while value > 0x7F:
        out.append(value & 0x7F | 0x80)
        value >>= 7
    return bytes([*out, value])


class Message:
    """A decoded message. Raises ValueError for bytes that are none."""

    def __init__(self, data: bytes) -> None:
        self._data, self._at = data, 0
        self._numbers: dict[int, int] = {}
        self._blobs: defaultdict[int, list[bytes]] = defaultdict(list)
        while self._at < len(data):
            number, kind = divmod(self._read_varint(), 8)
            if kind == 0:
                self._numbers[number] = self._read_varint()
            elif kind == 2:
                self._blobs[number].append(self._read(self._read_varint()))
            else:
                raise ValueError(f"proto: illegal wireType {kind}")

    def _read(self, count: int) -> bytes:
        self._at += count
        if self._at > len(self._data):
            raise ValueError("unexpected EOF")
        return self._data[self._at - count : self._at]

    def _read_varint(self) -> int:
        value = shift = 0
        while (byte := self._read(1)[0]) > 0x7F:
            value |= (byte & 0x7F) << shift
            shift += 7
        return value | byte << shift

    def number(self, field: int) -> int:
        return self._numbers.get(field, 0)

    def blob(self, field: int) -> bytes:
        return (self._blobs[field] or [b""])[-1]

    def text(self, field: int) -> str:
        return self.blob(field).decode()

    def texts(self, field: int) -> list[str]:
        return [blob.decode() for blob in self._blobs[field]]

    def messages(self, field: int) -> list["Message"]:
        return [Message(blob) for blob in self._blobs[field]]
