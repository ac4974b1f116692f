//! A phase's operands as lists of tiles, the same whichever registers and copies a compiler chose.

use crate::kernel::Kernel;
use crate::recipe::Matrix;
use rustc_hash::FxHashMap;
use splice_ptx::{Def, InstId, MatrixRole, Op, Operand, Phase, RegId, Type};

/// One operand of one `mma`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Tile {
    pub mma: InstId,
    pub matrix: Matrix,
}

/// Where a value was made, looking through copies.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Origin {
    Constant(u64),
    Written(InstId, RegId),
    /// Paths meet, or a loop carries it.
    Merged(RegId, Vec<Def>),
}

impl Matrix {
    pub(crate) fn role(self) -> MatrixRole {
        match self {
            Self::A => MatrixRole::A,
            Self::B => MatrixRole::B,
            Self::C => MatrixRole::C,
            Self::D => MatrixRole::D,
        }
    }
}

impl Tile {
    pub fn operands<'a>(self, kernel: &Kernel<'a>) -> &'a [Operand] {
        kernel.body[self.mma].operands()[self.matrix.role().operand()].elements()
    }

    /// One for each operand.
    pub fn origins(self, kernel: &Kernel<'_>) -> Vec<Origin> {
        let origin = |operand: &Operand| match (self.matrix, operand.register()) {
            (Matrix::D, Some(register)) => Origin::Written(self.mma, register),
            _ => origin(kernel, self.mma, operand),
        };
        self.operands(kernel).iter().map(origin).collect()
    }

    /// The bytes of each operand.
    pub fn operand_bytes(self, kernel: &Kernel<'_>) -> u32 {
        let form = &kernel.body[self.mma].form;
        form.results.iter().chain(&form.sources).nth(self.matrix.role().operand()).map_or(0, |slot| slot.ty.bytes())
    }

    /// Its type in the header library. Fragments that the library has no layout for are plain words.
    pub fn cpp_type(self, kernel: &Kernel<'_>) -> String {
        let bytes = self.operands(kernel).len() as u32 * self.operand_bytes(kernel);
        if let Op::Mma(mma) = kernel.body[self.mma].op() {
            let (ty, (rows, columns)) = (mma.ty(self.matrix.role()), mma.shape.of(self.matrix.role()));
            if rows * columns * ty.bits() == 32 * 8 * bytes {
                // An argument for the role `B1` hides the type of that name.
                let ty = if ty == Type::B1 { format!("splice::{ty}") } else { ty.to_string() };
                return match self.matrix {
                    Matrix::A => format!("TileA<{ty}, {rows}, {columns}>"),
                    Matrix::B => format!("TileB<{ty}, {rows}>"),
                    Matrix::C | Matrix::D if rows == 16 => format!("TileD<{ty}>"),
                    Matrix::C | Matrix::D => format!("TileD<{ty}, {rows}>"),
                };
            }
        }
        format!("Array<u32, {}>", bytes / 4)
    }
}

fn origin(kernel: &Kernel<'_>, at: InstId, operand: &Operand) -> Origin {
    let (mut at, mut operand) = (at, operand);
    // Unreachable code can copy in a circle.
    for _ in kernel.body.range().iter() {
        let Some(register) = operand.register() else { break };
        let reaching = kernel.flow.reaching(at, register);
        let [Def::At(writer)] = reaching[..] else { return Origin::Merged(register, reaching) };
        let copy = &kernel.body[writer];
        match (copy.op(), copy.results(), copy.sources()) {
            (Op::Mov { .. }, [Operand::Reg(_)], [source @ (Operand::Reg(_) | Operand::Imm(_))]) => {
                (at, operand) = (writer, source)
            }
            _ => return Origin::Written(writer, register),
        }
    }
    match (operand, operand.register()) {
        (_, Some(register)) => Origin::Merged(register, Vec::new()),
        (Operand::Imm(bits), _) => Origin::Constant(*bits),
        _ => Origin::Constant(0),
    }
}

/// The distinct A or B in order of first use, or the C or D of each chain; and for each `mma`, its index there.
pub(crate) fn operand_tiles(kernel: &Kernel<'_>, phase: &Phase, matrix: Matrix) -> (Vec<Tile>, Vec<usize>) {
    let tile = |mma| Tile { mma, matrix };
    if let Matrix::C | Matrix::D = matrix {
        let chains = phase.tiles.iter().enumerate();
        let chain_of: FxHashMap<_, _> =
            chains.flat_map(|(index, it)| it.chain().iter().map(move |mma| (mma, index))).collect();
        let ends = phase.tiles.iter().map(|it| tile(if matrix == Matrix::C { it.first() } else { it.last() }));
        return (ends.collect(), phase.mmas.iter().map(|mma| chain_of[mma]).collect());
    }
    let (mut tiles, mut known) = (Vec::new(), FxHashMap::default());
    let index = |&mma: &InstId| {
        *known.entry(tile(mma).origins(kernel)).or_insert_with(|| {
            tiles.push(tile(mma));
            tiles.len() - 1
        })
    };
    let indices = phase.mmas.iter().map(index).collect();
    (tiles, indices)
}

/// For each `mma` of a phase, the indices of its A, its B and its accumulator.
pub(crate) fn steps(kernel: &Kernel<'_>, phase: &Phase) -> Vec<[usize; 3]> {
    let [a, b, d] = [Matrix::A, Matrix::B, Matrix::D].map(|matrix| operand_tiles(kernel, phase, matrix).1);
    (0..phase.mmas.len()).map(|index| [a[index], b[index], d[index]]).collect()
}

/// Whether one of a phase's `mma` reads another's result other than along a chain.
pub(crate) fn feeds_itself(kernel: &Kernel<'_>, phase: &Phase) -> bool {
    let tiles = [Matrix::A, Matrix::B, Matrix::C].into_iter().flat_map(|matrix| operand_tiles(kernel, phase, matrix).0);
    let mut origins = tiles.flat_map(|tile| tile.origins(kernel));
    origins.any(|origin| matches!(origin, Origin::Written(writer, _) if phase.mmas.binary_search(&writer).is_ok()))
}
