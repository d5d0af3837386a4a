//! The time of day. Durations are measured on tokio's clock, which a test can pause by itself.
//!
//! Like tokio's, this clock belongs to the thread, so that it need not be handed to every function.

use std::cell::RefCell;

use jiff::Timestamp;

pub trait Clock {
    fn now(&self) -> Timestamp;
}

struct SystemClock;

impl Clock for SystemClock {
    fn now(&self) -> Timestamp {
        Timestamp::now()
    }
}

thread_local! {
    static CLOCK: RefCell<Box<dyn Clock>> = RefCell::new(Box::new(SystemClock));
}

pub fn now() -> Timestamp {
    CLOCK.with_borrow(|clock| clock.now())
}

/// Makes `clock` this thread's clock, and returns the one that it replaces.
#[cfg(test)]
pub fn replace(clock: Box<dyn Clock>) -> Box<dyn Clock> {
    CLOCK.replace(clock)
}
