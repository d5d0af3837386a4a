//! The API server, the controller manager and the scheduler on one host.

use serde::Serialize;

use super::Version;
use super::ids::HostName;
use super::text::joined;

pub const API_SERVER: &str = "kube-apiserver";

#[derive(Clone, Debug, Serialize)]
pub struct ControlPlaneStatus {
    pub host: HostName,
    pub components: Vec<ComponentStatus>,
    /// It says why the components could not be read, and is otherwise empty.
    pub problem: String,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct ComponentStatus {
    pub name: String,
    /// It runs the release that its manifest names, and answers that it is healthy.
    pub ready: bool,
    /// The release of its process.
    pub version: Option<Version>,
    pub uptime_seconds: Option<u64>,
    /// It is empty if the component is ready.
    pub problem: String,
    /// This is another after each restart.
    #[serde(skip)]
    pub process: Option<String>,
    /// How often the kubelet has started the present pod's container again.
    #[serde(skip)]
    pub starts: Option<u32>,
    /// It gave no answer in time, so it may well be serving.
    #[serde(skip)]
    pub is_silent: bool,
    /// The end of its log, if it is not ready.
    #[serde(skip)]
    pub log: String,
}

impl ControlPlaneStatus {
    /// It is empty if all is well.
    pub fn problems(&self) -> String {
        let ailing = self.components.iter().filter(|it| !it.ready);
        let each = ailing.map(|it| format!("{} {}", it.name, it.problem));
        let unread = Some(&self.problem).filter(|it| !it.is_empty());
        joined(
            each.chain(unread.map(|why| format!("the control plane cannot be read: {why}"))),
            "; ",
        )
    }
}
