//! Gets a master for a host, and asks the operator as seldom as possible.
//!
//! All hosts behind a jump host share one login there. A login that took a passphrase or a code is
//! kept until the process ends. ssh gets the terminal only after a login without it has been refused,
//! so a host that is down never interrupts the screen.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock, Mutex, PoisonError, Weak};
use std::time::Duration;

use tokio::time::Instant;

use super::config::{Destination, Hop, Route};
use super::host_key::{self, Verdict};
use super::master::{Master, Origin};
use crate::ports::SshError;
use crate::prompt;

/// The other hosts behind a jump host get its failure without another attempt.
const PAUSE_AFTER_FAILURE: Duration = Duration::from_millis(400);
/// A refused login is repeated less often, or it would trip the host's brute-force protection.
const PAUSE_AFTER_REFUSAL: Duration = Duration::from_secs(9);
/// An operator who has given up, or has typed wrongly, is left in peace for this long.
const PAUSE_AFTER_PROMPT: Duration = Duration::from_secs(60);

type SharedLogin = Arc<tokio::sync::Mutex<Login>>;

static LOGINS: LazyLock<Mutex<HashMap<(Destination, Role), SharedLogin>>> =
    LazyLock::new(Mutex::default);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Role {
    JumpHost,
    Host,
    /// This is one more login to a host, which never gets a master that is there already.
    Additional,
}

#[derive(Default)]
struct Login {
    shared: Weak<Master>,
    kept: Option<Arc<Master>>,
    failure: Option<(SshError, Instant)>,
    prompts_from: Option<Instant>,
}

/// Ends the masters that were kept.
pub fn log_out() {
    LOGINS
        .lock()
        .unwrap_or_else(PoisonError::into_inner)
        .clear();
}

fn login_at(hop: &Hop, role: Role) -> SharedLogin {
    let mut logins = LOGINS.lock().unwrap_or_else(PoisonError::into_inner);
    logins
        .entry((hop.destination.clone(), role))
        .or_default()
        .clone()
}

/// The master of a host that needs no question, if there is one. Its link may be dead.
pub async fn existing(route: &Route) -> Option<Arc<Master>> {
    let login = login_at(&route.host, Role::Host);
    let master = login.lock().await.existing(&route.host).await?;
    if master.origin != Origin::Operator {
        return Some(master);
    }
    match host_key::check(&master, &route.host).await {
        Verdict::Right => Some(master),
        Verdict::Unusable => None,
        // A login of our own would check the key. If that cannot be had, the operator's word has to do.
        Verdict::Unchecked => match without_question(route).await {
            Ok((Ok(own), _)) => Some(Arc::new(own)),
            Ok((Err(SshError::HostKeyChanged | SshError::HostKeyUnknown), _)) => None,
            _ => Some(master),
        },
    }
}

pub async fn log_in(route: &Route, role: Role) -> Result<Arc<Master>, SshError> {
    let (batch, through) = without_question(route).await?;
    // The lock is needed only for a question, so that additional logins go side by side.
    let login = login_at(&route.host, role);
    let mut login = login.lock().await;
    let master = Arc::new(login.or_prompt(batch, &route.host, through).await?);
    if role == Role::Host {
        login.remember(&master);
    }
    Ok(master)
}

/// Only a jump host may ask. It also returns the master of the last of those.
async fn without_question(
    Route { jump_hosts, host }: &Route,
) -> Result<(Result<Master, SshError>, Option<Arc<Master>>), SshError> {
    let through = jump_host(jump_hosts).await?;
    let batch = Master::start(host, through.clone()).await;
    let (Err(SshError::Unreachable(why)), Some(master), Some((hop, before))) =
        (&batch, &through, jump_hosts.split_last())
    else {
        return Ok((batch, through));
    };
    if master.origin != Origin::Operator || !why.contains("timed out") {
        return Ok((batch, through));
    }
    // The operator's master may have no keepalive, and then outlasts its link, as after a laptop's sleep.
    let Ok(own) = Master::start(hop, jump_host(before).await?)
        .await
        .map(Arc::new)
    else {
        let (name, socket) = (
            &hop.destination.name,
            master.session.control_socket().display(),
        );
        let why = format!(
            "{why}. If your own connection to {name} is stuck, end it with `ssh -O exit -S {socket} {name}`"
        );
        return Ok((Err(SshError::Unreachable(why)), through));
    };
    login_at(hop, Role::JumpHost).lock().await.shared = Arc::downgrade(&own);
    Ok((Master::start(host, Some(own.clone())).await, Some(own)))
}

async fn jump_host(hops: &[Hop]) -> Result<Option<Arc<Master>>, SshError> {
    let Some((hop, before)) = hops.split_last() else {
        return Ok(None);
    };
    let login = login_at(hop, Role::JumpHost);
    let mut login = login.lock().await;
    if let Some(master) = login.existing(hop).await {
        return Ok(Some(master));
    } else if let Some((error, _)) = login.failure.as_ref().filter(|it| it.1 > Instant::now()) {
        return Err(error.clone());
    }
    let through = Box::pin(jump_host(before)).await?;
    let batch = Master::start(hop, through.clone()).await;
    match login.or_prompt(batch, hop, through).await {
        Ok(master) => {
            let master = Arc::new(master);
            login.remember(&master);
            login.shared = Arc::downgrade(&master);
            Ok(Some(master))
        }
        Err(error) => {
            let pause = match error {
                SshError::Denied(_) => PAUSE_AFTER_REFUSAL,
                _ => PAUSE_AFTER_FAILURE,
            };
            let error = SshError::JumpHost {
                name: hop.destination.name.clone(),
                error: Box::new(error),
            };
            login.failure = Some((error.clone(), Instant::now() + pause));
            Err(error)
        }
    }
}

impl Login {
    async fn existing(&self, hop: &Hop) -> Option<Arc<Master>> {
        match self.kept.clone().or_else(|| self.shared.upgrade()) {
            Some(master) if master.is_alive().await => Some(master),
            _ => Master::of_operator(hop.control_path.as_ref()?)
                .await
                .map(Arc::new),
        }
    }

    fn remember(&mut self, master: &Arc<Master>) {
        self.kept = (master.origin == Origin::Prompted).then(|| master.clone());
    }

    async fn or_prompt(
        &mut self,
        batch: Result<Master, SshError>,
        hop: &Hop,
        through: Option<Arc<Master>>,
    ) -> Result<Master, SshError> {
        let may_prompt = hop.may_prompt && self.prompts_from.is_none_or(|it| it <= Instant::now());
        if !may_prompt || !matches!(batch, Err(SshError::Denied(_))) {
            return batch;
        }
        let Some(_turn) = prompt::take_turn().await else {
            return batch;
        };
        let prompted = Master::start_prompting(hop, through).await;
        self.prompts_from = prompted
            .is_err()
            .then(|| Instant::now() + PAUSE_AFTER_PROMPT);
        prompted
    }
}
