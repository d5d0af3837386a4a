//! The keys through which each kube-apiserver announces itself. A restore strips their leases, and
//! those of masters that are gone then stay in the `kubernetes` Endpoints for ever.

use etcd_client::{Compare, CompareOp, GetOptions, KeyValue, Txn, TxnOp};

use super::client::{PROMPT, within};
use super::{Client, EtcdError};
use crate::model::text::one_line;
use crate::model::{Api, Permission};

const PREFIX: &str = "/registry/masterleases/";

/// As it was when it was read.
pub struct UnleasedKey(KeyValue);

impl UnleasedKey {
    pub fn name(&self) -> String {
        one_line(&String::from_utf8_lossy(self.0.key()))
    }

    pub fn address(&self) -> String {
        self.name().trim_start_matches(PREFIX).to_owned()
    }

    pub fn value(&self) -> &[u8] {
        self.0.value()
    }
}

impl Client {
    /// The addresses whose keys will never expire. None in the v2 store, which has no leases.
    pub async fn unleased_master_leases(&self) -> Result<Vec<String>, EtcdError> {
        let keys = self.unleased_master_keys().await?;
        Ok(keys.iter().map(UnleasedKey::address).collect())
    }

    pub async fn unleased_master_keys(&self) -> Result<Vec<UnleasedKey>, EtcdError> {
        if self.api() == Api::V2 {
            return Ok(Vec::new());
        }
        let (mut grpc, all) = (self.grpc("leases")?, GetOptions::new().with_prefix());
        let keys = within(PROMPT, grpc.get(PREFIX, Some(all)))
            .await?
            .take_kvs();
        let unleased = keys.into_iter().filter(|key| key.lease() == 0);
        Ok(unleased.map(UnleasedKey).collect())
    }

    /// `false`, with nothing deleted, if it has changed since it was read.
    pub async fn delete_unchanged(
        &self,
        _: &impl Permission,
        key: &UnleasedKey,
    ) -> Result<bool, EtcdError> {
        let (name, seen) = (key.0.key(), key.0.mod_revision());
        let deletion = Txn::new()
            .when([Compare::mod_revision(name, CompareOp::Equal, seen)])
            .and_then([TxnOp::delete(name, None)]);
        let response = within(PROMPT, self.grpc("leases")?.txn(deletion)).await?;
        Ok(response.succeeded())
    }
}
