//! Phrases to look for.
//!
//! Only ASCII letters and digits count, in lower case: the skeleton of a text. So one phrase fits
//! a message whether it is plain, in JSON, in JSON inside JSON, or has had its quotes curled.

use std::str::FromStr;

/// With its spaces gone, anything shorter turns up inside unrelated words.
pub const SHORTEST: usize = 5;
const LONGEST: usize = 300;

/// Folded at a time: a fixed size lets the compiler unroll the loop and drop its bounds checks.
const BLOCK: usize = 16;
const DROP: u8 = 0;
const MARKUP: u8 = 1;
const FOLDED: [u8; 256] = {
    let mut table = [DROP; 256];
    let mut byte = 0u8;
    while byte < 128 {
        table[byte as usize] = match byte {
            b'\\' | b'[' | b'&' | b'#' => MARKUP,
            _ if byte.is_ascii_alphanumeric() => byte.to_ascii_lowercase(),
            _ => DROP,
        };
        byte += 1;
    }
    table
};

/// Writes the skeleton of `text` to the start of `room`, which grows as needed.
pub fn skeleton<'r>(text: &[u8], room: &'r mut Vec<u8>) -> &'r [u8] {
    if room.len() < text.len() + BLOCK {
        room.resize(text.len() + BLOCK, 0);
    }
    let (out, mut length, mut at) = (room.as_mut_slice(), 0, 0);
    while let Some(free) = out[length..].first_chunk_mut::<BLOCK>()
        && at < text.len()
    {
        let rest = &text[at..];
        let block = rest.first_chunk().copied().unwrap_or_else(|| padded(rest));
        let (mut kept, mut plain) = (0, BLOCK);
        for (index, byte) in block.into_iter().enumerate() {
            let folded = FOLDED[usize::from(byte)];
            if folded == MARKUP {
                plain = index + markup_length(&rest[index..]);
                break;
            }
            // Always written and sometimes kept, which spares a branch that cannot be predicted.
            free[kept] = folded;
            kept += usize::from(folded != DROP);
        }
        (length, at) = (length + kept, at + plain);
    }
    &out[..length]
}

fn padded(end: &[u8]) -> [u8; BLOCK] {
    let mut block = [0; BLOCK];
    block[..end.len()].copy_from_slice(end);
    block
}

/// Escapes and colour codes hold letters that are no part of the message.
fn markup_length(text: &[u8]) -> usize {
    match text {
        [b'\\', b'"' | b'\\' | b'n' | b'r' | b't', ..] => 2,
        [b'\\', b'u', _, _, _, _, ..] => 6,
        [b'\\', b'x', _, _, ..] | [b'\\' | b'#', b'0', b'0'..=b'3', b'0'..=b'7', ..] => 4,
        [b'\\', b'e', b'[', ..] => 2,
        [b'[', ..] => colour_code_length(text).unwrap_or(1),
        [b'&', rest @ ..] => [
            "quot;", "apos;", "amp;", "lt;", "gt;", "nbsp;", "#34;", "#39;",
        ]
        .iter()
        .find(|entity| rest.starts_with(entity.as_bytes()))
        .map_or(1, |entity| entity.len() + 1),
        _ => 1,
    }
}

/// It measures a sequence such as `[1;31m`, or grep's `[m` and `[K`. A paste often loses the escape character before them.
pub fn colour_code_length(text: &[u8]) -> Option<usize> {
    let rest = text.strip_prefix(b"[")?;
    let is_parameter = |byte: &&u8| byte.is_ascii_digit() || **byte == b';';
    let parameters = rest.iter().take(24).take_while(is_parameter).count();
    match &rest[parameters..] {
        [b'm', ..] if parameters > 0 => Some(parameters + 2),
        [b'm', 0x1b, b'[', b'K', ..] => Some(5),
        [b'm', next, ..] if !next.is_ascii_alphabetic() => Some(2),
        [b'K', b'u', b'b', ..] => None,
        [b'K', ..] => Some(parameters + 2),
        _ => None,
    }
}

/// Pieces that come in this order in one record, written with `*` between them.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Phrase(Vec<Vec<u8>>);

#[derive(Debug, thiserror::Error)]
pub enum BadPhrase {
    #[error(
        "this would match too much; write at least {SHORTEST} ASCII letters or digits with no `*` between them"
    )]
    TooShort,
    #[error("this is longer than {LONGEST} bytes; keep only the words that every such line has")]
    TooLong,
    #[error(
        "a phrase is not a regular expression; write `*` for any text, and a list for alternatives"
    )]
    RegularExpression,
}

impl FromStr for Phrase {
    type Err = BadPhrase;

    fn from_str(written: &str) -> Result<Self, BadPhrase> {
        if written.len() > LONGEST {
            return Err(BadPhrase::TooLong);
        }
        let mut either = written.match_indices('|').map(|(at, _)| at);
        let marks = ["\\d", "\\s", "\\S", "\\w", "[0-9", "[a-", "(?"];
        if marks.iter().any(|mark| written.contains(mark))
            || either.any(|at| !written[..at].ends_with(' '))
        {
            return Err(BadPhrase::RegularExpression);
        }
        let pieces = written
            .split('*')
            .map(|piece| skeleton(piece.as_bytes(), &mut Vec::new()).to_vec());
        let phrase = Self(pieces.filter(|piece| !piece.is_empty()).collect());
        match phrase.anchor().len() {
            ..SHORTEST => Err(BadPhrase::TooShort),
            _ => Ok(phrase),
        }
    }
}

impl Phrase {
    pub fn pieces(&self) -> &[Vec<u8>] {
        &self.0
    }

    /// The longest piece.
    pub fn anchor(&self) -> &[u8] {
        let longest = self.0.iter().max_by_key(|piece| piece.len());
        longest.map_or(&[], Vec::as_slice)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::diagnosis::matcher::Phrases;

    fn fits(phrase: &str, line: &str) -> bool {
        let (mut phrases, mut found) = (Phrases::default(), Vec::new());
        phrases.add(phrase.parse().unwrap());
        let matcher = phrases.into_matcher();
        matcher.find(skeleton(line.as_bytes(), &mut Vec::new()), &mut found);
        !found.is_empty()
    }

    #[test]
    fn only_letters_and_digits_count() {
        for line in [
            r#""alarm":"NOSPACE""#,
            r#"\"alarm\": \"NOSPACE\"\n"#,
            r"\u0022alarm\u0022:\tNOSPACE",
            "“alarm”\u{a0}“nospace”",
            "&quot;alarm&quot;:&quot;NOSPACE",
            "alarm \x1b[01;31m\x1b[KNO\x1b[m\x1b[KSPACE",
            "alarm #033[31mNOSPACE[0m",
        ] {
            assert!(fits("alarm NOSPACE", line), "{line}");
        }
        assert!(fits("kubelet-check", "[kubelet-check] waiting"));
    }

    #[test]
    fn pieces_must_come_in_order() {
        assert!(fits("member * has failed", "member 1f has failed"));
        assert!(!fits("member * has failed", "it has failed, the member"));
    }

    #[test]
    fn a_phrase_that_cannot_work_is_refused() {
        for written in ["", "* *", "ab * cd", r"index \d+", "expired|revoked"] {
            assert!(written.parse::<Phrase>().is_err(), "{written}");
        }
    }
}
