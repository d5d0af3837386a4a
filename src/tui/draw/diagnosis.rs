//! The page for a failure: its cause and the ways out first, so that both fit the smallest screen,
//! and the reasoning below them.

use crate::model::{Finding, Offer, Risk, Standing};
use crate::tui::scene::Verdict;
use crate::tui::text::{Text, badge, text};
use crate::tui::theme::Tone;
use crate::tui::{Decision, Screen};

pub fn risk_tone(risk: Risk) -> Tone {
    match risk {
        Risk::None => Tone::Good,
        Risk::Outage => Tone::Warn,
        Risk::DataLoss => Tone::Bad,
    }
}

pub fn overview(screen: &Screen, verdict: &Verdict, width: usize) -> Vec<Text> {
    let quoted = |line: &String| text(Tone::Dim, "│ ").and(Tone::Text, line);
    let mut lines = Vec::new();
    let error = match &screen.decision {
        Some(Decision::Failed { error, .. }) => error.as_str(),
        _ => "",
    };
    match verdict.findings.first() {
        Some(cause) => {
            lines.push(headline(cause));
            lines.extend(
                cause
                    .evidence
                    .first()
                    .map(|line| ending(quoted(line), width * 2 - 12)),
            );
        }
        None => {
            lines.push(text(Tone::Warn, "No known cause fits."));
            lines.extend(
                error
                    .lines()
                    .next()
                    .map(|line| text(Tone::Text, line).fit(width)),
            );
        }
    }
    if !verdict.offers.is_empty() {
        lines.extend([
            Text::default(),
            text(Tone::Accent, "Recoveries, safest first"),
        ]);
        lines.extend(
            verdict
                .offers
                .iter()
                .enumerate()
                .map(|(index, offer)| summary(index, offer)),
        );
    }
    for (index, finding) in verdict.findings.iter().enumerate() {
        lines.push(Text::default());
        lines.extend((index > 0).then(|| headline(finding)));
        if matches!(finding.standing, Standing::ByProduct { .. }) {
            continue;
        }
        lines.push(text(Tone::Text, &finding.explanation));
        let labelled = [
            (Tone::Bad, "Do not: ", finding.avoid.as_ref()),
            (Tone::Accent, "To settle it: ", finding.settle.as_ref()),
            (Tone::Accent, "Advice: ", Some(&finding.advice)),
        ];
        lines.extend(
            labelled
                .into_iter()
                .filter_map(|(tone, label, words)| Some(text(tone, label).and(Tone::Text, words?))),
        );
        lines.extend(finding.evidence.iter().map(quoted));
    }
    if !verdict.telling_lines.is_empty() {
        lines.extend([
            Text::default(),
            text(Tone::Accent, "The most telling lines"),
        ]);
        lines.extend(verdict.telling_lines.iter().map(quoted));
    }
    if !error.is_empty() {
        lines.extend([Text::default(), text(Tone::Accent, "The step's error")]);
        lines.extend(error.lines().map(|line| text(Tone::Text, line)));
    }
    lines
}

/// A log line starts with its time and source, and ends with what matters.
fn ending(line: Text, width: usize) -> Text {
    match line.width().checked_sub(width) {
        Some(excess) => text(Tone::Dim, "│ …").then(line.split(excess + 3).1),
        None => line,
    }
}

fn headline(finding: &Finding) -> Text {
    let (tone, standing) = match &finding.standing {
        Standing::Active => (Tone::Bad, "Cause".to_owned()),
        Standing::Candidate => (Tone::Warn, "Perhaps".to_owned()),
        Standing::ByProduct { of } => (Tone::Dim, format!("By-product of {of}")),
        Standing::Healed => (Tone::Good, "Healed".to_owned()),
    };
    let host = finding.host.as_ref().map(|host| format!(" on {host}"));
    text(
        tone,
        format_args!("{standing}{}: ", host.unwrap_or_default()),
    )
    .and(Tone::Text, &finding.title)
    .and(Tone::Dim, format_args!(" ({})", finding.cause))
}

fn summary(index: usize, offer: &Offer) -> Text {
    if let Some(reason) = &offer.reason {
        return text(
            Tone::Dim,
            format_args!(" ✗  {} is closed: {reason}", offer.name),
        );
    }
    badge(Tone::Accent, index + 1)
        .gap(1)
        .and(Tone::New, &offer.name)
        .and(
            risk_tone(offer.risk),
            format_args!("  risk: {}", offer.risk),
        )
        .and(
            Tone::Accent,
            if offer.suggested {
                "  ★ suits the cause"
            } else {
                ""
            },
        )
        .and(Tone::Text, format_args!("  {}", offer.title))
}

/// All that the operator agrees to by taking it.
pub fn particulars(offer: &Offer) -> Vec<Text> {
    let mut lines = vec![
        text(Tone::Text, &offer.title),
        text(risk_tone(offer.risk), format_args!("risk: {}", offer.risk)).and(
            Tone::Dim,
            format_args!(" · afterwards {}", offer.then.in_words()),
        ),
        Text::default(),
    ];
    let commands = offer.commands.iter().flat_map(|command| command.lines());
    lines.extend(commands.map(|line| text(Tone::Text, line)));
    lines
}
