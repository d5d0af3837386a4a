//! The keys through which each kube-apiserver announces itself. A restore strips their leases, and
//! those of masters that are gone then stay in the `kubernetes` Endpoints for ever.

use etcd_client::{Compare, CompareOp, GetOptions, KeyValue, Txn, TxnOp};

use super::EtcdClient;
use super::client::{CALL_TIMEOUT, within};
use crate::model::Api;
use crate::model::text::one_line;
use crate::ports::{EtcdError, UnleasedKey};

const PREFIX: &str = "/registry/masterleases/";

impl EtcdClient {
    pub async fn unleased_master_keys(&self) -> Result<Vec<UnleasedKey>, EtcdError> {
        if self.api() == Api::V2 {
            return Ok(Vec::new());
        }
        let (mut grpc, all) = (self.grpc("leases")?, GetOptions::new().with_prefix());
        let keys = within(CALL_TIMEOUT, grpc.get(PREFIX, Some(all)))
            .await?
            .take_kvs();
        let unleased = keys.into_iter().filter(|key| key.lease() == 0);
        let read = |entry: KeyValue| UnleasedKey {
            address: one_line(String::from_utf8_lossy(entry.key()).trim_start_matches(PREFIX)),
            key: entry.key().to_vec(),
            value: entry.value().to_vec(),
            revision: entry.mod_revision(),
        };
        Ok(unleased.map(read).collect())
    }

    pub async fn delete_unchanged(&self, key: &UnleasedKey) -> Result<bool, EtcdError> {
        let (name, seen) = (&key.key[..], key.revision);
        let deletion = Txn::new()
            .when([Compare::mod_revision(name, CompareOp::Equal, seen)])
            .and_then([TxnOp::delete(name, None)]);
        let response = within(CALL_TIMEOUT, self.grpc("leases")?.txn(deletion)).await?;
        Ok(response.succeeded())
    }
}
