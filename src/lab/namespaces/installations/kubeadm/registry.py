"""A stand-in for an image registry, on a host's loopback. It serves the lab's cached archives."""

import json
import shutil
import sys
import tarfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

PORT = 5000
# A test puts a file here, named after an image, to take that image out of the registry.
_WITHHELD = Path("/lab/withheld")


class _Handler(BaseHTTPRequestHandler):
    def do_HEAD(self) -> None:
        self._answer(with_body=False)

    def do_GET(self) -> None:
        self._answer(with_body=True)

    def _answer(self, with_body: bool) -> None:
        if self.path == "/v2/":
            # Docker and Podman first ask whether this is a registry at all.
            self.send_response(200)
            self.end_headers()
            return
        parts = self.path.partition("?")[0].split("/")
        name, kind, reference = parts[-3:] if len(parts) > 4 else ("", "", "")
        is_digest = reference.startswith("sha256:")
        for image in Path(sys.argv[1]).iterdir():
            own_name, _, tag = image.name.partition(":")
            is_offered = own_name == name and not (_WITHHELD / image.name).exists()
            if is_offered and (is_digest or tag == reference):
                with tarfile.open(image / "image.tar") as archive:
                    if self._send(archive, kind, reference if is_digest else None, with_body):
                        return
        self.send_error(404)

    def _send(self, archive: tarfile.TarFile, kind: str, digest: str | None, body: bool) -> bool:
        index = archive.extractfile("index.json")
        assert index is not None
        manifest = json.load(index)["manifests"][0]
        digest = digest or str(manifest["digest"])
        path = f"blobs/{digest.replace(':', '/')}"
        content = archive.extractfile(path) if path in archive.getnames() else None
        if content is None:
            return False
        self.send_response(200)
        media = manifest["mediaType"] if kind == "manifests" else "application/octet-stream"
        self.send_header("Content-Type", media)
        self.send_header("Content-Length", str(archive.getmember(path).size))
        self.send_header("Docker-Content-Digest", digest)
        self.end_headers()
        if body:
            shutil.copyfileobj(content, self.wfile, 1 << 20)
        return True


if __name__ == "__main__":
    ThreadingHTTPServer(("127.0.0.1", PORT), _Handler).serve_forever()
