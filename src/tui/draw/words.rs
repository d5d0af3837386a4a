//! The signs, words and figures that several parts share. Each state has a sign of its own, so that
//! colour is never the only one.

use std::time::Duration;

use indexmap::IndexSet;
use jiff::Timestamp;

use crate::model::time::{between, brief};
use crate::model::{Health, HostName, Version};
use crate::tui::scene::{Activity, Members, Scene};
use crate::tui::text::{Text, text, width_of};
use crate::tui::theme::Tone;

/// Enough columns for a zone, as in `…east-1a`.
pub const END_OF_HOST: usize = 8;

pub fn health(health: Health) -> (Tone, char, &'static str) {
    match health {
        Health::Healthy => (Tone::Good, '●', "healthy"),
        Health::Alarmed => (Tone::Bad, '!', "alarm"),
        Health::Unhealthy => (Tone::Bad, '◐', "no reads"),
        Health::Silent => (Tone::Warn, '?', "no answer"),
        Health::Unreachable => (Tone::Warn, '?', "unreachable"),
        Health::Down => (Tone::Bad, '✗', "down"),
    }
}

pub fn version_tone(members: &Members, version: &Version) -> Tone {
    match members.new_release() {
        None => Tone::Text,
        Some(_) if members.is_new(version) => Tone::New,
        Some(_) => Tone::Old,
    }
}

pub fn version(members: &Members, version: &Version) -> Text {
    let mark = if members.is_new(version) { "↑" } else { "" };
    text(
        version_tone(members, version),
        format_args!("{version}{mark}"),
    )
}

/// Hosts' names tend to differ at the end of their first label.
pub fn host(name: &HostName, width: usize) -> String {
    let name = name.as_str();
    let label = match name.split_once('.') {
        Some((label, _)) if label.parse::<u8>().is_err() => label,
        _ => name,
    };
    match [name, label]
        .into_iter()
        .find(|name| width_of(name) <= width)
    {
        Some(name) => name.to_owned(),
        None => {
            let start = (label.len() + 1).saturating_sub(width.max(1));
            format!("…{}", &label[label.ceil_char_boundary(start)..])
        }
    }
}

/// kops' names for masters would leave no room for what is said of them, so where `line` is wider
/// than `width` they give up their start.
pub fn abridged(scene: &Scene, line: Text, width: usize) -> Text {
    let hosts = &scene.members.hosts;
    let short: IndexSet<_> = hosts.iter().map(|name| host(name, END_OF_HOST)).collect();
    if !scene.is_managed || line.width() <= width || short.len() < hosts.len() {
        return line;
    }
    let names = hosts.iter().zip(&short);
    names.fold(line, |line, (name, short)| {
        line.replace(name.as_str(), short)
    })
}

pub fn clock(at: Timestamp) -> String {
    at.strftime("%H:%M:%S").to_string()
}

/// For a time that is still running, whose tenths would only flicker.
pub fn seconds(duration: Duration) -> String {
    brief(Duration::from_secs(duration.as_secs()))
}

/// It takes at most three columns.
pub fn age(since: Timestamp, now: Timestamp) -> String {
    match between(since, now).as_secs() {
        seconds @ 0..100 => format!("{seconds}s"),
        seconds @ 100..6000 => format!("{}m", seconds / 60),
        seconds @ 6000..360_000 => format!("{}h", seconds / 3600),
        seconds => format!("{}d", seconds / 86_400),
    }
}

/// At most four columns, in powers of 1024.
pub fn size(bytes: u64) -> String {
    let (mut value, mut unit) = (bytes as f64 / 1024.0, 'K');
    for larger in "MGTPE".chars() {
        if value >= 999.5 {
            (value, unit) = (value / 1024.0, larger);
        }
    }
    match value < 9.95 && value.fract() >= 0.05 {
        true => format!("{value:.1}{unit}"),
        false => format!("{value:.0}{unit}"),
    }
}

pub fn latency(micros: u64) -> String {
    match micros {
        0..9_950 => format!("{:.1}ms", micros as f64 / 1e3),
        9_950..999_500 => format!("{:.0}ms", micros as f64 / 1e3),
        _ => format!("{:.1}s", micros as f64 / 1e6),
    }
}

pub fn gauge(tone: Tone, done: u64, total: u64, width: usize) -> Text {
    let filled = (done as f64 / total.max(1) as f64 * width as f64).round() as usize;
    let filled = filled.min(width);
    text(tone, "━".repeat(filled)).and(Tone::Border, "─".repeat(width - filled))
}

/// What is going on, and how much of it is left.
pub fn activity(activity: &Activity, now: Timestamp) -> (Text, Text) {
    match activity {
        Activity::Waiting {
            missing,
            values,
            until,
        } => (
            Text::join([text(Tone::Warn, missing), text(Tone::Text, values)], "; "),
            text(
                Tone::Text,
                format_args!("{} left", seconds(between(now, *until))),
            ),
        ),
        Activity::Transfer { done, total } => (
            gauge(Tone::Accent, *done, *total, 16),
            text(
                Tone::Text,
                format_args!("{} of {}", size(*done), size(*total)),
            ),
        ),
    }
}

/// The end of a step's path, from its innermost turn or iteration on.
pub fn short_path(path: &str) -> &str {
    let within = &path[..path.rfind('[').unwrap_or(path.len())];
    &path[within.rfind('/').map_or(0, |slash| slash + 1)..]
}
