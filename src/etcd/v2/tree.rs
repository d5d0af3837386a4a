//! Counts the keys of the v2 store while its tree streams past.

use http_body_util::BodyExt;
use hyper::Method;
use memchr::memmem;
use tokio::time::timeout;

use super::{excuse_absence, header};
use crate::etcd::EtcdClient;
use crate::etcd::client::{CALL_TIMEOUT, SCAN_TIMEOUT};
use crate::etcd::error::root_cause;
use crate::ports::{EtcdError, Rejection, V2Tree};

/// Every key has it once, and no directory. Inside a string, its quotes would be escaped.
const LEAF: &[u8] = br#""value":"#;

#[derive(Default)]
struct Leaves {
    count: u64,
    /// Too short to hold a whole [`LEAF`].
    tail: Vec<u8>,
}

impl Leaves {
    fn push(&mut self, chunk: &[u8]) {
        self.tail.extend_from_slice(chunk);
        self.count += memmem::find_iter(&self.tail, LEAF).count() as u64;
        self.tail
            .drain(..self.tail.len().saturating_sub(LEAF.len() - 1));
    }
}

impl EtcdClient {
    pub async fn v2_tree(&self, directory: &str) -> Result<V2Tree, EtcdError> {
        // As a quorum read, the listing itself would be built on every member.
        self.v2_index(CALL_TIMEOUT).await?;
        let counted = timeout(SCAN_TIMEOUT, self.count_tree(directory)).await;
        counted.or(Err(EtcdError::TimedOut))?
    }

    /// What a v3 member holds in its v2 store, or `None` if it does not serve that. This is no quorum
    /// read, which would leave a request in the log that 3.6 refuses.
    pub async fn keys_left_in_v2(&self) -> Result<Option<u64>, EtcdError> {
        let counted = timeout(SCAN_TIMEOUT, self.count_tree("/")).await;
        match counted.or(Err(EtcdError::TimedOut))? {
            Err(error) if error.is(Rejection::V2IsOff) => Ok(None),
            tree => Ok(Some(tree?.keys)),
        }
    }

    /// Returns once all that the member has applied is marked as committed in its log on disk. It
    /// writes that mark out only along with later entries, and each quorum read is one.
    pub async fn flush_v2_log(&self) -> Result<(), EtcdError> {
        self.v2_index(CALL_TIMEOUT).await?;
        self.v2_index(CALL_TIMEOUT).await.map(drop)
    }

    async fn count_tree(&self, directory: &str) -> Result<V2Tree, EtcdError> {
        let path = format!("/v2/keys{directory}?recursive=true");
        let (_http, response) = self.dialer.send(None, Method::GET, &path).await?;
        if !response.status().is_success() {
            excuse_absence(&self.dialer.gather(response).await?)?;
            return Ok(V2Tree::default());
        }
        let index = header(&response, "X-Etcd-Index")?;
        let raft_index = header(&response, "X-Raft-Index")?;
        let (mut body, mut leaves) = (response.into_body(), Leaves::default());
        while let Some(frame) = body.frame().await {
            let frame = frame.map_err(|error| EtcdError::Closed(root_cause(&error)))?;
            leaves.push(frame.data_ref().map_or(&[], |data| data));
        }
        Ok(V2Tree {
            keys: leaves.count,
            index,
            raft_index,
        })
    }
}

#[cfg(any(test, fuzzing))]
pub fn fuzz(bytes: &[u8]) {
    let mut leaves = Leaves::default();
    bytes.chunks(7).for_each(|chunk| leaves.push(chunk));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_keys_but_no_directory_and_nothing_inside_a_value_however_it_is_cut_up() {
        let tree = serde_json::json!({"node": {"dir": true, "nodes": [
            {"key": "/value", "value": r#"{"value":"inner"}"#},
            {"key": "/d", "dir": true, "nodes": [{"key": "/d/empty", "value": ""}]},
        ]}});
        for size in [1, 3, 7, 8, 4096] {
            let mut leaves = Leaves::default();
            for chunk in tree.to_string().as_bytes().chunks(size) {
                leaves.push(chunk);
            }
            assert_eq!(leaves.count, 2);
        }
    }
}
