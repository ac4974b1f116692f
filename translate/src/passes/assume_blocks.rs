//! Compiles a kernel for the blocks that it will be launched with. `%ntid` becomes a constant and `%tid` gets a range,
//! which decides tests and trip counts and bounds offsets. The code object states what was assumed.

use splice_arch::MOST_THREADS;
use splice_llvm::{I32, Unit};

const AXES: [&str; 3] = ["x", "y", "z"];

/// What is known of a kernel's blocks.
#[derive(Clone, Copy)]
pub(crate) struct Blocks {
    /// Their shape, if all have the same.
    shape: Option<[u32; 3]>,
    most_threads: u32,
}

impl Blocks {
    /// From the shapes of all launches, if they are known, and the bound that the kernel declares. A shape that the
    /// kernel does not allow teaches nothing, and is left for the launch to refuse.
    pub fn new(launched: &[[u32; 3]], bound: Option<[u32; 3]>) -> Self {
        let threads = |shape: &[u32; 3]| shape.iter().fold(1u32, |all, &side| all.saturating_mul(side));
        let allowed = bound.as_ref().map_or(MOST_THREADS, threads).clamp(1, MOST_THREADS);
        match launched.iter().map(threads).max() {
            Some(most_threads) if launched.iter().all(|shape| (1..=allowed).contains(&threads(shape))) => {
                Self { shape: launched.iter().all(|&shape| shape == launched[0]).then_some(launched[0]), most_threads }
            }
            _ => Self { shape: None, most_threads: allowed },
        }
    }

    /// The same blocks as the hardware sees them, with x multiplied.
    pub fn widened(self, factor: u32) -> Self {
        let shape = self.shape.map(|[x, y, z]| [x * factor, y, z]);
        Self { shape, most_threads: (self.most_threads * factor).min(MOST_THREADS) }
    }

    /// A bound on the size along each axis.
    pub fn extent(self) -> [u32; 3] {
        self.shape.unwrap_or([self.most_threads; 3])
    }
}

/// Before warps are lowered, in PTX's terms.
pub(crate) fn assume_block_sizes(unit: &Unit, blocks: Blocks) {
    for (axis, size) in AXES.into_iter().zip(blocks.shape.into_iter().flatten()) {
        for (name, value) in [("ntid", size)].into_iter().chain((size == 1).then_some(("tid", 0))) {
            let calls = unit.function(&format!("splice.{name}.{axis}")).into_iter().flat_map(|it| it.users());
            calls.filter(|it| it.ty() == I32).for_each(|it| it.replace_uses(unit.int(I32, value)));
        }
    }
}

/// After warps are lowered, in the hardware's terms.
pub(crate) fn assume_work_items(unit: &Unit, kernel: &str, blocks: Blocks) {
    for (axis, size) in AXES.into_iter().zip(blocks.extent()) {
        for call in unit.function(&format!("llvm.amdgcn.workitem.id.{axis}")).iter().flat_map(|it| it.users()) {
            if size == 1 { call.replace_uses(unit.zero(I32)) } else { _ = call.promise_below(size.into()) }
        }
    }
    let Some(kernel) = unit.function(kernel) else { return };
    let least = if blocks.shape.is_some() { blocks.most_threads } else { 1 };
    kernel.set_attribute("amdgpu-flat-work-group-size", &format!("{least},{}", blocks.most_threads));
    if let Some(shape) = blocks.shape {
        kernel.note("reqd_work_group_size", &shape.map(|side| unit.int(I32, side)));
    }
}
