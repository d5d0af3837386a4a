//! Finds a member's process, and reads how it was started.

use std::net::Ipv4Addr;

use crate::cluster::Endpoint;
use crate::model::quote;
use crate::ports::{Presence, ProcessInfo, ProcessQuery, Reply};

pub(super) fn presence_script(ProcessQuery { member, finder }: ProcessQuery<'_>) -> String {
    let (start, data_dir) = match finder {
        Some(finder) => (
            finder + "[ -z \"$holder\" ] || echo \"process=$(readlink \"$holder/exe\")\"",
            None,
        ),
        None => ("holder=".to_owned(), member.data_dir.as_deref()),
    };
    format!(
        "{start}\nset -- {} {}\n{}",
        quote(&listener_pattern(&member.endpoint)),
        quote(data_dir.unwrap_or_default()),
        include_str!("presence.sh")
    )
}

/// It returns `None` unless the script ran to its end, because silence must not read as "down".
pub(super) fn presence_in(output: &str) -> Option<Presence> {
    let value = |key| {
        output
            .lines()
            .find_map(|line| line.strip_prefix(key))
            .map(str::to_owned)
    };
    output
        .lines()
        .any(|line| line == "checked")
        .then(|| Presence {
            listener: value("listener="),
            process: value("process="),
            pid: value("pid=/proc/"),
        })
}

pub(super) fn launch_script(query: ProcessQuery<'_>) -> String {
    format!(
        "{{\n{}}} >/dev/null\n{}",
        presence_script(query),
        include_str!("launch.sh")
    )
}

pub(super) fn process_in(reply: &Reply) -> ProcessInfo {
    let lines = |part| reply.text(part).lines().map(str::to_owned).collect();
    ProcessInfo {
        program: reply.text(5),
        arguments: lines(1),
        environment: lines(2),
        root: reply.text(3),
        working_dir: reply.text(4),
    }
}

/// Matches the sockets that would accept a connection to the member: its own address, in either
/// byte order and also mapped into IPv6, or a wildcard. For a name, any address has to do.
/// A Unix socket goes by its path.
fn listener_pattern(endpoint: &Endpoint) -> String {
    let (address, port) = match endpoint {
        Endpoint::Tcp { address, port } => (address, port),
        Endpoint::Unix(path) => return path.clone(),
    };
    let address = match address.parse::<Ipv4Addr>().map(u32::from) {
        Ok(address) => format!("(0+|[0F]*{address:08X}|[0F]*{:08X})", address.swap_bytes()),
        Err(_) => "[0-9A-F]+".to_owned(),
    };
    format!("{address}:{port:04X}")
}
