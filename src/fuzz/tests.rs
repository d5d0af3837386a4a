use std::panic::catch_unwind;

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::TestRunner;

use super::TARGETS;

#[rustfmt::skip]
const SCRAPS: [&[u8]; 30] = [
    b"", b"\0", b"\xff", "é".as_bytes(), "漢\u{202e}".as_bytes(), b"\x1b[2J", b"\n", b"\r", b"\t", b"  ", b"'", b"\"", b"\\",
    b"{{", b"}}", b"{%", b"[", b"]", b": ", b"- ", b"*a", b"&a ", b"$", b"%", b"=", b"/", b"-1", b"0", b"99999999999999999999", b"null",
];

/// At some place, a stretch gives way to a scrap, to a stretch from elsewhere, or to nothing more.
fn mutated(sample: &[u8], changes: &[(Index, usize, &[u8], Index)]) -> Vec<u8> {
    let mut bytes = sample.to_vec();
    for (place, length, scrap, elsewhere) in changes {
        let stretch = |at: &Index| {
            let start = at.index(bytes.len() + 1);
            start..bytes.len().min(start + length)
        };
        let (old, copied) = (stretch(place), bytes[stretch(elsewhere)].to_vec());
        match length % 8 {
            7 => bytes.truncate(old.start),
            5 | 6 => drop(bytes.splice(old, copied)),
            _ => drop(bytes.splice(old, scrap.iter().copied())),
        }
    }
    bytes
}

#[test]
fn no_damaged_sample_makes_a_parser_panic() {
    for target in &TARGETS {
        let change = (
            any::<Index>(),
            0..12_usize,
            select(&SCRAPS[..]),
            any::<Index>(),
        );
        let inputs = (
            select(target.samples()),
            prop::collection::vec(change, 0..5),
        );
        let outcome = TestRunner::new(crate::seeded(300)).run(&inputs, |(sample, changes)| {
            let input = mutated(&sample, &changes);
            let survived = catch_unwind(|| (target.read)(&input)).is_ok();
            prop_assert!(survived, "{}", input.escape_ascii());
            Ok(())
        });
        if let Err(
            proptest::test_runner::TestError::Fail(why, _)
            | proptest::test_runner::TestError::Abort(why),
        ) = outcome
        {
            panic!("{}: {why}", target.name);
        }
    }
}
