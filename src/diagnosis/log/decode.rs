//! Undoes gzip and UTF-16, and refuses what can only be misread.

use std::io::{self, Cursor, Read};

use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::read::MultiGzDecoder;

const HEAD: u64 = 32;
const GZIP: &[u8] = b"\x1f\x8b";
/// Rotation sometimes compresses a file again.
const MOST_LAYERS: usize = 3;

/// Each with its first bytes and the command that makes text of it.
const FOREIGN: [(&[u8], &str, &str); 6] = [
    (b"\x28\xb5\x2f\xfd", "compressed with zstd", "zstdcat"),
    (b"\xfd7zXZ\0", "compressed with xz", "xzcat"),
    (b"BZh91AY", "compressed with bzip2", "bzcat"),
    (b"PK\x03\x04", "a zip archive", "unzip -p"),
    (b"LPKSHHRH", "a binary journal", "journalctl --file"),
    (GZIP, "compressed over and over", "zcat"),
];
const BINARY: [&[u8]; 4] = [b"\x7fELF", b"\x89PNG", b"\xff\xd8\xff", b"%PDF-"];

#[derive(Debug, thiserror::Error)]
pub enum NotALog {
    #[error("{0}; check the path")]
    Unreadable(#[from] io::Error),
    #[error("its gzip data is damaged ({0}); copy it again")]
    Damaged(io::Error),
    #[error("it is {kind}; pipe it in: {command} FILE | rollwright diagnose")]
    Packed {
        kind: &'static str,
        command: &'static str,
    },
    #[error("it is not text; give the log itself")]
    Binary,
}

pub fn decoded<'r>(input: impl Read + 'r) -> Result<impl Read + 'r, NotALog> {
    let (mut head, mut input) = peek(input)?;
    for _ in 0..MOST_LAYERS {
        if head.starts_with(GZIP) {
            (head, input) = peek(MultiGzDecoder::new(input)).map_err(NotALog::Damaged)?;
        }
    }
    if let Some(&(_, kind, command)) = FOREIGN.iter().find(|(magic, ..)| head.starts_with(magic)) {
        return Err(NotALog::Packed { kind, command });
    }
    if BINARY.iter().any(|magic| head.starts_with(magic)) {
        return Err(NotALog::Binary);
    }

    Ok(DecodeReaderBytesBuilder::new()
        .utf8_passthru(true)
        .strip_bom(true)
        .build(input))
}

/// The first bytes, and a reader that still begins with them.
fn peek<'r>(mut input: impl Read + 'r) -> io::Result<(Vec<u8>, Box<dyn Read + 'r>)> {
    let mut head = Vec::new();
    input.by_ref().take(HEAD).read_to_end(&mut head)?;
    Ok((head.clone(), Box::new(Cursor::new(head).chain(input))))
}
