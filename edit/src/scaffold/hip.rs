//! The HIP of a scaffold: the right signature, and every `mma` of the region wired as the original wires it.

use super::loops;
use super::prose::{Narrator, comment, wrapped};
use super::scope::Scope;
use crate::cpp;
use crate::cut::tiles::{Tile, feeds_itself, operand_tiles, steps};
use crate::cut::{Binding, Region, describe};
use crate::kernel::Kernel;
use crate::recipe::{Matrix, Role};
use crate::signature::{Argument, Signature};
use rustc_hash::{FxHashMap, FxHashSet};
use splice_ptx::{InstId, MatrixRole, Op, Phase, Rounding};
use std::fmt::Write;

/// A loop whose head is longer than this has its body on a line of its own.
const SHORT_HEAD: usize = 40;

/// The text, and what it leaves to be written.
pub(super) fn source(binding: &Binding<'_>, kernel: &Kernel<'_>, block: Option<[u32; 3]>) -> (String, Vec<String>) {
    let (signature, region) = (&binding.signature, &binding.region);
    let mut writer = Writer {
        kernel,
        narrator: Narrator::new(kernel, binding, block),
        scope: Scope::new(kernel, signature),
        helpers: Vec::new(),
        body: String::new(),
        missing: Vec::new(),
    };
    // The argument that each phase's D is given in.
    let mut results = FxHashMap::default();
    let mut legend = String::new();
    for (argument, given) in signature.arguments() {
        let tiles = tiles_of(argument, region, kernel);
        legend += &comment(&format!("{}: {}.", argument.name, writer.narrator.argument(argument, given, &tiles)), "");
        if given {
            results.extend(tiles.first().and_then(|tile| Some((kernel.phase_of(tile.mma)?.number, &*argument.name))));
        } else {
            writer.scope.add_array(&argument.name, &tiles);
        }
    }
    let what = writer.region(region, &results);

    let name = &kernel.function().name;
    let mut text =
        format!("// Stands for {what} of {name}.\n#include <splice/splice.h>\n\nusing namespace splice;\n\n");
    text.extend(writer.helpers.iter().map(|helper| format!("{helper}\n")));
    (text + &legend + &function(signature, &writer.body), writer.missing)
}

/// None, unless its role is one of tiles.
fn tiles_of(argument: &Argument, region: &Region<'_>, kernel: &Kernel<'_>) -> Vec<Tile> {
    let Ok(Role::Tiles { matrix, phase, part }) = Role::parse(&argument.role) else { return Vec::new() };
    let phase = phase.and_then(|number| kernel.phase(number).ok()).or(region.own_phase(matrix));
    let all = phase.map(|phase| operand_tiles(kernel, phase, matrix).0).unwrap_or_default();
    all[part.unwrap_or(0..all.len())].to_vec()
}

fn function(signature: &Signature, body: &str) -> String {
    let code = body.lines().filter(|line| !line.trim_start().starts_with("//"));
    let used: FxHashSet<_> = code.flat_map(cpp::words).collect();
    let parameter = |(argument, given): (&Argument, bool)| {
        let mark = if used.contains(&*argument.name) { "" } else { "[[maybe_unused]] " };
        format!("{mark}{}", argument.declaration(given))
    };
    let head = format!("__device__ void {}(", signature.name.value);
    let parameters: Vec<_> = signature.arguments().map(parameter).collect();
    let separator = format!(",\n{}", " ".repeat(head.len()));
    format!("{head}{}) {{\n{}}}\n", parameters.join(&separator), body.trim_start_matches('\n'))
}

struct Writer<'a> {
    kernel: &'a Kernel<'a>,
    narrator: Narrator<'a>,
    scope: Scope<'a>,
    /// Functions that the body needs before it.
    helpers: Vec<String>,
    body: String,
    missing: Vec<String>,
}

impl Writer<'_> {
    /// Writes the body, and says what it stands for. `results` names the parameter for each phase whose D is given.
    fn region(&mut self, region: &Region<'_>, results: &FxHashMap<usize, &str>) -> String {
        if region.cut.phases.is_none() {
            let lines = format!("lines {}-{}", self.kernel.line(region.first()), self.kernel.line(region.last()));
            self.leave(format!("what {lines} do"));
            return if region.whole { "the body".to_owned() } else { lines };
        }
        let mut effects = &region.replaced[..];
        for phase in region.phases {
            let before;
            (before, effects) = effects.split_at(effects.partition_point(|&id| id < phase.first()));
            self.note_effects(before);
            self.phase(phase, results.get(&phase.number).copied());
        }
        self.note_effects(effects);
        describe(region.phases)
    }

    fn leave(&mut self, what: String) {
        self.body += &comment(&format!("TODO: {what}."), "    ");
        self.missing.push(what);
    }

    fn note_effects(&mut self, replaced: &[InstId]) {
        let (kernel, body) = (self.kernel, self.kernel.body);
        let effects: Vec<_> = replaced.iter().copied().filter(|&id| !body[id].effects().is_removable()).collect();
        for run in effects.chunk_by(|&a, &b| body[a].name() == body[b].name()) {
            self.leave(format!("{} `{}` from line {} on", run.len(), body[run[0]].name(), kernel.line(run[0])));
        }
    }

    /// The name of an array that holds one operand of a phase, declared if there is none yet.
    fn operand(&mut self, phase: &Phase, matrix: Matrix) -> String {
        let tiles = operand_tiles(self.kernel, phase, matrix).0;
        if let Some(name) = self.scope.array(&tiles) {
            return name.clone();
        }
        let (role, ty) = (Role::tiles(matrix, Some(phase.number as u32)), tiles[0].cpp_type(self.kernel));
        let (name, zero) = (role.to_string().to_lowercase(), format!("{ty}{{}}"));
        let name = self.scope.fresh(name);
        let known: Vec<_> = tiles.iter().map(|&tile| self.scope.tile(tile)).collect();
        let unknown = known.iter().position(Option::is_none).map(|index| tiles[index]);
        if let Some(tile) = unknown {
            self.leave(format!("`{name}`, which is {}{}", self.narrator.operand(tile), self.narrator.lead_up(phase)));
        }
        let items: Vec<_> = known.into_iter().map(|item| item.unwrap_or_else(|| zero.clone()) + ",").collect();
        let list = match items.iter().all(|item| item.starts_with(&zero)) {
            true => String::new(),
            false => format!("\n{}    ", wrapped(items.iter().map(String::as_str), "       ")),
        };
        let qualifier = if unknown.is_some() { "" } else { "const " };
        let _ = writeln!(self.body, "    {qualifier}{ty} {name}[{}] = {{{list}}};", tiles.len());
        self.scope.add_array(&name, &tiles);
        name
    }

    /// `given` names the parameter for its D, if the function gives that.
    fn phase(&mut self, phase: &Phase, given: Option<&str>) {
        let (kernel, number) = (self.kernel, phase.number);
        let _ = writeln!(self.body, "\n    // Phase {number}: {} mma.{}.", phase.mmas.len(), kernel.form(phase));
        let results = operand_tiles(kernel, phase, Matrix::D).0;
        let (d, count) = (given.map_or_else(|| self.scope.fresh(format!("d{number}")), str::to_owned), results.len());
        let [c_type, d_type] =
            [Matrix::C, Matrix::D].map(|matrix| Tile { mma: phase.first(), matrix }.cpp_type(kernel));
        if given.is_none() {
            let _ = writeln!(self.body, "    {d_type} {d}[{count}];");
        }
        let alike = phase.mmas.iter().all(|&mma| kernel.body[mma].op() == kernel.body[phase.first()].op());
        if alike && c_type == d_type && !feeds_itself(kernel, phase) {
            self.as_loop(phase, &d);
        } else {
            self.one_by_one(phase, &d);
        }
        if d_type.starts_with("TileD") {
            let _ = writeln!(self.body, "    SPLICE_FOR(i, {count}) tap({number}, i, {d}[i]);");
        }
        self.scope.add_array(&d, &results);
    }

    fn as_loop(&mut self, phase: &Phase, d: &str) {
        let [a, b, c] = [Matrix::A, Matrix::B, Matrix::C].map(|matrix| self.operand(phase, matrix));
        let _ = writeln!(self.body, "    SPLICE_FOR(i, {}) {d}[i] = {c}[i];", phase.tiles.len());
        let steps = steps(self.kernel, phase);
        let (head, [i, j, k]) = loops::nest(&steps).unwrap_or_else(|| {
            let table = format!("steps{}", phase.number);
            let rows: Vec<_> = steps.iter().map(|[a, b, tile]| format!("{{{a}, {b}, {tile}}},")).collect();
            let rows = wrapped(rows.iter().map(String::as_str), "       ");
            let _ = writeln!(self.body, "    constexpr MmaStep {table}[] = {{\n{rows}    }};");
            (format!("SPLICE_FOR(i, {}) ", steps.len()), ["a", "b", "tile"].map(|field| format!("{table}[i].{field}")))
        });
        let (multiply, gap) = (
            self.multiplier(phase.first()),
            if head.len() > SHORT_HEAD || i.contains('.') { "\n        " } else { " " },
        );
        let head = if head.is_empty() { String::new() } else { format!("{}{gap}", head.trim_end()) };
        let _ = writeln!(self.body, "    {head}{d}[{k}] = {multiply}({a}[{i}], {b}[{j}], {d}[{k}]);");
    }

    fn one_by_one(&mut self, phase: &Phase, d: &str) {
        let chains = operand_tiles(self.kernel, phase, Matrix::D).1;
        for (index, (&mma, chain)) in phase.mmas.iter().zip(chains).enumerate() {
            let operands = [Matrix::A, Matrix::B, Matrix::C].map(|matrix| {
                let tile = Tile { mma, matrix };
                self.scope.tile(tile).unwrap_or_else(|| {
                    self.leave(format!("for line {}, {}", self.kernel.line(mma), self.narrator.operand(tile)));
                    format!("{}{{}}", tile.cpp_type(self.kernel))
                })
            });
            let (multiply, sum) = (self.multiplier(mma), format!("sum{}_{index}", phase.number));
            let _ = writeln!(self.body, "    const auto {sum} = {multiply}({});", operands.join(", "));
            self.scope.add_tile(&sum, Tile { mma, matrix: Matrix::D });
            if phase.tiles[chain].last() == mma {
                let _ = writeln!(self.body, "    {d}[{chain}] = {sum};");
            }
        }
    }

    /// The library's `mma`, or for a form that it lacks, a function around the PTX instruction itself.
    fn multiplier(&mut self, mma: InstId) -> String {
        let (kernel, instruction) = (self.kernel, &self.kernel.body[mma]);
        let tiles = [Matrix::A, Matrix::B, Matrix::C, Matrix::D].map(|matrix| Tile { mma, matrix });
        let [a, b, c, d] = tiles.map(|tile| tile.cpp_type(kernel));
        if let Op::Mma(form) = instruction.op()
            && !form.satfinite
            && form.bit_op.is_none()
            && form.round == Rounding::Rn
            && form.ty(MatrixRole::C) == form.ty(MatrixRole::D)
            && a.starts_with("TileA")
        {
            return "mma".to_owned();
        }
        let (name, word) =
            (instruction.name().replace(['.', ':'], "_"), format!("u{}", 8 * tiles[3].operand_bytes(kernel)));
        let [count, results] =
            [&tiles[..3], &tiles[3..]].map(|tiles| tiles.iter().map(|it| it.operands(kernel).len()).sum::<usize>());
        let values: Vec<_> = (0..count).map(|index| format!("in[{index}]")).collect();
        let helper = format!(
            "Vector<{word}, {results}> ptx_{name}({}) SPLICE_WARP(\"ptx.{}\");\n\n\
             SPLICE_INLINE {d} {name}({a} a, {b} b, {c} c) {{\n    \
             const struct {{ {a} a; {b} b; {c} c; }} operands = {{a, b, c}};\n    \
             const auto in = bit_cast<Array<{word}, {count}>>(operands);\n    \
             return bit_cast<{d}>(ptx_{name}({}));\n}}\n",
            vec![word.as_str(); count].join(", "),
            instruction.name(),
            values.join(", "),
        );
        if !self.helpers.contains(&helper) {
            self.helpers.push(helper);
        }
        name
    }
}
