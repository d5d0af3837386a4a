//! The `state` file on an etcd volume, which decides what etcd-manager starts there.

use prost::Message;
use prost::encoding::{self, DecodeContext};

use crate::model::text::one_line;

const VERSION_FIELD: u32 = 3;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct State {
    pub new_cluster: bool,
    /// Names the live directory, `data/<token>`. Always safe as one component of a path.
    pub token: String,
    /// They are in any order. The file does not say which one is this host.
    pub nodes: Vec<Node>,
    /// It is as written: `3.2.18-0` is not `3.2.18` to etcd-manager.
    pub version: String,
    pub quarantined: bool,
}

#[derive(Clone, PartialEq, Eq, Message)]
pub struct Node {
    #[prost(string, tag = "1")]
    pub name: String,
    #[prost(string, repeated, tag = "2")]
    pub peer_urls: Vec<String>,
    #[prost(string, repeated, tag = "3")]
    pub client_urls: Vec<String>,
    #[prost(string, repeated, tag = "4")]
    pub quarantined_client_urls: Vec<String>,
    #[prost(bool, tag = "5")]
    pub tls: bool,
}

#[derive(Message)]
struct EtcdState {
    #[prost(bool, tag = "1")]
    new_cluster: bool,
    #[prost(message, optional, tag = "2")]
    cluster: Option<EtcdCluster>,
    #[prost(string, tag = "3")]
    version: String,
    #[prost(bool, tag = "4")]
    quarantined: bool,
}

#[derive(Message)]
struct EtcdCluster {
    #[prost(string, tag = "5")]
    token: String,
    #[prost(message, repeated, tag = "7")]
    nodes: Vec<Node>,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum StateError {
    #[error("it is cut short, or is not etcd-manager's state file: {0}")]
    Undecodable(#[from] prost::DecodeError),
    #[error("it is cut short, or is not etcd-manager's state file: it has no {0}")]
    Lacks(&'static str),
    #[error("it is damaged, or is not etcd-manager's state file: its {0} is `{1}`")]
    Implausible(&'static str, String),
    #[error("it is empty, so the member is in no cluster and has no version to change")]
    Empty,
    #[error("`{0}` cannot be an etcd version; write it like 3.2.24")]
    BadVersion(String),
}

impl State {
    /// It is `None` for an empty file: the leader has stopped this member, and it is in no cluster.
    ///
    /// The format has no length and no checksum. A file that has lost exactly its last field, the
    /// quarantine flag, is a valid file; every other cut is an error.
    pub fn decode(bytes: &[u8]) -> Result<Option<Self>, StateError> {
        if bytes.is_empty() {
            return Ok(None);
        }
        let file = EtcdState::decode(bytes)?;
        let cluster = file.cluster.ok_or(StateError::Lacks("cluster"))?;
        if cluster.nodes.is_empty() {
            return Err(StateError::Lacks("members"));
        }
        for (what, text) in [
            ("cluster token", &cluster.token),
            ("etcd version", &file.version),
        ] {
            if text.is_empty() {
                return Err(StateError::Lacks(what));
            }
            if !is_file_name(text) {
                let start: String = one_line(text).chars().take(60).collect();
                return Err(StateError::Implausible(what, start));
            }
        }
        Ok(Some(Self {
            new_cluster: file.new_cluster,
            token: cluster.token,
            nodes: cluster.nodes,
            version: file.version,
            quarantined: file.quarantined,
        }))
    }
}

/// The same file with another etcd version. Every other byte stays, unknown fields included.
pub fn with_version(bytes: &[u8], version: &str) -> Result<Vec<u8>, StateError> {
    State::decode(bytes)?.ok_or(StateError::Empty)?;
    if !is_file_name(version) {
        return Err(StateError::BadVersion(one_line(version)));
    }
    let (mut rest, mut changed) = (bytes, Vec::new());
    while !rest.is_empty() {
        let field = rest;
        let (number, kind) = encoding::decode_key(&mut rest)?;
        encoding::skip_field(kind, number, &mut rest, DecodeContext::default())?;
        match number {
            VERSION_FIELD => encoding::string::encode(number, &version.to_owned(), &mut changed),
            _ => changed.extend_from_slice(&field[..field.len() - rest.len()]),
        }
    }
    Ok(changed)
}

/// Both the token and the version become part of a path.
fn is_file_name(text: &str) -> bool {
    let plain = |byte: u8| byte.is_ascii_graphic() && byte != b'/';
    !matches!(text, "" | "." | "..") && text.len() < 256 && text.bytes().all(plain)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::kops::manager::fixture;

    /// Each sample's bytes, with the line of `decoded.txt` that describes them.
    fn samples() -> Vec<(Vec<u8>, String)> {
        let read = |name: &str| fixture(&format!("etcd-manager-samples/state/{name}"));
        let listing = String::from_utf8(read("decoded.txt")).unwrap();
        let lines: Vec<&str> = listing.lines().collect();
        assert_eq!(lines.len(), 20);
        let sample = |pair: &[&str]| {
            let name = pair[0].split(' ').next().unwrap();
            (read(name), pair[1].trim().to_owned())
        };
        lines.chunks(2).map(sample).collect()
    }

    fn by_field_number(state: &State) -> String {
        let flag = |number, set| {
            if set {
                format!(" {number}: 1")
            } else {
                String::new()
            }
        };
        let mut text = format!("{}2 {{ 5: {:?}", flag(1, state.new_cluster), state.token);
        for node in &state.nodes {
            text += &format!(" 7 {{ 1: {:?}", node.name);
            let urls = [
                &node.peer_urls,
                &node.client_urls,
                &node.quarantined_client_urls,
            ];
            for (number, urls) in (2..).zip(urls) {
                text.extend(urls.iter().map(|url| format!(" {number}: {url:?}")));
            }
            text += &format!("{} }}", flag(5, node.tls));
        }
        format!(
            "{text} }} 3: {:?}{}",
            state.version,
            flag(4, state.quarantined)
        )
    }

    #[test]
    fn decodes_every_sample() {
        for (bytes, described) in samples() {
            let decoded = State::decode(&bytes).unwrap();
            let decoded = decoded.map_or("(no fields)".to_owned(), |s| by_field_number(&s));
            // The desired cluster size is not kept.
            assert_eq!(decoded, described.replace("2 { 1: 3 ", "2 { "));
        }
    }

    #[test]
    fn every_cut_is_an_error_but_the_loss_of_the_quarantine_flag() {
        for (bytes, _) in samples() {
            for length in 1..bytes.len() {
                let undetectable = bytes[length..] == [0x20, 1];
                let decoded = State::decode(&bytes[..length]);
                assert_eq!(decoded.is_ok(), undetectable, "{length} of {}", bytes.len());
            }
        }
        let adopted = fixture("etcd-manager-samples/state/adopted-3.1.12.state");
        let error = State::decode(&adopted[..adopted.len() - 8]).unwrap_err();
        assert_eq!(error, StateError::Lacks("etcd version"));
    }

    #[test]
    fn other_files_are_errors() {
        let spec = fixture("etcd-manager-samples/store/etcd-cluster-spec");
        for other in [&spec[..], b"\n", b"3.2.24\n", &[0; 332], b"\x08\x01"] {
            let error = State::decode(other).unwrap_err().to_string();
            assert!(error.contains("not etcd-manager's state file"), "{error}");
        }
        let escaping = b"\x12\x08\x2a\x04../x\x3a\x00\x1a\x053.5.0";
        let error = State::decode(escaping).unwrap_err();
        assert_eq!(
            error,
            StateError::Implausible("cluster token", "../x".into())
        );
    }

    #[test]
    fn changes_the_version_and_nothing_else() {
        let read = |name: &str| fixture(&format!("etcd-manager-samples/state/{name}.state"));
        for stale in ["stale-3.1.11", "suffix-3.2.18-0"] {
            let repaired = with_version(&read(stale), "3.1.12").unwrap();
            assert_eq!(repaired, read("adopted-3.1.12"));
        }
        let with_unknown_field = [read("quarantined-3.5.0"), b"\x4a\x01x".to_vec()].concat();
        let changed = with_version(&with_unknown_field, "3.4.13").unwrap();
        assert!(changed.ends_with(b"\x1a\x063.4.13\x20\x01\x4a\x01x"));
        assert_eq!(with_version(b"", "3.1.12"), Err(StateError::Empty));
        assert!(with_version(&read("stale-3.1.11"), "").is_err());
        assert!(with_version(&read("stale-3.1.11")[..300], "3.1.12").is_err());
    }

    proptest! {
        #![proptest_config(crate::seeded(512))]

        #[test]
        fn whatever_still_decodes_after_damage_can_change_its_version(
            damage in prop::collection::vec((any::<prop::sample::Index>(), any::<u8>()), 0..4),
            version in "[0-9][0-9a-z.-]{0,140}",
        ) {
            let mut bytes = fixture("etcd-manager-samples/state/quarantined-3.5.0.state");
            for (place, byte) in damage {
                *place.get_mut(&mut bytes) = byte;
            }
            let expected = State::decode(&bytes)
                .map(|state| state.map(|state| State { version: version.clone(), ..state }));
            let changed = with_version(&bytes, &version).and_then(|bytes| State::decode(&bytes));
            prop_assert_eq!(changed, expected);
        }
    }
}
