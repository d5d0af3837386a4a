//! Ansible at its best: pipelining, lasting connections, no facts and no search for Python.

use std::fs;
use std::path::Path;

use serde_json::json;

use crate::measure::seconds;
use crate::support::{Lab, NEW_RELEASE, Operator};

pub fn play(lab: &Lab, ssh_config: &Path, playbook: &str) -> f64 {
    let operator = Operator::new();
    let hosts = lab.hosts.iter().map(|host| {
        let member = &host.etcd["main"];
        let variables = json!({
            "dir": member.dir,
            "url": member.client_url,
            "to": NEW_RELEASE,
            "ansible_python_interpreter": "/usr/bin/python3",
            "ansible_remote_tmp": host.home.join("ansible"),
        });
        (host.name.clone(), variables)
    });
    let inventory = json!({"all": {"hosts": serde_json::Map::from_iter(hosts)}});
    let sockets = operator.home().join("sockets");
    let options = format!(
        "-F {} -o ControlMaster=auto -o ControlPersist=60s",
        ssh_config.display()
    );
    let run = operator
        .program("ansible-playbook")
        .arg("--inventory")
        .arg(operator.write("inventory.json", &inventory.to_string()))
        .arg(operator.write("playbook.yaml", playbook))
        .env("LC_ALL", "C.UTF-8")
        .env("ANSIBLE_PIPELINING", "true")
        .env("ANSIBLE_GATHERING", "explicit")
        .env("ANSIBLE_SSH_ARGS", options)
        .env("ANSIBLE_SSH_CONTROL_PATH_DIR", &sockets);
    let took = seconds(&mut run.into_command(), 0);
    for socket in fs::read_dir(sockets).unwrap() {
        let close = operator.program("ssh").args(["-O", "exit", "-S"]);
        close.arg(socket.unwrap().path()).arg("any").output();
    }
    took
}
