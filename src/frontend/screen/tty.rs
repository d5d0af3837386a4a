//! Takes the terminal over and gives it back, however the process leaves.

use std::io::{self, Write};
use std::sync::Once;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use crossterm::event::{
    DisableBracketedPaste, DisableMouseCapture, EnableBracketedPaste, EnableMouseCapture,
};
use crossterm::style::ResetColor;
use crossterm::terminal::{self, Clear, ClearType, EnterAlternateScreen, LeaveAlternateScreen};
use crossterm::{cursor, execute, queue};
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use rustix::process::{Signal, kill_current_process_group};

/// More than any monitor shows. A terminal may claim 65535 of each.
const LARGEST: (u16, u16) = (1000, 400);

/// Changed only under the lock of standard output, so that no frame follows the way out.
static TAKEN: AtomicBool = AtomicBool::new(false);

pub struct Tty {
    /// What the terminal shows.
    shown: Buffer,
}

impl Tty {
    pub fn take() -> io::Result<Self> {
        static HOOK: Once = Once::new();
        HOOK.call_once(|| {
            let report = std::panic::take_hook();
            std::panic::set_hook(Box::new(move |panic| {
                give_back();
                report(panic);
            }));
        });
        let tty = Self {
            shown: Buffer::default(),
        };
        take_over().map(|()| tty)
    }

    pub fn blank(&self) -> Buffer {
        let (width, height) = match rustix::termios::tcgetwinsize(io::stdout()) {
            Ok(size) if size.ws_col > 0 && size.ws_row > 0 => (size.ws_col, size.ws_row),
            // A serial line has no size.
            _ => (80, 24),
        };
        Buffer::empty(Rect::new(0, 0, width.min(LARGEST.0), height.min(LARGEST.1)))
    }

    /// Sends what differs from the last frame. Fails once the terminal is lost or given back.
    pub fn show(&mut self, frame: Buffer, bell: bool) -> io::Result<()> {
        let mut bytes = Vec::from(if bell { "\x07" } else { "" });
        if frame.area != self.shown.area {
            queue!(bytes, ResetColor, Clear(ClearType::All))?;
            self.shown = Buffer::empty(frame.area);
        }
        super::sgr::write(&mut bytes, &self.shown.diff(&frame))?;
        self.shown = frame;
        let mut stdout = io::stdout().lock();
        if !TAKEN.load(Ordering::SeqCst) {
            return Err(io::Error::other("the terminal has been given back"));
        }
        stdout.write_all(&bytes).and_then(|()| stdout.flush())
    }

    pub fn forget(&mut self) {
        self.shown = Buffer::default();
    }

    /// Does what Ctrl-Z does on a terminal that is not raw, and returns after `fg`.
    pub fn suspend(&mut self) -> io::Result<()> {
        give_back();
        kill_current_process_group(Signal::TSTP)?;
        // The stop reaches this thread by way of another, or never if no shell could undo it.
        std::thread::sleep(Duration::from_secs(1));
        self.forget();
        take_over()
    }
}

impl Drop for Tty {
    fn drop(&mut self) {
        give_back();
    }
}

fn take_over() -> io::Result<()> {
    let mut stdout = io::stdout().lock();
    terminal::enable_raw_mode()?;
    TAKEN.store(true, Ordering::SeqCst);
    // What was typed before the screen was there is no answer to it.
    rustix::termios::tcflush(io::stdin(), rustix::termios::QueueSelector::IFlush)?;
    execute!(
        stdout,
        EnterAlternateScreen,
        cursor::Hide,
        EnableMouseCapture,
        EnableBracketedPaste
    )
}

fn give_back() {
    let mut stdout = io::stdout().lock();
    if TAKEN.swap(false, Ordering::SeqCst) {
        let _ = execute!(
            stdout,
            DisableBracketedPaste,
            DisableMouseCapture,
            ResetColor,
            LeaveAlternateScreen,
            cursor::Show
        );
        let _ = terminal::disable_raw_mode();
    }
}
