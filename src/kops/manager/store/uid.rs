//! Finds which Kubernetes cluster some of etcd's files belong to, without starting etcd.

use std::collections::BTreeSet;

use memchr::memmem;
use prost::Message;
use prost::encoding::{self, WireType};
use serde::Deserialize;

const KEY: &[u8] = b"/registry/namespaces/kube-system";
/// Room for the key's record. Kubernetes allows an object 256 KiB of annotations.
const AHEAD: usize = 1 << 20;
/// Room for what announces the key.
const BEHIND: usize = 16;

/// Scans a stream for the UID of the `kube-system` namespace, in bounded memory.
///
/// It knows the records of a v3 database, of the write-ahead log of either API, and of a v2
/// snapshot. All of them lie in one piece, also inside an uncompressed tar. Each delimits its key,
/// so a key that only begins or ends alike is never taken for it.
#[derive(Default)]
pub struct UidScanner {
    window: Vec<u8>,
    /// Keys that begin before this place in the window have been looked at.
    scanned: usize,
    found: BTreeSet<String>,
}

/// `runtime.Unknown`, around every object that is stored as protobuf.
#[derive(Message)]
struct Envelope {
    #[prost(message, optional, tag = "2")]
    object: Option<Object>,
}

#[derive(Message, Deserialize)]
struct Object {
    #[prost(message, optional, tag = "1")]
    metadata: Option<Metadata>,
}

#[derive(Message, Deserialize)]
struct Metadata {
    #[prost(string, optional, tag = "1")]
    name: Option<String>,
    #[prost(string, tag = "5")]
    uid: String,
}

impl UidScanner {
    pub fn new() -> Self {
        Self::default()
    }

    pub fn feed(&mut self, bytes: &[u8]) {
        for piece in bytes.chunks(AHEAD) {
            self.window.extend_from_slice(piece);
            if self.window.len() >= 3 * AHEAD {
                let end = self.window.len() - AHEAD;
                self.scan_to(end);
                self.window.drain(..end - BEHIND);
                self.scanned = BEHIND;
            }
        }
    }

    /// It is `None` if the namespace is absent or encrypted, and also if its records disagree: files
    /// that hold two histories prove neither.
    pub fn finish(mut self) -> Option<String> {
        self.scan_to(self.window.len());
        self.found.pop_first().filter(|_| self.found.is_empty())
    }

    fn scan_to(&mut self, end: usize) {
        let places = memmem::find_iter(&self.window, KEY).filter(|at| *at >= self.scanned);
        for at in places.take_while(|at| *at < end) {
            let (before, after) = (&self.window[..at], &self.window[at + KEY.len()..]);
            if self.found.len() < 2 {
                self.found.extend(uid_in_record(before, after));
            }
        }
    }
}

fn uid_in_record(before: &[u8], after: &[u8]) -> Option<String> {
    match before {
        // Field 1, of 32 bytes. The value is field 5 in the database and field 2 in the log.
        [.., 0x0a, 32] => uid_of(next_bytes(after, &[2, 5])?),
        // Field 3, of 34 bytes: v2 keeps its keys under `/1`.
        [.., 0x1a, 34, b'/', b'1'] => uid_of(next_bytes(after, &[4])?),
        _ if before.ends_with(br#""Path":"/1"#) => uid_of(node_value(after)?.as_bytes()),
        _ => None,
    }
}

/// The first field that is not a number, if it is one of `fields`.
fn next_bytes<'a>(mut rest: &'a [u8], fields: &[u32]) -> Option<&'a [u8]> {
    loop {
        let (field, kind) = encoding::decode_key(&mut rest).ok()?;
        let number = encoding::decode_varint(&mut rest).ok()?;
        match kind {
            WireType::Varint => {}
            WireType::LengthDelimited if fields.contains(&field) => {
                return rest.get(..usize::try_from(number).ok()?);
            }
            _ => return None,
        }
    }
}

/// In a v2 snapshot, a node's `Path` is followed by two indexes, a time and its `Value`.
fn node_value(after: &[u8]) -> Option<String> {
    const VALUE: &[u8] = br#","Value":"#;
    let rest = after.strip_prefix(b"\",")?;
    let at = memmem::find(&rest[..rest.len().min(200)], VALUE)?;
    let value = &rest[at + VALUE.len()..];
    String::deserialize(&mut serde_json::Deserializer::from_slice(value)).ok()
}

fn uid_of(stored: &[u8]) -> Option<String> {
    let object = match stored.strip_prefix(b"k8s\0") {
        Some(protobuf) => Envelope::decode(protobuf).ok()?.object?,
        None => serde_json::from_slice(stored).ok()?,
    };
    let Metadata { name, uid } = object.metadata?;
    let plausible = (1..=128).contains(&uid.len()) && !uid.contains(char::is_control);
    (plausible && name.is_none_or(|name| name == "kube-system")).then_some(uid)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    /// A put, as the write-ahead log has it.
    fn put(key: &str, value: &str) -> Vec<u8> {
        let mut record = Vec::new();
        encoding::string::encode(1, &key.to_owned(), &mut record);
        encoding::string::encode(2, &value.to_owned(), &mut record);
        record
    }

    fn namespace(uid: &str) -> Vec<u8> {
        let value = format!(r#"{{"metadata":{{"name":"kube-system","uid":"{uid}"}}}}"#);
        put("/registry/namespaces/kube-system", &value)
    }

    fn scan(pieces: &[&[u8]]) -> Option<String> {
        let mut scanner = UidScanner::new();
        pieces.iter().for_each(|piece| scanner.feed(piece));
        assert!(scanner.window.len() < 3 * AHEAD);
        scanner.finish()
    }

    #[test]
    fn finds_a_record_across_the_edges_of_the_window() {
        let (record, padding) = (namespace("abc"), vec![0; 3 * AHEAD]);
        for edge in [2 * AHEAD, 3 * AHEAD] {
            for start in [edge - 50, edge - 3, edge - 2, edge - 1, edge] {
                let stream = [&padding[..start], &record, &padding[..AHEAD]].concat();
                assert_eq!(scan(&[&stream]).as_deref(), Some("abc"), "at {start}");
            }
        }
    }

    #[test]
    fn two_histories_prove_neither() {
        let (first, second) = (namespace("abc"), namespace("def"));
        assert_eq!(scan(&[&first, &first]).as_deref(), Some("abc"));
        assert_eq!(scan(&[&first, &second, &first]), None);
    }

    #[test]
    fn takes_nothing_from_a_neighbour() {
        let other = r#"{"metadata":{"uid":"other"}}"#;
        let encrypted = put(
            "/registry/namespaces/kube-system",
            "k8s:enc:aescbc:v1:key:x",
        );
        assert_eq!(scan(&[&encrypted, &put("/registry/x", other)]), None);
        let longer = put("/registry/namespaces/kube-system-foo", other);
        let mention = put("/registry/x", "/registry/namespaces/kube-system");
        assert_eq!(scan(&[&longer, &mention, other.as_bytes()]), None);
        let whole = namespace("abc");
        assert!((0..whole.len()).all(|length| scan(&[&whole[..length]]).is_none()));
    }

    proptest! {
        #![proptest_config(crate::seeded(256))]

        #[test]
        fn noise_after_a_key_hides_nothing_and_invents_nothing(
            lead in prop::sample::select(vec![&b"\x0a\x20"[..], b"\x1a\x22/1", b"\"Path\":\"/1"]),
            noise in prop::collection::vec(any::<u8>(), 0..40),
        ) {
            prop_assert_eq!(scan(&[lead, KEY, &noise]), None);
            prop_assert_eq!(scan(&[&namespace("abc"), lead, KEY, &noise]), Some("abc".into()));
        }
    }
}
