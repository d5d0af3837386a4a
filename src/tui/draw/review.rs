//! What to know before the start, the gravest first. It takes the place of the logs meanwhile.

use ratatui::layout::Rect;

use super::{Canvas, room_in};
use crate::engine::Planned;
use crate::model::text::joined;
use crate::model::{CheckResult, Verdict};
use crate::tui::text::{Text, text};
use crate::tui::theme::Tone;
use crate::tui::{Decision, Pane, Screen};

pub fn draw(screen: &Screen, canvas: &mut Canvas<'_>, area: Rect) {
    let (tone, title) = screen.heading(Pane::Logs, "Review");
    let lines = review(screen, room_in(area).0);
    canvas.scrolled(area, tone, title, lines, screen.view.offsets.review);
}

pub fn review(screen: &Screen, width: usize) -> Vec<Text> {
    let (Some(run), Some(Decision::Review { outages })) = (&screen.scene.run, &screen.decision)
    else {
        return Vec::new();
    };
    let ahead = |planned: &&Planned| {
        !run.state
            .steps
            .get(&planned.step)
            .is_some_and(|r| r.is_settled())
    };
    let marked = |tone, lead: &str, mark: fn(&Planned) -> &Option<String>| -> Vec<Text> {
        let line = |planned: &Planned| {
            let why = mark(planned).as_ref()?;
            Some(text(tone, lead).and(Tone::Text, format_args!(" at {}: {why}", planned.step)))
        };
        run.plan.values().filter(ahead).filter_map(line).collect()
    };
    let mut risks = marked(Tone::Bad, "✗ Would be refused", |planned| {
        &planned.refusal
    });
    risks.extend(
        outages
            .iter()
            .map(|what| text(Tone::Bad, "▲ Outage to accept: ").and(Tone::Text, what)),
    );
    // The ways back take many lines, so they wait until the verdicts have been named.
    let mut ways_back = Vec::new();
    for planned in run.plan.values().filter(ahead) {
        let Some(words) = &planned.point_of_no_return else {
            continue;
        };
        let (why, ways) = words.split_once(". ").unwrap_or((words, ""));
        let lead = text(Tone::Warn, "▲ Point of no return");
        risks.push(lead.and(Tone::Text, format_args!(" at {}: {why}", planned.step)));
        let after = text(Tone::Accent, format_args!("After {}: ", planned.step));
        ways_back.extend((!ways.is_empty()).then(|| after.and(Tone::Text, ways)));
    }
    risks.extend(marked(Tone::Warn, "▲ Question", |planned| {
        &planned.question
    }));
    if outages.is_empty() {
        risks.push(text(Tone::Good, "✓ ").and(Tone::Text, "No outage is planned"));
    }
    let input = |(name, value): (&String, &serde_json::Value)| {
        let value = value
            .as_str()
            .map_or_else(|| value.to_string(), str::to_owned);
        text(Tone::Text, name)
            .and(Tone::Dim, " = ")
            .and(Tone::New, value)
    };
    let mut checks: Vec<_> = run.checks.iter().collect();
    checks.sort_by_key(|result| std::cmp::Reverse(result.verdict));
    let mut lines = risks;
    let inputs = &run.state.header.inputs;
    if !inputs.is_empty() {
        lines.push(text(Tone::Accent, "Inputs: ").then(Text::join(inputs.iter().map(input), ", ")));
    }
    // Names alone come first, so that a small screen shows the gravest verdicts without scrolling.
    lines.extend(checks.chunk_by(|a, b| a.verdict == b.verdict).map(|alike| {
        let (tone, mark) = mark(alike[0].verdict);
        let names = joined(alike.iter().map(|result| result.check), " ");
        text(tone, format_args!("{mark} {}: ", alike[0].verdict)).and(Tone::Text, names)
    }));
    lines.extend(ways_back);
    if !checks.is_empty() {
        lines.extend((width >= 60).then(Text::default));
        lines.push(text(Tone::Accent, "What the checks found"));
        lines.extend(checks.into_iter().map(details));
    }
    lines
        .into_iter()
        .flat_map(|line| line.wrap(width, 2))
        .collect()
}

fn mark(verdict: Verdict) -> (Tone, char) {
    match verdict {
        Verdict::Pass => (Tone::Good, '✓'),
        Verdict::NotApplicable => (Tone::Dim, '-'),
        Verdict::Unchecked => (Tone::Warn, '?'),
        Verdict::Warn | Verdict::Waived => (Tone::Warn, '▲'),
        Verdict::Block => (Tone::Bad, '✗'),
    }
}

fn details(result: &CheckResult) -> Text {
    let (tone, mark) = mark(result.verdict);
    let found = text(tone, format_args!("{mark} "))
        .and(Tone::Text, result.check)
        .and(Tone::Dim, format_args!(": {}", result.evidence));
    match &result.fix {
        Some(fix) => found.and(Tone::Text, format_args!("; next: {fix}")),
        None => found,
    }
}
