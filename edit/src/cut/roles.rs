//! Turns what a function takes and gives into registers, read and written at points of the kernel.

use super::binding::{Point, Value};
use super::tiles::{Origin, Tile, operand_tiles, steps};
use super::{Context, Region, flow};
use crate::ambient::ambient;
use crate::kernel::Kernel;
use crate::recipe::{Matrix, Placed, Role};
use crate::signature::{Argument, Input, Kind, passable};
use rustc_hash::FxHashSet;
use splice_ptx::{Def, InstId, Operand, Phase, RegId, Type};
use splice_support::{Result, nearest};
use std::ops::Range;

pub(super) struct Resolver<'r, 'a> {
    pub region: &'r Region<'a>,
    pub context: &'r Context<'a>,
    pub kernel: &'a Kernel<'a>,
}

impl<'a> Resolver<'_, 'a> {
    /// `work` is the instructions that the function stands for.
    pub fn take(&self, role: &Placed<Role>, work: &[InstId]) -> Result<Vec<(Argument, Vec<Input<Value>>)>> {
        let values = match &role.value {
            Role::Tiles { matrix, phase, part } => {
                let (argument, tiles) = self.tiles(role, *matrix, *phase, part)?;
                return Ok(vec![(argument, tiles.into_iter().flat_map(|tile| self.tile_inputs(tile)).collect())]);
            }
            Role::Phase => {
                let phase = self.phase(role, Matrix::A, None)?;
                let kind = Kind::Phase { number: phase.number, steps: steps(self.kernel, phase) };
                return Ok(vec![(Argument::new(&role.value, kind), Vec::new())]);
            }
            Role::Inputs => self.inputs(work),
            Role::Register(name) => vec![self.entering(role, self.register(role, name)?)?],
            _ => return Ok(vec![ambient(role, self.context.recipe, self.kernel)?]),
        };
        values.into_iter().map(|value| Ok((self.scalar(role, &value)?, vec![self.input(value)]))).collect()
    }

    fn input(&self, value: Value) -> Input<Value> {
        let ty = self.kernel.body[value.register].ty;
        Input::Register(value, ty)
    }

    fn tile_inputs(&self, tile: Tile) -> impl Iterator<Item = Input<Value>> {
        let word = if tile.operand_bytes(self.kernel) == 8 { Type::B64 } else { Type::B32 };
        tile.operands(self.kernel).iter().zip(tile.origins(self.kernel)).map(move |pair| match pair {
            (&Operand::Reg(register), _) if tile.matrix == Matrix::D => self.input(Value::written(register, tile.mma)),
            (&Operand::Reg(register), _) => self.input(Value::before(register, tile.mma, self.kernel)),
            (_, Origin::Constant(bits)) => Input::Constant(bits, word),
            // A result that the `mma` throws away.
            _ => Input::Constant(0, word),
        })
    }

    pub fn give(&self, role: &Placed<Role>) -> Result<Vec<(Argument, Vec<Value>)>> {
        let registers = match &role.value {
            Role::Tiles { matrix, phase, part } => {
                let (argument, tiles) = self.tiles(role, *matrix, *phase, part)?;
                let origins =
                    tiles.iter().flat_map(|tile| tile.origins(self.kernel).into_iter().map(|it| (tile.mma, it)));
                let values = origins.map(|(mma, origin)| match origin {
                    Origin::Written(writer, register) => Ok(Value::written(register, writer)),
                    _ => Err(role
                        .error(format!("`{}` cannot be given: it is a constant, or has several sources", role.value))
                        .related("it is read here", self.kernel.place(mma))
                        .help("give the D that it comes from, or name its registers")),
                });
                return Ok(vec![(argument, values.collect::<Result<_>>()?)]);
            }
            Role::Register(name) => vec![self.register(role, name)?],
            Role::Result if self.kernel.body[self.region.last()].writes().next().is_none() => {
                return Err(role
                    .error("the region's last instruction has no result")
                    .related("this is the last", self.kernel.place(self.region.last())));
            }
            Role::Result => self.kernel.body[self.region.last()].writes().collect(),
            _ => self.outputs(),
        };
        let given = registers.into_iter().map(|register| {
            let writers = self.kernel.flow.writers(register).iter().copied();
            let writers: Vec<_> = writers.filter(|&id| self.region.contains(id)).collect();
            if writers.is_empty() {
                return Err(role
                    .error(format!("the region does not write `{}`", role.value))
                    .help("widen it, or give another"));
            }
            let value = Value { register, at: Point { id: self.region.last(), after: true }, writers };
            Ok((self.scalar(role, &value)?, vec![value]))
        });
        given.collect()
    }

    fn phase(&self, role: &Placed<Role>, matrix: Matrix, number: Option<u32>) -> Result<&'a Phase> {
        match number {
            Some(number) => self.kernel.phase(number).map_err(|error| error.at(role.place.clone())),
            None => self.region.own_phase(matrix).ok_or_else(|| {
                role.error(format!("the region has no phase for `{}` to belong to", role.value))
                    .help("give a phase's number, as in `D3`, or use `inputs` and `outputs`")
            }),
        }
    }

    fn tiles(
        &self,
        role: &Placed<Role>,
        matrix: Matrix,
        number: Option<u32>,
        part: &Option<Range<usize>>,
    ) -> Result<(Argument, Vec<Tile>)> {
        let phase = self.phase(role, matrix, number)?;
        let (all, _) = operand_tiles(self.kernel, phase, matrix);
        let whole = Role::tiles(matrix, Some(phase.number as u32));
        let tiles = all.get(part.clone().unwrap_or(0..all.len())).ok_or_else(|| {
            role.error(format!("`{whole}` has only {} tiles", all.len()))
                .help(format!("all of them are `{whole}[0..{}]`", all.len()))
        })?;
        let ty = tiles[0].cpp_type(self.kernel);
        if let Some(other) = tiles.iter().position(|tile| tile.cpp_type(self.kernel) != ty) {
            let start = part.as_ref().map_or(0, |part| part.start);
            return Err(role
                .error(format!("the tiles of `{whole}` are not all of one type"))
                .related("this one differs from the first", self.kernel.place(tiles[other].mma))
                .help(format!("name them in parts, starting with `{whole}[{start}..{}]`", start + other)));
        }
        let each = tiles[0].operands(self.kernel).len() as u64 * u64::from(tiles[0].operand_bytes(self.kernel));
        let kind = Kind::Tiles { ty, count: tiles.len(), bytes: each * tiles.len() as u64 };
        Ok((Argument::new(&role.value, kind), tiles.to_vec()))
    }

    fn scalar(&self, role: &Placed<Role>, value: &Value) -> Result<Argument> {
        if value.register == RegId::CARRY {
            return Err(role
                .error("the carry flag cannot cross a call")
                .help("put the whole carry chain inside the region"));
        }
        let register = &self.kernel.body[value.register];
        let ty =
            passable(register.ty, &format!("`{}`", register.name)).map_err(|error| error.at(role.place.clone()))?;
        Ok(Argument::new(&Role::Register(register.name.to_string()), Kind::Scalar(ty)))
    }

    fn register(&self, role: &Placed<Role>, name: &str) -> Result<RegId> {
        let body = self.kernel.body;
        let found: Vec<_> = body.registers_named(name).collect();
        let visible = found.iter().find(|&&id| body.is_visible(id, body[self.region.first()].span.start()));
        match (visible, &found[..]) {
            (Some(&only), _) | (None, &[only]) => Ok(only),
            (None, []) => {
                let meant = nearest(name, body.registers.iter().map(|register| &*register.name));
                let meant = meant.map(|meant| format!("did you mean `{meant}`? ")).unwrap_or_default();
                Err(role
                    .error(format!("the kernel uses no register `{name}`"))
                    .help(format!("{meant}`D8`, `inputs` and the like survive a recompile, which renumbers registers")))
            }
            _ => Err(role
                .error(format!("several scopes have a register `{name}`"))
                .help("name one that the region can see")),
        }
    }

    /// A register's value at the region's start.
    fn at_start(&self, register: RegId) -> Value {
        let mut value = Value::before(register, self.region.first(), self.kernel);
        // Without a loop around the region, its own writes come back only through a branch that goes with it.
        if !self.in_loop() {
            value.writers.retain(|&id| !self.region.contains(id));
        }
        value
    }

    fn entering(&self, role: &Placed<Role>, register: RegId) -> Result<Value> {
        match (self.at_start(register), self.kernel.flow.writers(register)) {
            (value, _) if !value.writers.is_empty() => Ok(value),
            (_, &[only]) => Ok(Value::written(register, only)),
            _ => Err(role
                .error(format!("`{}` has no value where the region starts", role.value))
                .help("compute it in the native code, or start the region after it is written")),
        }
    }

    pub fn in_loop(&self) -> bool {
        self.context.control.in_loop(self.kernel.body[self.region.first()].span.start())
    }

    /// The instructions of the region that `work` needs, with `work` itself, in order.
    pub fn inside(&self, work: &[InstId]) -> Vec<InstId> {
        let reached = flow::walk(self.kernel, work.iter().copied(), |_, writer, _| self.region.contains(writer));
        flow::in_order(reached.into_iter().filter(|&id| self.region.contains(id)))
    }

    /// The registers that `work` reads from before the region, in order of first use.
    fn inputs(&self, work: &[InstId]) -> Vec<Value> {
        let reads = self.inside(work).into_iter().flat_map(|id| self.kernel.body[id].reads().map(move |it| (id, it)));
        let outside = |def: &Def| matches!(def, Def::At(writer) if !self.region.contains(*writer));
        let mut seen = FxHashSet::default();
        let entering = reads.filter(|&(id, register)| self.kernel.flow.reaching(id, register).iter().any(outside));
        entering.filter(|&(_, register)| seen.insert(register)).map(|(_, register)| self.at_start(register)).collect()
    }

    /// The registers that the region writes for later code, in the order written.
    fn outputs(&self) -> Vec<RegId> {
        let writes =
            self.region.instructions.iter().flat_map(|id| self.kernel.body[id].writes().map(move |it| (id, it)));
        let in_loop = self.in_loop();
        let leaves = |&(writer, register): &(InstId, RegId)| {
            let later = |reader: InstId| !self.region.contains(reader) || (in_loop && reader <= writer);
            let readers = self.kernel.flow.uses(writer, register);
            readers.into_iter().any(|reader| self.context.live.contains(&reader) && later(reader))
        };
        let mut seen = FxHashSet::default();
        writes.filter(leaves).map(|(_, register)| register).filter(|&register| seen.insert(register)).collect()
    }
}
