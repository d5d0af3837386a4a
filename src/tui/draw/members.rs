//! The members: a line for each host, a block of columns for each etcd cluster.

use jiff::Timestamp;
use ratatui::layout::Rect;

use super::canvas::overflow;
use super::{Canvas, masters, room_in, words};
use crate::model::{EtcdName, Health, Role, Sample, Vitals};
use crate::tui::scene::{Member, Members, Quorum};
use crate::tui::text::{Text, text, width_of};
use crate::tui::theme::Tone;
use crate::tui::{Pane, Screen};

/// From this many entries on, a member is falling behind.
const LAGGING: u64 = 1000;
const NAME_AT_LEAST: usize = 7;
const AGE: usize = 4;

/// How much is said of a member, by the width that it takes.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Detail {
    Least = 22,
    More = 36,
    Full = 62,
}

struct Grid {
    name: usize,
    clusters: usize,
    /// Of a cluster's block, without the gap before it.
    block: usize,
    gap: usize,
    detail: Detail,
}

impl Grid {
    fn of(members: &Members, width: usize) -> Self {
        let longest = members
            .hosts
            .iter()
            .map(|host| width_of(host.as_str()))
            .max();
        let (longest, least) = (longest.unwrap_or(0), Detail::Least as usize + 1);
        let fit = width.saturating_sub(longest.min(NAME_AT_LEAST)) / least;
        let clusters = members.clusters.len().min(fit).max(1);
        let name = longest
            .min(width.saturating_sub(clusters * least))
            .min(width / 4);
        let each = (width - name) / clusters;
        let detail = [Detail::Full, Detail::More]
            .into_iter()
            .find(|detail| *detail as usize + 2 <= each)
            .unwrap_or(Detail::Least);
        let gap = each.saturating_sub(detail as usize).clamp(1, 3);
        Self {
            name,
            clusters,
            block: each.saturating_sub(gap),
            gap,
            detail,
        }
    }
}

pub fn clusters_in_view(members: &Members, width: usize) -> usize {
    match members.has_setups {
        true => masters::clusters_in_view(members, width),
        false => Grid::of(members, width).clusters,
    }
}

pub fn lines_per_host(members: &Members) -> usize {
    1 + usize::from(members.has_setups)
}

pub fn hosts_in_view(members: &Members, height: usize) -> usize {
    height.saturating_sub(2) / lines_per_host(members)
}

pub fn draw(screen: &Screen, canvas: &mut Canvas<'_>, area: Rect) {
    let (members, offsets, now) = (&screen.scene.members, &screen.view.offsets, screen.now);
    if members.has_setups {
        return masters::draw(screen, canvas, area);
    }
    let (width, height) = room_in(area);
    let grid = Grid::of(members, width);
    let hidden = members
        .hosts
        .len()
        .saturating_sub(hosts_in_view(members, height));
    let beside = members.clusters.len().saturating_sub(grid.clusters);
    let (above, before) = (offsets.hosts.min(hidden), offsets.clusters.min(beside));

    let line = |name: &str, block: &dyn Fn(&EtcdName) -> Text| {
        let shown = members.clusters.keys().skip(before).take(grid.clusters);
        shown.fold(text(Tone::Text, name).left(grid.name), |line, etcd| {
            line.gap(grid.gap).then(block(etcd).left(grid.block))
        })
    };
    let mut lines = vec![
        line("", &|etcd| standing(members, etcd, grid.detail, now)),
        line("", &|_| captions(grid.detail)),
    ];
    for host in members.hosts.iter().skip(above).take(height) {
        let block = |etcd: &EtcdName| match members.clusters[etcd].get(host) {
            Some(member) => block(members, member, grid.detail, now),
            None => text(Tone::Dim, '–'),
        };
        lines.push(line(&words::host(host, grid.name), &block));
    }
    let more = match beside {
        0 => Text::default(),
        _ => text(Tone::Warn, format_args!("←→ {beside} more")),
    };
    let aside = Text::join(
        [
            control_plane(members, now).unwrap_or_else(|| legend(members)),
            more,
            overflow(above, hidden - above),
        ],
        "  ",
    );
    let (tone, title) = screen.heading(Pane::Members, "Members");
    let inner = canvas.frame(area, tone, title, aside);
    canvas.lines(inner, lines);
}

/// Under kubeadm it takes the legend's place. The members' page has each problem in full.
fn control_plane(members: &Members, now: Timestamp) -> Option<Text> {
    let samples = members.current_in(members.clusters.keys().next()?, now);
    let planes: Vec<_> = samples
        .filter_map(|it| Some((&it.host, it.control_plane.as_ref()?)))
        .collect();
    let ailing = planes.iter().filter(|(_, problems)| !problems.is_empty());
    Some(
        match crate::model::text::list(ailing.map(|(host, _)| host)) {
            _ if planes.is_empty() => return None,
            none if none.is_empty() => text(
                Tone::Good,
                format_args!("control plane ready on {}", planes.len()),
            ),
            hosts => text(
                Tone::Bad,
                format_args!("control plane NOT READY on {hosts}"),
            ),
        },
    )
}

fn legend(members: &Members) -> Text {
    let new = members.new_release();
    let new = new.map(|_| text(Tone::New, '↑').and(Tone::Dim, " new"));
    let leader = text(Tone::Accent, '★').and(Tone::Dim, " leader");
    Text::join([leader, new.unwrap_or_default()], "  ")
}

pub fn standing(members: &Members, etcd: &EtcdName, detail: Detail, now: Timestamp) -> Text {
    let version = members.cluster_version(etcd, now);
    let version = version.map_or("?".to_owned(), |version| version.to_string());
    let quorum = match members.quorum(etcd, now) {
        Quorum::Lost => text(Tone::Bad, "NO QUORUM"),
        Quorum::Unknown => text(Tone::Warn, "quorum ?"),
        Quorum::Spare(0) => text(Tone::Warn, "can lose 0"),
        Quorum::Spare(spare) => text(Tone::Good, format_args!("can lose {spare}")),
    };
    let version = match detail {
        Detail::Least => text(Tone::Text, format_args!(" {version} ")),
        Detail::More => text(Tone::Dim, " · ")
            .and(Tone::Text, version)
            .and(Tone::Dim, " · "),
        Detail::Full => text(Tone::Dim, " · cluster version ")
            .and(Tone::Text, version)
            .and(Tone::Dim, " · "),
    };
    let rest = version.then(quorum);
    let name = text(Tone::Accent, etcd).fit((detail as usize).saturating_sub(rest.width()));
    name.then(rest)
}

fn captions(detail: Detail) -> Text {
    let captions = match detail {
        Detail::Least => "  version  lag  db age",
        Detail::More => "  version  role     lag db/quota age",
        Detail::Full => "  health  version  role       lag   db/quota used     read age",
    };
    text(Tone::Dim, captions)
}

fn block(members: &Members, member: &Member, detail: Detail, now: Timestamp) -> Text {
    let width = detail as usize - AGE;
    let age = |tone, since| text(tone, words::age(since, now)).right(AGE);
    let current = members.current(member, now);
    if let Some((sample, vitals)) = current.and_then(|s| Some((s, s.vitals.as_ref()?))) {
        let answer = answer(members, sample, vitals, detail);
        return answer.left(width).then(age(Tone::Dim, sample.at));
    }
    let (tone, sign, word) = match (current, &member.latest) {
        (Some(sample), _) => words::health(sample.health),
        (None, Some(_)) => (Tone::Warn, '?', "stale"),
        (None, None) => (Tone::Dim, '○', "not read"),
    };
    let Some((since, last)) = &member.last_known else {
        return text(tone, format_args!("{sign} {word}"));
    };
    // What it was is all in one dim tone: it must not look like news.
    let (version, role) = (&last.version, last.role.map_or("", role));
    let wordings = [
        format!(", was {version} {role}"),
        format!(", was {version}"),
        format!(" {version}"),
    ];
    let word = match current.map(|sample| sample.health) {
        Some(Health::Unreachable) if detail == Detail::Least => "no ssh",
        _ => word,
    };
    let fits = |was: &&String| 2 + word.len() + was.len() <= width;
    let was = wordings.iter().find(fits).unwrap_or(&wordings[2]);
    let state = text(tone, format_args!("{sign} {word}")).and(Tone::Dim, was);
    state.left(width).then(age(tone, *since))
}

pub fn role(role: Role) -> &'static str {
    match role {
        Role::Leader => "leader",
        Role::Follower => "follower",
        Role::Learner => "learner",
    }
}

fn answer(members: &Members, sample: &Sample, vitals: &Vitals, detail: Detail) -> Text {
    let (tone, sign, word) = words::health(sample.health);
    let mut line = text(tone, format_args!("{sign} "));
    if detail == Detail::Full {
        let word = if sample.health == Health::Unhealthy {
            "ailing"
        } else {
            word
        };
        line = line.then(text(tone, word).left(7)).gap(1);
    }
    let version = words::version(members, &vitals.version);
    line = match (detail, vitals.role) {
        (Detail::Least, role) => line.then(version.left(7)).then(match role {
            Some(Role::Leader) => text(Tone::Accent, '★'),
            Some(Role::Learner) => text(Tone::Warn, 'L'),
            _ => Text::default().gap(1),
        }),
        (_, role) => line.then(version.left(9)).then(
            match role {
                Some(Role::Leader) => text(Tone::Accent, "★ leader"),
                Some(Role::Learner) => text(Tone::Warn, "learner"),
                Some(Role::Follower) => text(Tone::Dim, "follower"),
                None => Text::default(),
            }
            .left(8),
        ),
    };
    let trouble = match sample.health {
        _ if !vitals.alarms.is_empty() => Some(vitals.alarms.join(" ")),
        Health::Unhealthy if detail == Detail::Least => Some("no read".to_owned()),
        Health::Unhealthy => Some(word.to_owned()),
        _ => None,
    };
    let (lag_width, room) = match detail {
        Detail::Least => (4, 8),
        Detail::More => (4, 13),
        Detail::Full => (6, 31),
    };
    match trouble {
        Some(trouble) if detail < Detail::Full => line.then(text(Tone::Bad, trouble).right(room)),
        _ => line
            .then(lag(vitals).right(lag_width))
            .then(figures(vitals, trouble, detail).right(room - lag_width)),
    }
}

pub fn lag(vitals: &Vitals) -> Text {
    match vitals.lag {
        None => text(Tone::Dim, '–'),
        Some(0) => text(Tone::Dim, 0),
        Some(lag @ ..LAGGING) => text(Tone::Text, lag),
        Some(lag @ ..100_000) => text(Tone::Warn, format_args!("{}k", lag / 1000)),
        Some(_) => text(Tone::Warn, "99k+"),
    }
}

/// The database against its quota and, where there is room, the read's latency.
pub fn figures(vitals: &Vitals, trouble: Option<String>, detail: Detail) -> Text {
    let Some(size) = vitals.db_size else {
        return text(Tone::Bad, trouble.unwrap_or_default());
    };
    let percent = vitals
        .quota
        .map(|quota| size.saturating_mul(100) / quota.max(1));
    let tone = match percent {
        Some(90..) => Tone::Bad,
        Some(75..) => Tone::Warn,
        _ => Tone::Text,
    };
    let quota = vitals.quota.map_or("?".to_owned(), words::size);
    let both = text(tone, words::size(size))
        .right(4)
        .and(Tone::Dim, format_args!("/{quota}"));
    match (detail, percent) {
        (Detail::Least, Some(percent)) => text(tone, format_args!("{}%", percent.min(999))),
        (Detail::Least, None) => text(tone, words::size(size)),
        (Detail::More, _) => both,
        (Detail::Full, _) => {
            let rest = match trouble {
                Some(trouble) => text(Tone::Bad, trouble).left(13),
                None => {
                    let share = percent.map(|percent| format!("{}%", percent.min(999)));
                    let read = vitals.read_micros.map(words::latency);
                    text(tone, share.unwrap_or_default())
                        .right(4)
                        .between(text(Tone::Text, read.unwrap_or_default()), 13)
                }
            };
            both.left(11).then(rest)
        }
    }
}
