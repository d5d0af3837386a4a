//! The scripts of a change of CA. No member's key leaves its host.

use super::Certificate;
use crate::model::text::joined;
use crate::model::{HostName, Script, quote};

/// Who signs, on this machine.
pub enum Signer {
    /// The paths of the CA's certificate and of its key.
    Key {
        ca: String,
        key: String,
        days: u32,
    },
    Command(String),
}

pub enum FileChange {
    Write(String),
    /// It gets the content that it had before the first change.
    PutBack,
    Remove,
}

fn script<'w>(words: impl IntoIterator<Item = &'w str>, text: &str, shown: &str) -> Script {
    let words = joined(words.into_iter().map(quote), " ");
    Script::new(format!("set -- {words}\n{text}"), shown.to_owned())
}

/// The extensions that a successor of `old` must have, as a section of openssl's configuration.
fn extensions(old: &Certificate) -> Result<String, String> {
    let holder = old.holder()?;
    let mut lines = "basicConstraints = critical, CA:FALSE\nkeyUsage = critical, digitalSignature, keyEncipherment\n".to_owned();
    for (name, values) in [
        ("extendedKeyUsage", holder.usages.join(",")),
        ("subjectAltName", holder.names.join(",")),
    ] {
        lines.extend((!values.is_empty()).then(|| format!("{name} = {values}\n")));
    }
    Ok(lines)
}

/// Prints a request for a successor of `old`, with the key that it has.
pub fn request(old: &Certificate, key: &str) -> Result<Script, String> {
    let escaped = |value: &str| {
        value
            .replace('\\', "\\\\")
            .replace('/', "\\/")
            .replace('+', "\\+")
    };
    let subject: String = old
        .holder()?
        .subject
        .iter()
        .map(|(oid, it)| format!("/{oid}={}", escaped(it)))
        .collect();
    let subject = if subject.is_empty() { "/" } else { &subject };
    Ok(script(
        ["request", key, subject, &extensions(old)?],
        include_str!("request.sh"),
        "request for a certificate",
    ))
}

impl Signer {
    /// Prints the certificate that is to take the place of `old`, which is at `path` on `host`.
    pub fn sign(
        &self,
        request: &str,
        old: &Certificate,
        (host, path): (&HostName, &str),
    ) -> Result<Script, String> {
        let (extensions, days) = (
            extensions(old)?,
            match self {
                Self::Key { days, .. } => days.to_string(),
                Self::Command(_) => String::new(),
            },
        );
        let how = match self {
            Self::Key { ca, key, .. } => ["", ca, key, &days],
            Self::Command(command) => [command, "", "", ""],
        };
        let words = ["sign", request, &extensions, host.as_str(), path]
            .into_iter()
            .chain(how);
        Ok(script(
            words,
            include_str!("sign.sh"),
            "signing of a certificate",
        ))
    }
}

/// Each file is kept once, under its name and `suffix`, and then replaced in one step.
pub fn place(suffix: &str, changes: &[(String, FileChange)]) -> Script {
    let each = changes.iter().flat_map(|(path, change)| match change {
        FileChange::Write(text) => ["write", path, text],
        FileChange::PutBack => ["put-back", path, ""],
        FileChange::Remove => ["remove", path, ""],
    });
    script(
        ["place", suffix].into_iter().chain(each),
        include_str!("place.sh"),
        "change of certificates",
    )
}

/// Fails if one of these files of certificates could not be replaced.
pub fn try_files<'p>(paths: impl IntoIterator<Item = &'p String>) -> Script {
    let each = paths.into_iter().flat_map(|path| ["try", path, ""]);
    script(
        ["place", ""].into_iter().chain(each),
        include_str!("place.sh"),
        "trial of a change of certificates",
    )
}
