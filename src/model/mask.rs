//! Hides secrets in text before it is stored or shown.

use std::fmt;
use std::sync::{Arc, PoisonError, RwLock};

use secrecy::{ExposeSecret, SecretString};

use super::spellings::spellings;

pub const MASK: &str = "***";

/// The secrets known so far. Clones share them, since TLS keys turn up while a run is under way.
#[derive(Clone, Default)]
pub struct Masker(Arc<RwLock<Vec<SecretString>>>);

impl Masker {
    pub fn add(&self, secret: &str) {
        let mut known = self.0.write().unwrap_or_else(PoisonError::into_inner);
        for line in spellings(secret) {
            if !known.iter().any(|known| known.expose_secret() == line) {
                known.push(line.into());
            }
        }
        // A secret that contains another must go first, or its remainder would show.
        known.sort_by_key(|secret| std::cmp::Reverse(secret.expose_secret().len()));
    }

    pub fn mask(&self, text: &str) -> String {
        let known = self.0.read().unwrap_or_else(PoisonError::into_inner);
        let mut text = text.to_owned();
        for secret in known.iter().map(ExposeSecret::expose_secret) {
            if text.contains(secret) {
                text = text.replace(secret, MASK);
            }
        }
        text
    }

    /// The length of the longest secret: how much to hold back where a long line must be cut.
    pub fn longest(&self) -> usize {
        let known = self.0.read().unwrap_or_else(PoisonError::into_inner);
        known
            .first()
            .map_or(0, |secret| secret.expose_secret().len())
    }
}

impl fmt::Debug for Masker {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Masker")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hides_each_line_and_the_longer_of_two_overlapping_secrets() {
        let masker = Masker::default();
        masker.add("hunter");
        masker.add("hunter2go\n\nsecond line\n");
        assert_eq!(masker.mask("a hunter2go, a second line"), "a ***, a ***");
    }
}
