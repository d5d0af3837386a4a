//! The way to each host, which connects when asked and again whenever the connection is lost.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::{BoxFuture, Shared, join_all};
use indexmap::IndexMap;
use tokio::time::Instant;

use super::config::Workspace;
use super::shell::SILENCE;
use super::{Connection, Directory, Machine, Reply, SideShell, SshError};
use crate::cluster::{CONTROL_PLANE, Cluster, Host, SshSettings};
use crate::model::HostName;
use crate::model::Permission;
use crate::model::quote;
use crate::model::time::brief;

/// A refused login is repeated less often, or it would trip the host's brute-force protection.
const PAUSE_AFTER_FAILURE: Duration = Duration::from_millis(500);
const PAUSE_AFTER_REFUSAL: Duration = Duration::from_secs(10);

#[derive(Clone)]
struct Attempt {
    /// Its first part, in which the directory is asked for the machine.
    finding: Shared<BoxFuture<'static, Result<Option<Machine>, SshError>>>,
    whole: Shared<BoxFuture<'static, (Connected, Instant)>>,
}

type Connected = Result<Arc<Connection>, SshError>;

pub struct Link {
    pub host: Host,
    settings: SshSettings,
    attempt: Mutex<Option<Attempt>>,
    workspace: Arc<Workspace>,
    directory: Option<Arc<dyn Directory>>,
}

#[derive(Clone)]
pub struct Fleet(Arc<IndexMap<HostName, Arc<Link>>>);

impl Link {
    /// Callers share one attempt, which goes on even if all of them give up.
    pub async fn connection(&self) -> Result<Arc<Connection>, SshError> {
        self.attempt().whole.await.0
    }

    /// Runs `work` on the connection. The `limit` is the host's alone: it leaves out the time that
    /// the directory takes to find the machine, which for kops can be minutes.
    pub async fn within<T>(
        &self,
        limit: Duration,
        work: impl AsyncFnOnce(Arc<Connection>) -> Result<T, SshError>,
    ) -> Result<T, SshError> {
        let Attempt { finding, whole } = self.attempt();
        finding.await?;
        let working = async { work(whole.await.0?).await };
        let late = || Err(SshError::Lost("the host does not answer".to_owned()));
        tokio::time::timeout(limit, working)
            .await
            .unwrap_or_else(|_| late())
    }

    pub async fn ask_within(&self, limit: Duration, script: String) -> Result<Reply, SshError> {
        self.within(limit, async |connection| connection.ask(script).await)
            .await
    }

    fn attempt(&self) -> Attempt {
        let mut current = self.attempt.lock().unwrap_or_else(PoisonError::into_inner);
        let again = current.is_some();
        let usable = current.take().filter(|attempt| match attempt.whole.peek() {
            None => true,
            Some((Ok(connection), _)) => self.is_current(connection),
            Some((Err(SshError::Denied(_) | SshError::Sudo(_)), at)) => {
                at.elapsed() < PAUSE_AFTER_REFUSAL
            }
            Some((Err(_), at)) => at.elapsed() < PAUSE_AFTER_FAILURE,
        });
        current
            .insert(usable.unwrap_or_else(|| self.connect(again)))
            .clone()
    }

    fn is_current(&self, connection: &Connection) -> bool {
        let known = self.directory.as_ref().zip(connection.instance.as_ref());
        if known.is_some_and(|(directory, instance)| directory.has_left(instance)) {
            connection.retire();
        }
        connection.is_open()
    }

    /// Under sudo if the cluster file says so.
    pub async fn side_shell(&self) -> Result<SideShell, SshError> {
        self.patient_shell(SILENCE).await
    }

    /// The same for a script that may print nothing for as long as `silence`.
    pub async fn patient_shell(&self, silence: Duration) -> Result<SideShell, SshError> {
        SideShell::open(&*self.connection().await?, self.settings.sudo, silence).await
    }

    /// Runs a script that is safe to repeat and to cut short, with no job and no lock.
    pub async fn run_aside(
        &self,
        _: &impl Permission,
        script: String,
        sudo: bool,
        limit: Duration,
    ) -> Result<(), SshError> {
        self.ask_aside(script, sudo, limit).await
    }

    pub async fn try_sudo(&self, limit: Duration) -> Result<(), SshError> {
        self.ask_aside(":".to_owned(), true, limit).await
    }

    async fn ask_aside(&self, script: String, sudo: bool, limit: Duration) -> Result<(), SshError> {
        let connection = self.connection().await?;
        let shell =
            SideShell::open(&connection, sudo && !connection.logs_in_as_root(), limit).await?;
        match tokio::time::timeout(limit, shell.ask(script)).await {
            Ok(reply) => reply.map(drop),
            Err(_) => Err(SshError::Remote(format!(
                "it took more than {}",
                brief(limit)
            ))),
        }
    }

    fn connect(&self, again: bool) -> Attempt {
        let (workspace, settings) = (self.workspace.clone(), self.settings.clone());
        let address = self.host.address.clone();
        let home = self.host.state_dir(settings.sudo).to_owned();
        let (name, directory) = (self.host.name.clone(), self.directory.clone());
        let finding = async move {
            match &directory {
                Some(directory) => directory.find(&name, again).await.map(Some),
                None => Ok(None),
            }
        };
        let finding = finding.boxed().shared();
        let found = finding.clone();
        let whole = async move {
            let connection = async {
                let machine = found.await?;
                Connection::open(workspace, &settings, (&address, machine.as_ref()), &home).await
            };
            let connection = connection.await;
            let connection =
                connection.inspect_err(|error| tracing::debug!(address, %error, "cannot connect"));
            (connection.map(Arc::new), Instant::now())
        };
        let whole = whole.boxed().shared();
        tokio::spawn(whole.clone().map(drop));
        Attempt { finding, whole }
    }

    /// What the operator can do about `error`.
    pub fn advice(&self, error: &SshError) -> String {
        let SshSettings {
            config, user, jump, ..
        } = &self.settings;
        let options = [
            config
                .as_ref()
                .map(|path| format!("-F {} ", path.display())),
            user.as_ref().map(|user| format!("-l {user} ")),
            (!jump.is_empty()).then(|| format!("-J {} ", jump.join(","))),
        ];
        let options: String = options.into_iter().flatten().collect();
        match (&self.directory, error) {
            (None, _) => error.advice(&format!("ssh {options}{}", self.host.address)),
            (_, SshError::HostKeyChanged) => "someone may be intercepting the connection: an instance \
                keeps its key for life. The keys are filed by instance id in rollwright/kops of the XDG state directory"
                .to_owned(),
            (_, SshError::HostKeyUnverified { machine, .. }) => {
                let Machine { instance, address, known_hosts, .. } = &**machine;
                let file = quote(&format!("UserKnownHostsFile={:?}", known_hosts.display().to_string().replace('%', "%%")));
                error.advice(&format!(
                    "ssh {options}-o HostKeyAlias={} -o {file} -o HashKnownHosts=no -o StrictHostKeyChecking=ask {} true",
                    quote(instance),
                    quote(address)
                ))
            }
            _ => error.advice(&format!("ssh {options}ITS-ADDRESS")),
        }
    }
}

impl Fleet {
    pub fn new(cluster: &Cluster, directory: Option<Arc<dyn Directory>>) -> Result<Self, SshError> {
        let workspace = Arc::new(Workspace::new(&cluster.ssh)?);
        let link = |host: &Host| {
            let (settings, workspace) = (cluster.ssh.clone(), workspace.clone());
            (
                host.name.clone(),
                Arc::new(Link {
                    host: host.clone(),
                    settings,
                    attempt: Mutex::default(),
                    workspace,
                    directory: directory.clone(),
                }),
            )
        };
        Ok(Self(Arc::new(cluster.hosts.values().map(link).collect())))
    }

    pub fn link(&self, host: &HostName) -> Result<&Arc<Link>, SshError> {
        self.0
            .get(host)
            .ok_or_else(|| SshError::Local(format!("the cluster file has no host `{host}`")))
    }

    pub fn links(&self) -> impl Iterator<Item = &Arc<Link>> {
        self.0.values()
    }

    /// The hosts of which a run must lock most: the control plane, or all if there is none.
    pub fn voting_hosts(&self) -> Vec<HostName> {
        let in_control_plane =
            |link: &Arc<Link>| link.host.groups.iter().any(|group| group == CONTROL_PLANE);
        let has_control_plane = self.links().any(in_control_plane);
        let voting = self
            .links()
            .filter(|link| !has_control_plane || in_control_plane(link));
        voting.map(|link| link.host.name.clone()).collect()
    }

    /// The hosts that do not answer right now, which an open connection alone does not tell.
    pub async fn unreachable(&self) -> Vec<HostName> {
        let silent = async |link: &Arc<Link>| {
            let answer = link
                .ask_within(Duration::from_secs(5), ":".to_owned())
                .await;
            answer.is_err().then(|| link.host.name.clone())
        };
        join_all(self.links().map(silent))
            .await
            .into_iter()
            .flatten()
            .collect()
    }

    /// The attempts go on after `limit`, and whoever uses a link next learns how they have ended.
    pub async fn connect_within(&self, limit: Duration) {
        join_all(
            self.links()
                .map(|link| link.within(limit, async |_| Ok(()))),
        )
        .await;
    }

    /// Connects to all hosts side by side, and returns those that failed.
    pub async fn connect(&self) -> Vec<(Arc<Link>, SshError)> {
        let failure = async |link: &Arc<Link>| Some((link.clone(), link.connection().await.err()?));
        join_all(self.links().map(failure))
            .await
            .into_iter()
            .flatten()
            .collect()
    }
}
