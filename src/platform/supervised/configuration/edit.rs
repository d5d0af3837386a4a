//! Changes one setting in a file's text, and leaves the rest as its author wrote it.

use crate::etcd::{Assignment, Channel, Setting, config_file};

pub fn image(text: &str, old: &str, new: &str) -> String {
    let edit = |line: &str| match line.trim_start_matches([' ', '-']).starts_with("image:") {
        true => line.replacen(old, new, 1),
        false => line.to_owned(),
    };
    text.split_inclusive('\n').map(edit).collect()
}

pub fn setting(text: &str, old: &Setting<'_>, new: &[Assignment]) -> String {
    let (spellings, words) = (spellings(old), words(old.channel, new));
    let mut lines: Vec<String> = Vec::new();
    for line in text.split_inclusive('\n') {
        let Some((before, after)) = around(line, old, &spellings) else {
            lines.push(line.to_owned());
            continue;
        };
        let stands_alone = ["", "\\"].contains(&after.trim());
        let is_entry = ["-", "Environment="].contains(&before.trim())
            || before.is_empty() && old.channel != Channel::Flag;
        if stands_alone && words.is_empty() && (is_entry || before.trim().is_empty()) {
            // The line before must not run on into whatever follows.
            if let Some(last) = lines
                .last_mut()
                .filter(|it| after.trim().is_empty() && it.trim_end().ends_with('\\'))
            {
                *last = format!(
                    "{}{after}",
                    last.trim_end().trim_end_matches('\\').trim_end()
                );
            }
        } else if after.trim().is_empty() && is_entry {
            let each: Vec<_> = words.iter().map(|word| format!("{before}{word}")).collect();
            lines.push(each.join("\n") + after);
        } else {
            let before = if words.is_empty() {
                before.strip_suffix(' ').unwrap_or(before)
            } else {
                before
            };
            lines.push(format!("{before}{}{after}", words.join(" ")));
        }
    }
    lines.concat()
}

/// What the line has before and after the setting, if it has that.
fn around<'l>(
    line: &'l str,
    old: &Setting<'_>,
    spellings: &[String],
) -> Option<(&'l str, &'l str)> {
    if old.channel == Channel::File {
        let is_it = line.strip_prefix(old.name)?.starts_with(':');
        return is_it.then(|| ("", &line[line.trim_end().len()..]));
    } else if line.trim_start().starts_with(['#', ';']) {
        return None;
    }
    let is_edge = |c: char| c.is_whitespace() || "\"'".contains(c);
    spellings.iter().find_map(|spelling| {
        let mut places = line
            .match_indices(spelling)
            .map(|(at, _)| (&line[..at], &line[at + spelling.len()..]));
        places.find(|(before, after)| {
            before
                .chars()
                .next_back()
                .is_none_or(|c| is_edge(c) || c == '=')
                && after.chars().next().is_none_or(|c| is_edge(c) || c == '\\')
        })
    })
}

/// Those with more quotes come first.
fn spellings(old: &Setting<'_>) -> Vec<String> {
    let Setting {
        name,
        value,
        channel,
    } = old;
    let (names, joints): (_, &[_]) = match channel {
        Channel::Flag => (vec![format!("--{name}"), format!("-{name}")], &["=", " "]),
        _ => (vec![Setting::variable(name)], &["="]),
    };
    let mut all = Vec::new();
    for name in &names {
        // Around a flag, quotes may be those of the variable that holds it.
        if *channel == Channel::Variable {
            all.push(format!("\"{name}={value}\""));
        }
        for (joint, quote) in joints
            .iter()
            .flat_map(|joint| ["\"", "'", ""].map(|quote| (joint, quote)))
        {
            all.push(format!("{name}{joint}{quote}{value}{quote}"));
        }
        all.extend((*channel == Channel::Flag && value == "true").then(|| name.clone()));
    }
    all
}

fn words(channel: Channel, new: &[Assignment]) -> Vec<String> {
    let spell = |(name, value): &Assignment| match channel {
        Channel::Flag => format!("--{name}={value}"),
        Channel::Variable => format!("{}={value}", Setting::variable(name)),
        Channel::File => config_file::line(name, value),
    };
    new.iter().map(spell).collect()
}
