"""The stand-in for protokube: keeps putting the Legacy manifests and their links back."""

import time
from pathlib import Path

from ..common import files
from . import paths

_RECHECK_SECONDS = 3


def main() -> None:
    plan = files.read_json(paths.LEGACY_PLAN)
    while True:
        for name, text in plan.items():
            manifest = Path(name)
            link = paths.MANIFESTS / manifest.name
            if not manifest.exists() or manifest.read_text() != text:
                files.write(manifest, text)
                print(f"Updated etcd manifest: {manifest}")
            if not link.is_symlink() or link.readlink() != manifest:
                link.unlink(missing_ok=True)
                link.symlink_to(manifest)
        time.sleep(_RECHECK_SECONDS)


if __name__ == "__main__":
    main()
