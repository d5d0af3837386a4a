//! `kubeadm`: one script on each host, which does what is left and checks its effect.

use super::command::{Command, Site};
use super::{At, Guard, Halt, Purpose, Run, Unresolved, World, control_plane, tasks};
use crate::cluster::Supervisor;
use crate::journal::TaskResult;
use crate::model::{HostName, NodeOp, Script, Version};
use crate::platform::supervised::{Arguments, node};
use crate::runbook::KubeadmStep;

pub struct NodeTask {
    pub script: Script,
    pub release: Option<Version>,
    pub arguments: Arguments,
}

pub fn task(
    world: &World<'_>,
    at: &At<'_>,
    host: &HostName,
    step: &KubeadmStep,
    purpose: Purpose,
) -> Result<NodeTask, Unresolved> {
    let Some(Supervisor::Kubeadm(settings)) = &world.cluster.supervisor else {
        let problem = "this step needs `platform: kubeadm` in the cluster file";
        return Err(Unresolved::invalid(&at.step.span, problem));
    };
    let exact = |text: &str| match text.parse::<Version>() {
        Ok(release) if release.patch().is_some() => Ok(release),
        _ => Err(format!("`{text}` is not an exact release, such as 1.22.17")),
    };
    let (mut arguments, mut release) = (Arguments::new(), None);
    for (name, template) in &step.arguments {
        let text = match *name {
            "version" => world
                .parsed(&at.scope, Some(host), template, exact)
                .map(|it| release.insert(it).to_string()),
            _ => world.text(&at.scope, Some(host), template),
        };
        arguments.insert(
            name,
            match text {
                Err(error) if error.is_unreadable() && purpose == Purpose::Show => {
                    template.written().to_owned()
                }
                text => text?,
            },
        );
    }
    let is_first = world.cluster.control_plane().first() == Some(host);
    let script = node::script(step.op, settings, arguments.clone(), is_first);
    Ok(NodeTask {
        script: world.with_environment(&at.scope, Some(host), script, None)?,
        release,
        arguments,
    })
}

pub async fn perform(run: &Run, at: &At<'_>, step: &KubeadmStep) -> Result<(), Halt> {
    let guard = &Guard::of(run, at);
    tasks::run_all(run, at, &at.tasks(), async |own| {
        let Some(host) = &own.host else {
            return Ok(TaskResult::default());
        };
        let script = async || {
            Ok(run
                .resolve(|world| task(world, at, host, step, Purpose::Run))
                .await?
                .script)
        };
        let command = Command {
            run,
            at,
            task: own,
            site: Site::Host,
            guard,
        };
        // Each is safe to repeat.
        let mut result = command.execute(script, async || Ok(Some(false))).await?;
        result.lift_notes();
        if step.op == NodeOp::Upgrade && result.error.is_none() {
            result.error = control_plane::await_start(run, at, host).await?;
        }
        Ok(result)
    })
    .await
}
