//! Verdicts, counts and faults, as text and as JSON, for every command that runs kernels.

use crate::console::Status;
use console::{StyledObject, style};
use serde_json::{Value, json};
use splice_device::{Fault, Issued, Resources, Verdict};
use splice_support::grouped;

/// A verdict's name in capitals, in the colour of its exit status.
pub fn verdict(name: &str, status: Status) -> StyledObject<String> {
    let word = style(name.to_uppercase()).bold();
    match status {
        Status::Holds => word.green(),
        Status::Void => word.yellow(),
        Status::Differs | Status::BadInput => word.red(),
    }
}

/// The exit status of a launch file's verdict.
pub fn status(verdict: &Verdict) -> Status {
    match verdict {
        Verdict::Match | Verdict::Ran => Status::Holds,
        Verdict::Differ | Verdict::Fault => Status::Differs,
        Verdict::Void(_) => Status::Void,
    }
}

/// `1,200 instructions (64 matrix, 900 vector, ...), and 310 waits`.
pub fn issued(issued: Issued) -> String {
    let Issued { matrix, vector, scalar, memory, lds, wait } = issued;
    let [total, matrix, vector, scalar, memory, lds, wait] =
        [issued.total(), matrix, vector, scalar, memory, lds, wait].map(grouped);
    format!(
        "{total} instructions ({matrix} matrix, {vector} vector, {scalar} scalar, {memory} memory, {lds} LDS), \
         and {wait} waits"
    )
}

/// `swin_block: 212 VGPRs, 30 SGPRs, 12,800 B LDS, no scratch`, or CUDA's words for the same.
pub fn resources(kernel: &Resources, cuda: bool) -> String {
    let Resources { name, vgprs, sgprs, .. } = kernel;
    let bytes =
        |size: u32, what| if size == 0 { format!("no {what}") } else { format!("{} B {what}", grouped(size.into())) };
    if cuda {
        format!("{name}: {vgprs} registers, {}, {}", bytes(kernel.lds, "shared"), bytes(kernel.scratch, "local"))
    } else {
        format!(
            "{name}: {vgprs} VGPRs, {sgprs} SGPRs, {}, {}",
            bytes(kernel.lds, "LDS"),
            bytes(kernel.scratch, "scratch")
        )
    }
}

/// `message`, and from the emulator also the kind, the place in the grid and the instruction.
pub fn fault_json(fault: &Fault) -> Value {
    let Some(detail) = &fault.detail else { return json!({ "message": fault.message }) };
    let source = detail.site.source.first();
    json!({
        "message": fault.message,
        "kind": snake_case(&format!("{:?}", detail.kind)),
        "kernel": detail.kernel,
        "block": detail.block,
        "wave": detail.wave,
        "lane": detail.lane,
        "instruction": detail.site.text,
        "address": detail.site.address,
        "file": source.map(|source| &source.file),
        "line": source.map(|source| source.line),
        "buffer": detail.buffer,
    })
}

fn snake_case(name: &str) -> String {
    let letters =
        name.char_indices().flat_map(|(i, letter)| [(i > 0 && letter.is_uppercase()).then_some('_'), Some(letter)]);
    letters.flatten().collect::<String>().to_lowercase()
}
