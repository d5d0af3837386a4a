//! Read-only scripts that suit any member that is a Linux process and logs to a file.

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
