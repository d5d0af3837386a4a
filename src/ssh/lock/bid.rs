//! Taking one host's lock: look at it, place the next number, look again, settle in.

use super::{Hold, Lock, LockError, Slot, on};
use crate::model::{HostName, RunId};
use crate::safety::lock::{Claim, Denial, HEARTBEAT_EXPIRES, HostLock, Owner};
use crate::ssh::shell::Reply;
use crate::ssh::{Connection, Link, SshError};
use std::sync::{Arc, PoisonError};

impl Lock {
    pub(super) async fn inspect(&self, connection: &Connection) -> Result<HostLock, SshError> {
        read_lock(
            connection
                .call("rw_lock_inspect", &[self.0.us.run.as_str()])
                .await?,
        )
    }

    pub(super) async fn bid(&self, link: &Link, take_over: bool) -> Result<Bid, LockError> {
        let host = link.host.name.clone();
        let connection = link.connection().await.map_err(on(&host))?;
        let seen = self.inspect(&connection).await.map_err(on(&host))?;
        // A new machine counts its owners from the start.
        let before = self.slot(link).and_then(Slot::get);
        let before = before.filter(|hold| hold.connection.instance == connection.instance);
        let ours_before = before.map(|hold| hold.number);
        match seen.claim(&self.0.us, ours_before, take_over) {
            Ok(Claim::AlreadyOurs) => Ok(Bid {
                host,
                connection,
                number: seen.number,
                claim: Claim::AlreadyOurs,
            }),
            Ok(claim) => Ok(Bid {
                host,
                connection,
                number: seen.number + 1,
                claim,
            }),
            Err(denial) => Err(LockError::Denied { host, denial }),
        }
    }

    pub(super) async fn place(&self, bid: &Bid) -> Result<(), LockError> {
        if bid.claim == Claim::AlreadyOurs {
            return Ok(());
        }
        let us = &self.0.us;
        let owner = serde_json::to_string(us).unwrap_or_default();
        let reply = bid
            .connection
            .call(
                "rw_lock_take",
                &[us.run.as_str(), &bid.number.to_string(), &owner],
            )
            .await;
        let seen = reply.and_then(read_lock).map_err(on(&bid.host))?;
        let denial = if seen.number != bid.number || seen.owner.as_ref() != Some(us) {
            Denial::Live(seen.holder())
        } else if let Some(denial) = seen.busy_with_another(&us.run) {
            withdraw(bid).await;
            denial
        } else {
            return Ok(());
        };
        Err(LockError::Denied {
            host: bid.host.clone(),
            denial,
        })
    }

    pub(super) async fn settle(&self, bid: &Bid) -> Result<Hold, LockError> {
        let fenced = match &bid.claim {
            Claim::TakeOver(Some(run)) => run.as_str(),
            _ => "",
        };
        let arguments = [
            self.0.us.run.as_str(),
            &bid.number.to_string(),
            &format!("{:016x}", fastrand::u64(..)),
            fenced,
        ];
        let reply = bid
            .connection
            .call("rw_lock_settle", &arguments)
            .await
            .and_then(Reply::checked);
        let hold = Hold {
            connection: bid.connection.clone(),
            number: bid.number,
            token: reply.map_err(on(&bid.host))?.text(0),
        };
        if let Some(slot) = self.0.slots.get(&bid.host) {
            *slot.hold.lock().unwrap_or_else(PoisonError::into_inner) = Some(hold.clone());
        }
        Ok(hold)
    }
}

/// A host's lock on the way to being ours.
pub(super) struct Bid {
    host: HostName,
    connection: Arc<Connection>,
    number: u64,
    pub(super) claim: Claim,
}

pub(super) async fn withdraw(bid: &Bid) {
    if bid.claim != Claim::AlreadyOurs {
        let _ = bid
            .connection
            .call("rw_lock_withdraw", &[&bid.number.to_string()])
            .await;
    }
}

pub(in crate::ssh) fn read_lock(reply: Reply) -> Result<HostLock, SshError> {
    let reply = reply.checked()?;
    let number = reply
        .text(0)
        .parse()
        .ok()
        .filter(|number| *number < u64::from(u32::MAX));
    let plain = |run: &RunId| {
        run.as_str()
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || c == '-')
    };
    Ok(HostLock {
        number: number
            .ok_or_else(|| SshError::Remote("its lock directory is unreadable".to_owned()))?,
        owner: serde_json::from_str::<Owner>(&reply.text(1))
            .ok()
            .filter(|owner| plain(&owner.run)),
        held: reply.text(2) == "held",
        alive: reply
            .text(3)
            .parse()
            .is_ok_and(|age: u64| age <= HEARTBEAT_EXPIRES.as_secs()),
        busy: reply.text(4).lines().map(RunId::new).collect(),
        fenced: reply.text(5) == "fenced",
        closed: reply.text(5) == "closed",
    })
}
