//! `compare-hashes`, and the hashes that a checkpoint records.

use super::{Etcd, Setback, failed, pending};
use crate::actions::Halt;
use crate::model::ClusterView;
use crate::model::text::list;
use crate::observe::{Agreement, Hashes};
use crate::runbook::Among;

impl Etcd<'_> {
    pub async fn compare_hashes(&self, among: Among) -> Result<String, Halt> {
        self.persist(async |view| {
            let mut view = view.clone();
            view.members.retain(|member| among != Among::Others || !self.at.scope.hosts.contains(&member.host));
            let absent: Vec<_> = view.members.iter().filter(|member| !member.is_serving()).collect();
            if let (Some(ailing), Among::All) = (absent.first(), among) {
                return pending(format!("{}: {}", ailing.host, ailing.problem().unwrap_or_default()));
            }
            let diverged = |evidence| failed(format!(
                "{evidence}\n  next: restart nothing; find out which member is wrong, and replace it"
            ));
            match self.run.observer.without_hashes(self.name, &view).await {
                None => {}
                Some(Ok(Agreement::Diverged { evidence, .. })) => return diverged(evidence),
                Some(Ok(Agreement::Unknown(why))) => return Ok(format!("hashes unchecked: {why}")),
                Some(Err(error)) if !error.says("compacted") => return Err(error.into()),
                Some(_) => return pending("a compaction is under way"),
            }
            let hashes = self.hashes(&view).await?;
            if let Agreement::Diverged { evidence, .. } = hashes.agreement() {
                return diverged(evidence);
            }
            let Hashes { revision, by_host } = hashes;
            let learners = match view.members.len() - absent.len() - by_host.len() {
                0 => String::new(),
                count => format!("; {count} learner unchecked, since learners answer no such call"),
            };
            let absent: String = absent.iter().map(|member| format!("; {} is unchecked", member.host)).collect();
            Ok(format!("{} have equal hashes at revision {revision}{learners}{absent}", list(by_host.iter().map(|(host, _)| host))))
        })
        .await
    }

    pub async fn hashes(&self, view: &ClusterView) -> Result<Hashes, Setback> {
        match self.run.observer.hashes(self.name, view).await? {
            Some(hashes) => Ok(hashes),
            None if view.serving_voters().next().is_none() => pending("no member serves"),
            None => pending("the members are not at the same revision or compaction yet"),
        }
    }
}
