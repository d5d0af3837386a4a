//! What it costs to refuse a file that is made to exhaust something, and to bear a flood of output.

use crate::Bench;
use crate::measure::{median, seconds_and_memory};
use crate::support::{Lab, excesses};

const FLOOD: &str = r#"schema: 1
name: flood
steps:
  - { id: flood, ssh: "head -c BYTES /dev/zero | tr '\\0' x" }
  - { id: use, assert: steps.flood.stdout == '' }
"#;

pub fn refusals(bench: &Bench) {
    println!("\nRefusals, with the peak of memory");
    let report = |name: &str, run: &dyn Fn() -> (f64, f64)| {
        let (mut times, peaks): (Vec<_>, Vec<_>) = (0..bench.runs).map(|_| run()).unzip();
        let peak = peaks.into_iter().fold(0.0, f64::max);
        println!("  {name:<28}{:8.3} s {peak:5.0} MiB", median(&mut times));
    };
    for excess in excesses() {
        report(excess.name, &|| {
            seconds_and_memory(&excess.command(&bench.operator()).into_command(), 2)
        });
    }
    let lab = Lab::up_with(&["--hosts", "1"]);
    for megabytes in [2, 200] {
        report(&format!("{megabytes} MB of output, all kept"), &|| {
            let operator = bench.operator();
            let run = operator.run(
                operator.write(
                    "flood.yaml",
                    &FLOOD.replace("BYTES", &format!("{megabytes}000000")),
                ),
                &lab.cluster_file,
            );
            seconds_and_memory(&run.into_command(), 1)
        });
    }
}
