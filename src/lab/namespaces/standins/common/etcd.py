"""Clients for etcd's two APIs, with one interface. Every failure is an EtcdError."""

import hashlib
import http.client
import json
import socket
import ssl
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote, urlencode, urlsplit

from .files import Json
from .grpc import Channel
from .protobuf import Message, Value, encode


class EtcdError(Exception):
    pass


@dataclass(frozen=True)
class Credentials:
    ca: Path
    cert: Path
    key: Path


@dataclass(frozen=True)
class Member:
    id: int
    name: str
    peer_urls: list[str]
    client_urls: list[str]


@dataclass(frozen=True)
class Entry:
    value: bytes
    expires: bool


class Client(ABC):
    """Keeps its connection between calls, since a handshake costs more than a call."""

    def __init__(self, url: str, credentials: Credentials | None, timeout: float) -> None:
        self.url, self._address = url, urlsplit(url)
        self._credentials, self._timeout = credentials, timeout

    @abstractmethod
    def members(self) -> list[Member]: ...

    @abstractmethod
    def set_peer_url(self, member: Member, url: str) -> None: ...

    @abstractmethod
    def entries(self, prefix: str) -> dict[str, Entry]:
        """The key `prefix` and all under it, as a quorum knows them."""

    @abstractmethod
    def put(self, key: str, value: bytes, ttl: int = 0) -> None: ...

    @abstractmethod
    def create(self, key: str, value: bytes) -> None:
        """Leaves an existing key alone."""

    def _connect(self, protocol: str) -> socket.socket:
        host = self._address.hostname
        connection = socket.create_connection((host, self._address.port or 0), self._timeout)
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        if self._address.scheme == "http":
            return connection
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.set_alpn_protocols([protocol])
        if self._credentials:
            context.load_verify_locations(self._credentials.ca)
            context.load_cert_chain(self._credentials.cert, self._credentials.key)
        return context.wrap_socket(connection, server_hostname=host)

    def _failure(self, error: Exception) -> EtcdError:
        """In the words of Go's client, which hides a failed handshake behind its deadline."""
        cause = str(error)
        if isinstance(error, ConnectionRefusedError):
            cause = f"dial tcp {self._address.netloc}: connect: connection refused"
        elif isinstance(error, TimeoutError | ssl.SSLError):
            cause = "context deadline exceeded"
        return EtcdError(f"error building etcd client for {self.url}: {cause}")


class V3(Client):
    _channel: Channel | None = None

    def _stream(self, method: str, *fields: tuple[int, Value]) -> list[Message]:
        reused = self._channel is not None
        try:
            if self._channel is None:
                address = self._address
                self._channel = Channel(self._connect("h2"), address.scheme, address.netloc)
            replies = self._channel.call(f"/etcdserverpb.{method}", encode(*fields))
        except OSError as error:
            if self._channel:
                self._channel.close()
            self._channel = None
            if reused and not isinstance(error, TimeoutError):
                return self._stream(method, *fields)
            raise self._failure(error) from error
        return [Message(reply) for reply in replies]

    def _call(self, method: str, *fields: tuple[int, Value]) -> Message:
        return self._stream(method, *fields)[0]

    def members(self) -> list[Member]:
        listed = self._call("Cluster/MemberList").messages(2)
        return [Member(one.number(1), one.text(2), one.texts(3), one.texts(4)) for one in listed]

    def set_peer_url(self, member: Member, url: str) -> None:
        self._call("Cluster/MemberUpdate", (1, member.id), (2, url))

    def remove_member(self, member: Member) -> None:
        self._call("Cluster/MemberRemove", (1, member.id))

    def add_member(self, peer_url: str) -> None:
        self._call("Cluster/MemberAdd", (1, peer_url))

    def entries(self, prefix: str) -> dict[str, Entry]:
        start = prefix.encode()
        found = self._call("KV/Range", (1, start or b"\0"), (2, start + b"\xff")).messages(2)
        return {pair.text(1): Entry(pair.blob(5), pair.number(6) != 0) for pair in found}

    def put(self, key: str, value: bytes, ttl: int = 0) -> None:
        lease = self._call("Lease/LeaseGrant", (1, ttl)).number(2) if ttl else 0
        self._call("KV/Put", (1, key), (2, value), (3, lease))

    def create(self, key: str, value: bytes) -> None:
        # The compared version of 0 must be spelt out, being one of several choices.
        is_absent = encode((3, key)) + b"\x20\x00"
        self._call("KV/Txn", (1, is_absent), (2, encode((2, encode((1, key), (2, value))))))

    def snapshot(self) -> bytes:
        data = b"".join(part.blob(3) for part in self._stream("Maintenance/Snapshot"))
        if hashlib.sha256(data[:-32]).digest() != data[-32:]:
            raise EtcdError("the snapshot was cut short")
        return data


class V2(Client):
    _connection: http.client.HTTPConnection | None = None

    def _request(self, method: str, path: str, body: str = "", kind: str = "") -> Json:
        reused = self._connection is not None
        try:
            if self._connection is None:
                connection = http.client.HTTPConnection(self._address.netloc)
                connection.sock, connection.auto_open = self._connect("http/1.1"), 0
                self._connection = connection
            headers = {"Content-Type": f"application/{kind or 'x-www-form-urlencoded'}"}
            self._connection.request(method, f"/v2{path}", body, headers)
            response = self._connection.getresponse()
            reply: Json = json.loads(response.read() or "{}")
        except (OSError, ValueError, http.client.HTTPException) as error:
            if self._connection:
                self._connection.close()
            self._connection = None
            if reused and not isinstance(error, TimeoutError):
                return self._request(method, path, body, kind)
            raise self._failure(error) from error
        no_such_key, key_exists = 100, 105
        if response.status >= 300 and reply.get("errorCode") not in (no_such_key, key_exists):
            raise EtcdError(f"client: {reply.get('message', response.reason)}")
        return reply

    def members(self) -> list[Member]:
        return [
            Member(int(one["id"], 16), one["name"], one["peerURLs"], one["clientURLs"])
            for one in self._request("GET", "/members")["members"]
        ]

    def set_peer_url(self, member: Member, url: str) -> None:
        self._request("PUT", f"/members/{member.id:x}", json.dumps({"peerURLs": [url]}), "json")

    def entries(self, prefix: str) -> dict[str, Entry]:
        def leaves(node: Json) -> Iterator[tuple[str, Entry]]:
            if "value" in node:
                yield node["key"], Entry(node["value"].encode(), "expiration" in node)
            for child in node.get("nodes", []):
                yield from leaves(child)

        reply = self._request("GET", f"/keys{quote(prefix or '/')}?recursive=true&quorum=true")
        return dict(leaves(reply.get("node", {})))

    def put(self, key: str, value: bytes, ttl: int = 0) -> None:
        self._request("PUT", f"/keys{quote(key)}", urlencode({"value": value, "ttl": ttl or ""}))

    def create(self, key: str, value: bytes) -> None:
        self._request("PUT", f"/keys{quote(key)}?prevExist=false", urlencode({"value": value}))


def client(url: str, v2: bool, credentials: Credentials | None, timeout: float = 5) -> Client:
    return (V2 if v2 else V3)(url, credentials, timeout)
