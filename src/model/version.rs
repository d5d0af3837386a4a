//! Release numbers that compare as numbers: 3.10 comes after 3.9.

use std::cmp::Ordering;
use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// `3.5.16`, `1.10` or `3.6.0-rc.1`. A missing patch level compares as zero.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Version {
    minor: Minor,
    patch: Option<u32>,
    prerelease: Option<String>,
}

/// A release series such as `3.5`, which is all that etcd's cluster version holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Minor(pub u32, pub u32);

#[derive(Debug, thiserror::Error)]
#[error("`{0}` is not a version; write it like 3.5.16")]
pub struct NotAVersion(String);

impl Version {
    pub fn minor(&self) -> Minor {
        self.minor
    }

    pub fn patch(&self) -> Option<u32> {
        self.patch
    }

    pub fn is_prerelease(&self) -> bool {
        self.prerelease.is_some()
    }

    /// Whether this is `wanted`, or a release of it where `wanted` names only a series.
    pub fn satisfies(&self, wanted: &Version) -> bool {
        match wanted.patch {
            Some(_) => self == wanted,
            None => self.minor == wanted.minor,
        }
    }

    fn rank(&self) -> (Minor, u32, bool, Vec<Result<u64, &str>>) {
        // A release follows its own prereleases, and `rc.10` follows `rc.9`.
        let prerelease = self.prerelease.iter().flat_map(|text| text.split('.'));
        let parts: Vec<Result<u64, &str>> =
            prerelease.map(|part| part.parse().or(Err(part))).collect();
        (self.minor, self.patch.unwrap_or(0), parts.is_empty(), parts)
    }
}

impl FromStr for Version {
    type Err = NotAVersion;

    fn from_str(text: &str) -> Result<Self, NotAVersion> {
        let invalid = || NotAVersion(text.to_owned());
        let bare = text.trim();
        let bare = bare.strip_prefix(['v', 'V']).unwrap_or(bare);
        let (numbers, prerelease) = match bare.split_once('-') {
            Some((numbers, prerelease)) => (numbers, Some(prerelease)),
            None => (bare, None),
        };
        let number = |part: &str| {
            let digits = part.bytes().all(|byte| byte.is_ascii_digit());
            part.parse().ok().filter(|_| digits).ok_or_else(invalid)
        };
        let numbers: Vec<u32> = numbers.split('.').map(number).collect::<Result<_, _>>()?;
        let plain = |text: &str| {
            !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || c == '.')
        };
        let (minor, patch) = match numbers[..] {
            [major, minor] if prerelease.is_none() => (Minor(major, minor), None),
            [major, minor, patch] if prerelease.is_none_or(plain) => {
                (Minor(major, minor), Some(patch))
            }
            _ => return Err(invalid()),
        };
        Ok(Self {
            minor,
            patch,
            prerelease: prerelease.map(str::to_owned),
        })
    }
}

impl Ord for Version {
    fn cmp(&self, other: &Self) -> Ordering {
        self.rank().cmp(&other.rank())
    }
}

impl PartialOrd for Version {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Version {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Version {}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.minor)?;
        if let Some(patch) = self.patch {
            write!(f, ".{patch}")?;
        }
        if let Some(prerelease) = &self.prerelease {
            write!(f, "-{prerelease}")?;
        }
        Ok(())
    }
}

impl fmt::Display for Minor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.0, self.1)
    }
}

impl From<Version> for String {
    fn from(version: Version) -> Self {
        version.to_string()
    }
}

impl TryFrom<String> for Version {
    type Error = NotAVersion;

    fn try_from(text: String) -> Result<Self, NotAVersion> {
        text.parse()
    }
}

impl From<Minor> for Version {
    fn from(minor: Minor) -> Self {
        Self {
            minor,
            patch: None,
            prerelease: None,
        }
    }
}

impl From<Minor> for String {
    fn from(minor: Minor) -> Self {
        minor.to_string()
    }
}

impl TryFrom<String> for Minor {
    type Error = NotAVersion;

    fn try_from(text: String) -> Result<Self, NotAVersion> {
        text.parse().map(|version: Version| version.minor)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn v(text: &str) -> Version {
        text.parse().unwrap()
    }

    #[test]
    fn orders_by_number() {
        let ascending = [
            "3.5",
            "3.5.9",
            "3.5.16",
            "3.6.0-rc.9",
            "3.6.0-rc.10",
            "3.6.0",
            "3.10",
        ];
        assert!(ascending.windows(2).all(|pair| v(pair[0]) < v(pair[1])));
        assert_eq!(v("v3.5.0"), v("3.5"));
        assert_eq!(v("1.10").to_string(), "1.10");
    }

    #[test]
    fn refuses_what_is_not_a_version() {
        for text in [
            "",
            "3",
            "3.",
            "3.5.x",
            "10.0.0.1",
            "3.+5",
            "3.5-rc",
            "3.5.1-a b",
            "3.5.1-",
        ] {
            assert!(text.parse::<Version>().is_err(), "{text}");
        }
    }

    #[test]
    fn a_series_is_satisfied_by_any_of_its_releases() {
        assert!(v("3.5.16").satisfies(&v("3.5")));
        assert!(!v("3.5.16").satisfies(&v("3.5.0")));
    }
}
