//! Cells as bytes for the terminal. crossterm spells even the 16 basic colours in the codes for
//! 256, which a terminal that has only 16 does not know.

use std::io::{self, Write};

use anstyle::{Ansi256Color, AnsiColor, Effects, RgbColor, Style};
use crossterm::cursor::MoveTo;
use crossterm::queue;
use ratatui::buffer::Cell;
use ratatui::style::{Color, Modifier};

const EFFECTS: [(Modifier, Effects); 5] = [
    (Modifier::BOLD, Effects::BOLD),
    (Modifier::DIM, Effects::DIMMED),
    (Modifier::ITALIC, Effects::ITALIC),
    (Modifier::UNDERLINED, Effects::UNDERLINE),
    (Modifier::REVERSED, Effects::INVERT),
];

pub fn write(bytes: &mut Vec<u8>, cells: &[(u16, u16, &Cell)]) -> io::Result<()> {
    let (mut cursor, mut pen) = (None, Style::new());
    for &(x, y, cell) in cells {
        if cursor != Some((x, y)) {
            queue!(bytes, MoveTo(x, y))?;
        }
        let style = style_of(cell);
        if style != pen {
            write!(bytes, "{pen:#}{style}")?;
        }
        bytes.extend(cell.symbol().as_bytes());
        (cursor, pen) = (Some((x + 1, y)), style);
    }
    write!(bytes, "{pen:#}")
}

fn style_of(cell: &Cell) -> Style {
    let effects = EFFECTS
        .iter()
        .filter(|(ours, _)| cell.modifier.contains(*ours));
    let effects = effects.fold(Effects::new(), |all, (_, effect)| all | *effect);
    Style::new()
        .fg_color(colour(cell.fg))
        .bg_color(colour(cell.bg))
        .effects(effects)
}

fn colour(colour: Color) -> Option<anstyle::Color> {
    let basic = match colour {
        Color::Reset => return None,
        Color::Rgb(red, green, blue) => return Some(RgbColor(red, green, blue).into()),
        Color::Indexed(index) => return Some(Ansi256Color(index).into()),
        Color::Black => AnsiColor::Black,
        Color::Red => AnsiColor::Red,
        Color::Green => AnsiColor::Green,
        Color::Yellow => AnsiColor::Yellow,
        Color::Blue => AnsiColor::Blue,
        Color::Magenta => AnsiColor::Magenta,
        Color::Cyan => AnsiColor::Cyan,
        Color::Gray => AnsiColor::White,
        Color::DarkGray => AnsiColor::BrightBlack,
        Color::LightRed => AnsiColor::BrightRed,
        Color::LightGreen => AnsiColor::BrightGreen,
        Color::LightYellow => AnsiColor::BrightYellow,
        Color::LightBlue => AnsiColor::BrightBlue,
        Color::LightMagenta => AnsiColor::BrightMagenta,
        Color::LightCyan => AnsiColor::BrightCyan,
        Color::White => AnsiColor::BrightWhite,
    };
    Some(basic.into())
}
