//! What was seen of a live member, and the conditions that hazards put to it.

use serde_json::Value;

use crate::kops::KopsFacts;
use crate::model::text::one_line;
use crate::model::{ClusterFacts, EtcdName, HostName, MemberFacts};
use crate::syntax::{EvalError, Fact, Facts, Shape, Template};

pub struct LiveMember {
    pub etcd: EtcdName,
    pub host: HostName,
    /// With the fields of [`shape`]. `null` marks what could not be read, and on other platforms
    /// there is no `kops` at all.
    pub facts: Value,
}

const EXAMINED: [&str; 14] = [
    "control_plane",
    "histories_differ",
    "histories",
    "peer_url_reachable",
    "listed_without_host",
    "certificate_expired",
    "data_dir",
    "hash_differs",
    "clock_skew_ms",
    "disk_free",
    "quota",
    "id_shared",
    "foreign_cluster",
    "listed",
];
const CERTIFICATE: [&str; 5] = [
    "path",
    "not_before",
    "not_after",
    "expired",
    "not_yet_valid",
];

const KOPS_MEMBER: [&str; 6] = [
    "replaceable",
    "launched",
    "never_started",
    "lacks_state_version",
    "tls_dropped",
    "has_data",
];
const KOPS_CLUSTER: [&str; 8] = [
    "half_replaced",
    "volumes_empty",
    "copies_told",
    "quarantined",
    "stale_leases",
    "legacy_ran_again",
    "original_uid",
    "legacy_uid",
];
const RESTORE: [&str; 8] = [
    "unreadable",
    "queued",
    "backup",
    "version",
    "begun",
    "backup_exists",
    "shipped",
    "lacking",
];

/// The variables of a hazard's conditions.
pub fn shape() -> Shape {
    let member = Shape::leaves(MemberFacts::FIELDS.into_iter().chain(EXAMINED))
        .with("certificates", Shape::leaves(CERTIFICATE).each());
    let cluster = Shape::leaves(ClusterFacts::FIELDS)
        .with("members", Shape::leaves(MemberFacts::FIELDS).each());
    let installed = Shape::leaves(KopsFacts::INSTALLED_FIELDS)
        .with("volume", Shape::leaves(KopsFacts::VOLUME_FIELDS));
    let of_member = Shape::leaves(KopsFacts::MEMBER_FIELDS.into_iter().chain(KOPS_MEMBER))
        .with("installed", installed);
    let of_cluster = Shape::leaves(KopsFacts::ETCD_FIELDS.into_iter().chain(KOPS_CLUSTER))
        .with("store", Shape::leaves(KopsFacts::STORE_FIELDS))
        .with("members", Shape::Any)
        .with("restore", Shape::leaves(RESTORE));
    Shape::fields([
        ("member", member.with("kops", of_member)),
        ("cluster", cluster.with("kops", of_cluster)),
        (
            "kops",
            Shape::leaves(KopsFacts::FIELDS).with("etcd", Shape::Any),
        ),
    ])
}

impl LiveMember {
    /// An alarmed member serves too; its facts tell of the alarm.
    pub(super) fn serves(&self) -> bool {
        let state = self.facts["member"]["state"].as_str();
        matches!(state, Some("healthy" | "alarmed"))
    }

    pub(super) fn is(&self, etcd: Option<&EtcdName>, host: Option<&HostName>) -> bool {
        etcd == Some(&self.etcd) && host == Some(&self.host)
    }

    /// A condition on kops says nothing of another platform, not even that it is unchecked.
    pub(super) fn is_concerned_by(&self, condition: &Template) -> bool {
        let paths: [&[&str]; 3] = [&["kops"], &["member", "kops"], &["cluster", "kops"]];
        self.facts.get("kops").is_some() || !paths.iter().any(|path| condition.mentions(path))
    }

    pub(super) fn ask(&self, condition: &Template) -> Result<bool, EvalError> {
        condition.truth(&self.variables())
    }

    pub(super) fn describe(&self, evidence: &Template) -> Option<String> {
        let text = evidence.render(&self.variables()).ok()?;
        Some(one_line(text.trim()))
    }

    fn variables(&self) -> Facts {
        Facts::default()
            .with("member", Fact::observed(&self.facts["member"]))
            .with("cluster", Fact::observed(&self.facts["cluster"]))
            .with("kops", Fact::observed(&self.facts["kops"]))
    }
}
