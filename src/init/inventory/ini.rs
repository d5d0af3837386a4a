//! An inventory in Ansible's INI form.

use super::{Inventory, Variables};

enum Section {
    Hosts,
    Children,
    Variables,
}

pub fn read(text: &str) -> Result<Inventory, String> {
    let (mut inventory, mut group, mut section) =
        (Inventory::default(), "ungrouped", Section::Hosts);
    for (index, line) in text.lines().map(str::trim).enumerate() {
        let at = |why: String| format!("line {}: {why}", index + 1);
        if line.is_empty() || line.starts_with(['#', ';']) {
            continue;
        } else if let Some(heading) = heading(line) {
            (group, section) = match heading.split_once(':') {
                None => (heading, Section::Hosts),
                Some((name, "children")) => (name, Section::Children),
                Some((name, "vars")) => (name, Section::Variables),
                Some(_) => {
                    return Err(at(format!(
                        "`[{heading}]` must end in `:children` or `:vars`, or have no colon"
                    )));
                }
            };
            inventory.group(group);
            continue;
        }
        // The line is not quoted in a complaint, since it may hold a password.
        let words = || {
            shlex::split(line)
                .filter(|it| !it.is_empty())
                .ok_or_else(|| at("a quote is not closed".to_owned()))
        };
        match section {
            Section::Children => inventory
                .group(group)
                .children
                .extend(words()?.into_iter().take(1)),
            Section::Variables => {
                let (name, value) = line
                    .split_once('=')
                    .ok_or_else(|| at("a variable must be written as NAME=VALUE".to_owned()))?;
                let value =
                    shlex::split(value).map_or(value.trim().to_owned(), |words| words.join(" "));
                inventory
                    .group(group)
                    .variables
                    .insert(name.trim().to_owned(), value);
            }
            Section::Hosts => {
                let words = words()?;
                let pairs = words[1..].iter().map(|it| {
                    it.split_once('=')
                        .map(|(name, value)| (name.to_owned(), value.to_owned()))
                });
                let variables = pairs.collect::<Option<Variables>>();
                let variables = variables
                    .ok_or_else(|| at("after the host, each word must be NAME=VALUE".to_owned()))?;
                inventory.add(group, &words[0], &variables).map_err(at)?;
            }
        }
    }
    Ok(inventory)
}

/// A host's line may begin with a bracket too, as an IPv6 address with a port does.
fn heading(line: &str) -> Option<&str> {
    let (inside, rest) = line.strip_prefix('[')?.split_once(']')?;
    let rest = rest.trim();
    (rest.is_empty() || rest.starts_with(['#', ';'])).then_some(inside.trim())
}
