//! Takes the terminal over and gives it back, however the process leaves.

use std::io::{self, Write};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, Once};
use std::time::Duration;

use crossterm::event::{
    self, DisableBracketedPaste, DisableMouseCapture, EnableBracketedPaste, EnableMouseCapture,
    Event,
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

/// A screen is open, whether or not it has the terminal just now.
static OPEN: AtomicBool = AtomicBool::new(false);
/// A question has the terminal. This too is changed only under the lock of standard output.
static LENT: AtomicBool = AtomicBool::new(false);
static NEEDS_REPAINT: AtomicBool = AtomicBool::new(false);
/// It is held while the screen waits for a key.
static KEYBOARD: Mutex<()> = Mutex::new(());

struct Loan;

/// Takes the screen off the terminal and keeps it from reading keys, until the result is dropped.
pub fn lend() -> Box<dyn Send> {
    let stdout = io::stdout().lock();
    LENT.store(true, Ordering::SeqCst);
    drop(stdout);
    drop(KEYBOARD.lock());
    give_back();
    Box::new(Loan)
}

impl Drop for Loan {
    fn drop(&mut self) {
        let _stdout = io::stdout().lock();
        LENT.store(false, Ordering::SeqCst);
        NEEDS_REPAINT.store(true, Ordering::SeqCst);
        if OPEN.load(Ordering::SeqCst) {
            let _ = take_over();
        }
    }
}

/// It returns `None` if no key comes within `limit`. Keys that are meant for a question are left to it.
pub fn next_event(limit: Duration) -> io::Result<Option<Event>> {
    let keyboard = KEYBOARD.lock();
    if LENT.load(Ordering::SeqCst) {
        drop(keyboard);
        std::thread::sleep(limit);
        return Ok(None);
    }
    event::poll(limit)?.then(event::read).transpose()
}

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
        OPEN.store(true, Ordering::SeqCst);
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
        if NEEDS_REPAINT.swap(false, Ordering::SeqCst) || frame.area != self.shown.area {
            queue!(bytes, ResetColor, Clear(ClearType::All))?;
            self.shown = Buffer::empty(frame.area);
        }
        super::sgr::write(&mut bytes, &self.shown.diff(&frame))?;
        self.shown = frame;
        let mut stdout = io::stdout().lock();
        if LENT.load(Ordering::SeqCst) {
            return Ok(());
        } else if !TAKEN.load(Ordering::SeqCst) {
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
        OPEN.store(false, Ordering::SeqCst);
        give_back();
    }
}

fn take_over() -> io::Result<()> {
    let mut stdout = io::stdout().lock();
    if LENT.load(Ordering::SeqCst) {
        return Ok(());
    }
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
