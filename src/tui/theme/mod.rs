//! Themes: what each tone looks like, on a terminal that may show few colours or none.

mod colour;
mod parse;

use std::sync::Arc;

use ratatui::style::Style;

pub use colour::Depth;

use crate::syntax::{Diagnostics, Source};

const BUNDLED: [(&str, &str); 5] = [
    ("dark", include_str!("../../../themes/dark.yaml")),
    ("light", include_str!("../../../themes/light.yaml")),
    (
        "high-contrast",
        include_str!("../../../themes/high-contrast.yaml"),
    ),
    (
        "colour-blind",
        include_str!("../../../themes/colour-blind.yaml"),
    ),
    (
        "monochrome",
        include_str!("../../../themes/monochrome.yaml"),
    ),
];

/// What a piece of text means. Only a theme knows what that looks like.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tone {
    Text,
    Dim,
    Border,
    Accent,
    Good,
    Warn,
    Bad,
    Old,
    New,
    Selected,
    Match,
}

const TONES: [(&str, Tone); 11] = [
    ("text", Tone::Text),
    ("dim", Tone::Dim),
    ("border", Tone::Border),
    ("accent", Tone::Accent),
    ("good", Tone::Good),
    ("warn", Tone::Warn),
    ("bad", Tone::Bad),
    ("old", Tone::Old),
    ("new", Tone::New),
    ("selected", Tone::Selected),
    ("match", Tone::Match),
];

#[derive(Clone, Debug)]
pub struct Theme {
    pub name: String,
    styles: [Style; TONES.len()],
}

impl Theme {
    pub fn tone_names() -> [&'static str; TONES.len()] {
        TONES.map(|(name, _)| name)
    }

    /// The default comes first.
    pub fn bundled_names() -> [&'static str; 5] {
        BUNDLED.map(|(name, _)| name)
    }

    pub fn bundled(name: &str) -> Option<Arc<Source>> {
        let (name, text) = BUNDLED.iter().find(|(known, _)| *known == name)?;
        Some(Source::new(*name, text))
    }

    pub fn parse(source: &Arc<Source>, depth: Depth) -> Result<Self, Diagnostics> {
        parse::theme(source, depth)
    }

    /// It is laid over the style of [`Tone::Text`].
    pub(super) fn style(&self, tone: Tone) -> Style {
        self.styles[tone as usize]
    }
}

#[cfg(test)]
mod tests {
    use ratatui::style::Color;

    use super::*;

    fn colours(name: &str, depth: Depth) -> Vec<Color> {
        let theme = Theme::parse(&Theme::bundled(name).unwrap(), depth).unwrap();
        let both = theme.styles.iter().flat_map(|style| [style.fg, style.bg]);
        both.flatten().collect()
    }

    #[test]
    fn no_bundled_theme_asks_more_of_a_terminal_than_it_has() {
        for name in Theme::bundled_names() {
            let rgb = |colour: &Color| matches!(colour, Color::Rgb(..));
            assert!(!colours(name, Depth::Indexed).iter().any(rgb), "{name}");
            let basic = |colour: &Color| !matches!(colour, Color::Rgb(..) | Color::Indexed(_));
            assert!(colours(name, Depth::Basic).iter().all(basic), "{name}");
        }
        assert_eq!(colours("monochrome", Depth::True), []);
    }

    #[test]
    fn a_users_theme_builds_on_a_bundled_one_and_falls_back_to_the_nearest_colour() {
        let text = "schema: 1\nbase: light\nstyles:\n  good: { fg: '#00d700' }\n";
        let at = |depth| Theme::parse(&Source::new("mine.yaml", text), depth).unwrap();
        let good = |depth| at(depth).style(Tone::Good).fg.unwrap();
        assert_eq!(good(Depth::True), Color::Rgb(0, 0xd7, 0));
        assert_eq!(good(Depth::Indexed), Color::Indexed(40));
        assert_eq!(good(Depth::Basic), Color::Green);
        assert_eq!(at(Depth::Basic).style(Tone::Bad).fg, Some(Color::Red));
    }

    #[test]
    fn every_mistake_in_a_theme_is_named() {
        let text = "schema: 1\nstyles:\n  god: {}\n  bad: { fg: reed }\n  dim:\n    fg: #fff\n";
        let errors = Theme::parse(&Source::new("mine.yaml", text), Depth::True).unwrap_err();
        let errors = errors.render(false);
        for expected in ["did you mean `good`?", "did you mean `red`?", "in quotes"] {
            assert!(errors.contains(expected), "{errors}");
        }
    }
}
