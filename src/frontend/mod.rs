//! What an operator or a pipeline meets of a command: the terminal, signals, exit codes and webhooks.

pub mod ci;
pub mod debug_log;
pub mod exit;
pub mod output;
pub mod past;
pub mod saved_plan;
pub mod screen;
pub mod signals;
pub mod terminal;
