//! Types as plain data, and constants.

use crate::{Unit, Value};
use llvm_sys::LLVMTypeKind::*;
use llvm_sys::prelude::*;

/// One of AMDGPU's address spaces.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Memory(u32);

impl Memory {
    /// Generic addresses, which reach global, shared and private memory.
    pub const FLAT: Self = Self(0);
    /// The device's memory.
    pub const GLOBAL: Self = Self(1);
    /// A block's shared memory.
    pub const LDS: Self = Self(3);
    /// The device's memory, where it does not change while a kernel runs.
    pub const CONSTANT: Self = Self(4);
    /// A thread's stack.
    pub const PRIVATE: Self = Self(5);
    /// Its pointers are buffer descriptors, which only intrinsics take.
    pub const BUFFER: Self = Self(8);

    /// LLVM's number for it.
    pub fn number(self) -> u32 {
        self.0
    }

    /// The integer that holds an address.
    pub fn address(self) -> Ty {
        if self == Self::LDS || self == Self::PRIVATE { I32 } else { I64 }
    }
}

/// The type of a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Ty {
    /// Of an instruction with no result.
    Void,
    /// Bits and lanes; one lane is a scalar.
    Int(u32, u32),
    /// The same, of IEEE floats.
    Float(u32, u32),
    /// An address in one kind of memory.
    Pointer(Memory),
    /// An array, a struct, or a type that only native code uses.
    Other(OtherType),
}

/// A type that only the unit that made it knows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct OtherType {
    raw: LLVMTypeRef,
    unit: u32,
    /// The width of a number or a vector of numbers, such as `bfloat`; else 0.
    bits: u32,
}

/// A condition.
pub const I1: Ty = Ty::int(1);
/// A byte.
pub const I8: Ty = Ty::int(8);
/// Half a word.
pub const I16: Ty = Ty::int(16);
/// A word: what one register holds in a lane.
pub const I32: Ty = Ty::int(32);
/// Two words.
pub const I64: Ty = Ty::int(64);
/// LLVM's `half`.
pub const F16: Ty = Ty::Float(16, 1);
/// LLVM's `float`.
pub const F32: Ty = Ty::Float(32, 1);
/// LLVM's `double`.
pub const F64: Ty = Ty::Float(64, 1);

impl Ty {
    /// A scalar integer.
    pub const fn int(bits: u32) -> Self {
        Self::Int(bits, 1)
    }

    /// A vector of this type's elements.
    pub fn times(self, lanes: u32) -> Self {
        match self {
            Self::Int(bits, _) => Self::Int(bits, lanes),
            Self::Float(bits, _) => Self::Float(bits, lanes),
            other => other,
        }
    }

    /// The length of a vector; 1 for anything else.
    pub fn lanes(self) -> u32 {
        if let Self::Int(_, lanes) | Self::Float(_, lanes) = self { lanes } else { 1 }
    }

    /// The width of one element; 0 for [`Self::Other`].
    pub fn bits(self) -> u32 {
        match self {
            Self::Int(bits, _) | Self::Float(bits, _) => bits,
            Self::Pointer(memory) => memory.address().bits(),
            Self::Void | Self::Other(_) => 0,
        }
    }

    /// The width of all elements together.
    pub fn total_bits(self) -> u32 {
        self.bits() * self.lanes()
    }

    /// The width of the integer that a value can be [viewed](Value::view) as; `None` for an aggregate or a descriptor.
    pub fn plain_bits(self) -> Option<u32> {
        match self {
            Self::Other(other) => Some(other.bits),
            Self::Pointer(memory) if memory.0 > Memory::PRIVATE.0 => None,
            _ => Some(self.total_bits()),
        }
        .filter(|&bits| bits > 0)
    }

    /// Whether it is a float or a vector of them.
    pub fn is_float(self) -> bool {
        matches!(self, Self::Float(..))
    }
}

impl Unit {
    pub(crate) fn wrap_type(&self, raw: LLVMTypeRef) -> Ty {
        let other = |bits| Ty::Other(OtherType { raw, unit: self.number, bits });
        match llvm!(LLVMGetTypeKind(raw)) {
            LLVMVoidTypeKind => Ty::Void,
            LLVMIntegerTypeKind => Ty::int(llvm!(LLVMGetIntTypeWidth(raw))),
            LLVMHalfTypeKind => F16,
            LLVMBFloatTypeKind => other(16),
            LLVMFloatTypeKind => F32,
            LLVMDoubleTypeKind => F64,
            LLVMPointerTypeKind => Ty::Pointer(Memory(llvm!(LLVMGetPointerAddressSpace(raw)))),
            LLVMVectorTypeKind => match (self.wrap_type(llvm!(LLVMGetElementType(raw))), llvm!(LLVMGetVectorSize(raw)))
            {
                (element @ (Ty::Int(..) | Ty::Float(..)), lanes @ 2..) => element.times(lanes),
                (Ty::Pointer(_), _) => other(0),
                (element, lanes) => other(element.plain_bits().unwrap_or(0) * lanes),
            },
            _ => other(0),
        }
    }

    pub(crate) fn raw_type(&self, ty: Ty) -> LLVMTypeRef {
        let element = match ty {
            Ty::Void => llvm!(LLVMVoidTypeInContext(self.context)),
            Ty::Int(bits, _) => llvm!(LLVMIntTypeInContext(self.context, bits)),
            Ty::Float(16, _) => llvm!(LLVMHalfTypeInContext(self.context)),
            Ty::Float(32, _) => llvm!(LLVMFloatTypeInContext(self.context)),
            Ty::Float(..) => llvm!(LLVMDoubleTypeInContext(self.context)),
            Ty::Pointer(memory) => llvm!(LLVMPointerTypeInContext(self.context, memory.0)),
            Ty::Other(other) => {
                assert_eq!(other.unit, self.number, "a type of another unit");
                other.raw
            }
        };
        if ty.lanes() > 1 { llvm!(LLVMVectorType(element, ty.lanes())) } else { element }
    }

    pub(crate) fn raw_types(&self, types: &[Ty]) -> Vec<LLVMTypeRef> {
        types.iter().map(|&ty| self.raw_type(ty)).collect()
    }

    /// `[length x element]`.
    pub fn array_type(&self, element: Ty, length: u64) -> Ty {
        self.wrap_type(llvm!(LLVMArrayType2(self.raw_type(element), length)))
    }

    /// A struct whose fields are aligned.
    pub fn struct_type(&self, fields: &[Ty]) -> Ty {
        let mut fields = self.raw_types(fields);
        self.wrap_type(llvm!(LLVMStructTypeInContext(self.context, fields.as_mut_ptr(), fields.len() as u32, 0)))
    }

    /// The offset and type of each field, if the type is a struct.
    pub fn fields(&self, ty: Ty) -> Option<Vec<(u64, Ty)>> {
        let (raw, layout) = (self.raw_type(ty), llvm!(LLVMGetModuleDataLayout(self.module)));
        let field = |index| {
            (
                llvm!(LLVMOffsetOfElement(layout, raw, index)),
                self.wrap_type(llvm!(LLVMStructGetTypeAtIndex(raw, index))),
            )
        };
        let is_struct = llvm!(LLVMGetTypeKind(raw)) == LLVMStructTypeKind;
        is_struct.then(|| (0..llvm!(LLVMCountStructElementTypes(raw))).map(field).collect())
    }

    /// The bytes that a value of the type takes in memory.
    pub fn size_of(&self, ty: Ty) -> u64 {
        let (raw, layout) = (self.raw_type(ty), llvm!(LLVMGetModuleDataLayout(self.module)));
        if llvm!(LLVMTypeIsSized(raw)) == 0 { 0 } else { llvm!(LLVMABISizeOfType(layout, raw)) }
    }

    /// An integer in every lane, cut or sign-extended to the type's width.
    pub fn int(&self, ty: Ty, value: impl Into<i128>) -> Value<'_> {
        assert!(matches!(ty, Ty::Int(..)), "an integer constant of type {ty:?}");
        let value = value.into();
        let words = [value as u64, (value >> 64) as u64];
        self.splat(ty, llvm!(LLVMConstIntOfArbitraryPrecision(self.raw_type(ty.times(1)), 2, words.as_ptr())))
    }

    /// An `i32`.
    pub fn word(&self, value: u32) -> Value<'_> {
        self.int(I32, value)
    }

    /// An `i1`.
    pub fn bool(&self, value: bool) -> Value<'_> {
        self.int(I1, value)
    }

    /// A float in every lane, rounded to the type.
    pub fn float(&self, ty: Ty, value: f64) -> Value<'_> {
        assert!(ty.is_float(), "a float constant of type {ty:?}");
        self.splat(ty, llvm!(LLVMConstReal(self.raw_type(ty.times(1)), value)))
    }

    fn splat(&self, ty: Ty, element: LLVMValueRef) -> Value<'_> {
        self.wrap(match ty.lanes() {
            1 => element,
            lanes => llvm!(LLVMConstVector(vec![element; lanes as usize].as_mut_ptr(), lanes)),
        })
    }

    /// A value with no bit set.
    pub fn zero(&self, ty: Ty) -> Value<'_> {
        self.wrap(llvm!(LLVMConstNull(self.raw_type(ty))))
    }

    /// Any value at all. Unlike poison, it does not spread to the other bits of a word that it is packed into.
    pub fn undefined(&self, ty: Ty) -> Value<'_> {
        self.wrap(llvm!(LLVMGetUndef(self.raw_type(ty))))
    }

    /// A value on which nothing may depend.
    pub fn poison(&self, ty: Ty) -> Value<'_> {
        self.wrap(llvm!(LLVMGetPoison(self.raw_type(ty))))
    }

    /// An array of `i8`.
    pub fn bytes(&self, bytes: &[u8]) -> Value<'_> {
        self.wrap(llvm!(LLVMConstStringInContext2(self.context, bytes.as_ptr().cast(), bytes.len(), 1)))
    }

    /// Constants one after another, with no padding.
    pub fn packed(&self, parts: &[Value<'_>]) -> Value<'_> {
        let mut parts: Vec<_> = parts.iter().map(|&part| self.own_constant(part)).collect();
        self.wrap(llvm!(LLVMConstStructInContext(self.context, parts.as_mut_ptr(), parts.len() as u32, 1)))
    }

    pub(crate) fn own_constant(&self, value: Value<'_>) -> LLVMValueRef {
        self.own(value);
        value.raw_if(value.is_constant())
    }
}
