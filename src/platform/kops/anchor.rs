//! The lock's anchor: a note in main's backup store, which outlives every host.
//!
//! It has no heartbeat. Whether its run is alive is for the hosts' locks to say.

use super::Deployment;
use crate::manager::{Store, StoreError};
use crate::safety::lock::{Holder, Owner};

const NOTE: &str = "lock";

#[derive(Debug, thiserror::Error)]
pub enum AnchorError {
    #[error(
        "the lock in {store} is held by {holder}. Wait for that run to end, or resume or abandon it; \
         once you are sure that it is dead and that nobody will, pass --take-over"
    )]
    Held { store: String, holder: Holder },
    #[error("{0}")]
    Unusable(String),
}

impl From<StoreError> for AnchorError {
    fn from(error: StoreError) -> Self {
        Self::Unusable(error.to_string())
    }
}

pub struct Anchor<'d> {
    store: &'d Store,
    us: &'d Owner,
}

impl Deployment {
    pub fn anchor<'d>(&'d self, us: &'d Owner) -> Result<Anchor<'d>, AnchorError> {
        let main = self
            .clusters
            .keys()
            .min_by_key(|name| name.as_str() != "main");
        let store = main.map_or(Err("there is no etcd cluster".to_owned()), |name| {
            self.store(name)
        });
        Ok(Anchor {
            store: store.map_err(AnchorError::Unusable)?,
            us,
        })
    }
}

impl Anchor<'_> {
    async fn holder(&self) -> Result<Option<Holder>, AnchorError> {
        let note = self.store.read_note(NOTE).await?;
        Ok(note
            .map(|bytes| serde_json::from_slice(&bytes).map_or(Holder::Unreadable, Holder::Known)))
    }

    fn is_our_run(&self, holder: &Holder) -> bool {
        matches!(holder, Holder::Known(owner) if owner.run == self.us.run)
    }

    fn held(&self, holder: Holder) -> AnchorError {
        AnchorError::Held {
            store: self.store.url().to_owned(),
            holder,
        }
    }

    /// So that a rival turns back before it touches the lock of a host that has just been replaced.
    pub async fn look(&self) -> Result<(), AnchorError> {
        match self.holder().await? {
            Some(holder) if !self.is_our_run(&holder) => Err(self.held(holder)),
            _ => Ok(()),
        }
    }

    pub async fn take(&self, take_over: bool) -> Result<(), AnchorError> {
        let note = serde_json::to_vec(self.us).unwrap_or_default();
        if !self.store.create_note(NOTE, &note).await? {
            if !take_over {
                self.look().await?;
            }
            self.store.write_note(NOTE, &note).await?;
        }
        self.confirm().await
    }

    /// Fails unless it is this very sitting's.
    pub async fn confirm(&self) -> Result<(), AnchorError> {
        match self.holder().await? {
            Some(Holder::Known(owner)) if *owner == *self.us => Ok(()),
            Some(holder) => Err(self.held(holder)),
            None => Err(AnchorError::Unusable(format!(
                "the lock in {} has been removed",
                self.store.url()
            ))),
        }
    }

    /// Frees it if this sitting holds it.
    pub async fn free(&self) -> Result<(), AnchorError> {
        self.free_if(|holder| matches!(holder, Holder::Known(owner) if **owner == *self.us))
            .await
    }

    /// Frees it if any sitting of this run does.
    pub async fn abandon(&self) -> Result<(), AnchorError> {
        self.free_if(|holder| self.is_our_run(holder)).await
    }

    async fn free_if(&self, is_ours: impl Fn(&Holder) -> bool) -> Result<(), AnchorError> {
        if self.holder().await?.is_some_and(|holder| is_ours(&holder)) {
            self.store.remove_note(NOTE).await?;
        }
        Ok(())
    }
}
