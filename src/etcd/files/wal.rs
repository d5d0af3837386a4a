//! The ids in the head of a write-ahead log. Every segment of the log begins with them.

use prost::Message;

use crate::model::{ClusterId, MemberId};

/// The ids are in the second record, and the first two take less than this.
pub const WAL_HEAD: usize = 256;
const METADATA: i64 = 1;

/// This is `walpb.Record`.
#[derive(Message)]
struct Record {
    #[prost(int64, tag = "1")]
    kind: i64,
    #[prost(bytes = "vec", tag = "3")]
    data: Vec<u8>,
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
