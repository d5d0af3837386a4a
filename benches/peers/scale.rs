//! Ten times the steps, the hosts and the journal.

use std::fs;
use std::path::Path;

use crate::Bench;
use crate::measure::{race, seconds};
use crate::steps::trivial;
use crate::support::{Lab, Operator};

pub fn tenfold(bench: &Bench) {
    let lab = Lab::up();
    let file = &lab.cluster_file;
    race(
        bench,
        "Steps, on 3 hosts",
        [
            ("500 steps", &|| trivial(bench, file, 500)),
            ("50 steps", &|| trivial(bench, file, 50)),
        ],
    );

    let (long, short) = (
        held_after(bench, file, 100_000),
        held_after(bench, file, 10_000),
    );
    let resume = |operator: &Operator| seconds(&mut operator.resume().into_command(), 3);
    race(
        bench,
        "Resuming, up to the confirmation at which the run waits",
        [
            ("100,000 events", &|| resume(&long)),
            ("10,000 events", &|| resume(&short)),
        ],
    );
    drop(lab);
    hosts(bench);
}

/// A real run, whose steps journal three events each.
fn held_after(bench: &Bench, cluster_file: &Path, events: usize) -> Operator {
    let operator = bench.operator();
    let steps: String = (0..5)
        .map(|n| {
            format!(
                "  - {{ id: s{n}, for_each: 'range({})', assert: 'true' }}\n",
                events / 15
            )
        })
        .collect();
    let runbook =
        format!("schema: 1\nname: long\nsteps:\n{steps}  - {{ id: held, confirm: Go on }}");
    let run = operator.run(operator.write("long.yaml", &runbook), cluster_file);
    let took = seconds(&mut run.into_command(), 3);
    let journal =
        Path::new(operator.runs()[0]["directory"].as_str().unwrap()).join("journal.jsonl");
    let written = fs::read_to_string(journal).unwrap().lines().count();
    assert!((events..events + 100).contains(&written), "{written}");
    println!("\nA run has journaled {written} events in {took:.1} s");
    operator
}

/// Nobody runs 30 members, so these hosts have none.
fn hosts(bench: &Bench) {
    let lab = Lab::up_with(&["--hosts", "30"]);
    for host in &lab.hosts {
        lab.member(&host.name).kill();
    }
    let [many, few] = [30, 3].map(|count| {
        let hosts: Vec<_> = lab.hosts[..count].iter().map(|it| serde_json::json!({"name": it.name})).collect();
        let cluster = serde_json::json!({
            "schema": 1, "name": "lab", "platform": "commands", "ssh": {"config": lab.ssh_config}, "hosts": hosts,
        });
        let file = lab.dir.join(format!("{count}.yaml"));
        fs::write(&file, cluster.to_string()).unwrap();
        file
    });
    race(
        bench,
        "Hosts, with 50 steps",
        [
            ("30 hosts", &|| trivial(bench, &many, 50)),
            ("3 hosts", &|| trivial(bench, &few, 50)),
        ],
    );
}
