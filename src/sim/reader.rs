//! Implements [`HostReader`] for a simulated host.

use async_trait::async_trait;
use jiff::SignedDuration;

use super::bolt;
use super::connection::SimulatedConnection;
use super::data::{Data, Replicated};
use super::host::HOME;
use super::host::{CERTIFICATE, DAY};
use super::pki::{CA, KEY};
use super::world::{Seat, World};
use crate::etcd::files::segment_ending_at;
use crate::model::LogPosition;
use crate::model::Minor;
use crate::model::text::joined;
use crate::ports::{
    ApiServer, CertificateFile, CertificateQuery, Contents, DatabasePages, DirectoryListing,
    Holding, HostReader, HostTime, KeyCheck, LogSource, Presence, ProcessInfo, ProcessQuery, Reply,
    Route, SeenPath, SshError, Storage, V2Disk, Validity,
};

const SEGMENT: &str = "0-0.wal";

impl SimulatedConnection {
    /// The member to whose files `path` leads.
    pub fn seat_at(&self, path: &str) -> Seat {
        self.session.host.seat(path.contains("/events").into())
    }

    pub fn seat_on(&self, port: u16) -> Seat {
        self.session.host.seat(usize::from(port - 2379) / 2)
    }

    fn file(&self, world: &World, path: &str) -> Option<Vec<u8>> {
        if let Some(directory) = path.strip_suffix(&format!("/{SEGMENT}")) {
            let Replicated { term, index, .. } = *self.with_log_in(world, directory)?.state;
            return Some(segment_ending_at(LogPosition { term, index }));
        }
        match path.ends_with("/member/snap/db") {
            true => world.data(self.seat_at(path)).map(bolt::database),
            false => world.host(self.session.host).files.get(path).cloned(),
        }
    }

    /// A member's own data, or a copy of it.
    fn with_log_in<'w>(&self, world: &'w World, directory: &str) -> Option<&'w Data> {
        let path = directory.strip_suffix("/member/wal")?;
        let data = match path.starts_with(HOME) {
            true => world.host(self.session.host).copies.get(path),
            false => world.data(self.seat_at(path)),
        };
        data.filter(|it| !it.has_damaged_log)
    }

    /// This is for a host that has real certificates.
    fn real_certificates(&self, world: &World, query: &CertificateQuery) -> Vec<CertificateFile> {
        let host = world.host(self.session.host);
        let paths = match query {
            CertificateQuery::Needed(SeenPath { named: path, .. })
            | CertificateQuery::Named(path) => vec![path],
            CertificateQuery::Matching(pattern) => {
                let end = pattern.rsplit('*').next().unwrap_or_default();
                host.files
                    .keys()
                    .filter(|it| it.starts_with("/etc/") && it.ends_with(end))
                    .collect()
            }
        };
        let file = |path: &String| {
            let text = host.files.get(path).map(|it| String::from_utf8_lossy(it));
            let mut holding = text.map_or(Holding::Nothing("does not exist"), |it| {
                crate::etcd::read_certificates(&it)
            });
            if let Holding::Certificates(all) = &mut holding
                && path == CERTIFICATE
            {
                all[0].not_after = world.timestamp() - world.now
                    + SignedDuration::from_secs(host.certificate.expires);
            }
            CertificateFile {
                path: path.clone(),
                holding,
                is_needed: matches!(query, CertificateQuery::Needed(_)),
            }
        };
        paths.into_iter().map(file).collect()
    }
}

fn missing() -> SshError {
    SshError::Remote("No such file or directory".to_owned())
}

#[async_trait]
impl HostReader for SimulatedConnection {
    fn is_open(&self) -> bool {
        self.is_usable()
    }

    async fn ask(&self, script: String) -> Result<Reply, SshError> {
        self.lack(script).await
    }

    async fn ping(&self) -> Result<(), SshError> {
        self.read(|_| ()).await
    }

    async fn time(&self) -> Result<HostTime, SshError> {
        self.read(|world| HostTime {
            shown: world.timestamp(),
            is_coarse: false,
        })
        .await
    }

    async fn route_to(&self, name: &str) -> Result<Route, SshError> {
        let own = self.session.host.name();
        self.read(|_| {
            if name == own {
                Route::Own
            } else {
                Route::From(own.to_owned())
            }
        })
        .await
    }

    async fn api_servers(&self) -> Result<Vec<ApiServer>, SshError> {
        self.read(|_| Vec::new()).await
    }

    async fn written_since_start(
        &self,
        root: &str,
        files: &[String],
    ) -> Result<Vec<String>, SshError> {
        self.read(|world| {
            let mut processes = world
                .seats_on(self.session.host)
                .filter_map(|it| world.process(it));
            let process = processes
                .find(|it| root == format!("/proc/{}/root", it.pid))
                .ok_or_else(missing)?;
            let written = &world.host(self.session.host).written;
            Ok(files
                .iter()
                .filter(|it| written.get(*it) > Some(&process.started))
                .cloned()
                .collect())
        })
        .await?
    }

    async fn last_log_segment(&self, directory: &str) -> Result<Option<String>, SshError> {
        self.read(|world| {
            self.with_log_in(world, directory)
                .map(|_| SEGMENT.to_owned())
        })
        .await
    }

    async fn presence(&self, query: ProcessQuery<'_>) -> Result<Presence, SshError> {
        self.read(|world| {
            let process = world.process(self.seat_on(query.member.endpoint.port().unwrap_or(0)));
            let pid = process.map(|it| it.pid.to_string());
            Presence {
                listener: pid
                    .clone()
                    .filter(|_| process.is_some_and(|it| it.is_listening)),
                process: process.map(|_| "/usr/bin/etcd".to_owned()),
                pid,
            }
        })
        .await
    }

    async fn process(&self, query: ProcessQuery<'_>) -> Result<ProcessInfo, SshError> {
        let seat = self.seat_on(query.member.endpoint.port().unwrap_or(0));
        self.read(|world| {
            let process = world
                .process(seat)
                .filter(|_| !world.host(seat.host).hides_processes)
                .ok_or(SshError::Remote("it has no process".to_owned()))?;
            let mut arguments = vec![
                format!("--name={}", seat.host.name()),
                format!(
                    "--data-dir={}",
                    query.member.data_dir.as_deref().unwrap_or_default()
                ),
                format!("--initial-advertise-peer-urls={}", seat.peer_url()),
                format!(
                    "--initial-cluster={}",
                    world.service(seat).bootstrap.members
                ),
                format!("--cert-file={CERTIFICATE}"),
            ];
            arguments.extend(
                process
                    .has_removed_flag
                    .then(|| "--logger=capnslog".to_owned()),
            );
            arguments.extend(process.settings.iter().map(|it| format!("--{it}")));
            if process.trust.is_some() {
                arguments.extend([
                    format!("--key-file={KEY}"),
                    format!("--trusted-ca-file={CA}"),
                ]);
            }
            let [root, working_dir] =
                ["root", "cwd"].map(|it| format!("/proc/{}/{it}", process.pid));
            Ok(ProcessInfo {
                program: "/usr/bin/etcd".to_owned(),
                arguments,
                environment: Vec::new(),
                root,
                working_dir,
            })
        })
        .await?
    }

    async fn log_tail(&self, source: LogSource, lines: usize) -> Result<String, SshError> {
        match source {
            LogSource::Script(script) => self.lack(script).await,
            LogSource::File(path) => {
                self.read(|world| {
                    let log = &world.service(self.seat_at(&path)).log;
                    joined(log.iter().skip(log.len().saturating_sub(lines)), "\n")
                })
                .await
            }
        }
    }

    async fn file_size(&self, path: &str) -> Result<Option<u64>, SshError> {
        self.read(|world| self.file(world, path).map(|it| it.len() as u64))
            .await
    }

    async fn read_file(&self, path: &str, most: u64) -> Result<Vec<u8>, SshError> {
        self.read_range(path, 0, most).await
    }

    async fn read_range(&self, path: &str, offset: u64, most: u64) -> Result<Vec<u8>, SshError> {
        let file = self
            .read(|world| self.file(world, path))
            .await?
            .ok_or_else(missing)?;
        let rest = file.get(offset as usize..).unwrap_or_default();
        Ok(rest[..rest.len().min(most as usize)].to_vec())
    }

    async fn data_directory(&self, path: &str, note: &str) -> Result<DirectoryListing, SshError> {
        self.read(|world| {
            let data = world.data(self.seat_at(path));
            DirectoryListing {
                is_empty: data.is_none(),
                ids: data
                    .filter(|it| !it.has_damaged_log)
                    .map(|it| (it.cluster, it.member)),
                log_inode: data.map(|it| it.inode.to_string()),
                database_bytes: data.map(|it| bolt::database(it).len() as u64),
                restored_at: self
                    .file(world, note)
                    .and_then(|it| String::from_utf8(it).ok()?.parse().ok()),
            }
        })
        .await
    }

    async fn database_pages(&self, file: &str) -> Result<DatabasePages, SshError> {
        let head = self.read_range(file, 0, u64::MAX).await?;
        Ok(DatabasePages {
            length: head.len() as u64,
            head,
            roots: Vec::new(),
        })
    }

    async fn storage(&self, data_dir: &str) -> Result<Storage, SshError> {
        self.read(|world| Storage {
            contents: Some(
                world
                    .data(self.seat_at(data_dir))
                    .map_or(Contents::Empty, |_| Contents::WriteAheadLog),
            ),
            mode: Some(0o700),
            free: Some(if world.host(self.session.host).disk_is_full {
                0
            } else {
                50 << 30
            }),
            raft_snapshot: Some(0),
        })
        .await
    }

    async fn certificates(
        &self,
        queries: &[CertificateQuery],
    ) -> Result<Vec<CertificateFile>, SshError> {
        self.read(|world| {
            if world.host(self.session.host).files.contains_key(CA) {
                return queries
                    .iter()
                    .flat_map(|it| self.real_certificates(world, it))
                    .collect();
            }
            let certificate = world.host(self.session.host).certificate;
            let not_after =
                world.timestamp() - world.now + SignedDuration::from_secs(certificate.expires);
            let file = |query| CertificateFile {
                path: CERTIFICATE.to_owned(),
                holding: Holding::Certificates(vec![Validity {
                    not_before: not_after - SignedDuration::from_secs(1000 * DAY),
                    not_after,
                    fingerprint: certificate.serial.to_string(),
                    der: Vec::new(),
                }]),
                is_needed: matches!(query, &CertificateQuery::Needed(_)),
            };
            queries.iter().map(file).collect()
        })
        .await
    }

    async fn check_keys(&self, _: &[KeyCheck]) -> Result<Vec<String>, SshError> {
        self.read(|_| Vec::new()).await
    }

    async fn v2_disk(&self, snap_dir: &str, _: &str, _: Minor) -> Result<V2Disk, SshError> {
        self.read(|world| {
            let state = &world
                .data(self.seat_at(snap_dir))
                .ok_or_else(missing)?
                .state;
            Ok(V2Disk {
                has_keys: false,
                has_requests: state.index < state.v2_requests_until,
            })
        })
        .await?
    }
}
