//! Read-only scripts that suit any member that is a Linux process and logs to a file or to the journal.

use crate::cluster::Member;
use crate::model::quote;

pub const LOG_SINCE: &str = include_str!("log_since.sh");

pub fn log_since(member: &Member, cursor: &str) -> Option<String> {
    Some(format!(
        "set -- {} {}\n{}",
        quote(member.log.as_ref()?),
        quote(cursor),
        LOG_SINCE
    ))
}

pub fn journal_tail(unit: &str, lines: usize) -> String {
    format!(
        "journalctl --quiet --no-pager --output=cat --lines={lines} --unit={}",
        quote(unit)
    )
}

pub fn journal_since(unit: &str, cursor: &str) -> String {
    format!(
        "set -- {} {}\n{}",
        quote(unit),
        quote(cursor),
        include_str!("journal_since.sh")
    )
}
