//! Changes one setting in a file's text, and leaves the rest as its author wrote it.

use crate::etcd::{Assignment, Channel, Setting, config_file};

/// Replaces `old` wherever it is not part of a longer name or number, or of a comment.
pub fn word(text: &str, old: &str, new: &str) -> String {
    let edit = |line: &str| {
        let is_whole = |(at, _): &(usize, &str)| {
            let (before, after) = (&line[..*at], &line[at + old.len()..]);
            !before.ends_with(|c: char| c.is_ascii_alphanumeric() || c == '.')
                && !after.starts_with(|c: char| c.is_ascii_alphanumeric() || c == '.')
                && !before.trim_start().starts_with(['#', ';'])
        };
        let places = line.match_indices(old).filter(|_| !old.is_empty());
        let mut edited = line.to_owned();
        for (at, _) in Vec::from_iter(places.filter(is_whole)).into_iter().rev() {
            edited.replace_range(at..at + old.len(), new);
        }
        edited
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
        // Quotes around this one word would leave an empty word, or make one of several.
        let unquoted = ['"', '\'']
            .into_iter()
            .find_map(|it| before.strip_suffix(it).zip(after.strip_prefix(it)));
        let is_own_word = |(before, _): &(&str, &str)| {
            before.is_empty() || before.ends_with([' ', '\t']) || before.ends_with("--env=")
        };
        let (before, after) = unquoted
            .filter(|it| words.len() != 1 && is_own_word(it))
            .unwrap_or((before, after));
        // In a container's command, each variable comes behind an option of its own.
        let option = ["-e ", "--env ", "--env="]
            .into_iter()
            .find(|it| before.ends_with(it) && old.channel == Channel::Variable)
            .unwrap_or_default();
        let before = &before[..before.len() - option.len()];
        let words = Vec::from_iter(words.iter().map(|word| format!("{option}{word}")));
        let stands_alone = ["", "\\"].contains(&after.trim());
        let is_entry = ["-", "Environment=", "export"].contains(&before.trim())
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
        // The RPM package's unit passes each of three variables as its own flag.
        let variable = Setting::variable(old.name);
        for reference in [format!("${{{variable}}}"), format!("${variable}")] {
            let each = ["\\\"", "\"", ""].map(|quote| format!("{quote}{reference}{quote}"));
            let joined = joints
                .iter()
                .flat_map(|joint| each.iter().map(move |it| format!("{name}{joint}{it}")));
            all.extend(joined.filter(|_| *channel == Channel::Flag));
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
