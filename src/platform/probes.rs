//! Read-only scripts that suit any member that is a Linux process and logs to a file.

use std::net::Ipv4Addr;

use crate::cluster::Member;
use crate::model::quote;

pub const LOG_SINCE: &str = include_str!("log_since.sh");

pub fn presence(member: &Member, data_dir: Option<&str>) -> String {
    format!(
        "set -- {} {}\n{}",
        quote(&listener_pattern(member)),
        quote(data_dir.unwrap_or_default()),
        include_str!("presence.sh")
    )
}

pub fn launch(presence: &str) -> String {
    format!("{{\n{presence}}} >/dev/null\n{}", include_str!("launch.sh"))
}

pub fn log_tail(member: &Member, lines: usize) -> Option<String> {
    let (log, bytes) = (quote(member.log.as_ref()?), lines * 2000);
    // A pipeline would hide that the file cannot be read.
    Some(format!(
        "tail -c 1 -- {log} >/dev/null && tail -c {bytes} -- {log} | tail -n {lines}"
    ))
}

pub fn log_since(member: &Member, cursor: &str) -> Option<String> {
    Some(format!(
        "set -- {} {}\n{}",
        quote(member.log.as_ref()?),
        quote(cursor),
        LOG_SINCE
    ))
}

/// Matches the sockets that would accept a connection to the member: its own address, in either
/// byte order and also mapped into IPv6, or a wildcard. For a name, any address has to do.
fn listener_pattern(member: &Member) -> String {
    let address = match member.address.parse::<Ipv4Addr>().map(u32::from) {
        Ok(address) => format!("(0+|[0F]*{address:08X}|[0F]*{:08X})", address.swap_bytes()),
        Err(_) => "[0-9A-F]+".to_owned(),
    };
    format!("{address}:{:04X}", member.port)
}
