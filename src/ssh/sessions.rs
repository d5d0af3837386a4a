//! Opens sessions on one host. Where sshd's `MaxSessions` allows no more, it logs in once more.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use tokio::sync::Semaphore;

use super::channel::{Channel, Opening, Request, SudoRules};
use super::config::Route;
use super::failure::lost;
use super::login::{self, Role};
use super::master::{Master, Origin};
use crate::ports::SshError;

const MOST_LOGINS: usize = 32;
/// By default, sshd starts to drop connections when ten are logging in.
const LOGINS_AT_ONCE: usize = 4;
const CLOSING_PAUSE: Duration = Duration::from_millis(50);
const MOST_PAUSES: usize = 3;

pub struct Sessions {
    pub first: Arc<Master>,
    route: Arc<Route>,
    carriers: Arc<Mutex<Vec<Carrier>>>,
    /// How many sessions one master has been seen to get.
    capacity: AtomicUsize,
    logins: Arc<Semaphore>,
    sudo_rules: Mutex<SudoRules>,
}

struct Carrier {
    master: Arc<Master>,
    /// Each open session has a clone.
    sessions: Arc<()>,
}

impl Carrier {
    fn new(master: Arc<Master>) -> Self {
        Self {
            master,
            sessions: Arc::default(),
        }
    }
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Sessions {
    pub fn new(first: Arc<Master>, route: Arc<Route>) -> Self {
        // Where a login may need the operator, no more are begun than are needed.
        let at_once = if first.origin == Origin::Batch {
            LOGINS_AT_ONCE
        } else {
            1
        };
        Self {
            carriers: Arc::new(Mutex::new(vec![Carrier::new(first.clone())])),
            first,
            route,
            capacity: AtomicUsize::new(usize::MAX),
            logins: Arc::new(Semaphore::new(at_once)),
            sudo_rules: Mutex::default(),
        }
    }

    pub fn sudo_rules(&self) -> SudoRules {
        *locked(&self.sudo_rules)
    }

    /// Runs the script that `script` makes, given whether it will have a terminal. `input` is the start of its input.
    pub async fn open(
        &self,
        sudo: bool,
        script: impl Fn(bool) -> String,
        input: &str,
    ) -> Result<Channel, SshError> {
        let (mut refusers, mut rules, mut pauses) = (Vec::new(), self.sudo_rules(), 0);
        loop {
            let request = Request {
                host: &self.route.host.destination.name,
                sudo: sudo.then_some(rules),
                script: &script(sudo && rules.needs_terminal),
                input,
            };
            let (master, counted, is_new) = match self.with_room(&refusers) {
                Some((master, counted)) => (master, counted, false),
                None => self.with_room_or_new(&refusers).await?,
            };
            let others = Arc::strong_count(&counted) - 2;
            match Channel::open(&master, counted, &request).await {
                Err(Opening::Refused) if is_new => {
                    return Err(SshError::Remote(
                        "sshd allows no session at all; see its `MaxSessions`".to_owned(),
                    ));
                }
                // sshd counts a session for a moment after it has closed.
                Err(Opening::Refused) if others == 0 && pauses < MOST_PAUSES => {
                    pauses += 1;
                    tokio::time::sleep(CLOSING_PAUSE).await;
                }
                // It may also be full with the operator's own sessions.
                Err(Opening::Refused) => {
                    self.capacity.fetch_min(others.max(1), Ordering::Relaxed);
                    refusers.push(master);
                }
                Err(Opening::Failed(SshError::Lost(_)))
                    if !is_new
                        && !Arc::ptr_eq(&master, &self.first)
                        && !master.is_alive().await =>
                {
                    locked(&self.carriers).retain(|it| !Arc::ptr_eq(&it.master, &master));
                }
                Err(Opening::Needs(more)) => (rules, *locked(&self.sudo_rules)) = (more, more),
                Err(Opening::Failed(error)) => return Err(error),
                Ok(channel) => return Ok(channel),
            }
        }
    }

    fn with_room(&self, refusers: &[Arc<Master>]) -> Option<(Arc<Master>, Arc<()>)> {
        let (carriers, capacity) = (
            locked(&self.carriers),
            self.capacity.load(Ordering::Relaxed),
        );
        let carrier = carriers.iter().find(|it| {
            Arc::strong_count(&it.sessions) <= capacity
                && !refusers
                    .iter()
                    .any(|refuser| Arc::ptr_eq(refuser, &it.master))
        })?;
        Some((carrier.master.clone(), carrier.sessions.clone()))
    }

    /// It also returns whether the master is new.
    async fn with_room_or_new(
        &self,
        refusers: &[Arc<Master>],
    ) -> Result<(Arc<Master>, Arc<()>, bool), SshError> {
        let turn = self.logins.clone().acquire_owned().await.map_err(lost)?;
        if let Some((master, counted)) = self.with_room(refusers) {
            return Ok((master, counted, false));
        } else if !self.first.is_alive().await {
            // A new login might lead to a host that has been rebooted since.
            return Err(lost("ssh has ended"));
        } else if locked(&self.carriers).len() >= MOST_LOGINS {
            return Err(lost(format!(
                "sshd refuses more sessions on each of {MOST_LOGINS} connections"
            )));
        }
        // It goes on if the caller gives up, so that a slow login serves the next one.
        let (route, carriers) = (self.route.clone(), self.carriers.clone());
        let login = tokio::spawn(async move {
            let master = login::log_in(&route, Role::Additional).await;
            let master = master.map_err(|error| {
                lost(format!("sshd's `MaxSessions` allows no further session, and one more login has failed: {error}"))
            })?;
            let carrier = Carrier::new(master.clone());
            let counted = carrier.sessions.clone();
            locked(&carriers).push(carrier);
            drop(turn);
            Ok((master, counted, true))
        });
        login.await.map_err(lost)?
    }
}
