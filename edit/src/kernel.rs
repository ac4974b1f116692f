//! The kernel that a recipe edits, with the analyses that every cut shares.

use splice_ptx::{
    Body, Cfg, DefUse, FuncId, Function, InstId, InstRange, Module, Phase, ScopeId, Space, Symbol, Variable, phases,
};
use splice_support::{Error, Place, Result};
use std::collections::BTreeSet;
use std::ops::Range;

pub(crate) struct Kernel<'a> {
    pub module: &'a Module,
    pub id: FuncId,
    pub body: &'a Body,
    pub flow: DefUse<'a>,
    pub phases: Vec<Phase>,
    /// The shared arrays that it uses and that its body can name.
    pub shared_arrays: Vec<&'a Variable>,
    /// Starts every name that an edit adds. The module's text does not hold it.
    pub prefix: String,
}

/// The kernel of that name; with none, the only kernel, or else the only one with phases.
pub(crate) fn choose(module: &Module, name: Option<&str>) -> Result<FuncId> {
    match (name, &module.kernels().filter(|&id| multiplies(body(module, id))).collect::<Vec<_>>()[..]) {
        (None, &[only]) => Ok(only),
        _ => module.kernel(name),
    }
}

pub(crate) fn body(module: &Module, kernel: FuncId) -> &Body {
    module[kernel].body.as_ref().expect("a module's kernels have bodies")
}

pub(crate) fn multiplies(body: &Body) -> bool {
    body.instructions.iter().any(|instruction| instruction.op().matrix().is_some())
}

pub(crate) fn prep_name(kernel: &str) -> String {
    format!("{kernel}_prep")
}

fn shared_arrays(module: &Module, kernel: FuncId) -> Vec<&Variable> {
    let shared = module.reachable(kernel).into_iter().filter_map(|symbol| match symbol {
        Symbol::Variable(id) if module[id].space == Space::Shared => Some(id),
        _ => None,
    });
    let arrays = shared.collect::<BTreeSet<_>>().into_iter().map(|id| &module[id]);
    arrays.filter(|array| array.owner.is_none_or(|owner| owner == (kernel, ScopeId::BODY))).collect()
}

impl<'a> Kernel<'a> {
    pub fn new(module: &'a Module, id: FuncId, cfg: &'a Cfg) -> Self {
        let body = body(module, id);
        let mut prefix = "splice_".to_owned();
        for attempt in 2.. {
            if !module.source.text().contains(&prefix) {
                break;
            }
            prefix = format!("splice{attempt}_");
        }
        let (flow, phases) = (DefUse::new(body, cfg), phases(body, cfg));
        Self { module, id, body, flow, phases, shared_arrays: shared_arrays(module, id), prefix }
    }

    pub fn function(&self) -> &'a Function {
        &self.module[self.id]
    }

    pub fn place(&self, id: InstId) -> Place {
        self.module.place(self.body[id].span)
    }

    pub fn line(&self, id: InstId) -> usize {
        self.module.line(self.body[id].span)
    }

    /// An instruction with its guard, and with each run of blanks as one space.
    pub fn text(&self, id: InstId) -> String {
        self.module.text(self.body[id].span).split_whitespace().collect::<Vec<_>>().join(" ")
    }

    /// The instructions that start in a stretch of the text.
    pub fn instructions_in(&self, text: Range<usize>) -> InstRange {
        let first_from = |offset| self.body.instructions.partition_point(|it| it.span.start() < offset);
        InstRange::new(first_from(text.start)..first_from(text.end))
    }

    pub fn phase(&self, number: u32) -> Result<&Phase> {
        (number as usize).checked_sub(1).and_then(|index| self.phases.get(index)).ok_or_else(|| {
            let error = Error::new(format!("`{}` has no phase {number}", self.function().name));
            match self.phases.len() {
                0 => error.help("it has no `mma`; name a region with `from` and `to`"),
                1 => error.help("it has only phase 1"),
                count => error.help(format!("its phases are 1 to {count}; `splice phases` shows them")),
            }
        })
    }

    /// The phase that an `mma` belongs to.
    pub fn phase_of(&self, id: InstId) -> Option<&Phase> {
        let phase = self.phases.get(self.phases.partition_point(|phase| phase.last() < id));
        phase.filter(|_| self.body[id].op().matrix().is_some())
    }

    /// The shape and types of a phase's first `mma`.
    pub fn form(&self, phase: &Phase) -> String {
        self.body[phase.first()].op().matrix().map(|mma| mma.to_string()).unwrap_or_default()
    }

    /// Where text goes that must run first, and once: after the declarations, and before any label or scope.
    pub fn entry_offset(&self) -> usize {
        let body = self.body;
        let firsts = [
            body.instructions.first().map(|it| it.span),
            body.labels.first().map(|it| it.span),
            body.scopes.get(1).map(|it| it.span),
        ];
        firsts.into_iter().flatten().map(|span| span.start()).fold(body.span().end() - 1, usize::min)
    }
}

/// An array's name in its source, which C++ mangles into the last name of a symbol: `_ZZ4mainE6staged` is `staged`.
pub(crate) fn source_name(symbol: &str) -> &str {
    // Other numbers in a symbol are no lengths, so look for the one whose name reaches the end.
    let last_name = |start: usize| {
        let digits = symbol[start..].bytes().take_while(u8::is_ascii_digit).count();
        let (length, after) = symbol[start..].split_at(digits);
        let (name, rest) = after.split_at_checked(length.parse().ok().filter(|&length| length > 0)?)?;
        let numbered = rest.starts_with('_') && rest.bytes().all(|byte| byte == b'_' || byte.is_ascii_digit());
        (rest.is_empty() || rest == "E" || numbered).then_some(name)
    };
    let mut starts = symbol.char_indices().map(|(start, _)| start).filter(|_| symbol.starts_with("_Z"));
    starts.find_map(last_name).unwrap_or(symbol)
}

#[cfg(test)]
mod tests {
    use super::source_name;

    #[test]
    fn a_mangled_array_is_known_by_its_last_name() {
        let symbols = ["_ZZ10swin_blockE6staged", "_ZZ4gemmPKfiE2As_0", "_ZZ1fIA9_T1_EvE4row2", "smem", "_Z99x"];
        assert_eq!(symbols.map(source_name), ["staged", "As", "row2", "smem", "_Z99x"]);
    }
}
