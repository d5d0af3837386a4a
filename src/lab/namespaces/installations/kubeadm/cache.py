"""The programs and images of the kubeadm lab. They are kept beside etcd's releases."""

import fcntl
import hashlib
import os
import shutil
from functools import partial
from pathlib import Path

from standins.common import files
from standins.lab.layout import CannotRunHere

from ..downloads import once, run, unpack
from ..hosts import ARCHITECTURE
from . import images
from .releases import Release

# Where a host sees it.
PLACE = "/lab/etcd/kubernetes"
IMAGES = "registry"
COMPONENTS = ("kube-apiserver", "kube-controller-manager", "kube-scheduler")
TOOLS = ("kubeadm", "kubelet", "kubectl")
_RUNTIME = ("containerd", "runc", "conntrack", "iptables")


def binaries(release: str) -> str:
    """Below the cache, as on dl.k8s.io."""
    return f"release/v{release}/bin/linux/{ARCHITECTURE}"


def packages(release: str) -> str:
    """Below the cache. As on pkgs.k8s.io, each minor release has a repository of its own."""
    return f"stable/v{release.rpartition('.')[0]}/deb"


def fill(etcd_cache: Path, releases: list[Release], has_images: bool, has_packages: bool) -> None:
    cache = etcd_cache / "kubernetes"
    cache.mkdir(exist_ok=True)

    def image(name: str, idlers: list[str], *programs: Path) -> None:
        once(cache / IMAGES / name, partial(images.build, name, idlers, programs))

    with (cache / ".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        once(cache / "runtime", _unpack_runtime)
        busybox = Path(shutil.which("busybox") or "")
        for etcd in etcd_cache.glob("3.[4-9].*"):
            image(f"etcd:{etcd.name}-0", [], *sorted(etcd.iterdir()))
        for release in releases:
            version, programs = release.version, cache / binaries(release.version)
            once(programs, partial(_fetch_kubernetes, version))
            image(f"pause:{release.pause}", ["/pause"], busybox)
            image(f"coredns:{release.coredns}", ["/coredns"], busybox)
            image(f"kube-proxy:v{version}", ["/usr/local/bin/kube-proxy"], busybox)
            for name in COMPONENTS if has_images else ():
                image(f"{name}:v{version}", [], programs / name)
            if has_packages:
                once(cache / packages(version), partial(_build_packages, cache, version))


def _unpack_runtime(target: Path) -> None:
    unpack(_RUNTIME, target)
    for name in ("iptables", "ip6tables", "iptables-save", "iptables-restore"):
        (target / "usr/sbin" / name).symlink_to("xtables-legacy-multi")


def _fetch_kubernetes(release: str, target: Path) -> None:
    if not shutil.which("micromamba"):
        raise CannotRunHere("it takes Kubernetes from conda-forge, and there is no micromamba")
    prefix, root = target.with_name("conda"), target.with_name("mamba")
    create = "micromamba create --yes --quiet --no-deps --override-channels --channel conda-forge"
    packages = [f"kubernetes-{part}=={release}" for part in ("client", "node", "server")]
    places = ["--root-prefix", str(root), "--prefix", str(prefix)]
    run(*create.split(), *places, *packages, CONDA_PKGS_DIRS=str(root / "pkgs"))
    for name in (*TOOLS, *COMPONENTS):
        shutil.copy(prefix / "bin" / name, target)
        files.write(target / f"{name}.sha256", _digest(target / name))


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _build_packages(cache: Path, release: str, target: Path) -> None:
    """An apt repository, with versions as pkgs.k8s.io writes them."""
    index = ""
    for name in TOOLS:
        tree, package = target.with_name(name + release), target / f"{name}_{release}.deb"
        control = (
            f"Package: {name}\nVersion: {release}-1.1\nArchitecture: {ARCHITECTURE}\n"
            f"Maintainer: The lab\nDescription: {name}\n"
        )
        files.write(tree / "DEBIAN/control", control)
        (tree / "usr/bin").mkdir(parents=True)
        os.link(cache / binaries(release) / name, tree / "usr/bin" / name)
        run("dpkg-deb", "-Znone", "--build", tree, package)
        index += f"{control}Filename: ./{package.name}\nSize: {package.stat().st_size}\n"
        index += f"SHA256: {_digest(package)}\n\n"
    files.write(target / "Packages", index)
