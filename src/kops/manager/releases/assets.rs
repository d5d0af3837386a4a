//! What a kops that is newer than the tables says of its own choices.

use crate::model::{Minor, Version};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Assets {
    /// The reference of etcd-manager's image.
    pub manager: Option<String>,
    /// The newest release of each series, oldest series first.
    etcd: Vec<Version>,
}

impl Assets {
    /// It reads the references of all images that the cluster would use.
    pub fn among<'r>(references: impl IntoIterator<Item = &'r str>) -> Self {
        let mut assets = Self::default();
        for reference in references {
            let plain = reference.split('@').next().unwrap_or(reference);
            let file_name = plain.rsplit('/').next().unwrap_or(plain);
            match file_name.split_once(':') {
                Some(("etcd", tag)) => {
                    let release = tag.split('-').next().and_then(|it| it.parse().ok());
                    let is_exact = |it: &Version| it.patch().is_some_and(|patch| patch < 1000);
                    assets.etcd.extend(release.filter(is_exact));
                }
                Some((name, _)) if name.starts_with("etcd-manager") => {
                    assets.manager = Some(plain.to_owned());
                }
                _ => {}
            }
        }
        assets.etcd.sort();
        assets
    }

    /// kops links every earlier patch level of a series to its newest.
    pub(super) fn mounted(&self) -> Vec<Version> {
        let series = |newest: &Version| {
            let series = newest.minor();
            (0..=newest.patch().unwrap_or(0))
                .filter_map(move |it| format!("{series}.{it}").parse().ok())
        };
        self.etcd.iter().flat_map(series).collect()
    }

    /// Where the `series` is not known either, kops is taken to choose its newest. `kops: update`
    /// holds that against kops' preview before it applies anything.
    pub fn default_etcd(&self, series: Option<Minor>) -> Option<Version> {
        let suits = |it: &&Version| series.is_none_or(|series| it.minor() == series);
        self.etcd.iter().rfind(suits).cloned()
    }
}
