//! Ctrl-C, SIGTERM and a lost terminal, all as requests to stop.

use tokio::signal::unix::{Signal, SignalKind, signal};

use super::exit::{Exit, Failure};

pub struct Signals {
    interrupt: Signal,
    terminate: Signal,
    /// Absent under `nohup`, whose whole point is that it stays ignored.
    hangup: Option<Signal>,
}

impl Signals {
    pub fn listen() -> Result<Self, Failure> {
        let listen = |kind| {
            signal(kind).map_err(|error| {
                Failure::new(Exit::Failed, format!("cannot listen for signals: {error}"))
            })
        };
        Ok(Self {
            interrupt: listen(SignalKind::interrupt())?,
            terminate: listen(SignalKind::terminate())?,
            hangup: (!hangup_is_ignored())
                .then(|| listen(SignalKind::hangup()))
                .transpose()?,
        })
    }

    pub async fn next(&mut self) {
        let hangup = async { self.hangup.as_mut()?.recv().await };
        tokio::select! {
            _ = self.interrupt.recv() => {}
            _ = self.terminate.recv() => {}
            Some(()) = hangup => {}
        }
    }

    /// A closing terminal sends several hangups, and none of them is a person's impatience.
    pub async fn next_insistent(&mut self) {
        self.hangup = None;
        self.next().await;
    }
}

fn hangup_is_ignored() -> bool {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let ignored = status
        .lines()
        .find_map(|line| u64::from_str_radix(line.strip_prefix("SigIgn:")?.trim(), 16).ok());
    ignored.is_some_and(|mask| mask & 1 != 0)
}
