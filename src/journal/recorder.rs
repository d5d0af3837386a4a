//! The one writer of a run's state: journal an event, fold it, tell the displays.

use std::cell::{Cell, Ref, RefCell};
use std::fs::{self, File, Permissions};
use std::io::{self, ErrorKind};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::time::Duration;

use super::file::{self, JournalError, JournalFile, io_error};
use super::{Event, Record, RunDir, RunState};
use crate::model::{Masker, StepPath, Stream, Task};

/// Disk space that is set aside, and given back when the disk fills, so that the run can still
/// journal its way to a safe point.
const RESERVE: (&str, usize) = ("reserve", 256 << 10);

/// Passing news, which a display may drop and the journal never holds.
#[derive(Clone, Copy, Debug)]
pub enum Progress<'a> {
    Output {
        step: &'a StepPath,
        task: &'a Task,
        stream: Stream,
        line: &'a str,
    },
    Waiting {
        step: &'a StepPath,
        what: &'a str,
        left: Duration,
    },
    /// What the variables of a `wait`'s condition hold, ahead of the next `Waiting`.
    Values { values: &'a str },
    Bytes {
        step: &'a StepPath,
        done: u64,
        total: u64,
    },
}

pub trait Listener {
    fn record(&mut self, record: &Record, state: &RunState);

    fn progress(&mut self, _progress: Progress<'_>) {}

    /// Several times a second, whatever happens.
    fn tick(&mut self, _state: &RunState) {}
}

pub struct Recorder {
    dir: RunDir,
    journal: RefCell<JournalFile>,
    state: RefCell<RunState>,
    listeners: RefCell<Vec<Box<dyn Listener>>>,
    masker: Masker,
    on_reserve: Cell<bool>,
    _exclusive: File,
}

impl Recorder {
    pub fn open(dir: RunDir, masker: Masker) -> Result<Self, JournalError> {
        let exclusive = dir.lock()?;
        let path = dir.journal();
        let (state, length) = file::read(&path)?;
        let journal = JournalFile::open(&path, length).map_err(io_error(&path))?;
        // A copy may have lost its mode. Neither of these is worth refusing a repair for.
        let _ = fs::set_permissions(dir.path(), Permissions::from_mode(0o700));
        let reserve = dir.path().join(RESERVE.0);
        // Random, or a compressing file system would set nothing aside.
        let filler: Vec<u8> = std::iter::repeat_with(|| fastrand::u8(..))
            .take(RESERVE.1)
            .collect();
        if super::output::create_private(&reserve)
            .and_then(|mut f| io::Write::write_all(&mut f, &filler))
            .is_err()
        {
            let _ = fs::remove_file(&reserve);
        }
        Ok(Self {
            dir,
            journal: journal.into(),
            state: state.into(),
            listeners: RefCell::default(),
            masker,
            on_reserve: Cell::new(false),
            _exclusive: exclusive,
        })
    }

    pub fn listen(&self, listener: Box<dyn Listener>) {
        self.listeners.borrow_mut().push(listener);
    }

    pub fn dir(&self) -> &RunDir {
        &self.dir
    }

    /// Must not be held across an `await`.
    pub fn state(&self) -> Ref<'_, RunState> {
        self.state.borrow()
    }

    pub fn disk_is_full(&self) -> bool {
        self.on_reserve.get()
    }

    /// Durable only after [`Self::sync`], which must come before every effect.
    pub fn record(&self, mut event: Event) -> Result<(), JournalError> {
        self.mask(&mut event);
        let record = Record {
            seq: self.state().last_seq + 1,
            at: jiff::Timestamp::now(),
            event,
        };
        let path = self.dir.journal();
        let append = || self.journal.borrow_mut().append(&record);
        match append() {
            Err(error) if self.fall_back_on_reserve(&error) => append(),
            result => result,
        }
        .map_err(io_error(&path))?;
        let applied = self.state.borrow_mut().apply(&record);
        applied.map_err(|reason| JournalError::Damaged {
            path,
            line: record.seq,
            reason,
        })?;
        self.announce(&record);
        Ok(())
    }

    /// Sets room aside for a small file, from the reserve if the disk is full. A command that could
    /// not be started for want of it might be the one that brings a member back.
    pub fn make_room_for(&self, file: &Path) {
        if fs::write(file, " ").is_err_and(|error| self.fall_back_on_reserve(&error)) {
            let _ = fs::write(file, " ");
        }
    }

    pub fn announce(&self, record: &Record) {
        tracing::debug!(seq = record.seq, "journaled");
        let state = self.state();
        self.listeners
            .borrow_mut()
            .iter_mut()
            .for_each(|listener| listener.record(record, &state));
    }

    pub fn sync(&self) -> Result<(), JournalError> {
        self.journal
            .borrow_mut()
            .sync()
            .map_err(io_error(&self.dir.journal()))
    }

    pub fn progress(&self, progress: Progress<'_>) {
        self.listeners
            .borrow_mut()
            .iter_mut()
            .for_each(|listener| listener.progress(progress));
    }

    pub fn tick(&self) {
        let (state, mut listeners) = (self.state(), self.listeners.borrow_mut());
        listeners
            .iter_mut()
            .for_each(|listener| listener.tick(&state));
    }

    fn fall_back_on_reserve(&self, error: &io::Error) -> bool {
        let full = matches!(
            error.kind(),
            ErrorKind::StorageFull | ErrorKind::QuotaExceeded
        );
        self.on_reserve.set(self.on_reserve.get() || full);
        full && fs::remove_file(self.dir.path().join(RESERVE.0)).is_ok()
    }

    /// Commands and their output are masked where they are made; errors can quote anything.
    fn mask(&self, event: &mut Event) {
        let text = match event {
            Event::RunStopped { message: text, .. }
            | Event::StepFailed { error: text, .. }
            | Event::Noted { text, .. } => Some(text),
            Event::TaskFinished { result, .. } => result.error.as_mut(),
            _ => None,
        };
        if let Some(text) = text {
            *text = self.masker.mask(text);
        }
    }
}

impl Drop for Recorder {
    fn drop(&mut self) {
        let _ = fs::remove_file(self.dir.path().join(RESERVE.0));
    }
}
