//! A scaffold's comments: what each argument is, and where the original gets it.

use crate::cut::tiles::Tile;
use crate::cut::{Binding, Value};
use crate::kernel::{Kernel, source_name};
use crate::recipe::Matrix;
use crate::signature::{Argument, Kind};
use rustc_hash::FxHashMap;
use splice_ptx::{Phase, PhaseMap, PhaseSummary, Word};

const WIDTH: usize = 120;

pub(super) fn comment(text: &str, indent: &str) -> String {
    wrapped(text.split(' '), &format!("{indent}//"))
}

/// Words in lines that each begin with `start`.
pub(super) fn wrapped<'w>(words: impl IntoIterator<Item = &'w str>, start: &str) -> String {
    let mut lines = vec![start.to_owned()];
    for word in words {
        match lines.last_mut() {
            Some(line) if line.len() + word.len() < WIDTH || line == start => *line += &format!(" {word}"),
            _ => lines.push(format!("{start} {word}")),
        }
    }
    lines.join("\n") + "\n"
}

pub(super) struct Narrator<'a> {
    kernel: &'a Kernel<'a>,
    binding: &'a Binding<'a>,
    map: PhaseMap,
    /// A value of each argument that has registers, by the argument's name.
    values: FxHashMap<&'a str, &'a Value>,
}

impl<'a> Narrator<'a> {
    /// With the shape of the launch's blocks, addresses are told in lanes and warps.
    pub fn new(kernel: &'a Kernel<'a>, binding: &'a Binding<'a>, block: Option<[u32; 3]>) -> Self {
        let values = binding.taken().chain(binding.given()).map(|(argument, value)| (&*argument.name, value)).collect();
        Self { kernel, binding, map: PhaseMap::new(kernel.module, kernel.id, block), values }
    }

    fn summary(&self, tile: Tile) -> &PhaseSummary {
        &self.map.phases[self.map.phases.partition_point(|summary| summary.phase.last() < tile.mma)]
    }

    /// `tiles` are the argument's, if it has any.
    pub fn argument(&self, argument: &Argument, given: bool, tiles: &[Tile]) -> String {
        let kernel = self.kernel;
        let Some(&tile) = tiles.first() else {
            return match argument.kind {
                Kind::Scalar(_) => self.register(argument, given),
                Kind::Shared { .. } => "a shared array of the kernel's, for `pointer<T>()`".to_owned(),
                _ => self.parameters(),
            };
        };
        let order = match tile.matrix {
            Matrix::A | Matrix::B => "in order of first use",
            Matrix::C => "one at the start of each accumulator chain",
            Matrix::D => "one at the end of each accumulator chain",
        };
        let shape = kernel.body[tile.mma].op().matrix().map_or_else(String::new, |mma| {
            let (rows, columns) = mma.shape.of(tile.matrix.role());
            format!("{rows} x {columns} {}", mma.ty(tile.matrix.role()))
        });
        format!("{} x ({shape}), {order}. It is {}", tiles.len(), self.operand(tile))
    }

    /// A register that crosses on its own: where the region first reads it, or last writes it.
    fn register(&self, argument: &Argument, given: bool) -> String {
        let (kernel, region) = (self.kernel, &self.binding.region);
        let found = self.values.get(&*argument.name).and_then(|value| match given {
            true => Some(("written", *value.writers.last()?)),
            false => {
                Some(("first read", *kernel.flow.readers(value.register).iter().find(|&&id| region.contains(id))?))
            }
        });
        found.map_or_else(
            || argument.role.clone(),
            |(how, id)| format!("{}, {how} at line {} by `{}`", argument.role, kernel.line(id), kernel.text(id)),
        )
    }

    fn parameters(&self) -> String {
        let module = self.kernel.module;
        let (offsets, _) = module.parameter_layout(self.kernel.id);
        let field = |(&parameter, offset)| match module.storage(parameter) {
            storage if storage.is_array => format!("{} bytes at {offset}", storage.size()),
            storage => format!("{} at {offset}", storage.ty),
        };
        let fields: Vec<_> = self.kernel.function().parameters.iter().zip(offsets).map(field).collect();
        format!("the parameters ({}), for `get<T, OFFSET>()` and `pointer<T, OFFSET>()`", fields.join(", "))
    }

    /// The lines between a phase and the one before it.
    pub fn lead_up(&self, phase: &Phase) -> String {
        let (kernel, before) = (self.kernel, self.kernel.phase(phase.number as u32 - 1).ok());
        let lines = before.map(|before| [kernel.line(before.last()) + 1, kernel.line(phase.first()) - 1]);
        lines.filter(|[from, to]| from < to).map(|[from, to]| format!(" (see lines {from}-{to})")).unwrap_or_default()
    }

    /// Which operand a tile belongs to, and where that comes from or goes.
    pub fn operand(&self, tile: Tile) -> String {
        let summary = self.summary(tile);
        let name = format!("{:?} of phase {}", tile.matrix, summary.phase.number);
        let Some(input) = summary.inputs.iter().find(|input| input.role == tile.matrix.role()) else {
            return format!("{name}, and goes to {}", summary.destinations());
        };
        let first_load = match input.fragments.iter().flatten().next() {
            Some(Word::Loaded { load, .. }) => input.loads[*load].address.as_ref(),
            _ => None,
        };
        let (origin, opcodes): (_, Vec<_>) = (input.origin(), input.through.keys().map(String::as_str).collect());
        match (first_load, origin.strip_prefix('~')) {
            (Some(address), _) => {
                let arrays = self.kernel.shared_arrays.iter();
                let address =
                    arrays.fold(address.text.clone(), |text, it| text.replace(&it.name, source_name(&it.name)));
                format!("{name}, loaded from `{address}` on")
            }
            (None, Some(sources)) => format!("{name}, made from {sources} by {}", opcodes.join(", ")),
            (None, None) => format!("{name}, from {origin}"),
        }
    }
}
