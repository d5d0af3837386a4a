//! An etcd-manager image, whose abilities follow from the date in its tag.

use std::fmt;

use super::{Assets, kops};
use crate::kops::facts::Installation;
use crate::model::{Minor, Version};

/// Two images are equal when their references are.
///
/// From kops 1.27 etcd is not in the image: kops mounts its own choice of releases over `/opt`.
/// An image from [`Image::of_kops`], [`Image::under`] or a manifest knows that choice. A bare
/// reference does not, and answers `None`.
#[derive(Clone, Debug)]
pub struct Image {
    reference: String,
    binaries: Binaries,
    /// Whether `etcdutl` lies beside the mounted releases.
    has_etcdutl: Option<bool>,
}

/// Whether a manager can read a backup. It tries only after it has stopped every member.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Restores {
    Yes,
    Unknown,
    /// It calls `etcdctl snapshot restore`, which 3.6 has dropped.
    TooOld,
    LacksEtcdutl,
}

#[derive(Clone, Debug)]
enum Binaries {
    InImage,
    Mounted(Vec<Version>),
    Unknown,
}

/// The last date known to be without a change, and the first known to have it.
#[derive(Clone, Copy)]
struct Change(u32, u32);

impl Change {
    fn made_by(self, date: u32) -> Option<bool> {
        (date <= self.0 || date >= self.1).then_some(date >= self.1)
    }
}

const FIRST_KNOWN: u32 = 20181001;
/// The last image with etcd inside that a release of kops uses.
const LAST_BUNDLE: u32 = 20230201;

const ALWAYS: Change = Change(0, FIRST_KNOWN);
const UPGRADES_IN_PLACE: Change = Change(20190122, 20190224);
const HTTPS_PEERS: Change = Change(20190327, 20190328);
const VERSION_MAPPING: Change = Change(20190728, 20190801);
const ETCD_3_4: Change = Change(20200109, 20200116);
const RENEWAL: Change = Change(20200427, 20200428);
const ANY_NEXT_MINOR: Change = Change(20211031, 20211117);
const ADOPTION_REMOVED: Change = Change(20260421, 20260512);
const CALLS_ETCDUTL: Change = Change(20260227, 20260512);
const REPLACES_EMPTY_DISKS: Change = Change(20260512, 20260531);

/// Each etcd release, with the changes that by turns added and removed it.
const BUNDLED: &[(&str, &[Change])] = &[
    ("2.2.1", &[ALWAYS, Change(20210705, 20211007)]),
    ("3.1.12", &[ALWAYS]),
    ("3.2.18", &[ALWAYS]),
    ("3.2.24", &[ALWAYS]),
    ("3.3.10", &[Change(20190515, 20190516)]),
    ("3.3.13", &[Change(20190717, 20190801)]),
    ("3.3.17", &[Change(20200308, 20200428)]),
    ("3.4.3", &[ETCD_3_4]),
    ("3.4.13", &[Change(20200907, 20210122)]),
    (
        "3.5.0",
        &[
            Change(20210704, 20211007),
            Change(20211123, 20211124),
            Change(20220124, 20220203),
        ],
    ),
    ("3.5.1", &[Change(20211123, 20211124)]),
    ("3.5.3", &[Change(20220412, 20220417)]),
    ("3.5.4", &[Change(20220427, 20220503)]),
    ("3.5.6", &[Change(20221205, 20230201)]),
    ("3.5.7", &[Change(20230131, 20230201)]),
];

impl Image {
    pub fn new(reference: &str) -> Self {
        let reference = reference.trim().to_owned();
        let binaries = match file_name(&reference).contains("slim") {
            true => Binaries::Unknown,
            false => Binaries::InImage,
        };
        Self {
            reference,
            binaries,
            has_etcdutl: None,
        }
    }

    /// The image with what the member's pod mounts.
    pub fn of_member(member: &Installation) -> Self {
        Self::new(&member.image).with_mounted(member.mounted.clone(), member.etcdutl)
    }

    /// The image that this kops uses unless the spec names another.
    pub fn of_kops(kops: &Version) -> Option<Self> {
        Some(Self::new(&kops::default_image(kops)?).under(kops))
    }

    /// This image as `kops` would deploy it, which is what a `manager.image` in the spec needs.
    pub fn under(self, kops: &Version) -> Self {
        if kops.minor() < kops::MOUNTS_ETCD {
            return self;
        }
        let binaries = kops::mounted(kops).map_or(Binaries::Unknown, Binaries::Mounted);
        Self { binaries, ..self }
    }

    /// This image under a kops that is newer than the tables, and has told what it mounts.
    pub fn with_assets(self, assets: &Assets) -> Self {
        let has_etcdutl = self.has_etcdutl;
        self.with_mounted(assets.mounted(), has_etcdutl)
    }

    pub fn with_etcdutl(self, has_etcdutl: Option<bool>) -> Self {
        Self {
            has_etcdutl,
            ..self
        }
    }

    pub(in crate::kops::manager) fn with_mounted(
        mut self,
        releases: Vec<Version>,
        has_etcdutl: Option<bool>,
    ) -> Self {
        if !releases.is_empty() {
            self.binaries = Binaries::Mounted(releases);
        }
        self.with_etcdutl(has_etcdutl)
    }

    /// Oldest first. It is empty where etcd is in the image, or where the mounts are not known.
    pub fn mounted(&self) -> &[Version] {
        match &self.binaries {
            Binaries::Mounted(releases) => releases,
            Binaries::InImage | Binaries::Unknown => &[],
        }
    }

    pub fn has_etcdutl(&self) -> Option<bool> {
        self.has_etcdutl
    }

    /// For a backup that etcd `made_by` has made, whichever release it is restored onto.
    pub fn restores(&self, made_by: &Version) -> Restores {
        match (self.has(CALLS_ETCDUTL), self.has_etcdutl) {
            _ if made_by.minor() < Minor(3, 6) => Restores::Yes,
            (Some(false), _) => Restores::TooOld,
            (_, Some(false)) => Restores::LacksEtcdutl,
            (Some(true), Some(true)) => Restores::Yes,
            _ => Restores::Unknown,
        }
    }

    /// Why it is sure to fail at that.
    pub fn against_restore(&self, made_by: &Version) -> Option<String> {
        let why = match self.restores(made_by) {
            Restores::Yes | Restores::Unknown => return None,
            Restores::TooOld => "it calls etcdctl, and only images from v3.0.20260512 call etcdutl",
            Restores::LacksEtcdutl => "its pod's init containers do not copy etcdutl",
        };
        let (tag, series) = (self.tag(), made_by.minor());
        Some(format!(
            "etcd-manager {tag} cannot restore a backup of etcd {series}: {why}"
        ))
    }

    /// Whether it replaces a member whose volume is empty, while the others have quorum.
    pub fn replaces_empty_members(&self) -> Option<bool> {
        self.has(REPLACES_EMPTY_DISKS)
    }

    /// The digest where there is no tag, and `latest` where there is neither.
    pub fn tag(&self) -> &str {
        let (name, digest) = match self.reference.split_once('@') {
            Some((name, digest)) => (name, Some(digest)),
            None => (self.reference.as_str(), None),
        };
        let tag = file_name(name).split_once(':').map(|(_, tag)| tag);
        tag.or(digest).unwrap_or("latest")
    }

    /// `20190801` for `3.0.20190801`. A tag still counts with a digest after it, as kops adds one.
    pub fn date(&self) -> Option<u32> {
        let tag = without_v(self.tag());
        let digits = tag.strip_prefix("3.0.").or(tag.strip_prefix("1.0."))?;
        let plain = digits.len() == 8 && digits.bytes().all(|byte| byte.is_ascii_digit());
        let real = plain && digits.parse::<jiff::civil::Date>().is_ok();
        digits.parse().ok().filter(|_| real)
    }

    /// Whether it can start `etcd`. etcd-manager makes a directory's name of the text, adding a
    /// `v` if there is none, so `3.2.18-0` is not `3.2.18`.
    pub fn ships(&self, etcd: &str) -> Option<bool> {
        let etcd = without_v(etcd);
        match &self.binaries {
            Binaries::Unknown => None,
            Binaries::Mounted(releases) => Some(releases.iter().any(|v| v.to_string() == etcd)),
            Binaries::InImage => {
                let date = self.bundle_date()?;
                let known = BUNDLED.iter().find(|(release, _)| *release == etcd);
                known.map_or(Some(false), |(_, changes)| is_bundled(changes, date))
            }
        }
    }

    /// Oldest first.
    pub fn shipped(&self) -> Option<Vec<Version>> {
        match &self.binaries {
            Binaries::Unknown => None,
            Binaries::Mounted(releases) => Some(releases.clone()),
            Binaries::InImage => self.bundle(),
        }
    }

    /// The version that adoption would write into `state`, which may be one that is not shipped.
    pub fn adopts_as(&self, legacy_tag: &str) -> Option<String> {
        let unchanged = Some(legacy_tag.to_owned());
        if !self.adopts()? {
            return None;
        }
        if !self.has(VERSION_MAPPING)? {
            return unchanged;
        }
        let Ok(legacy) = legacy_tag.parse::<Version>() else {
            // etcd-manager's parser takes some suffixes that ours does not.
            let numeric = without_v(legacy_tag).starts_with(|c: char| c.is_ascii_digit());
            return unchanged.filter(|_| !numeric);
        };
        let series = match legacy.minor() {
            Minor(3, 0) => Minor(3, 1),
            other => other,
        };
        let mut choices = self.bundle()?;
        choices.retain(|release| release.minor() == series);
        let nearest = choices
            .iter()
            .find(|release| series < Minor(3, 5) && release.patch() >= legacy.patch());
        let chosen = nearest.or(choices.last());
        chosen.map(Version::to_string).or(unchanged)
    }

    /// Whether the change is made member by member. Any other stops the cluster and restores it.
    pub fn in_place(&self, from: &Version, to: &Version) -> Option<bool> {
        self.date()?;
        let (Minor(3, from), Minor(3, to)) = (from.minor(), to.minor()) else {
            return Some(false);
        };
        if !matches!(to.checked_sub(from), Some(0 | 1)) {
            return Some(false);
        }
        self.has(match (from, to) {
            (0, _) => VERSION_MAPPING,
            (_, ..=3) => UPGRADES_IN_PLACE,
            (_, 4) => ETCD_3_4,
            _ => ANY_NEXT_MINOR,
        })
    }

    /// Whether the certificates on the volume are issued again when etcd starts.
    pub fn renews_certificates(&self) -> Option<bool> {
        self.has(RENEWAL)
    }

    /// Whether it takes over a Legacy cluster at all.
    pub fn adopts(&self) -> Option<bool> {
        self.has(ADOPTION_REMOVED).map(|removed| !removed)
    }

    pub fn adopts_https_peers(&self) -> Option<bool> {
        Some(self.adopts()? && self.has(HTTPS_PEERS)?)
    }

    /// Whether it takes over a Legacy cluster whose image is like `registry:5000/etcd:3.2.24`.
    pub fn adopts_registry_port(&self) -> Option<bool> {
        Some(self.adopts()? && self.has(VERSION_MAPPING)?)
    }

    fn has(&self, change: Change) -> Option<bool> {
        change.made_by(self.date()?)
    }

    fn bundle_date(&self) -> Option<u32> {
        let known = |date: &u32| (FIRST_KNOWN..=LAST_BUNDLE).contains(date);
        self.date().filter(known)
    }

    fn bundle(&self) -> Option<Vec<Version>> {
        let (date, mut releases) = (self.bundle_date()?, Vec::new());
        for (release, changes) in BUNDLED {
            if is_bundled(changes, date)? {
                releases.push(release.parse().ok()?);
            }
        }
        Some(releases)
    }
}

fn is_bundled(changes: &[Change], date: u32) -> Option<bool> {
    let toggle = |bundled: bool, change: &Change| Some(bundled != change.made_by(date)?);
    changes.iter().try_fold(false, toggle)
}

/// What follows the registry, whose port must not be taken for a tag.
fn file_name(reference: &str) -> &str {
    reference.rsplit('/').next().unwrap_or(reference)
}

fn without_v(text: &str) -> &str {
    text.strip_prefix('v').unwrap_or(text)
}

impl PartialEq for Image {
    fn eq(&self, other: &Self) -> bool {
        self.reference == other.reference
    }
}

impl Eq for Image {}

impl fmt::Display for Image {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.reference)
    }
}
