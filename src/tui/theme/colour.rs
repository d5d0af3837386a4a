//! Colours as a theme writes them, and as a terminal can show them.

use anstyle::{Ansi256Color, RgbColor};
use anstyle_lossy::palette::VGA;
use ratatui::style::Color;

use crate::model::text::suggestion;

/// How many colours a terminal has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Depth {
    /// 16
    Basic,
    /// 256
    Indexed,
    True,
}

/// They are in the order of their numbers.
const NAMED: [(&str, Color); 17] = [
    ("black", Color::Black),
    ("red", Color::Red),
    ("green", Color::Green),
    ("yellow", Color::Yellow),
    ("blue", Color::Blue),
    ("magenta", Color::Magenta),
    ("cyan", Color::Cyan),
    ("white", Color::Gray),
    ("bright-black", Color::DarkGray),
    ("bright-red", Color::LightRed),
    ("bright-green", Color::LightGreen),
    ("bright-yellow", Color::LightYellow),
    ("bright-blue", Color::LightBlue),
    ("bright-magenta", Color::LightMagenta),
    ("bright-cyan", Color::LightCyan),
    ("bright-white", Color::White),
    ("default", Color::Reset),
];

pub fn parse(text: &str) -> Result<Color, String> {
    let typed = text.trim().to_lowercase();
    if let Some(digits) = typed.strip_prefix('#') {
        return match hex::decode(digits).as_deref() {
            Ok(&[red, green, blue]) => Ok(Color::Rgb(red, green, blue)),
            _ => Err(format!(
                "`{text}` is not a colour; write it like \"#7aa8ff\""
            )),
        };
    }
    let named = NAMED.iter().find(|(name, _)| *name == typed);
    let colour = named.map(|(_, colour)| *colour);
    colour
        .or(typed.parse().ok().map(Color::Indexed))
        .ok_or_else(|| {
            let help = suggestion(&typed, NAMED.map(|(name, _)| name));
            format!("`{text}` is not \"#rrggbb\", a number up to 255 or a colour's name; {help}")
        })
}

impl Depth {
    /// The first of `choices` that can be shown, or else the nearest to the first.
    pub(super) fn pick(self, choices: &[Color]) -> Option<Color> {
        let needs = |colour: &Color| match colour {
            Color::Rgb(..) => Self::True,
            Color::Indexed(_) => Self::Indexed,
            _ => Self::Basic,
        };
        let showable = choices.iter().find(|colour| needs(colour) <= self);
        let basic = match (showable.or(choices.first())?, self) {
            (colour, _) if needs(colour) <= self => return Some(*colour),
            (&Color::Rgb(r, g, b), Self::Indexed) => {
                return Some(Color::Indexed(
                    anstyle_lossy::rgb_to_xterm(RgbColor(r, g, b)).0,
                ));
            }
            (&Color::Rgb(r, g, b), _) => anstyle_lossy::rgb_to_ansi(RgbColor(r, g, b), VGA),
            (&Color::Indexed(index), _) => anstyle_lossy::xterm_to_ansi(Ansi256Color(index), VGA),
            (colour, _) => return Some(*colour),
        };
        let named = NAMED.get(usize::from(Ansi256Color::from_ansi(basic).0));
        named.map(|(_, colour)| *colour)
    }
}
