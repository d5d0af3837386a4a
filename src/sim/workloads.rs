//! What is run: each bundled etcd runbook, in the situations that lead to each of its recoveries.

use serde_json::{Value, json};

use super::causes::{Cause, SNAPSHOT};
use super::faults::Fault;
use super::world::Size;
use crate::journal::Outcome;

use Cause::*;
use Outcome::{Failed, Recovered, Refused, Waiting};

pub const SECRET: &str = "hunter2-hunter2";

/// Its author has thought of no gate and no check, so only the engine stands in its way.
pub const CARELESS_RESTART: &str = "
schema: 1
name: careless-restart
steps:
  - id: each
    for_each: groups['control-plane']
    hosts: item
    steps:
      - { id: linger, wait: { for: 12s } }
      - { id: stop, member: stop }
      - { id: start, member: start }
";

const CARELESS_OUTAGE: &str = "
schema: 1
name: careless-outage
steps:
  - { id: stop, member: stop }
  - { id: start, member: start }
";

const WITH_SECRET: &str = "
schema: 1
name: with-secret
inputs:
  token: { type: secret }
steps:
  - { id: tell, ssh: 'echo {{ inputs.token }}' }
";

#[derive(Clone, Debug)]
pub struct Workload {
    pub name: &'static str,
    /// This is the name of a bundled runbook, or the text of another.
    pub runbook: &'static str,
    pub release: &'static str,
    pub causes: Vec<Cause>,
    pub inputs: Value,
    /// The operator allows these.
    pub recoveries: Vec<&'static str>,
    /// Without further faults, this is the last recovery that the run takes.
    pub takes: Option<&'static str>,
    pub has_outage: bool,
    /// How it ends without further faults.
    pub outcome: Outcome,
    pub spares: usize,
    fits: fn(Size) -> bool,
}

fn several(size: Size) -> bool {
    size.hosts > 1
}

fn running(name: &'static str, runbook: &'static str, inputs: Value) -> Workload {
    Workload {
        name,
        runbook,
        release: "3.4.13",
        causes: Vec::new(),
        inputs,
        recoveries: Vec::new(),
        takes: None,
        has_outage: false,
        outcome: Outcome::Succeeded,
        spares: 0,
        fits: |_| true,
    }
}

impl Workload {
    fn after(mut self, cause: Cause) -> Self {
        self.causes.push(cause);
        self
    }

    fn taking(self, recoveries: &[&'static str]) -> Self {
        Self {
            takes: recoveries.last().copied(),
            ..self.allowing(recoveries)
        }
    }

    fn allowing(self, recoveries: &[&'static str]) -> Self {
        Self {
            recoveries: recoveries.to_vec(),
            ..self
        }
    }

    fn on(self, release: &'static str) -> Self {
        Self { release, ..self }
    }

    fn ending(self, outcome: Outcome) -> Self {
        Self { outcome, ..self }
    }

    fn only(self, fits: fn(Size) -> bool) -> Self {
        Self { fits, ..self }
    }

    fn with_spares(self, spares: usize) -> Self {
        Self { spares, ..self }
    }

    fn with_outage(self) -> Self {
        Self {
            has_outage: true,
            ..self
        }
    }

    /// Whether the run can reach its end, as against being there to be refused.
    pub fn can_finish(&self) -> bool {
        matches!(self.outcome, Outcome::Succeeded | Outcome::Recovered)
    }

    pub fn replaces_data(&self) -> bool {
        self.has_outage
            || self.runbook == "etcd-replace-member"
            || matches!(self.takes, Some("replace-member" | "downgrade"))
    }

    /// Members that have lost their data found an empty cluster when a supervisor starts them.
    pub fn outlasts(&self, fault: Fault) -> bool {
        fault.passes()
            && !(fault == Fault::StartEveryMember && self.causes.contains(&Cause::LostQuorumWiped))
    }

    pub fn sizes(&self) -> Vec<Size> {
        let all =
            [(1, 1), (3, 1), (5, 1), (1, 2), (3, 2)].map(|(hosts, etcds)| Size::of(hosts, etcds));
        let fitting = all.into_iter().filter(|it| (self.fits)(*it));
        fitting.map(|it| it.with_spares(self.spares)).collect()
    }
}

pub fn all() -> Vec<Workload> {
    [first(), of_a_clusters_life(), going_back()].concat()
}

/// The seeds that are kept as tests choose among these.
pub fn first() -> Vec<Workload> {
    let upgrade = |name| {
        running(
            name,
            "etcd-3.4-to-3.5",
            json!({"to": "3.5.16", "soak": "2s"}),
        )
    };
    let renew = |name, inputs| running(name, "etcd-renew-certificates", inputs);
    let replace = |name| {
        running(
            name,
            "etcd-replace-member",
            json!({"host": "c", "etcd": "main"}),
        )
        .only(several)
    };
    let restore = |name| {
        running(
            name,
            "etcd-restore",
            json!({"snapshot": SNAPSHOT, "etcd": "main"}),
        )
        .with_outage()
    };
    let reboot = |name| {
        running(
            name,
            "rolling-reboot",
            json!({"command": "reboot", "soak": "2s", "catch_up": "40s", "patience": "3m"}),
        )
    };
    let recover = |name| running(name, "recover", json!({})).only(several);
    let files = json!({"files": ["peer.crt"], "directory": "/etc/etcd", "command": "openssl x509 -days 9", "soak": "2s"});

    vec![
        upgrade("upgrade"),
        running("hop", "etcd-hop", json!({"to": "3.5.16"})),
        running(
            "ladder",
            "etcd-upgrade",
            json!({"to": "3.5.16", "via": ["3.4.13"], "soak": "0s"}),
        )
        .on("3.3.15"),
        upgrade("upgrade goes back")
            .after(BadBinary)
            .taking(&["previous-binary"])
            .ending(Recovered)
            .only(several),
        upgrade("upgrade replaces a member")
            .after(BadBinaryAfterNoReturn)
            .taking(&["previous-binary", "replace-member"])
            .only(several),
        upgrade("upgrade restores")
            .after(BadBinaryAfterNoReturn)
            .taking(&["restore-cluster"])
            .ending(Recovered)
            .only(|it| it.etcds == 1),
        upgrade("upgrade meets a removed flag")
            .after(RemovedFlag)
            .ending(Refused),
        upgrade("upgrade cannot see a removed flag")
            .after(RemovedFlag)
            .after(HiddenProcesses)
            .ending(Refused),
        upgrade("upgrade meets diverged data")
            .after(DivergedData)
            .ending(Refused)
            .only(several),
        upgrade("upgrade meets an expired certificate")
            .after(ExpiredPeerCertificate)
            .ending(Refused),
        running("backup", "etcd-backup", json!({})),
        running("backup with a member down", "etcd-backup", json!({}))
            .after(MemberDown)
            .only(several),
        running("defrag", "etcd-defrag", json!({})),
        running(
            "defrag of a full database",
            "etcd-defrag",
            json!({"compact": true}),
        )
        .after(Nospace),
        running("flush", "etcd-flush-v2-log", json!({}))
            .on("3.5.16")
            .after(V2RequestsInLog),
        renew(
            "renew",
            json!({"command": "openssl x509 -days 400", "soak": "2s"}),
        ),
        renew("renew goes back", files)
            .taking(&["previous-certificates"])
            .ending(Recovered),
        replace("replace"),
        replace("replace a wiped member").after(WipedData),
        replace("replace a diverged member").after(DivergedData),
        running(
            "replace the only copy",
            "etcd-replace-member",
            json!({"host": "a", "etcd": "main"}),
        )
        .after(OldDataPutBack)
        .ending(Waiting)
        .only(several),
        restore("restore").after(Snapshot),
        restore("restore after a loss")
            .after(LostQuorumWiped)
            .only(several),
        restore("restore from staging")
            .after(SnapshotOfStaging)
            .ending(Refused),
        reboot("reboot"),
        reboot("reboot starts the members")
            .after(NoStartAtBoot)
            .taking(&["start-after-boot"]),
        recover("recover a refused downgrade")
            .after(RefusedDowngrade)
            .taking(&["new-binary"]),
        recover("recover a stopped member")
            .after(MemberDown)
            .taking(&["start-member"]),
        recover("recover quorum")
            .after(LostQuorum)
            .taking(&["start-member"]),
        recover("recover a learner")
            .after(LearnerLeftBehind)
            .taking(&["promote-member"]),
        recover("recover room")
            .after(Nospace)
            .taking(&["clear-nospace"])
            .only(|_| true),
        recover("recover a wiped member")
            .after(WipedData)
            .taking(&["replace-member"]),
        running(
            "recover lost data",
            "recover",
            json!({"snapshot": SNAPSHOT, "etcd": "main"}),
        )
        .after(LostQuorumWiped)
        .taking(&["restore-cluster"])
        .only(several),
        running(
            "recover from staging",
            "recover",
            json!({"snapshot": SNAPSHOT, "etcd": "main"}),
        )
        .after(SnapshotOfStaging)
        .after(MemberDown)
        .allowing(&["restore-cluster"])
        .ending(Waiting)
        .only(several),
        recover("recover beside an empty cluster")
            .after(FoundedAnew)
            .allowing(&["start-member", "replace-member"])
            .ending(Failed),
        recover("recover beside another history")
            .after(OldDataPutBack)
            .allowing(&["start-member", "replace-member"])
            .ending(Waiting),
        running("careless restart", CARELESS_RESTART, json!({})),
        running("careless outage", CARELESS_OUTAGE, json!({}))
            .ending(Refused)
            .only(several),
        running("secret", WITH_SECRET, json!({"token": SECRET})),
    ]
}

fn three(size: Size) -> bool {
    size.hosts == 3
}

/// Lost quorum, other hosts, settings and the CA.
fn of_a_clusters_life() -> Vec<Workload> {
    let recover = |name, inputs| running(name, "recover", inputs).only(three);
    let rebuild = |name, inputs| recover(name, inputs).taking(&["rebuild-from-survivor"]);
    let lost = || json!({"lost": ["b", "c"]});
    let moving = |name| {
        running(name, "etcd-move-member", json!({"from": "c", "to": "d"}))
            .only(three)
            .with_spares(1)
    };
    let remove = |name| running(name, "etcd-remove-member", json!({"host": "c"})).only(several);
    let configure =
        |name, set| running(name, "etcd-configure", json!({"set": [set], "soak": "2s"}));
    vec![
        rebuild("rebuild from a running survivor", json!({}))
            .after(LostQuorumWiped)
            .only(several),
        rebuild("rebuild from the newest of the stopped", json!({}))
            .after(FirstMemberBehind)
            .after(EveryMemberStopped),
        rebuild("rebuild alone", lost()).after(HostsLost),
        rebuild("rebuild onto spares", lost())
            .after(HostsLost)
            .after(EveryMemberStopped)
            .with_spares(2),
        recover("rebuild beside an empty cluster", json!({}))
            .after(FoundedAnew)
            .allowing(&["rebuild-from-survivor"])
            .ending(Failed),
        recover(
            "restore onto a spare",
            json!({"snapshot": SNAPSHOT, "etcd": "main", "lost": ["b", "c"]}),
        )
        .after(Snapshot)
        .after(HostsLost)
        .taking(&["restore-cluster"])
        .only(|it| (it.hosts, it.etcds) == (3, 1))
        .with_spares(1),
        running("backup without quorum", "etcd-backup", json!({}))
            .after(LostQuorum)
            .only(several),
        recover("recover a lost host", json!({"lost": ["c"]}))
            .after(HostLost)
            .taking(&["remove-member"]),
        recover("recover a peer URL", json!({}))
            .after(WrongPeerUrl)
            .taking(&["correct-peer-url"]),
        running("add", "etcd-add-member", json!({"host": "d"}))
            .only(three)
            .with_spares(1),
        running(
            "add to a single member",
            "etcd-add-member",
            json!({"host": "b"}),
        )
        .only(|it| it.hosts == 1)
        .with_spares(1),
        running(
            "add a member twice",
            "etcd-add-member",
            json!({"host": "a"}),
        )
        .ending(Refused),
        remove("remove"),
        remove("remove a lost host").after(HostLost),
        moving("move"),
        moving("move from a lost host").after(HostLost),
        configure("configure", "quota-backend-bytes=4294967296"),
        configure(
            "configure a full database",
            "quota-backend-bytes=4294967296",
        )
        .after(Nospace),
        configure("configure goes back", super::members::FATAL_SETTING)
            .taking(&["previous-settings"])
            .ending(Recovered),
        running(
            "rotate",
            "etcd-rotate-ca",
            json!({"ca": "ca.crt", "key": "ca.key", "etcd": "main", "soak": "2s"}),
        )
        .after(NewCa),
    ]
}

fn going_back() -> Vec<Workload> {
    let downgrade =
        |name, from, to| running(name, "etcd-downgrade", json!({"to": to, "soak": "2s"})).on(from);
    vec![
        downgrade("downgrade", "3.6.14", "3.5.33"),
        downgrade("downgrade from 3.7", "3.7.1", "3.6.14"),
        downgrade("downgrade to a release that cannot", "3.5.16", "3.4.13").ending(Refused),
        downgrade("downgrade is cancelled", "3.6.14", "3.5.33")
            .after(Cause::BadOlderBinary)
            .taking(&["cancel-downgrade"])
            .ending(Recovered),
        downgrade("downgrade goes on", "3.6.14", "3.5.33")
            .after(Cause::HalfDowngraded)
            .only(several),
        running(
            "cancel",
            "etcd-cancel-downgrade",
            json!({"to": "3.6.14", "soak": "2s"}),
        )
        .on("3.6.14")
        .after(Cause::HalfDowngraded)
        .only(several),
        running(
            "upgrade downgrades",
            "etcd-hop",
            json!({"to": "3.6.14", "soak": "2s"}),
        )
        .on("3.5.33")
        .after(BadBinaryAfterNoReturn)
        .taking(&["downgrade"])
        .ending(Recovered)
        .only(several),
    ]
}
