//! The values that a launch passes to its kernel.

use std::fmt;

/// What a launch passes, or a variable is set to.
#[derive(Clone, Debug, PartialEq)]
pub enum Argument {
    Value(Value),
    /// One parameter that is a struct or an array.
    Block(Block),
    /// Several parameters at once, already at their offsets from the first: what a replay holds.
    Packed(Block),
}

/// A number, or an address or a handle that the device fills in.
#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    Scalar(Scalar),
    Pointer { buffer: String, offset: u64 },
    Texture(String),
    Surface(String),
}

/// A number, with its type.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Scalar {
    U8(u8),
    I8(i8),
    U16(u16),
    I16(i16),
    U32(u32),
    I32(i32),
    U64(u64),
    I64(i64),
    F32(f32),
    F64(f64),
}

/// Bytes, with values laid over them.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Block {
    pub bytes: Vec<u8>,
    pub fields: Vec<Field>,
}

/// A value inside a [`Block`].
#[derive(Clone, Debug, PartialEq)]
pub struct Field {
    /// The offset in the block, in bytes.
    pub at: usize,
    pub value: Value,
}

impl Argument {
    /// The address `offset` bytes into a buffer.
    pub fn pointer(buffer: impl Into<String>, offset: u64) -> Self {
        Self::Value(Value::Pointer { buffer: buffer.into(), offset })
    }

    /// In bytes.
    pub fn size(&self) -> usize {
        match self {
            Self::Value(value) => value.size(),
            Self::Block(block) | Self::Packed(block) => block.bytes.len(),
        }
    }

    /// Each value in it, with its offset from the argument's start.
    pub fn values(&self) -> Vec<(usize, &Value)> {
        match self {
            Self::Value(value) => vec![(0, value)],
            Self::Block(block) | Self::Packed(block) => {
                block.fields.iter().map(|field| (field.at, &field.value)).collect()
            }
        }
    }
}

impl Value {
    /// In bytes.
    pub fn size(&self) -> usize {
        match self {
            Self::Scalar(scalar) => scalar.bytes().len(),
            Self::Pointer { .. } | Self::Texture(_) | Self::Surface(_) => size_of::<u64>(),
        }
    }

    /// The key that a launch file gives it.
    pub(crate) fn key(&self) -> &'static str {
        match self {
            Self::Scalar(scalar) => scalar.key(),
            Self::Pointer { .. } => "ptr",
            Self::Texture(_) => "texture",
            Self::Surface(_) => "surface",
        }
    }
}

macro_rules! scalars {
    ($($variant:ident $type:ident),*) => {
        impl Scalar {
            /// Little-endian.
            pub fn bytes(self) -> Vec<u8> {
                match self { $(Self::$variant(number) => number.to_le_bytes().into()),* }
            }

            fn key(self) -> &'static str {
                match self { $(Self::$variant(_) => stringify!($type)),* }
            }
        }

        /// As TOML spells it.
        impl fmt::Display for Scalar {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                match self { $(Self::$variant(number) => f.write_str(&format!("{number:?}").to_lowercase())),* }
            }
        }

        $(impl From<$type> for Argument {
            fn from(number: $type) -> Self {
                Self::Value(Value::Scalar(Scalar::$variant(number)))
            }
        })*
    };
}

scalars!(U8 u8, I8 i8, U16 u16, I16 i16, U32 u32, I32 i32, U64 u64, I64 i64, F32 f32, F64 f64);

impl From<Value> for Argument {
    fn from(value: Value) -> Self {
        Self::Value(value)
    }
}

/// A block of exactly these bytes.
impl From<Vec<u8>> for Argument {
    fn from(bytes: Vec<u8>) -> Self {
        Self::Block(Block { bytes, fields: Vec::new() })
    }
}
