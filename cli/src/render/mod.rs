//! Text and JSON that several commands print.

pub mod cost;
mod outcome;
mod text;

pub use outcome::{fault_json, issued, resources, status, verdict};
pub use splice_support::grouped;
pub use text::{counted, indented, sections, table};

use serde_json::Value;

/// Copies the fields of one object into another.
pub fn merge(into: &mut Value, from: Value) {
    if let (Value::Object(into), Value::Object(from)) = (into, from) {
        into.extend(from);
    }
}
