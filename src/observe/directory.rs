//! Reads a member's data directory through its host, for when the member itself cannot be asked.

use std::collections::HashMap;
use std::io;
use std::time::Duration;

use futures_util::future::join_all;

use super::survey::Probed;
use super::{Observer, Watched};
use crate::etcd::files::{DatabaseFile, WAL_HEAD, ids_in_wal};
use crate::model::text::one_line;
use crate::model::{
    ClusterView, DataDirectory, DataMark, EtcdName, HostName, MemberView, Obstacle, Permission,
    Reading, RunId, quote,
};
use crate::safety::binding::Evidence;
use crate::ssh::{Connection, SshError};

const READ_TIMEOUT: Duration = Duration::from_secs(30);
/// A shell's reply is limited to a little more than this.
const LARGEST_READ: u64 = 8 << 20;
const SMALL_DATABASE: u64 = 16 << 20;

/// Gives fewer bytes where the file ends.
pub(super) async fn read_range(
    connection: &Connection,
    path: &str,
    offset: u64,
    most: u64,
) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    loop {
        let (start, wanted) = (
            offset + bytes.len() as u64 + 1,
            LARGEST_READ.min(most - bytes.len() as u64),
        );
        let script = format!(
            "rw_next_part; tail -c +{start} -- {} 2>/dev/null | head -c {wanted}",
            quote(path)
        );
        let reply = connection.ask(script).await.map_err(io::Error::other)?;
        let part = reply.parts.get(1).map_or(&[][..], Vec::as_slice);
        bytes.extend_from_slice(&part[..part.len().min(wanted as usize)]);
        if (part.len() as u64) < wanted || bytes.len() as u64 == most {
            return Ok(bytes);
        }
    }
}

impl Watched {
    /// It lies with the jobs, and so outlasts the loss of the data directory.
    fn restore_note(&self, connection: &Connection) -> String {
        format!("{}/revisions/{}", connection.home, self.etcd)
    }

    pub async fn directory(&self) -> Probed<DataDirectory> {
        if self.platform.manages_members() {
            return Err("etcd-manager moves the data about".to_owned());
        }
        let reading = tokio::time::timeout(READ_TIMEOUT, self.read_directory());
        reading
            .await
            .unwrap_or(Err("the host did not answer in time".to_owned()))
    }

    async fn read_directory(&self) -> Probed<DataDirectory> {
        let said = |error: SshError| one_line(&error.to_string());
        let connection = self.link.connection().await.map_err(said)?;
        let path = self.data_dir().await?;
        let script = format!(
            "set -- {} {WAL_HEAD} {}\n{}",
            quote(&path),
            quote(&self.restore_note(&connection)),
            include_str!("directory.sh")
        );
        let reply = connection.ask(script).await.map_err(said)?;
        let file = format!("{path}/member/snap/db");
        let database = async {
            let read = async |offset, most| read_range(&connection, &file, offset, most).await;
            let database = DatabaseFile::open(read, reply.text(3).parse().ok()?).await;
            database.ok()?.outline().await.ok()
        };
        Ok(DataDirectory {
            is_empty: reply.text(0) == "empty",
            ids: reply.parts.get(2).and_then(|head| ids_in_wal(head)),
            place: Some(reply.text(1))
                .filter(|it| !it.is_empty())
                .map(|it| format!("{} {it}", connection.boot)),
            database: database.await,
            restored_at: reply.text(4).parse().ok(),
        })
    }

    /// A small file is fetched whole, which is quicker than asking for its pages one by one.
    pub(super) async fn database(
        &self,
    ) -> io::Result<(
        DatabaseFile<impl AsyncFn(u64, u64) -> io::Result<Vec<u8>>>,
        bool,
    )> {
        let connection = self.link.connection().await.map_err(io::Error::other)?;
        let directory = self.data_dir().await.map_err(io::Error::other)?;
        let file = format!("{directory}/member/snap/db");
        let size = connection.ask(format!("stat -L -c %s -- {}", quote(&file)));
        let size = size.await.map_err(io::Error::other)?.text(0);
        let size = size.parse().map_err(io::Error::other)?;
        let whole = match size <= SMALL_DATABASE {
            true => Some(read_range(&connection, &file, 0, size).await?),
            false => None,
        };
        let is_at_hand = whole.is_some();
        let read = async move |offset: u64, most: u64| match &whole {
            Some(bytes) => {
                let rest = bytes.get(offset as usize..).unwrap_or_default();
                Ok(rest[..rest.len().min(most as usize)].to_vec())
            }
            None => read_range(&connection, &file, offset, most).await,
        };
        Ok((DatabaseFile::open(read, size).await?, is_at_hand))
    }

    /// What a stopped member has at `revision`, as far as that can be read within `limit`. The keys
    /// of a large database are not counted.
    pub(super) async fn stored_data(&self, revision: i64, limit: Duration) -> DataMark {
        let unread = DataMark {
            revision,
            ..DataMark::default()
        };
        let reading = async {
            Ok::<_, io::Error>(match self.database().await? {
                (database, true) => database.served(revision).await?.0,
                (database, false) => DataMark {
                    kube_system_uid: database.kube_system_uid().await?,
                    ..unread.clone()
                },
            })
        };
        match tokio::time::timeout(limit, reading).await {
            Ok(Ok(data)) => data,
            _ => unread,
        }
    }

    /// Links the database under a second name, which takes no room while it is the one in use. It
    /// gives that path, or nothing where the cluster file does not lead to a database.
    pub async fn keep_database(&self, _: &impl Permission, run: &RunId) -> Probed<Option<String>> {
        let Ok(directory) = self.data_dir().await else {
            return Ok(None);
        };
        let kept = format!("{directory}/db.before-{run}");
        let script = format!(
            "set -- {} {}; [ ! -e \"$1\" ] || {{ [ -e \"$2\" ] || ln -- \"$1\" \"$2\"; }} || exit; [ ! -e \"$2\" ] || echo kept",
            quote(&format!("{directory}/member/snap/db")),
            quote(&kept)
        );
        let reply = async { self.link.connection().await?.ask(script).await?.checked() }.await;
        let reply = reply.map_err(|error| one_line(&error.to_string()))?;
        Ok((reply.text(0) == "kept").then_some(kept))
    }

    /// Takes that name away again if the member still uses that very file. It tells whether it did.
    pub async fn drop_second_name(&self, _: &impl Permission, kept: &str) -> bool {
        let script = format!(
            "set -- {}; [ \"$1\" -ef \"${{1%/*}}/member/snap/db\" ] && rm -- \"$1\"",
            quote(kept)
        );
        let reply = async { self.link.connection().await?.ask(script).await };
        reply.await.is_ok_and(|it| it.succeeded)
    }

    /// A later restore must rise above this revision, even if all the data is gone by then.
    pub async fn note_restore(&self, _: &impl Permission, revision: i64) -> Result<(), SshError> {
        let connection = self.link.connection().await?;
        let note = quote(&self.restore_note(&connection));
        let script =
            format!("note={note}; mkdir -p \"${{note%/*}}\" && echo {revision} >\"$note\"");
        connection.ask(script).await?.checked().map(drop)
    }
}

impl Observer {
    /// Those of the members that do not answer, as far as they can be read.
    pub async fn directories(
        &self,
        etcd: &EtcdName,
        view: &ClusterView,
    ) -> HashMap<HostName, DataDirectory> {
        let is_readable = |member: &&MemberView| match &member.reading {
            Reading::Answered(_) => false,
            Reading::Down => true,
            Reading::Silent { obstacle, .. } => *obstacle != Obstacle::Ssh,
        };
        let each = view.members.iter().filter(is_readable).map(async |member| {
            let directory = self.member(etcd, &member.host).ok()?.directory().await;
            Some((member.host.clone(), directory.ok()?))
        });
        join_all(each).await.into_iter().flatten().collect()
    }

    /// This reads no disk, so it is quick enough to come before every effect.
    pub async fn read_processes(&self, etcd: &EtcdName, view: &ClusterView) -> Readings {
        let twins = view
            .answers()
            .filter(|(host, _)| view.shares_id(host) == Some(true));
        let each = twins.map(async |(host, _)| {
            Some((
                host.clone(),
                self.member(etcd, host).ok()?.process_id().await?,
            ))
        });
        Readings {
            directories: HashMap::new(),
            processes: join_all(each).await.into_iter().flatten().collect(),
        }
    }

    pub async fn read_disks(&self, etcd: &EtcdName, view: &ClusterView) -> Readings {
        Readings {
            directories: self.directories(etcd, view).await,
            ..self.read_processes(etcd, view).await
        }
    }
}

/// What the hosts show of their members, beside the members' own answers.
pub struct Readings {
    pub directories: HashMap<HostName, DataDirectory>,
    processes: HashMap<HostName, String>,
}

impl Readings {
    pub fn beside<'a>(&'a self, view: &'a ClusterView) -> Evidence<'a> {
        Evidence {
            view,
            directories: &self.directories,
            processes: &self.processes,
        }
    }
}
