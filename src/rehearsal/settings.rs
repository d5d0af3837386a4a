//! A member's settings as its copy gets them. Only what would reach beyond the copy is changed: where
//! it listens, and each file that it would write. It is pure.

use crate::etcd::Settings;
use crate::model::{Minor, Version};

/// These name files in the copy's directory. Old releases would still try to resolve another name.
pub const PEER_SOCKET: &str = "127.0.0.1:1";
pub const CLIENT_SOCKET: &str = "127.0.0.1:2";
pub const METRICS_SOCKET: &str = "127.0.0.1:3";
const HTTP_SOCKET: &str = "127.0.0.1:4";
/// For an API server in the copy's own namespace, where every port is free.
pub const CLIENT_PORT: u16 = 2379;
pub const CONFIG_FILE: &str = "files/etcd.json";

/// Without quorum a copy serves no client, so some starts make it a cluster of its own.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Membership {
    AsItIs,
    /// The other members are taken off its list, after all of its log.
    Alone,
}

pub struct Sealed {
    pub settings: Settings,
    /// Each file that it reads, as the member names it, with its name in the copy's directory.
    pub files: Vec<(String, String)>,
}

pub fn has_metrics_url(release: &Version) -> bool {
    release.minor() >= Minor(3, 3)
}

pub fn sealed(real: &Settings, release: &Version, has_tls: bool, membership: Membership) -> Sealed {
    let (mut settings, mut files) = (real.clone(), Vec::new());
    let mut local = |path: &str| {
        let name = format!("files/{}", files.len());
        files.push((path.to_owned(), name.clone()));
        name
    };
    let lists = ["client-crl-file", "peer-crl-file"].map(|name| real.get(name));
    for setting in real.tls_files().chain(lists.into_iter().flatten()) {
        settings.replace(setting.name, &local(&setting.value));
    }
    if let Some(token) = real.get("auth-token") {
        let options = token
            .value
            .split(',')
            .map(|option| match option.split_once('=') {
                Some((key @ ("pub-key" | "priv-key"), path)) => format!("{key}={}", local(path)),
                _ => option.to_owned(),
            });
        settings.replace(token.name, &Vec::from_iter(options).join(","));
    }
    let secure = if has_tls { "s" } else { "" };
    for (name, value) in [
        ("config-file", CONFIG_FILE),
        ("wal-dir", "data/member/wal"),
        (
            "listen-client-http-urls",
            &format!("unix{secure}://{HTTP_SOCKET}"),
        ),
        ("log-output", "stderr"),
        // The usual logger of 3.4 refuses any file, so a member that has one keeps one.
        (
            "log-outputs",
            if real.other_log_outputs().is_empty() {
                "stderr"
            } else {
                "stderr,other.log"
            },
        ),
        ("enable-log-rotation", "false"),
        // A compaction of its own would make its hash differ from the live one.
        ("auto-compaction-retention", "0"),
        // The live member needs the memory more.
        ("memory-mlock", "false"),
        ("experimental-memory-mlock", "false"),
    ] {
        settings.replace(name, value);
    }
    settings.set("data-dir", "data");
    settings.set("listen-peer-urls", &format!("unix://{PEER_SOCKET}"));
    settings.set(
        "listen-client-urls",
        &format!("unix{secure}://{CLIENT_SOCKET},http{secure}://0.0.0.0:{CLIENT_PORT}"),
    );
    if real.get("advertise-client-urls").is_none() {
        settings.set("advertise-client-urls", "http://localhost:2379");
    }
    if has_metrics_url(release) {
        settings.set("listen-metrics-urls", &format!("unix://{METRICS_SOCKET}"));
    }
    // A recent 3.4 dies as its HTTP gateway dials a Unix socket.
    if release.minor() == Minor(3, 4) {
        settings.set("enable-grpc-gateway", "false");
    }
    // Its first sync would write the whole copy to the disk, and hold up the live member's own.
    if (release.minor(), release.patch()) >= (Minor(3, 4), Some(10)) {
        settings.set("unsafe-no-fsync", "true");
    }
    if membership == Membership::Alone {
        settings.set("force-new-cluster", "true");
        settings.set("heartbeat-interval", "10");
        settings.set("election-timeout", "100");
    }
    Sealed { settings, files }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn everything(real: &Settings) -> (String, Vec<(String, String)>) {
        let Sealed { settings, files } =
            sealed(real, &"3.5.16".parse().unwrap(), true, Membership::AsItIs);
        let words = settings.arguments().chain(settings.environment());
        (
            Vec::from_iter(words.chain([settings.file_text()])).join("\n"),
            files,
        )
    }

    #[test]
    fn nothing_of_the_live_member_is_named_in_any_channel_and_the_rest_stays() {
        let flags = [
            "--data-dir=/live/data",
            "--listen-client-urls=unix:///live/etcd.sock",
            "--log-outputs=/live/etcd.log",
            "--auth-token=jwt,priv-key=/live/jwt.key,sign-method=RS256",
            "--debug",
        ];
        let variables = [
            "ETCD_WAL_DIR=/live/wal",
            "ETCD_DATA_DIR=/live/other",
            "ETCD_CERT_FILE=/live/a.crt",
        ];
        let (text, files) = everything(&Settings::new(flags, variables));
        assert!(!text.contains("/live"), "{text}");
        for kept in [
            "--debug=true",
            "ETCD_DATA_DIR=data",
            "jwt,priv-key=files/1,sign-method=RS256",
        ] {
            assert!(text.contains(kept), "{text}");
        }
        assert_eq!(files[0], ("/live/a.crt".to_owned(), "files/0".to_owned()));

        let file = "wal-dir: /live/wal\nlog-outputs: [/live/log]\nauto-compaction-retention: '1'\nenable-pprof: no\n\
                    proxy: 'off'\npeer-transport-security: {key-file: /live/peer.key}\n";
        let real = Settings::new(["--config-file=/live/etcd.yaml"], []).with_file(file);
        let (text, _) = everything(&real.unwrap());
        assert!(
            !text.contains("/live") && !text.contains("--data-dir"),
            "{text}"
        );
        for kept in [
            r#""data-dir":"data""#,
            r#""log-outputs":["stderr","other.log"]"#,
            r#""auto-compaction-retention":"0""#,
            r#""enable-pprof":false"#,
            r#""proxy":"off""#,
            r#""unsafe-no-fsync":true"#,
            r#""peer-transport-security":{"key-file":"files/0"}"#,
        ] {
            assert!(text.contains(kept), "{text}");
        }
    }
}
