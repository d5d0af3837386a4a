//! What only the operator can give: passwords, and the terminal while ssh asks on it.
//!
//! A process has one terminal and one operator, however many clusters it opens. So this state is global.

mod password;
mod terminal;

pub use password::{ETCD, NoPassword, PASSWORD_VARIABLES, SUDO, Try, mask_passwords};
pub use terminal::{Stopwatch, allow, is_allowed, take_turn, timeout};
