//! The lab itself, and the test helpers that stand on it.

use std::fs::{self, Permissions};
use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::os::unix::fs::{PermissionsExt, chown, symlink};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::thread;

use tempfile::TempDir;

use crate::support::{
    BINARY, HandMade, Invocation, Lab, NEW_RELEASE, OLD_RELEASE, Operator, is_running, release_dir,
    stdout_of, wait_until,
};

const BOOT_ID: &str = "cat /proc/sys/kernel/random/boot_id";
/// Leaves its session and its environment behind, and prints its pid.
const RUNAWAY_JOB: &str = "env -i setsid sleep 600 >/dev/null 2>&1 </dev/null & echo $!";

/// Found by their command lines, which is not how the lab finds them.
fn processes_naming(dir: &Path) -> Vec<String> {
    fs::read_dir("/proc")
        .unwrap()
        .filter_map(|entry| fs::read(entry.ok()?.path().join("cmdline")).ok())
        .map(|command| String::from_utf8_lossy(&command).replace('\0', " "))
        .filter(|command| command.contains(dir.to_str().unwrap()))
        .collect()
}

#[track_caller]
fn assert_gone(dir: &Path) {
    assert_eq!(processes_naming(dir), [""; 0]);
    assert!(!dir.exists(), "{} is still there", dir.display());
}

fn lab_up(operator: &Operator, dir: &Path) -> Invocation {
    release_dir(OLD_RELEASE);
    let owner = format!("--owner={}", std::process::id());
    operator.command(["lab", "up", &owner, "--dir"]).arg(dir)
}

fn write_script(path: &Path, body: &str) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, format!("#!/bin/sh\n{body}\n")).unwrap();
    fs::set_permissions(path, Permissions::from_mode(0o755)).unwrap();
}

/// An operator whose cache has a release 9.9.9, with this script for its etcd.
fn operator_with_broken_etcd(script: &str) -> Operator {
    let operator = Operator::new();
    let cache = operator.home().join("cache");
    write_script(&cache.join("9.9.9/etcd"), script);
    operator.with_env("ROLLWRIGHT_ETCD_CACHE", cache)
}

#[test]
fn a_lab_serves_and_leaves_nothing_behind() {
    let parent = TempDir::new().unwrap();
    let dir = parent.path().join("a lab");
    let lab = Lab::up_in(&dir, &["--etcd", "main,events"]);

    lab.etcd().put("key", "value");
    assert_eq!(lab.etcd().get_from("c", "key").as_deref(), Some("value"));
    assert_eq!(lab.etcd_named("events").get("key"), None);
    assert_eq!(lab.etcd().versions(), [OLD_RELEASE; 3]);
    assert_eq!(lab.etcd_named("events").cluster_version(), "3.4");
    let home = lab.host("b").home.display();
    assert_eq!(lab.ssh("b", "pwd; echo ~"), format!("{home}\n{home}"));

    let files = lab.member("a").files;
    let mut anonymous = Command::new("curl");
    anonymous
        .args(["-q", "--noproxy", "*", "--max-time", "30", "--cacert"])
        .arg(&files.tls.ca);
    assert!(
        !anonymous
            .arg(&files.client_url)
            .output()
            .unwrap()
            .status
            .success()
    );

    let job = lab.ssh("a", RUNAWAY_JOB).parse().unwrap();
    assert!(is_running(job));
    drop(lab);
    assert!(!is_running(job));
    assert_gone(&dir);
}

#[test]
fn an_ordinary_user_can_run_a_lab_and_reboot_a_host() {
    let shared = TempDir::new().unwrap();
    let place = shared.path();
    // The checkout and the cache may be closed to other users.
    fs::copy(BINARY, place.join("rollwright")).unwrap();
    fs::create_dir(place.join("cache")).unwrap();
    stdout_of(
        Command::new("cp")
            .arg("-r")
            .arg(release_dir(OLD_RELEASE))
            .arg(place.join("cache")),
    );
    let script = format!(
        r#"set -eu
        cd "$0"
        [ "$(id -u)" != 0 ]
        ./rollwright lab up --dir lab --hosts 1 --owner $$
        on_host() {{ ssh -F lab/ssh_config a "$1"; }}
        before=$(on_host '{BOOT_ID}')
        ./rollwright lab halt a --dir lab
        ./rollwright lab boot a --dir lab
        [ "$(on_host '{BOOT_ID}')" != "$before" ]
        [ "$(on_host 'id -u')" = "$(id -u)" ]
        on_host 'readlink "/proc/$(cut -d" " -f1 ../main/etcd.pid)/exe"'
        ./rollwright lab down --dir lab"#
    );
    let operator = Operator::new().with_env("ROLLWRIGHT_ETCD_CACHE", place.join("cache"));
    shell_as_ordinary_user(&operator, place)
        .args(["-c", &script])
        .arg(place)
        .output()
        .expect_exit(0)
        .expect_text("cache/3.4.13/etcd");
    assert_gone(&place.join("lab"));
}

/// Under root, the user exists only in a mount namespace, and is given `home`.
fn shell_as_ordinary_user(operator: &Operator, home: &Path) -> Invocation {
    const ID: u32 = 61234;
    if !rustix::process::geteuid().is_root() {
        return operator.program("sh");
    }
    let users = fs::read_to_string("/etc/passwd").unwrap();
    let passwd = home.join("passwd");
    fs::write(
        &passwd,
        format!("{users}ordinary:*:{ID}:{ID}::{}:/bin/sh\n", home.display()),
    )
    .unwrap();
    stdout_of(Command::new("chmod").args(["-R", "a+rX"]).arg(home));
    chown(home, Some(ID), Some(ID)).unwrap();
    let become_user = format!(
        r#"mount --bind "$0" /etc/passwd && exec setpriv --reuid={ID} --regid={ID} --clear-groups sh "$@""#
    );
    operator
        .program("unshare")
        .args(["--mount", "sh", "-c", &become_user])
        .arg(passwd)
}

#[test]
fn a_failed_up_says_why_and_leaves_nothing_behind() {
    let operator = operator_with_broken_etcd("echo out of cheese; exit 1");
    let dir = operator.home().join("lab");
    lab_up(&operator, &dir)
        .args(["--version", "9.9.9"])
        .output()
        .expect_exit(1)
        .expect_text("did not come up")
        .expect_text("out of cheese");
    assert_gone(&dir);
}

#[test]
fn an_interrupted_up_leaves_nothing_behind() {
    let operator = operator_with_broken_etcd("sleep 600");
    let dir = operator.home().join("lab");
    let mut up = lab_up(&operator, &dir).args(["--version", "9.9.9"]).spawn();
    wait_until("a member is started", || {
        dir.join("hosts/a/main/etcd.pid").exists()
    });
    up.press_ctrl_c();
    up.wait().expect_text("interrupted");
    assert_gone(&dir);
}

#[test]
fn a_lab_goes_when_its_owner_is_killed() {
    release_dir(OLD_RELEASE);
    let operator = Operator::new();
    let dir = operator.home().join("lab");
    let script = r#""$0" lab up --dir lab --hosts 1 --owner $$ && exec sleep 600"#;
    let mut owner = operator.program("sh").args(["-c", script, BINARY]).spawn();
    owner.wait_for_line("The lab is up");
    assert_ne!(processes_naming(&dir), [""; 0]);
    owner.kill();
    wait_until("the lab's processes end", || {
        processes_naming(&dir).is_empty()
    });
    assert_gone(&dir);
}

#[test]
fn a_directory_that_is_not_a_lab_is_left_alone() {
    let operator = Operator::new();
    let precious = operator.write("work/lab.json", "{}");
    let dir = precious.parent().unwrap();
    let down = operator.command(["lab", "down", "--dir"]).arg(dir);
    down.output().expect_exit(2).expect_text("is not a lab");
    lab_up(&operator, dir)
        .output()
        .expect_exit(2)
        .expect_text("not an empty directory");
    assert_eq!(fs::read_to_string(&precious).unwrap(), "{}");
}

#[test]
fn bad_requests_are_refused_before_anything_is_made() {
    let operator = Operator::new();
    for (dir, arguments, complaint) in [
        ("lab", ["--hosts", "0"], "1 to 52 hosts"),
        ("lab", ["--etcd", "main,main"], "each name once"),
        ("lab", ["--etcd", "../up"], "cannot name an etcd cluster"),
        ("lab", ["--version", "3.5"], "all three numbers"),
        ("100%", ["--hosts", "1"], "would misread that path"),
    ] {
        let dir = operator.home().join(dir);
        lab_up(&operator, &dir)
            .args(arguments)
            .output()
            .expect_exit(2)
            .expect_text(complaint);
        assert_gone(&dir);
    }
}

#[test]
fn racing_starts_make_one_member_and_calls_are_logged() {
    let lab = Lab::up_with(&["--hosts", "1"]);
    let member = lab.member("a");
    lab.ssh(
        "a",
        "ROLLWRIGHT_JOB=first ../main/service stop && ../main/service stop",
    );
    member.revive();
    assert_eq!(member.pid(), None);

    member.service(&["install", NEW_RELEASE]);
    lab.ssh(
        "a",
        "for n in 1 2 3 4; do ../main/service start & done; wait",
    );
    assert_eq!(lab.etcd().version("a"), NEW_RELEASE);
    let log = fs::read_to_string(&member.files.log).unwrap();
    assert_eq!(log.matches("starting an etcd server").count(), 1, "{log}");

    let log = lab.service_log();
    let verbs: Vec<_> = log.calls.iter().map(|call| call.verb.as_str()).collect();
    assert_eq!(verbs, ["stop", "stop", "start", "start", "start", "start"]);
    assert_eq!(log.calls[0].job.as_deref(), Some("first"));
    assert_eq!(log.calls[1].job, None);
    assert!(log.calls.iter().any(|call| call.at.subsec_nanosecond() > 0));

    member.freeze();
    assert!(!lab.etcd().is_serving("a"));
    member.thaw();
    assert!(member.kill());
    member.revive();
    lab.etcd().wait_until_serving("a");
}

fn member_list(lab: &Lab) -> String {
    let entries = lab
        .hosts
        .iter()
        .map(|host| format!("{}={}", host.name, host.etcd["main"].peer_url));
    entries.collect::<Vec<_>>().join(",")
}

fn directories_set_aside(lab: &Lab, host: &str) -> usize {
    lab.ssh(host, "ls ../main")
        .lines()
        .filter(|name| name.starts_with("data.aside"))
        .count()
}

#[test]
fn restore_goes_back_to_a_snapshot_and_the_writers_notice() {
    let lab = Lab::up_with(&["--hosts", "1"]);
    let (etcd, member) = (lab.etcd(), lab.member("a"));
    etcd.put("key", "before");
    stdout_of(
        etcd.etcdctl("a")
            .args(["snapshot", "save"])
            .arg(lab.host("a").home.join("saved.db")),
    );
    let writers = etcd.start_writers();
    let written = || {
        stdout_of(
            etcd.etcdctl("a")
                .args(["get", "--prefix", "/", "--keys-only"]),
        )
    };
    // With two stored, the first has been acknowledged.
    wait_until("two writes", || written().split_whitespace().count() >= 2);
    etcd.put("key", "after");
    member.stop();

    let members = member_list(&lab);
    let mut no_snapshot = member.service_command(&["restore", "missing.db", &members, "new"]);
    assert!(!no_snapshot.output().unwrap().status.success());
    assert_eq!(directories_set_aside(&lab, "a"), 0);

    member.service(&["restore", "saved.db", &members, "new"]);
    member.start();
    assert_eq!(etcd.get("key").as_deref(), Some("before"));
    assert_eq!(directories_set_aside(&lab, "a"), 1);
    assert!(writers.finish().lost > 0);
}

#[test]
fn a_removed_member_joins_again() {
    let lab = Lab::up();
    let (etcd, member) = (lab.etcd(), lab.member("c"));
    etcd.put("key", "value");
    let listed = stdout_of(etcd.etcdctl("a").args(["member", "list"]));
    let line = listed
        .lines()
        .find(|line| line.contains(&member.files.peer_url))
        .unwrap();
    let id = line.split(',').next().unwrap();
    member.stop();
    // etcd refuses changes of membership until its peers have been connected for 5 s.
    for change in [
        &["remove", id][..],
        &["add", "c", "--peer-urls", &member.files.peer_url],
    ] {
        let mut etcdctl = etcd.etcdctl("a");
        etcdctl.arg("member").args(change);
        wait_until("etcd takes the change", || {
            etcdctl.output().unwrap().status.success()
        });
    }
    etcd.wait_until_serving("b");
    member.service(&["join", &member_list(&lab), "any"]);
    assert_eq!(etcd.get_from("c", "key").as_deref(), Some("value"));
    assert_eq!(directories_set_aside(&lab, "c"), 1);
}

#[test]
fn a_reboot_changes_the_boot_id_and_a_replacement_empties_the_home() {
    let lab = Lab::up();
    let writers = lab.etcd().start_writers();
    let (first_boot, bystander) = (lab.ssh("a", BOOT_ID), lab.member("b").pid());
    let job = lab
        .ssh("a", &format!("touch note; {RUNAWAY_JOB}"))
        .parse()
        .unwrap();

    lab.reboot("a");
    let second_boot = lab.ssh("a", BOOT_ID);
    assert_ne!(second_boot, first_boot);
    assert!(!is_running(job));
    assert_eq!(lab.ssh("a", "ls"), "note");

    lab.replace("a");
    assert_ne!(lab.ssh("a", BOOT_ID), second_boot);
    assert_eq!(lab.ssh("a", "ls"), "");
    assert_eq!(
        (lab.ssh("b", BOOT_ID), lab.member("b").pid()),
        (first_boot, bystander)
    );
    let report = writers.finish();
    assert!(report.acknowledged > 0 && report.lost == 0, "{report:?}");
}

#[test]
fn a_relay_drops_freezes_and_refuses() {
    let lab = Lab::up_with(&["--hosts", "1"]);
    let (relays, operator) = (lab.relays(), Operator::new());
    let relay = relays.host("a");
    let ssh = || operator.program("ssh").arg("-F").arg(&relays.ssh_config);

    let mut session = ssh().args(["a", "echo connected; sleep 600"]).spawn();
    session.wait_for_line("connected");
    relay.drop_connections();
    session.wait().expect_exit(255);

    relay.refuse();
    ssh()
        .args(["a", "true"])
        .output()
        .expect_text("Connection refused");
    relay.accept();

    relay.freeze();
    let mut patient = ssh().args(["a", "true"]).spawn();
    ssh()
        .args(["-oConnectTimeout=1", "a", "true"])
        .output()
        .expect_text("timed out");
    assert!(!patient.has_exited());
    relay.thaw();
    patient.wait().expect_exit(0);
}

#[test]
fn the_hand_made_cluster_is_reached_through_its_bastion_and_agent() {
    let cluster = HandMade::up();
    let dir = cluster.dir.clone();
    let ssh = |operator: &Operator, command: &str| {
        let ssh = operator.program("ssh").arg("-F").arg(&cluster.ssh_config);
        ssh.args(["-oBatchMode=yes", "b", command]).output()
    };
    ssh(&Operator::new(), "true").expect_exit(255);
    let upgrade = format!("s=../b/service; $s stop && $s install {NEW_RELEASE} && $s start");
    ssh(&cluster.operator(), &upgrade).expect_exit(0);
    assert_eq!(
        cluster.etcd().versions(),
        [OLD_RELEASE, NEW_RELEASE, OLD_RELEASE]
    );
    assert_eq!(cluster.service_log().hosts("stop"), ["b"]);
    drop(cluster);
    assert_gone(&dir);
}

/// A release 9.9.9, laid out and served over loopback as upstream publishes its archives.
struct Mirror {
    operator: Operator,
    archive: PathBuf,
}

impl Mirror {
    fn serve() -> Self {
        let operator = Operator::new();
        let root = operator.home().join("mirror");
        let arch = match std::env::consts::ARCH {
            "x86_64" => "amd64",
            "aarch64" => "arm64",
            other => other,
        };
        let name = format!("etcd-v9.9.9-linux-{arch}");
        let dir = root.join("v9.9.9");
        write_script(&dir.join(&name).join("etcd"), "echo 'etcd Version: 9.9.9'");
        symlink("etcd", dir.join(&name).join("etcdctl")).unwrap();
        let pack = r#"tar -czf "$0.tar.gz" "$0" && sha256sum "$0.tar.gz" >SHA256SUMS"#;
        stdout_of(
            Command::new("sh")
                .args(["-c", pack, &name])
                .current_dir(&dir),
        );

        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        thread::spawn(move || {
            listener
                .incoming()
                .flatten()
                .for_each(|client| answer(&client, &root))
        });
        let cache = operator.home().join("cache");
        Self {
            operator: operator
                .with_env("ROLLWRIGHT_ETCD_MIRROR", url)
                .with_env("ROLLWRIGHT_ETCD_CACHE", cache),
            archive: dir.join(format!("{name}.tar.gz")),
        }
    }

    fn fetch(&self, release: &str) -> Invocation {
        self.operator.command(["lab", "fetch", release])
    }

    /// Everything in the cache but its lock files.
    fn cached(&self) -> Vec<String> {
        let entries = fs::read_dir(self.operator.home().join("cache")).unwrap();
        let names = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap());
        names.filter(|name| !name.ends_with(".lock")).collect()
    }
}

fn answer(mut client: &TcpStream, root: &Path) {
    let lines = BufReader::new(client).lines().map_while(Result::ok);
    let request: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
    let path = request[0]
        .split(' ')
        .nth(1)
        .unwrap()
        .trim_start_matches('/');
    let reply = match fs::read(root.join(path)) {
        Ok(body) => [b"HTTP/1.0 200 OK\r\n\r\n".as_slice(), &body].concat(),
        Err(_) => b"HTTP/1.0 404 Not Found\r\n\r\n".to_vec(),
    };
    client.write_all(&reply).unwrap();
}

#[test]
fn concurrent_fetches_share_one_release() {
    let mirror = Mirror::serve();
    let dir = mirror.operator.home().join("cache/9.9.9");
    for fetch in [(); 4].map(|()| mirror.fetch("9.9.9").spawn()) {
        assert_eq!(Path::new(fetch.wait().expect_exit(0).stdout.trim()), dir);
    }
    assert_eq!(mirror.cached(), ["9.9.9"]);
    assert!(dir.join("etcd").is_file() && dir.join("etcdctl").is_file());
}

#[test]
fn an_altered_or_missing_archive_is_not_cached() {
    let mirror = Mirror::serve();
    fs::write(&mirror.archive, "something else").unwrap();
    mirror
        .fetch("9.9.9")
        .output()
        .expect_exit(1)
        .expect_text("does not match its checksum");
    mirror
        .fetch("9.9.8")
        .output()
        .expect_exit(1)
        .expect_text("404");
    assert_eq!(mirror.cached(), [""; 0]);
}

#[test]
fn a_fault_that_does_not_fit_the_lab_is_refused_untried() {
    let lab = Lab::up_with(&["--hosts", "1", "--version", NEW_RELEASE]);
    let operator = Operator::new();
    for (arguments, complaint) in [
        ("wiped-data", "three hosts or more"),
        ("bad-binary", "a member on 3.4"),
        ("member-down --host z", "no host `z`"),
        ("member-down --etcd events", "its clusters are main"),
    ] {
        let run = operator
            .command(["lab", "break"])
            .args(arguments.split(' '));
        let outcome = run.arg("--dir").arg(&lab.dir).output();
        outcome.expect_exit(2).expect_text(complaint);
    }
    lab.etcd().wait_until_all_serve();
}
