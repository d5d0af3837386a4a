//! One etcd cluster's backup store: its backups, and the control files that steer etcd-manager.

mod archive;
mod backups;
mod control;
mod directory;
mod error;
mod files;
mod notes;
mod s3;
#[cfg(test)]
mod tests;
mod uid;

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

pub use backups::Backup;
pub use control::{ClusterSpec, Command};
pub use error::StoreError;
pub use uid::UidScanner;

use crate::model::text::one_line;
use directory::Directory;
use files::{Files, Session};

/// Clones share their connections and credentials, so keep one rather than opening it again.
#[derive(Clone)]
pub struct Store {
    url: Arc<str>,
    place: Place,
    /// How long a call may go without an answer from the store.
    time_limit: Duration,
}

#[derive(Clone)]
enum Place {
    Directory(Arc<Directory>),
    S3(Arc<s3::Location>),
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Contents {
    pub spec: Option<ClusterSpec>,
    /// Without this marker, etcd-manager replaces the cluster with an empty one.
    pub created: bool,
    /// Oldest first, which is the one that etcd-manager carries out.
    pub commands: Vec<Command>,
    /// Oldest first.
    pub backups: Vec<String>,
}

impl Store {
    /// Takes `s3://bucket/prefix`, `file:///path` or a path. Nothing is read yet.
    pub fn open(url: &str) -> Result<Self, StoreError> {
        Self::open_with(url, s3::Settings::read(|name| std::env::var(name).ok()))
    }

    fn open_with(url: &str, settings: s3::Settings) -> Result<Self, StoreError> {
        let bad = |why| StoreError::BadUrl(one_line(url), why);
        let directory = |path: &str| Place::Directory(Arc::new(Directory::new(path)));
        let place = match url.split_once("://") {
            None if url.is_empty() => return Err(bad("it is empty")),
            None => directory(url),
            Some(("file", path)) if path.starts_with('/') => directory(path),
            Some(("file", _)) => return Err(bad("write it like file:///path, with three slashes")),
            Some(("s3", rest)) if rest.split('/').next().is_some_and(|it| it.contains('@')) => {
                let why = "give the keys in AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY instead";
                return Err(StoreError::BadUrl("s3://...@...".to_owned(), why));
            }
            Some(("s3", rest)) => {
                Place::S3(Arc::new(s3::Location::new(rest, settings).map_err(bad)?))
            }
            Some((scheme, _)) => return Err(StoreError::Unsupported(one_line(scheme))),
        };
        Ok(Self {
            url: url.into(),
            place,
            time_limit: Duration::from_secs(60),
        })
    }

    pub fn url(&self) -> &str {
        &self.url
    }

    /// Reads the control files, and only the names of the backups.
    pub async fn contents(&self) -> Result<Contents, StoreError> {
        self.run(|store| {
            let entries = store.list("")?;
            Ok(Contents {
                spec: control::spec(store)?,
                created: control::is_created(&entries),
                commands: control::commands(store, &entries)?,
                backups: backups::names(&entries),
            })
        })
        .await
    }

    async fn run<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Session) -> Result<T, StoreError> + Send + 'static,
    ) -> Result<T, StoreError> {
        let files: Arc<dyn Files> = match &self.place {
            Place::Directory(directory) => directory.clone(),
            Place::S3(location) => Arc::new(location.connect().await?),
        };
        Session::run(&self.url, files, self.time_limit, work).await
    }
}

impl fmt::Debug for Store {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Store").field(&self.url).finish()
    }
}

#[cfg(any(test, fuzzing))]
pub fn fuzz(bytes: &[u8]) {
    let _ = serde_json::from_slice::<control::CommandFile>(bytes);
    let _ = serde_json::from_slice::<ClusterSpec>(bytes);
    let _ = serde_json::from_slice::<backups::Meta>(bytes);
    backups::time_in(&String::from_utf8_lossy(bytes));
}
