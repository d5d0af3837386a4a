//! Shell functions for the hosts, and the way to give them their variables.

use crate::model::quote;

pub const COMMON: &str = include_str!("common.sh");
pub const UNIT: &str = include_str!("unit.sh");

pub const JOURNAL_SINCE: &str = include_str!("journal_since.sh");

pub const FIND: &str = include_str!("find.sh");

pub fn variables<'a>(pairs: impl IntoIterator<Item = (&'a str, impl AsRef<str>)>) -> String {
    let each = pairs.into_iter();
    each.map(|(name, value)| format!("{name}={}\n", quote(value.as_ref())))
        .collect()
}
