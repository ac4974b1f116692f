//! WMMA and MFMA, dense and sparse.

use super::builder::{Builder, constant_bits};
use super::syntax::{Operand, Syntax};
use super::{Decoded, lacks, or_lacks};
use crate::alu::Type;
use crate::float::Fp8;
use crate::matrix::{Addend, Element, Factor, Layout, Product, Shape, Sparse};
use crate::program::{Action, Role};
use std::sync::Arc;

/// `v_wmma_D_MxNxK_A[_B]` or `v_mfma_D_MxNxK[_Nb]_A[_B]`, or the same of `v_swmmac` or `v_smfmac`, taken apart.
struct Mnemonic<'a> {
    sparse: bool,
    shape: Shape,
    /// The names of the types of A and B, and of C and D.
    factors: [&'a str; 2],
    sum: &'a str,
}

impl<'a> Mnemonic<'a> {
    fn parse(name: &'a str) -> Option<Self> {
        let words: Vec<&str> = name.split('_').collect();
        let [_, family, sum, size, ref types @ ..] = words[..] else { return None };
        let blocks = types.first()?.strip_suffix('b').and_then(|count| count.parse().ok());
        let types = &types[usize::from(blocks.is_some())..];
        let sizes: Vec<usize> = size.split('x').filter_map(|number| number.parse().ok()).collect();
        let [side, _, depth] = sizes[..] else { return None };
        let shape = Shape { side, depth, blocks: blocks.unwrap_or(1) };
        Some(Self { sparse: family.starts_with('s'), shape, factors: [types.first()?, types.last()?], sum })
    }
}

impl Builder {
    fn element(&self, name: &str, signed: bool) -> Decoded<Element> {
        let ocp = self.target.arch.facts().ocp_fp8;
        Ok(match name {
            "f16" => Element::F16,
            "bf16" => Element::Bf16,
            "f32" => Element::F32,
            "xf32" => Element::Xf32,
            "f64" => Element::F64,
            "fp8" => Element::Fp8(if ocp { Fp8::E4m3 } else { Fp8::E4m3Fnuz }),
            "bf8" => Element::Fp8(if ocp { Fp8::E5m2 } else { Fp8::E5m2Fnuz }),
            "i32" => Element::Integer { bits: 32, signed: true },
            "i8" => Element::Integer { bits: 8, signed: true },
            "iu8" => Element::Integer { bits: 8, signed },
            "iu4" => Element::Integer { bits: 4, signed },
            _ => return lacks("this instruction"),
        })
    }

    pub fn matrix(&mut self, syntax: &Syntax) -> Decoded<Action> {
        let mnemonic = or_lacks(Mnemonic::parse(syntax.name), "this instruction")?;
        // MFMA has one list of negations, for f64; WMMA has one for each half of a register.
        let whole = syntax.bits("neg");
        let (low, high) = (syntax.bits("neg_lo") | whole, syntax.bits("neg_hi") | whole & 3);
        let [a_type, b_type] = mnemonic.factors;
        let elements = [self.element(a_type, low & 1 != 0)?, self.element(b_type, low & 2 != 0)?];
        let sum = self.element(mnemonic.sum, true)?;
        let [group, chosen, pattern] = [syntax.number("cbsz")?, syntax.number("abid")?, syntax.number("blgp")?];
        let broadcast = [group, chosen, pattern].map(|number| number.unwrap_or(0) as usize);
        let layout =
            self.layout(syntax, mnemonic.shape, [elements[0], sum], if mnemonic.sparse { [0; 3] } else { broadcast });

        let [d, a, b, c] = syntax.exactly()?;
        // A sparse instruction adds to its result, and has its indices in the place of C.
        let sparse = mnemonic.sparse.then(|| self.sparse(syntax, c, &layout, elements[1], broadcast)).transpose()?;
        let mut factor = |operand: Operand, index: usize| -> Decoded<Factor> {
            let element = elements[index];
            let negate = [low, high].map(|bits| !matches!(element, Element::Integer { .. }) && bits >> index & 1 == 1);
            let registers = layout.factor_registers >> u8::from(index == 0 && mnemonic.sparse);
            Ok(Factor { first: self.vgprs(operand, registers, Role::Read)?, registers, element, negate })
        };
        let factors = [factor(a, 0)?, factor(b, 1)?];
        let role = if layout.shares_registers { Role::Update } else { Role::Write };
        self.traits.ignores_exec = true;
        Ok(Action::Matrix(Box::new(Product {
            unit: self.target.arch.facts().matrix_unit,
            shape: mnemonic.shape,
            factors,
            sparse,
            addend: self.addend(if mnemonic.sparse { d } else { c }, sum, layout.sum_registers)?,
            negate_addend: low & 4 != 0,
            absolute_addend: high & 4 != 0,
            sum,
            result: self.vgprs(d, layout.sum_registers, role)?,
            saturate: matches!(sum, Element::Integer { .. }) && syntax.flag("clamp"),
            host: self.host,
            layout,
        })))
    }

    fn layout(
        &mut self,
        syntax: &Syntax,
        shape: Shape,
        [factor, sum]: [Element; 2],
        broadcast: [usize; 3],
    ) -> Arc<Layout> {
        let (unit, lanes) = (self.target.arch.facts().matrix_unit, self.target.lanes());
        let upper = syntax.bits("op_sel") & 4 != 0;
        let make = || Arc::new(Layout::new(unit, lanes, shape, factor, sum, upper).with_broadcast(broadcast));
        Arc::clone(self.layouts.entry((syntax.name.into(), upper, broadcast)).or_insert_with(make))
    }

    /// A register holds several sets of indices. SMFMAC chooses one with the fields of MFMA's broadcasts.
    fn sparse(
        &mut self,
        syntax: &Syntax,
        indices: Operand,
        layout: &Layout,
        b: Element,
        [group, chosen, _]: [usize; 3],
    ) -> Decoded<Sparse> {
        let set = syntax.number("index_key")?.map_or(if group & 3 == 0 { chosen } else { 0 }, |key| key as usize);
        // Two bits for each element of A, which has half as many as B.
        let bits = usize::from(layout.factor_registers) * 32 / b.bits();
        Ok(Sparse { indices: self.vgprs(indices, 1, Role::Read)?, shift: (set * bits % 32) as u32 })
    }

    fn addend(&mut self, operand: Operand, sum: Element, registers: u16) -> Decoded<Addend> {
        let kind = match sum {
            Element::F16 => Type::F16,
            Element::Bf16 => Type::Bf16,
            Element::F64 => Type::F64,
            _ => Type::F32,
        };
        match constant_bits(operand.place, kind) {
            Some(bits) => Ok(Addend::Constant(sum.decode(bits))),
            None => self.vgprs(operand, registers, Role::Read).map(Addend::Registers),
        }
    }
}
