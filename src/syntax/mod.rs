//! Strict YAML and the template language, with places in the file for every error.

mod diagnostic;
mod outline;
mod reader;
mod source;
mod template;
mod yaml;

pub use diagnostic::{Diagnostic, Diagnostics};
pub use reader::{Fields, Reader, parse_bool, parse_count};
pub use source::{Source, Span};
pub use template::{EvalError, Fact, Facts, Shape, Template, Vars};
pub use yaml::{Content, Node};
