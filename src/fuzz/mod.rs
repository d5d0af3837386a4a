//! Every parser of ours behind one signature, for the seeded property test and for `scripts/fuzz`.
//! None may panic, whatever its input. No release holds this.

mod files;
#[cfg(test)]
mod tests;

use std::path::Path;

use crate::{etcd, journal, kops, platform, ssh};

struct Target {
    name: &'static str,
    read: fn(&[u8]),
    /// Files and directories of the project, or else text itself, for mutations to start from.
    samples: &'static [&'static str],
}

const fn target(name: &'static str, read: fn(&[u8]), samples: &'static [&'static str]) -> Target {
    Target {
        name,
        read,
        samples,
    }
}

#[rustfmt::skip]
const TARGETS: [Target; 21] = [
    target("runbook", files::runbook, &["runbooks/etcd-hop.yaml", "runbooks/kops-upgrade.yaml", "runbooks/kubeadm-upgrade.yaml", "runbooks/etcd-renew-certificates.yaml"]),
    target("recovery", files::recovery, &["runbooks/recoveries"]),
    target("cluster", files::cluster, &["tests/fixtures/samples/clusters"]),
    target("scenarios", files::scenarios, &["runbooks/recover.test.yaml"]),
    target("hazards", files::hazards, &["runbooks/hazards/certificates.yaml", "runbooks/hazards/harmless.yaml"]),
    target("theme", files::theme, &["themes"]),
    target("lock", files::lock, &["tests/fixtures/samples/lock.yaml"]),
    target("template", files::template, &[
        "cat <<EOF\n{{ text }} `{{ list[0] }}` \"${a:-{{ version | minor }}}\"\nEOF\n# {{ text }}",
        "{% for it in list if it > 1 %}{% set b = it * 2 %}'{{ b }}'{% endfor %}",
        "version >= '3.4' and list | select('gt', 1) | list == [2] or text is startingwith('a')",
    ]),
    target("words", files::words, &["v3.5.16-rc.1", "1h30m", "#00ff7f", "kopeio/etcd-manager:3.0.20190516", "a/b[c]/d", "https://[::1]:2379", "--password=x 10.0.0.1"]),
    target("log", files::log, &["tests/fixtures/logs/incidents", "tests/fixtures/logs/etcd-manager"]),
    target("journal", journal::fuzz, &["tests/fixtures/journal-format-1.jsonl"]),
    target("kops", kops::commands::fuzz, &["tests/fixtures/kops-output"]),
    target("manager", kops::manager::fuzz, &["tests/fixtures/manifests", "tests/fixtures/etcd-manager-samples/state", r#"{"timestamp":"1","etcdVersion":"3.5.0","memberCount":3,"restoreBackup":{"clusterSpec":{"memberCount":3,"etcdVersion":"3"}}}"#, "2021-01-01T00:00:00Z-000001"]),
    target("etcd", etcd::fuzz, &["--name\na\n--config-file=f\nETCD_DEBUG=true\0quota-backend-bytes: 1\npeer-transport-security: {cert-file: c}", "bytes 1\nkeys 2\ncommit 3\nnamespace {}\nmemberID:1 alarm:NOSPACE", "{\"node\":{\"value\":\"{\\\"metadata\\\":{\\\"uid\\\":\\\"a\\\"}}\"}}"]),
    target("database", etcd::files::fuzz, &["tests/fixtures/samples/snapshot.db"]),
    target("node", crate::kubeadm::fuzz, &["tmpfs\0v1.34.3\0/f\0{spec: {containers: [{name: a, command: [--b=c]}]}}\0{kind: Pod}", "\0name kube-apiserver\nprocess 1\nready", "\0{\"items\": []}\0a/b true\0release a\nkind: B"]),
    target("unit", |bytes| platform::supervised::fuzz(bytes, std::sync::Arc::new(crate::kubeadm::EtcdManifest("/u".to_owned()))), &["tests/fixtures/samples/units"]),
    target("installation", kops::platform::fuzz, &["\0manifest\0/m\0spec: {containers: [{name: etcd-container, image: 'etcd:2.2.1'}]}\0process\0/opt/etcd-v3.5.0-linux/etcd\0https://\0end\0\0"]),
    target("survey", ssh::fuzz_probes, &["1700000000.123456789", "Filesystem\n/dev/a 9 8 1 90% /", "listener=1\nprocess=/e\nchecked", "https://[::1]:2380"]),
    target("inventory", crate::init::inventory::fuzz, &["[etcd]\nn[1:3]:22 ansible_host=a\n[all:vars]\nansible_user=b\n[k:children]\netcd", "all: {hosts: {a: {ansible_port: 1}}, children: {etcd: {hosts: {a: }}}}"]),
    target("replies", ssh::fuzz, &["3M|{}M|heldM|2M|aM|closedM=0 12\n"]),
];

impl Target {
    fn samples(&self) -> Vec<Vec<u8>> {
        let each = self.samples.iter().flat_map(|sample| {
            let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(sample);
            if !["runbooks", "tests", "themes"]
                .iter()
                .any(|it| sample.starts_with(it))
            {
                return vec![sample.as_bytes().to_vec()];
            }
            let entries = walkdir::WalkDir::new(path).sort_by_file_name().into_iter();
            let files = entries
                .map(Result::unwrap)
                .filter(|it| it.file_type().is_file());
            files.map(|it| std::fs::read(it.path()).unwrap()).collect()
        });
        each.collect()
    }
}

/// The first byte chooses the parser.
#[cfg(fuzzing)]
pub fn read(input: &[u8]) {
    if let Some((first, rest)) = input.split_first() {
        (TARGETS[usize::from(*first) % TARGETS.len()].read)(rest);
    }
}

#[cfg(fuzzing)]
pub fn write_samples(corpus: &Path) {
    for (first, target) in (0..).zip(&TARGETS) {
        for (index, sample) in target.samples().iter().enumerate() {
            let path = corpus.join(format!("{}-{index}", target.name));
            std::fs::write(path, [&[first], &sample[..]].concat()).unwrap();
        }
    }
}
