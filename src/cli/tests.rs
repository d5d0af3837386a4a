//! Holds every command in the manual to the command line. Some pages are also run, by `tests/suite`.

use std::fs;
use std::path::Path;

use clap::Parser;

use super::args::{Cli, Command};
use super::load;
use crate::library::Libraries;

fn commands(page: &str) -> Vec<Vec<String>> {
    let blocks = page
        .split("```sh\n")
        .skip(1)
        .filter_map(|rest| rest.split("```").next());
    let text = blocks.collect::<String>().replace("\\\n", "");
    let words = text.lines().map(|line| {
        let words = shlex::split(line).unwrap().into_iter();
        let from_ours = words.skip_while(|it| it != "rollwright");
        from_ours
            .take_while(|it| !it.starts_with(['>', '|']))
            .collect::<Vec<_>>()
    });
    words.filter(|it| !it.is_empty()).collect()
}

#[test]
fn every_command_in_the_manual_exists_with_its_flags_and_inputs() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let pages = fs::read_dir(root.join("docs"))
        .unwrap()
        .map(|it| it.unwrap().path());
    let pages = pages
        .chain([root.join("README.md")])
        .filter_map(|it| fs::read_to_string(it).ok());
    let all: Vec<_> = pages.flat_map(|page| commands(&page)).collect();
    assert!(all.len() > 50);
    for words in all {
        let args = match Cli::try_parse_from(&words)
            .unwrap_or_else(|error| panic!("{words:?}: {error}"))
            .command
        {
            Command::Run { args, .. } if !args.runbook.contains(':') => args,
            Command::Plan(plan) => plan.run,
            Command::Check(check) => check.run,
            _ => continue,
        };
        let (runbook, _) = load::runbook(&Libraries::default(), &args.runbook).unwrap();
        for (name, value) in &args.invocation.set {
            assert!(
                runbook
                    .inputs
                    .get(name)
                    .is_some_and(|it| it.kind.parse(value).is_ok()),
                "{words:?}"
            );
        }
    }
}
