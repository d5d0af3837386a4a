//! Taking one host's lock: look at it, place the next number, look again, settle in.

use std::sync::{Arc, PoisonError};

use super::{Hold, Lock, LockError, Slot, on};
use crate::hosts::Link;
use crate::model::HostName;
use crate::ports::Connection;
use crate::safety::lock::{Claim, Denial};

impl Lock {
    pub(super) async fn bid(&self, link: &Link, take_over: bool) -> Result<Bid, LockError> {
        let host = link.host.name.clone();
        let connection = link.connection().await.map_err(on(&host))?;
        let seen = connection
            .inspect_lock(&self.0.us.run)
            .await
            .map_err(on(&host))?;
        // A new machine counts its owners from the start.
        let before = self.slot(link).and_then(Slot::get);
        let before =
            before.filter(|hold| hold.connection.info().instance == connection.info().instance);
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
        let seen = bid
            .connection
            .take_lock(bid.number, us)
            .await
            .map_err(on(&bid.host))?;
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
        let taken_over = match &bid.claim {
            Claim::TakeOver(run) => run.as_ref(),
            Claim::AlreadyOurs | Claim::Take => None,
        };
        let token = bid
            .connection
            .settle_lock(bid.number, &self.0.us.run, taken_over)
            .await;
        let hold = Hold {
            connection: bid.connection.clone(),
            number: bid.number,
            token: token.map_err(on(&bid.host))?,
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
    connection: Arc<dyn Connection>,
    number: u64,
    pub(super) claim: Claim,
}

pub(super) async fn withdraw(bid: &Bid) {
    if bid.claim != Claim::AlreadyOurs {
        let _ = bid.connection.withdraw_lock(bid.number).await;
    }
}
