//! The second lock is a note in main's backup store, which outlives every host.

use async_trait::async_trait;

use super::KopsPlatform;
use crate::kops::manager::{Store, StoreError};
use crate::platform::{StoreLock, StoreLockError};
use crate::safety::lock::{Holder, Owner};

const NOTE: &str = "lock";

impl From<StoreError> for StoreLockError {
    fn from(error: StoreError) -> Self {
        Self::Unusable(error.to_string())
    }
}

pub struct BackupStoreLock<'d> {
    store: &'d Store,
    us: &'d Owner,
}

impl KopsPlatform {
    pub(super) fn lock_in_store<'d>(
        &'d self,
        us: &'d Owner,
    ) -> Result<BackupStoreLock<'d>, StoreLockError> {
        let main = self
            .clusters
            .keys()
            .min_by_key(|name| name.as_str() != "main");
        let store = main.map_or(Err("there is no etcd cluster".to_owned()), |name| {
            self.store(name)
        });
        Ok(BackupStoreLock {
            store: store.map_err(StoreLockError::Unusable)?,
            us,
        })
    }
}

impl BackupStoreLock<'_> {
    async fn holder(&self) -> Result<Option<Holder>, StoreLockError> {
        let note = self.store.read_note(NOTE).await?;
        Ok(note
            .map(|bytes| serde_json::from_slice(&bytes).map_or(Holder::Unreadable, Holder::Known)))
    }

    fn is_our_run(&self, holder: &Holder) -> bool {
        matches!(holder, Holder::Known(owner) if owner.run == self.us.run)
    }

    fn held(&self, holder: Holder) -> StoreLockError {
        StoreLockError::Held {
            store: self.store.url().to_owned(),
            holder,
        }
    }

    async fn free_if(&self, is_ours: impl Fn(&Holder) -> bool) -> Result<(), StoreLockError> {
        if self.holder().await?.is_some_and(|holder| is_ours(&holder)) {
            self.store.remove_note(NOTE).await?;
        }
        Ok(())
    }
}

#[async_trait(?Send)]
impl StoreLock for BackupStoreLock<'_> {
    async fn look(&self) -> Result<(), StoreLockError> {
        match self.holder().await? {
            Some(holder) if !self.is_our_run(&holder) => Err(self.held(holder)),
            _ => Ok(()),
        }
    }

    async fn take(&self, take_over: bool) -> Result<(), StoreLockError> {
        let note = serde_json::to_vec(self.us).unwrap_or_default();
        if !self.store.create_note(NOTE, &note).await? {
            if !take_over {
                self.look().await?;
            }
            self.store.write_note(NOTE, &note).await?;
        }
        self.confirm().await
    }

    async fn confirm(&self) -> Result<(), StoreLockError> {
        match self.holder().await? {
            Some(Holder::Known(owner)) if *owner == *self.us => Ok(()),
            Some(holder) => Err(self.held(holder)),
            None => Err(StoreLockError::Unusable(format!(
                "the lock in {} has been removed",
                self.store.url()
            ))),
        }
    }

    async fn free(&self) -> Result<(), StoreLockError> {
        self.free_if(|holder| matches!(holder, Holder::Known(owner) if **owner == *self.us))
            .await
    }

    async fn abandon(&self) -> Result<(), StoreLockError> {
        self.free_if(|holder| self.is_our_run(holder)).await
    }
}
