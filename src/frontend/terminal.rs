//! Questions to the person at the terminal.

use std::io::{self, Write};

use futures_util::FutureExt;
use futures_util::future::LocalBoxFuture;
use indicatif::{MultiProgress, ProgressDrawTarget};
use serde_json::Value;

use crate::model::text::printable;
use crate::run::{Operator, Question};
use crate::runbook::{Input, InputKind};

/// Asks until the answer suits the input's type. An empty one gives up.
pub fn ask_input(name: &str, input: &Input) -> Option<Value> {
    if input.kind == InputKind::Secret {
        let typed = rpassword::prompt_password(format!("Secret input `{name}`: ")).ok()?;
        return input.parse(&typed).ok();
    }
    let mut stderr = io::stderr();
    if let Some(description) = &input.description {
        writeln!(stderr, "{}", printable(description)).ok()?;
    }
    loop {
        write!(stderr, "Input `{name}` ({}): ", input.allowed()).ok()?;
        let typed = io::stdin()
            .lines()
            .next()?
            .ok()
            .filter(|typed| !typed.trim().is_empty())?;
        match input.parse(&typed) {
            Ok(value) => return Some(value),
            Err(error) => writeln!(stderr, "{}", printable(&error)).ok()?,
        }
    }
}

pub struct Terminal {
    pub attended: bool,
    pub cluster: String,
    pub screen: MultiProgress,
}

impl Operator for Terminal {
    fn agrees<'a>(&'a self, question: &'a Question) -> LocalBoxFuture<'a, bool> {
        self.ask(question).boxed_local()
    }
}

impl Terminal {
    async fn ask(&self, question: &Question) -> bool {
        if !self.attended {
            return false;
        }
        let word = question.kind.word_to_type(&self.cluster);
        let had_bars = !self.screen.is_hidden();
        let _ = self.screen.clear();
        self.screen.set_draw_target(ProgressDrawTarget::hidden());
        // Nor does anything that was typed before the question was there.
        let _ = rustix::termios::tcflush(io::stdin(), rustix::termios::QueueSelector::IFlush);
        let _ = write!(
            io::stderr(),
            "\n{}\nType `{word}` to go on, or anything else to stop here: ",
            printable(&question.in_full())
        );
        let answer = tokio::task::spawn_blocking(|| io::stdin().lines().next()).await;
        if had_bars {
            self.screen.set_draw_target(ProgressDrawTarget::stdout());
        }
        matches!(answer, Ok(Some(Ok(typed))) if typed.trim() == word)
    }
}
