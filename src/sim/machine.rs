//! The operator's machine: its processes, which can be killed, their journals, and local commands.

use std::io::{self, BufRead, Cursor, ErrorKind};
use std::path::Path;
use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

use async_trait::async_trait;
use tokio_util::sync::CancellationToken;

use super::commands::{Command, text_of};
use super::connection::SimulatedConnection;
use super::promises::Ledger;
use super::world::{SharedWorld, World};
use crate::etcd::trial::IMPOSSIBLE;
use crate::model::{Exit, Permission, Stream};
use crate::ports::{Connection, JournalStorage, LocalCommand, LocalCommands};

const RESERVE_BYTES: usize = 256 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ProcessId(pub usize);

/// One invocation of rollwright.
pub struct Process {
    pub journal: usize,
    pub is_rival: bool,
    pub began: Duration,
    pub ended: Option<Duration>,
    pub killed: CancellationToken,
    pub interrupted: CancellationToken,
    /// The operator has said whether a command in doubt has run.
    pub settles_doubt: bool,
}

#[derive(Default)]
pub struct Journal {
    pub bytes: Vec<u8>,
    pub synced: usize,
    /// On a full disk, this many bytes can still be written.
    pub room: Option<usize>,
    pub has_reserve: bool,
    pub ledger: Ledger,
}

/// What a kill leaves of the records that were not synced.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tail {
    Kept,
    Torn,
    Lost,
}

impl World {
    pub fn is_alive(&self, process: ProcessId) -> bool {
        self.processes[process.0].ended.is_none()
    }

    pub fn journal_of(&mut self, process: ProcessId) -> &mut Journal {
        &mut self.journals[self.processes[process.0].journal]
    }

    /// The first operator's process, if one runs.
    pub fn running(&self) -> Option<ProcessId> {
        self.processes
            .iter()
            .position(|it| !it.is_rival && it.ended.is_none())
            .map(ProcessId)
    }

    pub fn kill(&mut self, process: ProcessId, tail: Tail) {
        self.processes[process.0].ended = Some(self.now);
        self.processes[process.0].killed.cancel();
        let journal = self.journal_of(process);
        let length = match tail {
            Tail::Kept => journal.bytes.len(),
            Tail::Torn => journal.synced.midpoint(journal.bytes.len()),
            Tail::Lost => journal.synced,
        };
        journal.bytes.truncate(length);
        journal.ledger.forget_after(length);
    }
}

/// The world as one process reaches it.
#[derive(Clone)]
pub struct Machine {
    pub world: SharedWorld,
    pub process: ProcessId,
    connections: Arc<Mutex<Vec<Weak<SimulatedConnection>>>>,
}

impl Machine {
    pub fn start(shared: &SharedWorld, journal: usize, is_rival: bool) -> Self {
        let mut world = shared.get();
        let began = world.now;
        world.journals[journal].has_reserve = true;
        world.processes.push(Process {
            journal,
            is_rival,
            began,
            ended: None,
            killed: CancellationToken::new(),
            interrupted: CancellationToken::new(),
            settles_doubt: false,
        });
        Self {
            world: shared.clone(),
            process: ProcessId(world.processes.len() - 1),
            connections: Arc::default(),
        }
    }

    pub fn exit(&self) {
        self.if_alive(|world| world.processes[self.process.0].ended = Some(world.now));
    }

    pub fn if_alive<T>(&self, act: impl FnOnce(&mut World) -> T) -> Option<T> {
        let mut world = self.world.get();
        world.is_alive(self.process).then(|| act(&mut world))
    }

    /// Tasks that a killed process has spawned are still on the runtime, and stop here for good.
    pub async fn act<T>(&self, act: impl FnOnce(&mut World) -> T) -> T {
        if let Some(result) = self.if_alive(act) {
            return result;
        }
        std::future::pending().await
    }

    pub fn remember(&self, connection: &Arc<SimulatedConnection>) {
        let mut connections = self.connections.lock().unwrap();
        connections.retain(|it| it.strong_count() > 0);
        connections.push(Arc::downgrade(connection));
    }

    /// The dialer is handed a connection as a trait object, and needs its own type back.
    pub fn recall(&self, connection: &dyn Connection) -> Arc<SimulatedConnection> {
        let connections = self.connections.lock().unwrap();
        let known = connections
            .iter()
            .find(|it| std::ptr::addr_eq(it.as_ptr(), connection));
        known
            .and_then(Weak::upgrade)
            .expect("this machine has opened it")
    }
}

impl JournalStorage for Machine {
    fn reader(&self) -> io::Result<Box<dyn BufRead + '_>> {
        Ok(Box::new(Cursor::new(
            self.world.get().journal_of(self.process).bytes.clone(),
        )))
    }

    fn truncate(&mut self, length: u64) -> io::Result<()> {
        self.if_alive(|world| {
            world
                .journal_of(self.process)
                .bytes
                .truncate(length as usize)
        });
        Ok(())
    }

    fn append(&mut self, line: &[u8]) -> io::Result<()> {
        let appended = self.if_alive(|world| {
            let journal = world.journal_of(self.process);
            if let Some(room) = &mut journal.room {
                *room = room.checked_sub(line.len()).ok_or(ErrorKind::StorageFull)?;
            }
            journal.bytes.extend(line);
            Ok(())
        });
        appended.unwrap_or(Ok(()))
    }

    fn sync(&mut self) -> io::Result<()> {
        self.if_alive(|world| {
            let journal = world.journal_of(self.process);
            journal.synced = journal.bytes.len();
        });
        Ok(())
    }

    fn release_reserve(&mut self) -> bool {
        let mut world = self.world.get();
        let journal = world.journal_of(self.process);
        let had_reserve = std::mem::take(&mut journal.has_reserve);
        journal.room = journal
            .room
            .map(|room| room + RESERVE_BYTES * usize::from(had_reserve));
        had_reserve
    }
}

#[async_trait(?Send)]
impl LocalCommands for Machine {
    async fn run(
        &self,
        _: &dyn Permission,
        command: LocalCommand<'_>,
        output: &mut dyn for<'b> FnMut(Stream, &'b [u8]),
    ) -> io::Result<Exit> {
        let text = text_of(command.script);
        tokio::time::sleep(Duration::from_millis(20)).await;
        let ended = self.act(|world| match Command::parse(&text) {
            Some(Command::FindTools) if world.has_local_etcd_tools => Ok((0, String::new())),
            Some(Command::FindTools) => Ok((IMPOSSIBLE, "there is no etcdutl\n".to_owned())),
            Some(Command::TrialRestore { file, revision }) => {
                Ok(world.try_restore(std::fs::read(file).ok().as_ref(), revision))
            }
            Some(Command::SignCertificate) => Ok((0, super::pki::NEW.issued.clone())),
            // Snapshots are real files, so the real `test` is asked about them.
            _ if text.starts_with("test ") => {
                let status = std::process::Command::new("sh")
                    .args(["-c", &text])
                    .current_dir(command.directory)
                    .status();
                status.map(|it| (it.code().unwrap_or(1), String::new()))
            }
            _ => Err(io::Error::other(format!(
                "the simulator does not know `{text}`"
            ))),
        });
        let (code, printed) = ended.await?;
        output(Stream::Stdout, printed.as_bytes());
        Ok(Exit::Code(code))
    }

    fn is_running(&self, _: &Path) -> bool {
        false
    }
}
