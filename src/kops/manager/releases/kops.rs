//! What kops chooses where the cluster spec is silent.

use crate::model::{Minor, Provider, Version};

/// From here on kops mounts etcd's binaries into etcd-manager's container.
pub(super) const MOUNTS_ETCD: Minor = Minor(1, 27);

const KOPEIO: &str = "kopeio/etcd-manager";
const GCR: &str = "k8s.gcr.io/etcdadm/etcd-manager";
const K8S_IO: &str = "registry.k8s.io/etcdadm/etcd-manager";
const ADM_SLIM: &str = "registry.k8s.io/etcdadm/etcd-manager-slim";
const SLIM: &str = "registry.k8s.io/etcd-manager/etcd-manager-slim";

/// The first and last release, as minor and patch of kops 1; the image's name and tag; the default
/// patch levels of etcd 3.5 and 3.6.
type Row = (
    (u32, u32),
    (u32, u32),
    &'static str,
    &'static str,
    &'static [u32],
);

const RELEASES: &[Row] = &[
    ((11, 0), (11, 0), KOPEIO, "1.0.20181001", &[]),
    ((11, 1), (11, 1), KOPEIO, "3.0.20190224", &[]),
    ((12, 0), (12, 0), KOPEIO, "3.0.20190513", &[]),
    ((12, 1), (12, 2), KOPEIO, "3.0.20190516", &[]),
    ((12, 3), (13, 2), KOPEIO, "3.0.20190801", &[]),
    ((14, 0), (15, 2), KOPEIO, "3.0.20190930", &[]),
    ((15, 3), (15, 3), KOPEIO, "3.0.20200429", &[]),
    ((16, 0), (16, 1), KOPEIO, "3.0.20191025", &[]),
    ((16, 2), (16, 3), KOPEIO, "3.0.20200429", &[]),
    ((16, 4), (16, 4), KOPEIO, "3.0.20200531", &[]),
    ((17, 0), (17, 0), KOPEIO, "3.0.20200527", &[]),
    ((17, 1), (18, 2), KOPEIO, "3.0.20200531", &[]),
    ((18, 3), (19, 2), KOPEIO, "3.0.20210122", &[]),
    ((19, 3), (19, 3), GCR, "3.0.20210430", &[]),
    ((20, 0), (20, 0), KOPEIO, "3.0.20210228", &[]),
    ((20, 1), (21, 2), GCR, "3.0.20210430", &[]),
    ((21, 4), (21, 4), GCR, "v3.0.20211117", &[]),
    ((21, 5), (21, 5), GCR, "v3.0.20220203", &[]),
    ((22, 0), (22, 1), GCR, "3.0.20211007", &[0]),
    ((22, 2), (22, 2), GCR, "v3.0.20211117", &[0]),
    ((22, 3), (22, 3), GCR, "v3.0.20211124", &[1]),
    ((22, 4), (22, 4), GCR, "v3.0.20220203", &[1]),
    ((22, 5), (22, 5), GCR, "v3.0.20220417", &[3]),
    ((22, 6), (22, 6), GCR, "v3.0.20220717", &[3]),
    ((23, 0), (23, 0), GCR, "v3.0.20220203", &[1]),
    ((23, 1), (23, 1), GCR, "v3.0.20220417", &[3]),
    ((23, 2), (23, 2), GCR, "v3.0.20220503", &[3]),
    ((23, 3), (23, 4), GCR, "v3.0.20220717", &[3]),
    ((24, 0), (24, 0), K8S_IO, "v3.0.20220617", &[4]),
    ((24, 1), (24, 5), K8S_IO, "v3.0.20220727", &[4]),
    ((25, 0), (25, 3), K8S_IO, "v3.0.20220831", &[4]),
    ((25, 4), (26, 6), K8S_IO, "v3.0.20230201", &[7]),
    ((27, 0), (28, 4), ADM_SLIM, "v3.0.20230630", &[9]),
    ((28, 5), (28, 7), ADM_SLIM, "v3.0.20230630", &[13]),
    ((29, 0), (30, 4), ADM_SLIM, "v3.0.20230925", &[13]),
    ((31, 0), (31, 0), SLIM, "v3.0.20241012", &[13]),
    ((32, 0), (32, 4), SLIM, "v3.0.20241012", &[21]),
    ((33, 0), (33, 2), SLIM, "v3.0.20250803", &[21]),
    ((34, 0), (34, 0), SLIM, "v3.0.20250917", &[23, 5]),
    ((34, 1), (34, 1), SLIM, "v3.0.20250917", &[24, 5]),
    ((34, 2), (34, 2), SLIM, "v3.0.20260227", &[25, 6]),
    ((34, 3), (34, 3), SLIM, "v3.0.20260512", &[30, 11]),
    ((35, 0), (35, 0), SLIM, "v3.0.20260227", &[25, 6]),
    ((35, 1), (35, 1), SLIM, "v3.0.20260512", &[30, 11]),
    ((35, 2), (35, 2), SLIM, "v3.0.20260707", &[31, 12]),
    ((36, 0), (36, 2), SLIM, "v3.0.20260707", &[31, 12]),
];

/// The patch levels that kops 1.27 to 1.35 mount, as far as their default.
const MOUNTED_3_5: &[u32] = &[0, 1, 3, 4, 6, 7, 9, 13, 17, 21, 23, 24, 25, 30, 31];
const MOUNTED_3_6: &[u32] = &[5, 6, 11, 12];

fn row(kops: &Version) -> Option<&'static Row> {
    let (Minor(1, minor), Some(patch), false) = (kops.minor(), kops.patch(), kops.is_prerelease())
    else {
        return None;
    };
    let holds = |(first, last, ..): &&Row| (*first..=*last).contains(&(minor, patch));
    RELEASES.iter().find(holds)
}

fn etcd3(minor: u32, patch: u32) -> Option<Version> {
    format!("3.{minor}.{patch}").parse().ok()
}

pub(super) fn default_image(kops: &Version) -> Option<String> {
    row(kops).map(|(_, _, name, tag, _)| format!("{name}:{tag}"))
}

/// The releases of etcd that kops 1.27 or later mounts, oldest first.
pub(super) fn mounted(kops: &Version) -> Option<Vec<Version>> {
    let (.., defaults) = row(kops)?;
    let mut releases = match kops.minor().1 {
        ..=27 => vec![(2, 24), (3, 10), (3, 17), (4, 3), (4, 13)],
        28..=35 => vec![(4, 3), (4, 13)],
        _ => Vec::new(),
    };
    for ((minor, listed), &newest) in [(5, MOUNTED_3_5), (6, MOUNTED_3_6)].iter().zip(*defaults) {
        let has = |patch: &u32| match (kops.minor().1, kops.patch(), *minor, *patch) {
            (36.., ..) => true,
            // This one release left out the default of the release before it.
            (34, Some(1), 5, 23) => false,
            _ => listed.contains(patch),
        };
        releases.extend((0..=newest).filter(has).map(|patch| (*minor, patch)));
    }
    let releases = releases.into_iter();
    releases.map(|(minor, patch)| etcd3(minor, patch)).collect()
}

/// The release that a member reports when the spec names `etcd`. From kops 1.28 every patch level
/// of a series is a link to its newest.
pub fn etcd_that_runs(kops: &Version, mounted: &[Version], etcd: &Version) -> Option<Version> {
    if kops.minor() < Minor(1, 28) {
        return Some(etcd.clone());
    }
    let newest = mounted.iter().rfind(|it| it.minor() == etcd.minor());
    newest.filter(|_| mounted.contains(etcd)).cloned()
}

/// Whether this release is newer than the tables, so that its own output has to tell its choices.
pub fn is_untabled(kops: &Version) -> bool {
    kops.minor() >= Minor(1, 34) && row(kops).is_none()
}

/// Whether `etcdutl` reaches the manager's pod. It does through image volumes, and not through init
/// containers. `containerd` is the release that the spec pins; kops' own default is new enough.
pub fn mounts_etcdutl(kops: &Version, kubernetes: Minor, containerd: Option<&Version>) -> bool {
    kops.minor() >= Minor(1, 37)
        || kops.minor() >= Minor(1, 34)
            && kubernetes >= Minor(1, 33)
            && containerd.is_none_or(|it| it.minor() >= Minor(2, 1))
}

/// For a spec with neither a `provider` nor a `manager` section, which implies Manager.
pub fn default_provider(kubernetes: Minor) -> Provider {
    match kubernetes < Minor(1, 12) {
        true => Provider::Legacy,
        false => Provider::Manager,
    }
}

/// The etcd of a spec that pins none. It has no patch level where only the series is known.
/// `None` also where this kops does not support that Kubernetes or that provider.
pub fn default_etcd(kops: &Version, kubernetes: Minor, provider: Provider) -> Option<Version> {
    let too_old = oldest_kubernetes(kops).is_some_and(|oldest| kubernetes < oldest);
    if too_old || kubernetes > kops.minor() || kubernetes.0 != 1 {
        return None;
    }
    let of_this_kops = |minor: u32, index: usize| match row(kops) {
        Some((.., defaults)) => etcd3(minor, *defaults.get(index)?),
        None => Some(Minor(3, minor).into()),
    };
    match (kubernetes.1, provider) {
        (..=10, _) | (11..=12, Provider::Legacy) => "2.2.1".parse().ok(),
        (11..=13, _) => etcd3(2, 24),
        (14..=16, _) => etcd3(3, 10),
        (17, _) | (18, Provider::Manager) => etcd3(4, 3),
        (_, Provider::Legacy) => None,
        (19..=21, _) => etcd3(4, 13),
        (22..=33, _) => of_this_kops(5, 0),
        (34..=36, _) => of_this_kops(6, 1),
        (37, _) => of_this_kops(7, 2),
        _ => None,
    }
}

/// Whether kops turns etcd's TLS on, whatever the spec says.
pub fn forces_tls(kubernetes: Minor, provider: Provider, etcd: &Version) -> bool {
    provider == Provider::Manager && kubernetes >= Minor(1, 12) && etcd.minor().0 >= 3
}

pub fn oldest_kubernetes(kops: &Version) -> Option<Minor> {
    let Minor(1, minor) = kops.minor() else {
        return None;
    };
    let oldest = match minor {
        16..=18 => 9,
        19 => 11,
        20 => 13,
        21 => 15,
        22..=30 | 32 | 34 | 36 => minor - 5,
        31 | 33 | 35 => minor - 6,
        _ => return None,
    };
    Some(Minor(1, oldest))
}
