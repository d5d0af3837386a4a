//! Chooses the theme, the colour depth and the characters, from the flags and the environment.

use std::io::{self, IsTerminal};
use std::path::Path;

use clap::Args;

use crate::model::text::suggestion;
use crate::syntax::{Diagnostic, Diagnostics, Source};
use crate::tui::{Depth, Look, Theme};

fn variable(name: &str) -> Option<String> {
    let value = std::env::var_os(name).filter(|value| !value.is_empty())?;
    Some(value.to_string_lossy().into_owned())
}

/// A job in the background would be stopped as soon as it touched the terminal.
pub fn is_possible() -> bool {
    io::stdin().is_terminal()
        && io::stdout().is_terminal()
        && variable("TERM").as_deref() != Some("dumb")
        && rustix::termios::tcgetpgrp(io::stdin())
            .map_or(true, |group| group == rustix::process::getpgrp())
}

pub fn choose(args: &ScreenArgs) -> Result<Look, Diagnostics> {
    let term = variable("TERM").unwrap_or_default();
    let depth = match variable("COLORTERM").as_deref() {
        Some("truecolor" | "24bit") => Depth::True,
        _ if term.ends_with("-direct") => Depth::True,
        _ if term.contains("256color") => Depth::Indexed,
        _ => Depth::Basic,
    };
    let bundled = Theme::bundled_names();
    let chosen = read(args.theme.as_deref().unwrap_or(bundled[0]), depth)?;
    let themes = if variable("NO_COLOR").is_some() || term.starts_with("vt") {
        vec![read("monochrome", depth)?]
    } else {
        let others = bundled.iter().filter(|name| **name != chosen.name);
        let others = others.map(|name| read(name, depth));
        [Ok(chosen.clone())]
            .into_iter()
            .chain(others)
            .collect::<Result<_, _>>()?
    };
    let locale = ["LC_ALL", "LC_CTYPE", "LANG"]
        .into_iter()
        .find_map(variable);
    let unicode = locale.is_some_and(|name| name.to_lowercase().replace('-', "").contains("utf8"));
    Ok(Look {
        themes,
        // The Linux console's font lacks most of the signs.
        ascii: args.ascii || !unicode || term == "linux",
    })
}

/// A bundled theme by its name, or a file.
fn read(reference: &str, depth: Depth) -> Result<Theme, Diagnostics> {
    let source = match Theme::bundled(reference) {
        Some(source) => source,
        None if reference.contains(['/', '.']) || Path::new(reference).exists() => {
            Source::read(Path::new(reference))?
        }
        None => {
            let unknown = Diagnostic::new(format!("there is no theme named `{reference}`"));
            return Err(unknown
                .help(suggestion(reference, Theme::bundled_names()))
                .into());
        }
    };
    Theme::parse(&source, depth)
}

#[derive(Debug, Default, Args)]
pub struct ScreenArgs {
    /// dark, light, high-contrast, colour-blind, monochrome, or a file
    #[arg(long, value_name = "THEME", env = "ROLLWRIGHT_THEME")]
    pub theme: Option<String>,
    /// Draw with ASCII only; implied where the locale is not UTF-8
    #[arg(long)]
    pub ascii: bool,
}
