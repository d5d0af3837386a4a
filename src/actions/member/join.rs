//! `member: join` on a host that is not as the steps before it have left it.

use super::Member;
use crate::actions::restore;
use crate::journal::TaskResult;
use crate::model::{ErrorKind, MemberOp};
use crate::run::Halt;
use crate::runbook::MemberStep;

impl Member<'_> {
    pub(super) async fn join(&self) -> Result<TaskResult, Halt> {
        let (run, host) = (self.command.run, self.handle.host());
        let (binding, cluster_state) = (run.binding(self.etcd), run.look().await?);
        let stored = self.handle.directory().await.ok().and_then(|it| it.ids);
        let Some((view, (cluster, id))) = cluster_state.etcd.get(self.etcd).zip(stored) else {
            return self.perform_as_asked().await;
        };
        let is_ours = Some(cluster) == binding.cluster_id;
        if !is_ours && binding.restores > 0 && view.member(host).is_some_and(|it| it.is_running()) {
            let message = restore::runs_again(host.as_str());
            return Err(Halt::Failed(ErrorKind::Member.error(message)));
        }
        let mut listed = view.roster().into_iter().flatten();
        if !is_ours || !listed.any(|it| it.learner && it.id == id) {
            return self.perform_as_asked().await;
        }
        // The leader remembers how much of the log a learner has, so one that began anew would panic.
        let step = &MemberStep {
            cluster: None,
            op: MemberOp::Start,
            is_rehearsal: false,
            arguments: Default::default(),
        };
        Member { step, ..*self }.perform_as_asked().await
    }
}
