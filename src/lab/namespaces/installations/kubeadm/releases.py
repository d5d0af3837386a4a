"""The Kubernetes releases that the lab can start on, and the images that each one names."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Release:
    version: str
    pause: str
    coredns: str

    @property
    def is_modern(self) -> bool:
        """Its kubeadm speaks v1beta4, and talks to the runtime without crictl."""
        return self.version >= "1.31"

    @property
    def api(self) -> str:
        return f"kubeadm.k8s.io/{'v1beta4' if self.is_modern else 'v1beta2'}"


_LINES = (
    (Release("1.21.2", "3.4.1", "v1.8.0"), Release("1.22.4", "3.5", "v1.8.4")),
    (
        Release("1.32.3", "3.10", "v1.11.3"),
        Release("1.33.4", "3.10", "v1.12.0"),
        Release("1.34.3", "3.10.1", "v1.12.1"),
    ),
)


def starting_at(version: str) -> list[Release]:
    """That release, and then those to which it can be upgraded."""
    line = next(it for it in _LINES if any(release.version == version for release in it))
    return [release for release in line if release.version >= version]
