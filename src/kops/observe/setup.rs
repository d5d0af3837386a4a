//! Sums up a member's installation for the screen.

use crate::kops::facts::{Installation, StoreFacts};
use crate::model::{OnHost, Provider, Setup};

impl Setup {
    /// `applied` is the provider and the version that were last applied.
    pub fn new(
        installed: Result<&Installation, &str>,
        store: Result<&StoreFacts, &str>,
        applied: Option<(Provider, &str)>,
    ) -> Self {
        let on_host = installed.ok().map(OnHost::new);
        let provider = on_host.as_ref().map(|it| it.provider);
        let is_managed = provider.or(applied.map(|it| it.0)) == Some(Provider::Manager);
        let stored = store.ok().map(|store| &*store.wanted);
        let stored = stored.filter(|wanted| is_managed && !wanted.is_empty());
        let store_problem = store.err().filter(|_| is_managed);
        Self {
            instance: String::new(),
            replacing: false,
            on_host,
            problem: installed.err().unwrap_or_default().to_owned(),
            wanted: bare(stored.or(applied.map(|it| it.1)).unwrap_or_default()),
            wanted_by_store: stored.is_some(),
            store_problem: store_problem.unwrap_or_default().to_owned(),
            restore: store.ok().and_then(|store| store.restores.first().cloned()),
        }
    }
}

impl OnHost {
    fn new(installed: &Installation) -> Self {
        let volume = installed.volume.as_ref();
        let is_managed = installed.provider == Provider::Manager;
        Self {
            provider: installed.provider,
            image: match is_managed {
                true => installed.image.clone(),
                false => String::new(),
            },
            running: bare(&installed.running),
            state: volume.map(|it| it.state),
            state_version: bare(volume.map_or("", |it| &it.state_version)),
            // Legacy takes no notice of a `state` that etcd-manager has left.
            quarantined: is_managed && volume.is_some_and(|it| it.quarantined),
        }
    }
}

fn bare(version: &str) -> String {
    version.trim_start_matches('v').to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kops::facts::Volume;
    use crate::model::EtcdName;
    use crate::model::Sample;
    use crate::model::StateFile;
    use crate::model::sketch;

    fn installed(provider: Provider) -> Installation {
        Installation {
            provider,
            image: "kopeio/etcd-manager:3.0.20190516".to_owned(),
            version: "3.1.12".to_owned(),
            running: "v3.1.12".to_owned(),
            tls: false,
            v2: false,
            stopped: false,
            mounted: Vec::new(),
            etcdutl: None,
            volume: Some(Volume {
                state: StateFile::Present,
                state_version: "3.1.11".to_owned(),
                ..Volume::default()
            }),
            kubernetes: None,
        }
    }

    #[test]
    fn the_store_says_what_is_wanted_only_of_a_managed_member() {
        let store = StoreFacts {
            url: String::new(),
            wanted: "3.2.24".to_owned(),
            created: true,
            restores: Vec::new(),
            latest_backup: String::new(),
        };
        let applied = Some((Provider::Legacy, "3.1.12"));
        let legacy = Setup::new(Ok(&installed(Provider::Legacy)), Ok(&store), applied);
        assert_eq!(legacy.wanted, "3.1.12");
        assert!(!legacy.running().differs && legacy.state().differs);

        let managed = installed(Provider::Manager);
        let setup = Setup::new(Ok(&managed), Ok(&store), applied);
        assert!(setup.wanted == "3.2.24" && setup.running().differs);
        let unread = Setup::new(Ok(&managed), Err("denied"), applied);
        assert_eq!(
            (&*unread.wanted, &*unread.store_problem),
            ("3.1.12", "denied")
        );
    }

    #[test]
    fn a_stored_sample_needs_no_setup_and_may_hold_more_than_we_know() {
        let member = &sketch::cluster("h").members[0];
        let sample = Sample::new(jiff::Timestamp::UNIX_EPOCH, &EtcdName::new("main"), member);
        let mut stored = serde_json::to_value(sample).unwrap();
        assert!(stored.get("kops").is_none());
        let read = |stored| serde_json::from_value::<Sample>(stored).unwrap().kops;
        assert_eq!(read(stored.clone()), None);
        stored["kops"] = serde_json::json!({"wanted": "3.5.0", "later": true});
        assert_eq!(read(stored).unwrap().wanted, "3.5.0");
    }
}
