//! What tells one cluster's data from another's: the UID of `kube-system`, and the number of keys.

use prost::Message;

use super::EtcdClient;
use crate::model::{Api, KeyCount};
use crate::ports::EtcdError;

pub(super) const KUBE_SYSTEM: &str = "/registry/namespaces/kube-system";
const EVENTS: &str = "/registry/events/";

/// `runtime.Unknown`, the envelope of every stored object.
#[derive(Message)]
struct Envelope {
    #[prost(message, optional, tag = "2")]
    object: Option<Object>,
}

#[derive(Message, serde::Deserialize)]
struct Object {
    #[prost(message, optional, tag = "1")]
    metadata: Option<Metadata>,
}

#[derive(Message, serde::Deserialize)]
struct Metadata {
    #[prost(string, tag = "5")]
    uid: String,
}

impl EtcdClient {
    pub async fn kube_system_uid(&self) -> Result<Option<String>, EtcdError> {
        Ok(self.value(KUBE_SYSTEM).await?.and_then(|value| uid(&value)))
    }

    pub async fn census(&self) -> Result<(i64, KeyCount), EtcdError> {
        if self.api() == Api::V2 {
            let (all, events) = (self.v2_tree("/").await?, self.v2_tree(EVENTS).await?);
            let count = KeyCount {
                all: all.keys,
                events: events.keys,
            };
            return Ok((all.index, count));
        }
        let revision = self.revision().await?;
        let (all, events) = tokio::try_join!(
            self.count_under("", revision),
            self.count_under(EVENTS, revision)
        )?;
        Ok((revision, KeyCount { all, events }))
    }
}

pub(super) fn uid(stored: &[u8]) -> Option<String> {
    let object = match stored.strip_prefix(b"k8s\0") {
        Some(protobuf) => Envelope::decode(protobuf).ok()?.object?,
        None => serde_json::from_slice(stored).ok()?,
    };
    Some(object.metadata?.uid).filter(|uid| !uid.is_empty())
}

#[cfg(test)]
mod tests {
    use super::uid;

    #[test]
    fn reads_both_storage_formats() {
        let protobuf = b"k8s\0\x0a\x0f\x0a\x02v1\x12\x09Namespace\x12\x16\x0a\x14\x0a\x0bkube-system\x12\0\x2a\x03abc\x1a\0";
        assert_eq!(uid(protobuf).unwrap(), "abc");
        assert_eq!(
            uid(br#"{"kind":"Namespace","metadata":{"name":"kube-system","uid":"abc"}}"#).unwrap(),
            "abc"
        );
        assert_eq!(uid(b"k8s:enc:aescbc:v1:key1:\x01"), None);
        assert_eq!(uid(&protobuf[..30]), None);
    }
}
