//! The library's headers: those embedded in the binary, and the one generated for each target.

use crate::{Options, target};

macro_rules! embed {
    ($($name:literal)*) => {
        &[$((concat!("splice/", $name), include_str!(concat!("../include/splice/", $name)))),*]
    };
}

const EMBEDDED: &[(&str, &str)] = embed!(
    "bounds.h" "chain.h" "hip.h" "images.h" "kernel.h" "layout.h" "memory.h" "mma.h" "numbers.h" "quantize.h"
    "relayout.h" "splice.h" "tap.h" "tile.h" "types.h" "unit.h" "warp.h"
);

/// The text of a library header, by the path that diagnostics give it, such as `splice/tile.h`.
pub(crate) fn header(path: &str) -> Option<&'static str> {
    let path = path.trim_start_matches("./");
    EMBEDDED.iter().find(|(name, _)| *name == path).map(|(_, text)| *text)
}

/// Every header's path and text.
pub(crate) fn all(options: &Options) -> impl Iterator<Item = (&'static str, String)> {
    let generated = ("splice/target.h", target::header(options.arch, options.lanes));
    EMBEDDED.iter().map(|&(name, text)| (name, text.to_owned())).chain([generated])
}
