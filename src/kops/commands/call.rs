//! Every command line that we give kops, spelt for the release at hand.

use std::path::PathBuf;
use std::time::Duration;

use crate::model::{Minor, Version};

#[derive(Clone, Debug)]
pub enum Call {
    /// The spec as written.
    Spec,
    /// The same as a file that people keep, and that `replace -f` takes back.
    SpecAsYaml,
    /// The spec as last applied, with its defaults filled in.
    AppliedSpec,
    Groups,
    /// The images that the cluster would use.
    Assets,
    Dump,
    Validate,
    Replace(PathBuf),
    Template {
        file: PathBuf,
        values: Vec<PathBuf>,
    },
    Update(Target, Extent),
    /// It reads only the table, which needs no API.
    RollPreview,
    Roll(Roll),
    DeleteInstance {
        id: String,
        cloudonly: bool,
    },
    Raw(Vec<String>),
}

#[derive(Clone, Debug)]
pub enum Target {
    Preview,
    Cloud,
    /// Acts at once: older releases write to the state store while they render.
    Terraform(PathBuf),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extent {
    Everything,
    /// Leaves the nodes' configuration alone, from 1.31 on. Earlier releases apply everything.
    ControlPlane,
    /// Everything, and from 1.29 on it removes what is no longer used.
    Pruning,
}

#[derive(Clone, Debug, Default)]
pub struct Roll {
    /// By name, since an unknown role matches nothing and exits 0, and a bastion must stay.
    pub groups: Vec<String>,
    pub cloudonly: bool,
    pub force: bool,
    pub master_interval: Option<Duration>,
    pub node_interval: Option<Duration>,
    /// 1.11 always allows five minutes.
    pub validation_timeout: Option<Duration>,
}

impl Extent {
    /// Whether the release would really leave the nodes out.
    pub fn spares_nodes(self, release: &Version) -> bool {
        self == Self::ControlPlane && release.minor() >= Minor(1, 31)
    }
}

impl Call {
    pub fn exists_in(&self, release: &Version) -> bool {
        match self {
            Self::DeleteInstance { .. } => release.minor() >= Minor(1, 19),
            Self::Assets => release.minor() >= Minor(1, 23),
            _ => true,
        }
    }

    /// Without the program, the cluster's name and the state store.
    pub(super) fn arguments(&self, release: &Version) -> Vec<String> {
        let words = |text: &str| text.split(' ').map(str::to_owned).collect::<Vec<_>>();
        let path = |flag: &str, path: &PathBuf| format!("--{flag}={}", path.display());
        let since = |minor| release.minor() >= Minor(1, minor);
        let (command, flags) = match self {
            Self::Spec => ("get cluster -o json", Vec::new()),
            Self::SpecAsYaml => ("get cluster -o yaml", Vec::new()),
            Self::AppliedSpec => ("get cluster --full -o json", Vec::new()),
            Self::Groups => ("get instancegroups -o json", Vec::new()),
            Self::Assets => ("get assets -o json", Vec::new()),
            Self::Dump => ("toolbox dump -o json", Vec::new()),
            // Never `--wait`, which loops for ever on an unhealthy cluster in 1.14 to 1.17.
            Self::Validate => ("validate cluster -o json", Vec::new()),
            Self::Replace(file) => ("replace", vec![path("filename", file)]),
            Self::Template { file, values } => {
                let values = values.iter().map(|file| path("values", file));
                let flags = [path("template", file)].into_iter().chain(values);
                ("toolbox template --format-yaml", flags.collect())
            }
            Self::Update(target, extent) => {
                let mut flags = match target {
                    Target::Preview => Vec::new(),
                    Target::Cloud => words("--yes"),
                    Target::Terraform(dir) => vec!["--target=terraform".into(), path("out", dir)],
                };
                match (target, extent) {
                    (Target::Terraform(_), _) => {}
                    _ if extent.spares_nodes(release) => {
                        flags.push("--instance-group-roles=control-plane,apiserver".into());
                    }
                    (_, Extent::Pruning) if since(29) => flags.push("--prune".into()),
                    _ => {}
                }
                // Otherwise it switches the operator's context, and drops its credentials.
                ("update cluster --create-kube-config=false", flags)
            }
            Self::RollPreview => ("rolling-update cluster --cloudonly", Vec::new()),
            Self::Roll(roll) => {
                let groups = roll.groups.iter();
                let mut flags: Vec<_> = groups.map(|g| format!("--instance-group={g}")).collect();
                flags.extend(roll.cloudonly.then(|| "--cloudonly".into()));
                flags.extend(roll.force.then(|| "--force".into()));
                let master = if since(26) { "control-plane" } else { "master" };
                for (role, pause) in [(master, roll.master_interval), ("node", roll.node_interval)]
                {
                    let seconds = pause.map(|pause| pause.as_secs().max(1));
                    flags.extend(seconds.map(|seconds| format!("--{role}-interval={seconds}s")));
                }
                let timeout = roll.validation_timeout.filter(|_| since(12));
                flags.extend(
                    timeout.map(|it| format!("--validation-timeout={}s", it.as_secs().max(1))),
                );
                ("rolling-update cluster --yes", flags)
            }
            Self::DeleteInstance { id, cloudonly } => {
                let mut flags = vec![id.clone(), "--yes".into()];
                flags.extend(cloudonly.then(|| "--cloudonly".into()));
                ("delete instance", flags)
            }
            Self::Raw(arguments) => return arguments.clone(),
        };
        [words(command), flags].concat()
    }
}
