//! What every other crate needs: errors with a place, text input, whole-or-nothing output and a content cache.
//!
//! ```
//! use splice_support::Source;
//!
//! let source = Source::new("recipe.toml", "arch = \"gfx1201\"\nkernal = \"k\"\n");
//! let error = source.error(17..23, "unknown key `kernal`").suggest("kernal", ["kernel", "launch"]);
//! assert!(error.to_string().starts_with("recipe.toml:2:1: unknown key `kernal`"));
//! assert!(error.to_string().contains("did you mean `kernel`?"));
//! ```

mod cache;
mod error;
mod input;
mod length;
mod number;
mod output;
mod progress;
mod source;
mod staged;
mod toml_file;
mod tool;

pub use cache::{Cache, Key, sha256};
pub use error::{Diagnostic, Error, Place, Result, nearest};
pub use input::{FILE_BYTES, read_file, read_within, unreadable};
pub use length::{regular_length, require_length};
pub use number::{grouped, parse_number};
pub use output::{Outputs, write_file};
pub use progress::{Progress, Silent};
pub use source::Source;
pub use tool::Tool;
