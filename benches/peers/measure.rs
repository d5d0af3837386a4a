//! Clocks, medians and the table.

use std::fs;
use std::io::Write;
use std::process::{Command, Stdio};
use std::time::Instant;

use crate::Bench;

pub type Contender<'a> = (&'a str, &'a dyn Fn() -> f64);

/// The contenders take turns, each giving its seconds. Returns their medians, after printing each
/// with the first one's ratio to it.
pub fn race<const N: usize>(
    bench: &Bench,
    title: &str,
    contenders: [Contender<'_>; N],
) -> [f64; N] {
    println!("\n{title} (disk sync {:.2} ms)", sync_time() * 1e3);
    let mut times = [const { Vec::new() }; N];
    for _ in 0..bench.runs {
        for ((_, run), own) in contenders.iter().zip(&mut times) {
            own.push(run());
        }
    }
    let medians = times.each_mut().map(|own| median(own));
    for (index, (name, _)) in contenders.iter().enumerate() {
        let (own, first) = (&times[index], contenders[0].0);
        print!(
            "  {name:<28}{:8.3} s  ({:.3} to {:.3})",
            medians[index],
            own[0],
            own[own.len() - 1]
        );
        match index {
            0 => println!(),
            _ => println!("  {first} takes {:.3} of it", medians[0] / medians[index]),
        }
    }
    medians
}

/// It leaves them sorted.
pub fn median(values: &mut [f64]) -> f64 {
    values.sort_by(f64::total_cmp);
    (values[(values.len() - 1) / 2] + values[values.len() / 2]) / 2.0
}

/// From start to exit, which must be with `code`.
pub fn seconds(command: &mut Command, code: i32) -> f64 {
    let log = tempfile::NamedTempFile::new().unwrap();
    let into_log = || log.as_file().try_clone().unwrap();
    command
        .stdin(Stdio::null())
        .stdout(into_log())
        .stderr(into_log());
    let began = Instant::now();
    let status = command.status().unwrap();
    let took = began.elapsed().as_secs_f64();
    assert_eq!(
        status.code(),
        Some(code),
        "{command:?}\n{}",
        fs::read_to_string(log.path()).unwrap()
    );
    took
}

/// With the peak of resident memory in MiB, of the largest among it and its children.
pub fn seconds_and_memory(command: &Command, code: i32) -> (f64, f64) {
    let report = tempfile::NamedTempFile::new().unwrap();
    let mut timed = Command::new("/usr/bin/time");
    timed
        .args(["--quiet", "--format=%M", "--output"])
        .arg(report.path());
    timed
        .arg(command.get_program())
        .args(command.get_args())
        .env_clear();
    timed.envs(
        command
            .get_envs()
            .filter_map(|(name, value)| Some((name, value?))),
    );
    let took = seconds(timed.current_dir(command.get_current_dir().unwrap()), code);
    let kibibytes: f64 = fs::read_to_string(report.path())
        .unwrap()
        .trim()
        .parse()
        .unwrap();
    (took, kibibytes / 1024.0)
}

/// Of one appended line, where the journals lie.
fn sync_time() -> f64 {
    let mut file = tempfile::tempfile().unwrap();
    median(&mut [(); 51].map(|()| {
        let began = Instant::now();
        file.write_all(&[b'x'; 300]).unwrap();
        file.sync_data().unwrap();
        began.elapsed().as_secs_f64()
    }))
}

pub fn machine() -> String {
    let (processors, load) = (
        fs::read_to_string("/proc/cpuinfo").unwrap(),
        fs::read_to_string("/proc/loadavg").unwrap(),
    );
    let model = processors
        .lines()
        .find_map(|line| line.strip_prefix("model name\t: "));
    format!(
        "{} cores of {}, at load {}",
        std::thread::available_parallelism().unwrap(),
        model.unwrap_or("an unknown model"),
        load.split(' ').next().unwrap()
    )
}
