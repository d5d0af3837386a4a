//! The hosts of a cluster, over any [`crate::ports::Connector`]: links that reconnect, and the lock.

mod link;
mod lock;
mod pool;
mod resolver;

pub use link::Link;
pub use lock::{Acquired, Hold, Lock, LockError};
pub use pool::SshPool;
pub use resolver::HostResolver;
