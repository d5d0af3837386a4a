//! A shell command ready to run, and how it ended.

use std::fmt;

use secrecy::{ExposeSecret, SecretString};
use serde::{Deserialize, Serialize};

use super::spellings::spellings;

/// One shell word that means exactly `text`, in any POSIX shell and at any place in a command.
pub fn quote(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''"))
}

/// It travels on standard input only, because it may hold secrets.
#[derive(Clone)]
pub struct Script {
    /// The command with its secrets hidden, for journals and screens.
    pub shown: String,
    text: SecretString,
    exports: Vec<(String, SecretString)>,
    /// What the host must hide in this command's output.
    secrets: Vec<SecretString>,
}

impl Script {
    pub fn new(text: String, shown: String) -> Self {
        Self {
            shown,
            text: text.into(),
            exports: Vec::new(),
            secrets: Vec::new(),
        }
    }

    /// One command with these arguments, quoted only where they need it.
    pub fn of_words(words: &[String]) -> Self {
        let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_./=:,@".contains(c);
        let word = |(index, word): (usize, &String)| {
            // A first word with `=` would be an assignment.
            match !word.is_empty()
                && word.chars().all(is_plain)
                && (index > 0 || !word.contains('='))
            {
                true => word.clone(),
                false => quote(word),
            }
        };
        let text = super::text::joined(words.iter().enumerate().map(word), " ");
        Self::new(text.clone(), text)
    }

    pub fn prepend(&mut self, text: &str) {
        self.text = format!("{text}\n{}", self.text.expose_secret()).into();
    }

    pub fn export(&mut self, name: &str, value: &str) {
        self.exports.push((name.to_owned(), value.into()));
    }

    pub fn hide(&mut self, secret: &str) {
        self.secrets
            .extend(spellings(secret).into_iter().map(SecretString::from));
        self.secrets
            .sort_by_key(|secret| std::cmp::Reverse(secret.expose_secret().len()));
    }

    pub fn secrets(&self) -> impl Iterator<Item = &str> {
        self.secrets.iter().map(ExposeSecret::expose_secret)
    }

    /// What `sh` reads. The braces make it parse to the end first, so that no part of a script
    /// runs if it was cut short or is malformed.
    pub fn program(&self) -> String {
        let export = |(name, value): &(String, SecretString)| {
            format!(" export {name}={};", quote(value.expose_secret()))
        };
        let exports: String = self.exports.iter().map(export).collect();
        format!(
            "{{ :;{exports} {}\n\n}} </dev/null\n",
            self.text.expose_secret()
        )
    }
}

impl fmt::Debug for Script {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.shown.fmt(f)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    /// Death by a signal shows as 128 plus its number, as in a shell.
    Code(i32),
    TimedOut,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Stream {
    Stdout,
    Stderr,
}
