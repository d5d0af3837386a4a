//! Writes a member's data as a bbolt file, so that the engine reads it with its real parser.

use prost::encoding::{bytes, int64};
use serde_json::json;
use sha2::{Digest, Sha256};

use super::data::{Data, Entry};

const PAGE: usize = 1024;
const KEYS_IN_A_LEAF: usize = 6;
/// A real file has free pages too, and the parser allows for more reading in a larger file.
const LEAST_PAGES: usize = 24;

type Pair = (Vec<u8>, Vec<u8>);

pub fn database(data: &Data) -> Vec<u8> {
    let (mut file, state) = (vec![0; 2 * PAGE], &data.state);
    let keys = Vec::from_iter(data.entries().map(stored));
    let leaves = Vec::from_iter(
        keys.chunks(KEYS_IN_A_LEAF)
            .map(|it| (it[0].0.clone(), append(&mut file, leaf(it)))),
    );
    let top = if leaves.is_empty() {
        leaf(&[])
    } else {
        branch(&leaves)
    };
    let keys = [append(&mut file, top).to_le_bytes(), [0; 8]].concat();

    let members = Vec::from_iter(state.members.iter().map(|it| {
        let member = json!({"id": it.id.0, "name": it.name, "peerURLs": it.peer_urls, "isLearner": it.learner});
        (it.id.to_string().into(), member.to_string().into())
    }));
    let alarm = state.has_space_alarm.then(|| (vec![0x10, 1], Vec::new()));
    let version = state
        .cluster_version
        .map(|it| (b"clusterVersion".into(), format!("{it}.0").into()));
    let compacted =
        (state.compacted > 0).then(|| (b"finishedCompactRev".into(), revision(state.compacted)));
    let inline = |pairs: &[Pair]| [vec![0; 16], leaf(pairs)].concat();
    let buckets = [
        ("alarm", inline(alarm.as_slice())),
        ("cluster", inline(version.as_slice())),
        ("key", keys),
        ("members", inline(&members)),
        ("meta", inline(compacted.as_slice())),
    ];
    let root = append(
        &mut file,
        leaf(&buckets.map(|(name, bucket)| (name.into(), bucket))),
    );

    file.resize(file.len().max(LEAST_PAGES * PAGE), 0);
    let mut meta = [0xED0C_DAED, 2, PAGE as u32, 0]
        .map(u32::to_le_bytes)
        .concat();
    meta.extend(
        [root, 0, 0, (file.len() / PAGE) as u64, state.index]
            .map(u64::to_le_bytes)
            .concat(),
    );
    let fnv1a = |sum: u64, byte: &u8| (sum ^ u64::from(*byte)).wrapping_mul(0x0100_0000_01b3);
    meta.extend(meta.iter().fold(0xcbf2_9ce4_8422_2325, fnv1a).to_le_bytes());
    file[16..16 + meta.len()].copy_from_slice(&meta);
    file
}

pub fn snapshot(data: &Data) -> Vec<u8> {
    let mut file = database(data);
    file.extend(Sha256::digest(&file));
    file
}

fn revision(main: i64) -> Vec<u8> {
    [&main.to_be_bytes()[..], b"_", &[0; 8]].concat()
}

fn stored(entry: Entry) -> Pair {
    let (mut key, mut value) = (revision(entry.revision), Vec::new());
    bytes::encode(1, &Vec::from(entry.key), &mut value);
    if entry.value.is_some() {
        int64::encode(2, &entry.created, &mut value);
        int64::encode(3, &entry.revision, &mut value);
        bytes::encode(5, &entry.bytes(), &mut value);
    } else {
        key.push(b't');
    }
    (key, value)
}

/// Each element is given the distance from itself to its content, and returns its 16 bytes.
fn node<T>(
    flags: u16,
    items: &[T],
    element: impl Fn(&T, u32) -> Vec<u8>,
    content: impl Fn(&T) -> Vec<u8>,
) -> Vec<u8> {
    let mut page = [
        &[0; 8][..],
        &flags.to_le_bytes(),
        &(items.len() as u16).to_le_bytes(),
        &[0; 4],
    ]
    .concat();
    let mut contents = Vec::new();
    for (index, item) in items.iter().enumerate() {
        page.extend(element(
            item,
            ((items.len() - index) * 16 + contents.len()) as u32,
        ));
        contents.extend(content(item));
    }
    [page, contents].concat()
}

fn leaf(pairs: &[Pair]) -> Vec<u8> {
    let element = |(key, value): &Pair, at| {
        [0, at, key.len() as u32, value.len() as u32]
            .map(u32::to_le_bytes)
            .concat()
    };
    node(2, pairs, element, |(key, value)| [&key[..], value].concat())
}

fn branch(children: &[(Vec<u8>, u64)]) -> Vec<u8> {
    let element = |(key, page): &(Vec<u8>, u64), at| {
        [at, key.len() as u32, *page as u32, 0]
            .map(u32::to_le_bytes)
            .concat()
    };
    node(1, children, element, |(key, _)| key.clone())
}

/// Returns the number of the node's first page.
fn append(file: &mut Vec<u8>, mut node: Vec<u8>) -> u64 {
    let (id, pages) = ((file.len() / PAGE) as u64, node.len().div_ceil(PAGE));
    node[..8].copy_from_slice(&id.to_le_bytes());
    node[12..16].copy_from_slice(&(pages as u32 - 1).to_le_bytes());
    node.resize(pages * PAGE, 0);
    file.extend(node);
    id
}
