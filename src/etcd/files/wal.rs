//! Two things in a write-ahead log: the ids with which every segment begins, and v2 requests.

use prost::Message;
use prost::encoding::decode_varint;

use crate::model::{ClusterId, MemberId};

/// The ids are in the second record, and the first two take less than this.
pub const WAL_HEAD: usize = 256;
/// An entry's record begins less than this before the method of its v2 request.
pub const BEFORE_METHOD: usize = 80;
const METADATA: i64 = 1;

/// This is `walpb.Record`.
#[derive(Message)]
pub(super) struct Record {
    #[prost(int64, tag = "1")]
    pub kind: i64,
    #[prost(uint32, tag = "2")]
    pub crc: u32,
    #[prost(bytes = "vec", tag = "3")]
    pub data: Vec<u8>,
}

/// This is `etcdserverpb.Metadata`.
#[derive(Message)]
struct Metadata {
    #[prost(uint64, tag = "1")]
    member: u64,
    #[prost(uint64, tag = "2")]
    cluster: u64,
}

pub fn ids_in_wal(mut head: &[u8]) -> Option<(ClusterId, MemberId)> {
    loop {
        // The low seven bytes are the record's length. The high one tells its padding.
        let (frame, rest) = head.split_first_chunk::<8>()?;
        let length = usize::try_from(u64::from_le_bytes(*frame) & (u64::MAX >> 8)).ok()?;
        let record = Record::decode(rest.get(..length)?).ok()?;
        if record.kind == METADATA {
            let ids = Metadata::decode(&*record.data).ok()?;
            return Some((ClusterId(ids.cluster), MemberId(ids.member)));
        }
        head = rest.get(length + usize::from(frame[7] & 7)..)?;
    }
}

/// Which v2 requests the next release refuses to replay.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Refused {
    /// 3.6 still takes those by which members up to 3.5 announce themselves and the cluster version.
    OfClients,
    /// 3.7 cannot decode any.
    All,
}

/// The index of the last such request in this piece of a log. The piece starts at a multiple of
/// 8 bytes, as records do, and may cut its records short.
pub fn v2_request_in(piece: &[u8], refused: Refused) -> Option<u64> {
    let records = (8..piece.len()).step_by(8).map(|start| &piece[start..]);
    records
        .filter_map(|record| refused_request(record, refused))
        .max()
}

fn refused_request(mut record: &[u8], refused: Refused) -> Option<u64> {
    // Each field is a tag and a number, which for bytes and strings is their length.
    let mut field = |tag: u8| {
        record = record.strip_prefix(&[tag])?;
        decode_varint(&mut record).ok()
    };
    let [first, second, third, first_bytes, second_bytes, third_bytes] =
        [0x08, 0x10, 0x18, 0x12, 0x1a, 0x22];
    // A `walpb.Record` of an entry has its type, its checksum and its data.
    let is_entry = field(first)? == 2 && field(second).and(field(second_bytes)).is_some();
    // A normal `raftpb.Entry` has its type, its term, its index and its data.
    let is_normal = is_entry && field(first)? == 0 && field(second).is_some();
    let index = field(third).filter(|_| is_normal)?;
    // An `etcdserverpb.Request` has its id, its method and its path.
    let length = field(third_bytes)
        .and(field(first))
        .and(field(first_bytes))?;
    let (method, rest) = record.split_at_checked(length.try_into().ok()?)?;
    let mut path = rest.strip_prefix(&[second_bytes])?;
    decode_varint(&mut path).ok()?;
    let is_refused = match method {
        b"PUT" => refused == Refused::All || path.len() >= 3 && !path.starts_with(b"/0/"),
        other => [&b"QGET"[..], b"POST", b"SYNC", b"DELETE"].contains(&other),
    };
    is_refused.then_some(index)
}
