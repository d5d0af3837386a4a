"""Facts about kops and etcd-manager releases, shared by every stand-in."""

import re

Version = tuple[int, int, int]

# Each entry holds from that kops release on, until the next. Fixes were backported, so the
# dates do not rise with the releases.
_MANAGER_TAGS: list[tuple[Version, str]] = [
    ((1, 11, 0), "1.0.20181001"),
    ((1, 11, 1), "3.0.20190224"),
    ((1, 12, 0), "3.0.20190513"),
    ((1, 12, 1), "3.0.20190516"),
    ((1, 12, 3), "3.0.20190801"),
    ((1, 14, 0), "3.0.20190930"),
    ((1, 15, 3), "3.0.20200429"),
    ((1, 16, 0), "3.0.20191025"),
    ((1, 16, 2), "3.0.20200429"),
    ((1, 16, 4), "3.0.20200531"),
    ((1, 17, 0), "3.0.20200527"),
    ((1, 17, 1), "3.0.20200531"),
    ((1, 18, 3), "3.0.20210122"),
    ((1, 19, 3), "3.0.20210430"),
    ((1, 20, 0), "3.0.20210228"),
    ((1, 20, 1), "3.0.20210430"),
    ((1, 21, 4), "v3.0.20211117"),
    ((1, 21, 5), "v3.0.20220203"),
    ((1, 22, 0), "3.0.20211007"),
    ((1, 22, 2), "v3.0.20211117"),
    ((1, 22, 3), "v3.0.20211124"),
    ((1, 22, 4), "v3.0.20220203"),
    ((1, 22, 5), "v3.0.20220417"),
    ((1, 22, 6), "v3.0.20220717"),
    ((1, 23, 0), "v3.0.20220203"),
    ((1, 23, 1), "v3.0.20220417"),
    ((1, 23, 4), "v3.0.20220717"),
    ((1, 24, 5), "v3.0.20220727"),
    ((1, 25, 4), "v3.0.20230201"),
    ((1, 27, 0), "v3.0.20230630"),
    ((1, 29, 0), "v3.0.20230925"),
    ((1, 31, 0), "v3.0.20241012"),
    ((1, 33, 2), "v3.0.20250803"),
    ((1, 34, 0), "v3.0.20250917"),
    ((1, 34, 2), "v3.0.20260227"),
    ((1, 34, 3), "v3.0.20260512"),
    ((1, 35, 0), "v3.0.20260227"),
    ((1, 35, 1), "v3.0.20260512"),
    ((1, 35, 2), "v3.0.20260707"),
]

# An etcd release and the date of the first image that has it.
_BUNDLED_SINCE = {
    "2.2.1": 0,
    "3.1.12": 0,
    "3.2.18": 0,
    "3.2.24": 0,
    "3.3.10": 20190516,
    "3.3.13": 20190801,
    "3.3.17": 20200116,
    "3.4.3": 20200116,
    "3.4.13": 20210122,
    "3.5.0": 20211007,
    "3.5.1": 20211124,
    "3.5.3": 20220417,
    "3.5.4": 20220717,
    "3.5.7": 20230201,
}

_DEFAULT_3_5: list[tuple[Version, str]] = [
    ((0, 0, 0), "3.5.0"),
    ((1, 22, 3), "3.5.1"),
    ((1, 22, 5), "3.5.3"),
    ((1, 23, 0), "3.5.1"),
    ((1, 23, 1), "3.5.3"),
    ((1, 24, 0), "3.5.4"),
    ((1, 25, 4), "3.5.7"),
    ((1, 27, 0), "3.5.9"),
    ((1, 29, 0), "3.5.13"),
    ((1, 32, 0), "3.5.21"),
    ((1, 34, 0), "3.5.23"),
    ((1, 34, 2), "3.5.25"),
    ((1, 34, 3), "3.5.30"),
    ((1, 35, 0), "3.5.25"),
    ((1, 35, 1), "3.5.30"),
    ((1, 35, 2), "3.5.31"),
]
_DEFAULT_3_6: list[tuple[Version, str]] = [
    ((0, 0, 0), "3.6.5"),
    ((1, 34, 2), "3.6.6"),
    ((1, 34, 3), "3.6.11"),
    ((1, 35, 0), "3.6.6"),
    ((1, 35, 1), "3.6.11"),
    ((1, 35, 2), "3.6.12"),
]


def parse(text: str) -> Version:
    """`v3.2.18-0` is (3, 2, 18). Raises ValueError for what is no version."""
    found = re.match(r"v?(\d+)\.(\d+)(?:\.(\d+))?", text)
    if not found:
        raise ValueError(f"not a version: {text!r}")
    return int(found[1]), int(found[2]), int(found[3] or 0)


def _as_of(table: list[tuple[Version, str]], kops: str) -> str:
    return [value for since, value in table if since <= parse(kops)][-1]


def manager_image(kops: str) -> str:
    """The etcd-manager image that this kops release puts on its masters."""
    release = parse(kops)
    if release >= (1, 27, 0):
        name = "registry.k8s.io/etcdadm/etcd-manager-slim"
    elif release >= (1, 21, 0):
        name = "k8s.gcr.io/etcdadm/etcd-manager"
    else:
        name = "kopeio/etcd-manager"
    return f"{name}:{_as_of(_MANAGER_TAGS, kops)}"


def image_date(image: str) -> int:
    """The date in an image's tag, such as 20190801. A bare tag will do."""
    found = re.search(r"\d\.0\.(\d{8})", image)
    if not found:
        raise ValueError(f"not an etcd-manager image: {image!r}")
    return int(found[1])


def bundled(image: str) -> list[str]:
    """The etcd releases under the image's /opt, oldest first."""
    date = image_date(image)
    versions = {version for version, since in _BUNDLED_SINCE.items() if since <= date}
    if date >= 20211007:
        versions.remove("2.2.1")
    if date == 20211124:
        versions.remove("3.5.0")
    return sorted(versions, key=parse)


def mounted(kops: str) -> list[str]:
    """The etcd releases that kops puts under a slim image's /opt, oldest first."""
    accepted = accepted_etcd(kops) or []
    return [one for one in accepted if parse(kops) >= (1, 27, 0) and parse(one) >= (3, 4, 0)]


def newest_mounted(kops: str) -> dict[str, list[str]]:
    """The newest release of each series, with the earlier ones that are links to it."""
    series: dict[tuple[int, int], list[str]] = {}
    for version in mounted(kops):
        series.setdefault(parse(version)[:2], []).append(version)
    return {versions[-1]: versions[:-1] for versions in series.values()}


def uses_image_volumes(kops: str, kubernetes: str) -> bool:
    """Otherwise init containers copy etcd and etcdctl, and no etcdutl."""
    is_able = parse(kops) >= (1, 34, 0) and parse(kubernetes) >= (1, 33, 0)
    return is_able or parse(kops) >= (1, 37, 0)


def restore_tool(image: str, version: str) -> str:
    """What the manager calls to unpack a backup that this version has made."""
    is_new = image_date(image) >= 20260512 and parse(version) >= (3, 6, 0)
    return "etcdutl" if is_new else "etcdctl"


def replaces_empty_members(image: str) -> bool:
    return image_date(image) >= 20260531


def adopts_as(image: str, tag: str) -> str:
    """The version written to `state` for a Legacy image tag: the tag itself if unmapped."""
    if image_date(image) < 20190801:
        return tag
    try:
        major, minor, patch = parse(tag)
    except ValueError:
        return tag
    line = (3, 1) if (major, minor) == (3, 0) else (major, minor)
    candidates = [version for version in bundled(image) if parse(version)[:2] == line]
    if not candidates or line > (3, 4):
        return tag
    return next((version for version in candidates if parse(version)[2] >= patch), candidates[-1])


def in_place(image: str, old: str, new: str) -> bool:
    """Whether the step is made member by member. Every other is a backup and restore."""
    date = image_date(image)
    (old_major, old_minor, _), (new_major, new_minor, _) = parse(old), parse(new)
    if date < 20190224 or (old_major, new_major) != (3, 3) or new_minor - old_minor not in (0, 1):
        return False
    if date >= 20211117:
        return True
    oldest = 0 if date >= 20190801 else 1
    newest = 4 if date >= 20200116 else 3
    return oldest <= old_minor and new_minor <= newest


def renews_certificates(image: str) -> bool:
    """Whether the certificates on the volume are issued anew at each start of etcd."""
    return image_date(image) >= 20200428


def default_provider(kubernetes: str) -> str:
    """The provider of an etcd cluster that names none."""
    return "Manager" if parse(kubernetes) >= (1, 12, 0) else "Legacy"


def default_etcd(kops: str, kubernetes: str, provider: str) -> str:
    """The version of an etcd cluster that names none."""
    # A kops that runs a newer Kubernetes than itself knows no later default than its own.
    minor = min(parse(kops), parse(kubernetes))[1]
    if minor >= 37:
        return "3.7.0"
    if minor >= 34:
        return _as_of(_DEFAULT_3_6, kops)
    if minor >= 22 or parse(kops) >= (1, 36, 0):
        return _as_of(_DEFAULT_3_5, kops)
    first_etcd3 = 11 if provider == "Manager" else 13
    ladder = [(19, "3.4.13"), (17, "3.4.3"), (14, "3.3.10"), (first_etcd3, "3.2.24")]
    return next((version for since, version in ladder if minor >= since), "2.2.1")


def accepted_etcd(kops: str) -> list[str] | None:
    """The versions that a spec may name under Manager. None where kops does not check."""
    release = parse(kops)
    if release < (1, 12, 3):
        return None
    if release >= (1, 36, 0):
        counts = {5: 32, 6: 13, 7: int(release >= (1, 37, 0))}
        return [f"3.{minor}.{patch}" for minor, count in counts.items() for patch in range(count)]
    since = {"3.3.17": (1, 16, 2), "3.4.3": (1, 17, 0), "3.4.13": (1, 18, 3)}
    old = ["2.2.1", "3.1.12", "3.2.18", "3.2.24", "3.3.10", "3.3.13", *since]
    versions = [version for version in old if release >= since.get(version, (0, 0, 0))]
    if release >= (1, 20, 0):
        versions.remove("2.2.1")
    for first, table in (((1, 22, 0), _DEFAULT_3_5), ((1, 34, 0), _DEFAULT_3_6)):
        if release >= first:
            newest = parse(_as_of(table, kops))
            versions += sorted({v for _, v in table if parse(v) <= newest}, key=parse)
    return versions
