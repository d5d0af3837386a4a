//! rollwright's own files in a store, which outlive every host. etcd-manager ignores them.

use super::files::inside;
use super::{Store, StoreError, backups};

impl Store {
    /// It is false if the note exists. Of several callers at once only one gets true, except on an S3
    /// server that lacks conditional writes.
    pub async fn create_note(&self, name: &str, bytes: &[u8]) -> Result<bool, StoreError> {
        let (key, bytes) = (key(name)?, bytes.to_vec());
        self.run(move |store| store.create(&key, &bytes)).await
    }

    pub async fn read_note(&self, name: &str) -> Result<Option<Vec<u8>>, StoreError> {
        let key = key(name)?;
        self.run(move |store| store.read(&key)).await
    }

    pub async fn write_note(&self, name: &str, bytes: &[u8]) -> Result<(), StoreError> {
        let (key, bytes) = (key(name)?, bytes.to_vec());
        self.run(move |store| store.write(&key, &bytes)).await
    }

    /// Succeeds if there is no such note.
    pub async fn remove_note(&self, name: &str) -> Result<(), StoreError> {
        let key = key(name)?;
        self.run(move |store| store.remove(&key)).await
    }
}

fn key(name: &str) -> Result<String, StoreError> {
    // etcd-manager takes a file of that name for a backup, wherever in the store it lies.
    match inside(name)?.ends_with(backups::META) {
        true => Err(StoreError::BadName(name.to_owned())),
        false => Ok(format!("rollwright/{name}")),
    }
}
