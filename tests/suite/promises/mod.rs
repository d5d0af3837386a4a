//! What the engine promises for every runbook: no wrong "safe", and no wrong "done".

mod binding;
mod data;
mod doubt;
mod forks;
mod histories;
mod offers;
mod plan;
mod restarts;
mod restores;
mod staleness;

use std::fs;

use crate::scene::Scene;
use crate::support::{stdout_of, wait_until};

/// A user's own runbook, which asks for no safety at all.
const OWN_ROLL: &str = "
  - { id: ready, checkpoint: ready }
  - id: roll
    rolling: { steps: [{ id: stop, member: stop }, { id: start, member: start }] }";

impl Scene {
    #[track_caller]
    fn etcdctl(&self, host: &str, arguments: &str) -> String {
        stdout_of(self.lab.etcd().etcdctl(host).args(arguments.split(' ')))
    }

    fn member_id(&self, index: usize) -> String {
        self.status()["members"][index]["id"]
            .as_str()
            .unwrap()
            .to_owned()
    }

    fn revision(&self) -> i64 {
        self.status()["revision"].as_i64().unwrap()
    }

    /// The hosts get another cluster, with `token` behind its id and no data.
    fn rebuild(&self, token: &str) {
        let hosts: Vec<_> = self
            .lab
            .hosts
            .iter()
            .map(|host| host.name.as_str())
            .collect();
        let bootstrap = format!("members='{}'\ntoken='{token}'\nstate=new\n", self.members());
        for host in &hosts {
            fs::write(
                self.lab.member(host).files.dir.join("bootstrap"),
                &bootstrap,
            )
            .unwrap();
        }
        self.wipe_and_start(&hosts);
    }

    /// `NAME=PEER_URL` for each.
    pub fn members(&self) -> String {
        let each = self.lab.hosts.iter().map(|host| {
            let files = &self.lab.member(&host.name).files;
            format!("{}={}", host.name, files.peer_url)
        });
        Vec::from_iter(each).join(",")
    }

    fn wipe(&self, host: &str) {
        self.lab.member(host).kill();
        fs::remove_dir_all(&self.lab.member(host).files.data_dir).unwrap();
    }

    fn compact(&self, host: &str) {
        let revision = self.revision();
        self.etcdctl(host, &format!("compact --physical {revision}"));
    }

    /// a becomes a cluster of its own, under the old cluster id, and b and c go on without it.
    fn split(&self) {
        let (etcd, a) = (self.lab.etcd(), self.lab.member("a"));
        let removal = format!("member remove {}", self.member_id(0));
        a.stop();
        wait_until("etcd removes a", || {
            etcd.etcdctl("b")
                .args(removal.split(' '))
                .output()
                .unwrap()
                .status
                .success()
        });
        // While a replays its log it still calls them, and would end at their word that it was removed.
        let others = ["b", "c"].map(|host| self.lab.member(host));
        others.iter().for_each(|member| member.freeze());
        a.add_flag("--force-new-cluster");
        a.start();
        etcd.wait_until_serving("a");
        a.stop();
        fs::write(a.files.dir.join("flags"), "").unwrap();
        a.start();
        etcd.wait_until_serving("a");
        others.iter().for_each(|member| member.thaw());
        etcd.wait_until_all_serve();
    }

    fn restores(&self) -> usize {
        self.lab.service_log().hosts("restore").len()
    }
}
