//! Can kubeadm take this cluster to the Kubernetes releases that the run installs?

mod add_ons;
mod api;
mod nodes;

use futures_util::future::join_all;

pub use self::nodes::static_pods;
use super::tally::Tally;
use crate::kubeadm::{AddOns, NodeFiles, releases};
use crate::model::{
    Check, CheckResult, ControlPlaneStatus, HostName, Picture, Task, Verdict, Version,
};
use crate::observe::Observer;
use crate::observe::survey::Probed;
use crate::platform::supervised::Arguments;

pub const CHECKS: [Check; 10] = [
    Check::VersionSkew,
    Check::ControlPlane,
    Check::HandEdits,
    Check::Cgroups,
    Check::PinnedEtcd,
    Check::KubernetesCertificates,
    Check::DisruptionBudgets,
    Check::RemovedApis,
    Check::Webhooks,
    Check::HelmReleases,
];

/// What the run's `kubeadm: upgrade` steps are going to do.
#[derive(Debug, Default)]
pub struct Upgrade {
    pub hops: Vec<Version>,
    pub options: Arguments,
    /// This shell text exports their variables. kubeadm copies proxy settings into the manifests.
    pub environment: String,
}

pub struct Survey<'u> {
    upgrade: &'u Upgrade,
    api: api::Survey,
    planes: Vec<ControlPlaneStatus>,
    files: Vec<(HostName, Probed<NodeFiles>)>,
    add_ons: Probed<AddOns>,
}

impl<'u> Survey<'u> {
    /// `hosts` are those for which the run has work.
    pub async fn make(observer: &Observer, upgrade: &'u Upgrade, hosts: &[HostName]) -> Self {
        let mut nodes = observer.hosts().all();
        nodes.retain(|host| hosts.contains(host));
        let files = nodes.into_iter().map(async |host| {
            let files = observer
                .node_files(&host, &upgrade.options, &upgrade.environment)
                .await;
            (host, files)
        });
        // sshd allows only so many sessions on a connection.
        let (api, planes) = tokio::join!(api::Survey::make(observer), observer.control_planes(3));
        let (files, add_ons) = tokio::join!(join_all(files), observer.add_ons());
        Self {
            upgrade,
            api,
            planes,
            files,
            add_ons,
        }
    }

    /// `etcd` is the release that the run takes the members to, if it moves them.
    pub fn judge(
        &self,
        check: Check,
        picture: &Picture,
        etcd: Option<&Version>,
    ) -> Option<CheckResult> {
        let (to, running) = (
            self.upgrade.hops.last()?,
            self.api.running().map(Version::minor),
        );
        let hops = self.upgrade.hops.iter();
        let hops: Vec<_> = hops
            .filter(|it| Some(it.minor()) >= running || *it == to)
            .collect();
        Some(match check {
            Check::ControlPlane => nodes::control_plane(&self.planes),
            Check::HandEdits if self.api.has_reached(to) => return None,
            Check::HandEdits => nodes::hand_edits(&self.files),
            Check::Cgroups => nodes::cgroups(&self.files, to)?,
            Check::PinnedEtcd => pinned_etcd(picture, etcd, to)?,
            Check::Webhooks => add_ons::webhooks(&self.add_ons),
            Check::HelmReleases => add_ons::helm_releases(&self.add_ons, running, to.minor()),
            _ => self.api.judge(check, &hops, to),
        })
    }
}

/// kubeadm gives a host that joins later the pinned image, with flags and probes of its own choosing.
fn pinned_etcd(picture: &Picture, target: Option<&Version>, to: &Version) -> Option<CheckResult> {
    let (mut tally, kubernetes) = (Tally::new(Check::PinnedEtcd), to.minor());
    let expected = releases::expected_etcd(kubernetes);
    let expects = expected.map_or(
        format!("what Kubernetes {kubernetes} expects is not known"),
        |series| format!("Kubernetes {kubernetes} expects etcd {series}"),
    );
    let fix = expected.map_or("set `etcd`".to_owned(), |series| {
        format!("set `etcd` to a release of {series}")
    });
    for (etcd, member) in picture.members() {
        let who = Task::member(&member.host, etcd);
        let Some(release) = target.or(member.status().map(|it| &it.version)) else {
            tally.unread(who, member.is_down(), "its release cannot be read");
            continue;
        };
        if let Some(why) = releases::against_pin(kubernetes, release) {
            let evidence =
                format!("no host could join on etcd {release}: kubeadm {kubernetes} {why}");
            tally.add(Verdict::Block, who, evidence, &fix);
        } else if expected.is_none_or(|series| release.minor() < series) {
            tally.add(
                Verdict::Warn,
                who,
                format!("{expects}, and this run leaves it on {release}"),
                &fix,
            );
        }
    }
    (!picture.etcd.is_empty()).then(|| tally.result(expects))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::sketch;

    #[test]
    fn an_etcd_that_no_host_could_join_on_blocks_and_an_old_one_warns() {
        use Verdict::{Block, Pass, Warn};
        for (etcd, kubernetes, expected) in [
            ("3.6.14", "1.34.3", Pass),
            ("3.7.1", "1.34.3", Pass),
            ("3.5.16", "1.34.3", Warn),
            ("3.5.16", "1.36.0", Block),
            ("3.5.10", "1.31.0", Block),
            ("3.7.1", "1.33.4", Block),
        ] {
            let [etcd, to] = [etcd, kubernetes].map(|it| it.parse().unwrap());
            let result = pinned_etcd(&sketch::picture(&["L"]), Some(&etcd), &to).unwrap();
            assert_eq!(result.verdict, expected, "{etcd} under {to}");
        }
    }
}
