//! Gives the terminal to one question at a time.

use std::io;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use rustix::termios::{self, OptionalActions, QueueSelector, Termios};
use tokio::sync::{Mutex, MutexGuard};
use tokio::time::Instant;

/// Takes the screen off the terminal, until what it returns is dropped. It may block for a moment.
pub type HideScreen = fn() -> Box<dyn Send>;

static HIDE_SCREEN: OnceLock<HideScreen> = OnceLock::new();
/// Its holder has the terminal.
static TERMINAL: Mutex<()> = Mutex::const_new(());
static MILLISECONDS_ASKED: AtomicU64 = AtomicU64::new(0);

/// Without this call, nothing is ever asked.
pub fn allow(hide_screen: HideScreen) {
    let _ = HIDE_SCREEN.set(hide_screen);
}

/// A process in the background would be stopped for reading from its terminal.
pub fn is_allowed() -> bool {
    HIDE_SCREEN.get().is_some()
        && termios::tcgetpgrp(io::stdin()).is_ok_and(|it| it == rustix::process::getpgrp())
}

pub struct Turn {
    modes: Option<Termios>,
    screen: Option<Box<dyn Send>>,
    began: Instant,
    _terminal: MutexGuard<'static, ()>,
}

/// It returns `None` if there is nobody to ask.
pub async fn take_turn() -> Option<Turn> {
    let hide_screen = *HIDE_SCREEN.get()?;
    let terminal = TERMINAL.lock().await;
    if !is_allowed() {
        return None;
    }
    let screen = tokio::task::spawn_blocking(hide_screen).await.ok()?;
    // Keys that were meant for the screen must not be sent as a password.
    let _ = termios::tcflush(io::stdin(), QueueSelector::IFlush);
    Some(Turn {
        modes: termios::tcgetattr(io::stdin()).ok(),
        screen: Some(screen),
        began: Instant::now(),
        _terminal: terminal,
    })
}

impl Drop for Turn {
    fn drop(&mut self) {
        // A question that was cut short has left the echo off.
        if let Some(modes) = &self.modes {
            let _ = termios::tcsetattr(io::stdin(), OptionalActions::Now, modes);
        }
        self.screen = None;
        MILLISECONDS_ASKED.fetch_add(self.began.elapsed().as_millis() as u64, Ordering::Relaxed);
    }
}

/// Measures time that does not pass while the operator is being asked.
pub struct Stopwatch {
    began: Instant,
    asked_before: u64,
}

impl Stopwatch {
    pub fn start() -> Self {
        Self {
            began: Instant::now(),
            asked_before: MILLISECONDS_ASKED.load(Ordering::Relaxed),
        }
    }

    /// It is zero once `limit` has passed. Before it says so, it waits for an open question to end.
    pub async fn left_of(&self, limit: Duration) -> Duration {
        let left = || {
            let asked = Duration::from_millis(
                MILLISECONDS_ASKED.load(Ordering::Relaxed) - self.asked_before,
            );
            limit.saturating_sub(self.began.elapsed().saturating_sub(asked))
        };
        if left().is_zero() && HIDE_SCREEN.get().is_some() {
            drop(TERMINAL.lock().await);
        }
        left()
    }
}

/// Gives `work` the time `limit`, by a [`Stopwatch`].
pub async fn timeout<T>(limit: Duration, work: impl Future<Output = T>) -> Option<T> {
    let stopwatch = Stopwatch::start();
    let late = async {
        while let left = stopwatch.left_of(limit).await
            && !left.is_zero()
        {
            tokio::time::sleep(left).await;
        }
    };
    tokio::select! {
        biased;
        result = work => Some(result),
        () = late => None,
    }
}
