//! What must be true of the members before and after a host's turn.

use std::collections::HashMap;

use crate::model::{ClusterId, ClusterState, EtcdName, HostName, Version};

#[derive(Debug, Default)]
pub struct Expectation {
    /// The release that the turn installed, by etcd cluster.
    pub versions: HashMap<EtcdName, Version>,
    /// The leaders' commit indexes from when the gate first saw them. A restore starts them anew.
    pub commits: HashMap<(EtcdName, ClusterId), u64>,
}

impl Expectation {
    pub fn note_commits(&mut self, cluster_state: &ClusterState) {
        for (name, view) in &cluster_state.etcd {
            if let Some((_, leader)) = view.leader() {
                self.commits
                    .entry((name.clone(), leader.cluster_id))
                    .or_insert(leader.raft_index);
            }
        }
    }
}

/// Why the gate is shut for the members on `hosts`; nothing if it is open.
pub fn objection(
    cluster_state: &ClusterState,
    hosts: &[HostName],
    expected: &Expectation,
) -> Option<String> {
    let of_members = cluster_state.members_on(hosts).find_map(|(name, member)| {
        let who = format!("{name} on {}", member.host);
        if let Some(problem) = member.problem() {
            return Some(format!("{who}: {problem}"));
        }
        let status = member.status()?;
        if let Some(wanted) = expected
            .versions
            .get(name)
            .filter(|v| !status.version.satisfies(v))
        {
            return Some(format!("{who} runs {}, not {wanted}", status.version));
        }
        // Before 3.4 there is no applied index; the linearizable read alone shows it caught up.
        let (applied, commit) = (
            status.applied_index?,
            *expected.commits.get(&(name.clone(), status.cluster_id))?,
        );
        (applied < commit)
            .then(|| format!("{who} is {} entries behind the leader", commit - applied))
    });
    of_members.or_else(|| cluster_objection(cluster_state))
}

/// Faults that make any restart unwise, whoever's turn it is.
pub fn cluster_objection(cluster_state: &ClusterState) -> Option<String> {
    cluster_state.etcd.iter().find_map(|(name, view)| {
        if let Some(alarms) = view.alarms().filter(|alarms| !alarms.is_empty()) {
            return Some(format!("{name} has the alarm {}", alarms.join(", ")));
        }
        let answers: Vec<_> = view.answers().collect();
        answers
            .iter()
            .enumerate()
            .find_map(|(index, (host, status))| {
                answers[..index].iter().find_map(|(other, theirs)| {
                    if theirs.cluster_id != status.cluster_id {
                        return Some(format!(
                            "{name} on {other} and on {host} belong to different clusters"
                        ));
                    }
                    (theirs.id == status.id).then(|| {
                        format!(
                            "{name} on {other} and on {host} share the member id {}",
                            status.id
                        )
                    })
                })
            })
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::MemberId;
    use crate::model::sketch::{cluster_state, host, status_of};

    #[test]
    fn each_condition_shuts_the_gate() {
        let healthy = cluster_state(&["L hn h", "L h h"]);
        let mut expected = Expectation::default();
        expected.note_commits(&healthy);
        expected
            .versions
            .insert(EtcdName::new("main"), "3.5.16".parse().unwrap());
        let after = |spoil: fn(&mut crate::model::MemberStatus)| {
            let mut cluster_state = healthy.clone();
            spoil(status_of(&mut cluster_state.etcd[1], 1));
            objection(&cluster_state, &[host(1)], &expected).unwrap_or_default()
        };
        assert_eq!(after(|_| {}), "");
        assert!(after(|s| s.read_error = Some("timeout".into())).contains("cannot serve"));
        assert!(after(|s| s.applied_index = Some(3)).contains("7 entries behind"));
        assert!(after(|s| s.alarms = Some(vec!["NOSPACE".into()])).contains("NOSPACE"));
        assert!(after(|s| s.alarms = None).contains("could not be read"));
        assert!(after(|s| s.id = MemberId(1)).contains("share the member id"));
        assert!(
            objection(&healthy, &[host(2)], &expected)
                .unwrap()
                .contains("runs 3.4.13, not 3.5.16")
        );
    }
}
