//! Where a write-ahead log ends, and the records that make a copy of it apply all of its entries.
//!
//! A follower learns that an entry is committed only after the client has heard so. The last writes
//! that a dead leader has acknowledged are therefore beyond the survivor's commit index, and both a
//! snapshot and `--force-new-cluster` leave them out.

use prost::Message;

use super::wal::Record;
use crate::model::LogPosition;

const ENTRY: i64 = 2;
const STATE: i64 = 3;
const CRC: i64 = 4;
/// With `--snapshot-count 1`, etcd writes a raft snapshot by the second of these at the latest.
const CLOSING_ENTRIES: u64 = 2;

/// This is `raftpb.Entry`, without its type and its data.
#[derive(Message)]
struct Entry {
    #[prost(uint64, tag = "2")]
    term: u64,
    #[prost(uint64, tag = "3")]
    index: u64,
}

/// This is `raftpb.HardState`.
#[derive(Clone, Message)]
struct HardState {
    #[prost(uint64, tag = "1")]
    term: u64,
    #[prost(uint64, tag = "2")]
    vote: u64,
    #[prost(uint64, tag = "3")]
    commit: u64,
}

#[derive(Debug, Default)]
pub struct LogEnd {
    /// This many bytes of the segment are sound records.
    pub length: usize,
    /// The bytes ended before the log was seen to.
    pub may_go_on: bool,
    /// What follows the sound records is not empty, as after a power cut.
    pub is_torn: bool,
    entry: Option<LogPosition>,
    /// The segment's name tells the index of its first entry.
    first_index: u64,
    state: HardState,
    crc: u32,
}

impl LogEnd {
    /// `segment` is the start of the newest file of the log, which has this `name`.
    pub fn of(segment: &[u8], name: &str) -> Self {
        let index = name
            .trim_end_matches(".wal")
            .split_once('-')
            .map(|(_, it)| it);
        let mut end = Self {
            first_index: index
                .and_then(|it| u64::from_str_radix(it, 16).ok())
                .unwrap_or(0),
            ..Self::default()
        };
        loop {
            let rest = &segment[end.length..];
            let frame = rest.first_chunk().map(|it| u64::from_le_bytes(*it));
            if frame == Some(0) {
                return end;
            }
            // The low seven bytes are the record's length. The high one tells its padding.
            let sizes = frame.map(|it| ((it & (u64::MAX >> 8)) as usize, (it >> 56 & 7) as usize));
            let Some((length, padding)) =
                sizes.filter(|(length, padding)| 8 + length + padding <= rest.len())
            else {
                (end.may_go_on, end.is_torn) = (true, !rest.is_empty());
                return end;
            };
            if end.take(&rest[8..8 + length]).is_none() {
                end.is_torn = true;
                return end;
            }
            end.length += 8 + length + padding;
        }
    }

    fn take(&mut self, record: &[u8]) -> Option<()> {
        let Record { kind, crc, data } = Record::decode(record).ok()?;
        if kind != CRC && crc32c::crc32c_append(self.crc, &data) != crc {
            return None;
        }
        // A later entry with the same index replaces an earlier one, so the last record counts.
        match kind {
            ENTRY => {
                let Entry { term, index } = Entry::decode(&*data).ok()?;
                self.entry = Some(LogPosition { term, index });
            }
            STATE => self.state = HardState::decode(&*data).ok()?,
            _ => {}
        }
        self.crc = crc;
        Some(())
    }

    /// A raft snapshot from the leader may have taken the member beyond its last entry.
    pub fn position(&self) -> LogPosition {
        let without_entries = LogPosition {
            term: self.state.term,
            index: self.state.commit.max(self.first_index.saturating_sub(1)),
        };
        self.entry
            .filter(|it| it.index >= self.state.commit)
            .unwrap_or(without_entries)
    }

    /// Empty entries, and a state that commits them, to be written after the sound records.
    pub fn closing_records(&self) -> Vec<u8> {
        let LogPosition { term, index } = self.position();
        let state = HardState {
            term: term.max(self.state.term),
            commit: index.saturating_add(CLOSING_ENTRIES),
            ..self.state
        };
        let entries = (1..=CLOSING_ENTRIES).map(|it| Entry {
            term,
            index: index.saturating_add(it),
        });
        let entries = entries.map(|it| (ENTRY, it.encode_to_vec()));
        encoded(self.crc, entries.chain([(STATE, state.encode_to_vec())]))
    }
}

fn encoded(mut crc: u32, records: impl IntoIterator<Item = (i64, Vec<u8>)>) -> Vec<u8> {
    let mut bytes = Vec::new();
    for (kind, data) in records {
        crc = crc32c::crc32c_append(crc, &data);
        let record = Record { kind, crc, data }.encode_to_vec();
        let padding = record.len().wrapping_neg() % 8;
        let high = if padding == 0 {
            0
        } else {
            0x80 | padding as u64
        };
        bytes.extend((record.len() as u64 | high << 56).to_le_bytes());
        bytes.extend(record.into_iter().chain(std::iter::repeat_n(0, padding)));
    }
    bytes
}

/// A segment whose last entry is at `position`, and is not committed.
#[cfg(test)]
pub fn segment_ending_at(LogPosition { term, index }: LogPosition) -> Vec<u8> {
    let state = HardState {
        term,
        vote: 0,
        commit: index.saturating_sub(1),
    };
    encoded(
        0,
        [
            (STATE, state.encode_to_vec()),
            (ENTRY, Entry { term, index }.encode_to_vec()),
        ],
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    const LAST: LogPosition = LogPosition { term: 3, index: 40 };

    #[test]
    fn the_closing_records_commit_the_entries_beyond_the_commit_index() {
        let mut segment = segment_ending_at(LAST);
        let end = LogEnd::of(&[&segment[..], &[0; 64]].concat(), "0-0.wal");
        assert_eq!(
            (end.position(), end.length, end.is_torn, end.may_go_on),
            (LAST, segment.len(), false, false)
        );
        segment.extend(end.closing_records());
        let closed = LogEnd::of(&segment, "0-0.wal");
        assert_eq!(
            (closed.position().index, closed.state.commit, closed.is_torn),
            (42, 42, false)
        );
    }

    #[test]
    fn a_torn_record_is_left_out_and_an_empty_segment_ends_where_its_name_says() {
        let segment = segment_ending_at(LAST);
        let mut flipped = segment.clone();
        flipped[segment.len() - 8] ^= 1;
        for torn in [&segment[..segment.len() - 3], &flipped] {
            let end = LogEnd::of(torn, "0-0.wal");
            assert!(end.is_torn && end.position().index == 39, "{end:?}");
        }
        assert_eq!(
            LogEnd::of(&[0; 8], "0000000000000001-0000000000000100.wal")
                .position()
                .index,
            255
        );
    }
}
