//! A rehearsal on a large database, and what the live cluster feels of it.

use std::process::Command;
use std::time::Instant;

use crate::Bench;
use crate::measure::{race, seconds};
use crate::support::{Lab, NEW_RELEASE, release_dir};

/// This is what one would do by hand. It ends when etcd answers its peers, and needs a cluster that takes no writes.
const BY_HAND: &str = r#"
cd "$(mktemp -d)" && cp -a "$1" data || exit
unshare -rn "$2" --data-dir data --listen-peer-urls unix://127.0.0.1:1 --listen-client-urls unix://127.0.0.1:2 \
    --advertise-client-urls unix://127.0.0.1:2 $3 >log 2>&1 &
until curl --silent --fail --unix-socket 127.0.0.1:1 http://copy/version; do kill -0 $! && sleep 0.02 || exit; done
kill -KILL $!
wait
rm -rf "$PWD"
"#;

pub fn beside_a_plain_copy(bench: &Bench) {
    let (lab, etcd_binary) = (Lab::up(), release_dir(NEW_RELEASE).join("etcd"));
    let etcd = lab.etcd();
    // About the size of a stored pod. Each takes a page, so together they take 1 GiB.
    etcd.fill(1 << 18, 3900);
    let size = lab
        .member("a")
        .files
        .data_dir
        .join("member/snap/db")
        .metadata()
        .unwrap()
        .len();
    assert!(size >= 1 << 30, "{size}");

    let ours = || {
        let operator = bench.operator();
        let rehearse = operator.command([
            "rehearse",
            "etcd-upgrade",
            &format!("--set=to={NEW_RELEASE}"),
            "--cluster",
        ]);
        seconds(&mut rehearse.arg(&lab.cluster_file).into_command(), 0) / 3.0
    };
    let by_hand = |flags: &str| {
        let each = lab.hosts.iter().map(|host| {
            let mut script = Command::new("sh");
            script
                .args(["-c", BY_HAND, "sh"])
                .arg(&host.etcd["main"].data_dir)
                .arg(&etcd_binary);
            seconds(script.arg(flags), 0)
        });
        each.sum::<f64>() / 3.0
    };
    race(
        bench,
        &format!(
            "A rehearsal of {} MiB, for each of three members",
            size >> 20
        ),
        [
            ("rollwright", &ours),
            ("cp, and a start", &|| by_hand("")),
            ("the same, with no sync", &|| by_hand("--unsafe-no-fsync")),
        ],
    );

    let began = Instant::now();
    latency(
        "at rest",
        etcd.time_writes(|| began.elapsed().as_secs() < 30),
    );
    std::thread::scope(|scope| {
        let rehearsals = scope.spawn(|| (0..bench.runs).map(|_| ours()).sum::<f64>());
        latency(
            "during rehearsals",
            etcd.time_writes(|| !rehearsals.is_finished()),
        );
    });
}

fn latency(when: &str, mut times: Vec<f64>) {
    times.sort_by(f64::total_cmp);
    let at = |share: usize| times[(times.len() - 1) * share / 100] * 1e3;
    println!(
        "  {} writes {when}: median {:.1} ms, 99th percentile {:.1} ms, longest {:.1} ms",
        times.len(),
        at(50),
        at(99),
        at(100)
    );
}
