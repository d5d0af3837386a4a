//! What a platform knows beside the members' own answers.

use std::any::Any;
use std::fmt;

use serde::Serialize;
use serde_json::Value;

/// They are slow to read, so a state has them only where they were asked for. The platform gets its
/// own type back through [`Any`].
pub trait PlatformFacts: Any + fmt::Debug + Send + Sync {
    /// This is what templates and `status --json` show under the platform's name.
    fn to_json(&self) -> Value;

    /// What must be the same when a saved plan is run, in words.
    fn summary(&self) -> String;
}

impl Serialize for dyn PlatformFacts {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.to_json().serialize(serializer)
    }
}
