//! Reads a backup's data to its end: a gzipped snapshot of etcd 3, or a gzipped tar of etcd 2's
//! `member/`.

use std::io::{self, Read};

use flate2::read::MultiGzDecoder;
use sha2::{Digest, Sha256};

use super::files::Session;
use super::{StoreError, UidScanner};

/// Both formats are made of whole blocks. A snapshot has its SHA-256 after them.
const BLOCK: usize = 512;
const CHUNK: usize = 256 * BLOCK;
const BOLT_MAGIC: [u8; 4] = 0xED0C_DAED_u32.to_le_bytes();

/// Tells a failure to get the bytes from a fault in them.
struct Source<'a> {
    store: &'a Session,
    data: Box<dyn Read>,
    failed: bool,
}

impl Read for Source<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let result = self.store.progress().and_then(|()| self.data.read(buffer));
        self.failed = result.is_err();
        result
    }
}

pub(super) fn kube_system_uid(
    store: &Session,
    key: &str,
    data: Box<dyn Read>,
) -> Result<Option<String>, StoreError> {
    let failed = false;
    let mut unpacked = MultiGzDecoder::new(Source {
        store,
        data,
        failed,
    });
    scan(&mut unpacked).map_err(|error| match unpacked.get_ref().failed {
        true => store.failed("read", key, error),
        false => store.damaged(key, format!("{error}; choose another backup")),
    })
}

fn scan(unpacked: &mut impl Read) -> io::Result<Option<String>> {
    let mut next = || {
        let mut chunk = Vec::with_capacity(CHUNK);
        let read = unpacked.by_ref().take(CHUNK as u64).read_to_end(&mut chunk);
        read.map(|_| chunk)
    };
    let mut chunk = next()?;
    let is_snapshot = chunk.get(16..20) == Some(&BOLT_MAGIC);
    if !is_snapshot && chunk.get(257..262) != Some(b"ustar") {
        return Err(io::Error::other(
            "it holds neither a snapshot nor a tar archive",
        ));
    }
    let (mut scanner, mut hash) = (UidScanner::new(), Sha256::new());
    loop {
        let (blocks, rest) = chunk.split_at(chunk.len() - chunk.len() % BLOCK);
        scanner.feed(blocks);
        hash.update(blocks);
        if chunk.len() < CHUNK {
            return match rest.is_empty() || (is_snapshot && rest == &hash.finalize()[..]) {
                true => Ok(scanner.finish()),
                false => Err(io::Error::other(
                    "its content is cut short, or fails its checksum",
                )),
            };
        }
        chunk = next()?;
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kops::manager::fixture;

    #[test]
    fn checks_a_snapshot_of_several_chunks_to_its_end() {
        let mut small = Vec::new();
        let packed = fixture("backups/etcd3-json.gz");
        MultiGzDecoder::new(&packed[..])
            .read_to_end(&mut small)
            .unwrap();
        for length in [2 * CHUNK - BLOCK, 2 * CHUNK] {
            let mut large = small[..small.len() - 32].to_vec();
            large.resize(length, 0);
            large.extend(Sha256::digest(&large));
            assert!(scan(&mut &large[..]).unwrap().is_some());
            large[length - 1] = 1;
            assert!(scan(&mut &large[..]).is_err());
        }
    }
}
