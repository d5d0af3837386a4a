//! Where the bytes of one journal are kept.

use std::io::{self, BufRead};

pub trait JournalStorage {
    fn reader(&self) -> io::Result<Box<dyn BufRead + '_>>;

    /// Cuts off whatever follows the first `length` bytes.
    fn truncate(&mut self, length: u64) -> io::Result<()>;

    /// A failed append leaves no part of itself in the way of the next.
    fn append(&mut self, line: &[u8]) -> io::Result<()>;

    /// Only what was appended before this call outlasts a crash of the machine.
    fn sync(&mut self) -> io::Result<()>;

    /// Gives back the disk space that was set aside. It returns false if there was none.
    fn release_reserve(&mut self) -> bool;
}
