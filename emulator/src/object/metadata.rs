//! The MessagePack note that describes each kernel.

use super::descriptor::Descriptor;
use rmpv::Value;

/// The largest argument segment. Runtimes allow 4 KiB, and CUDA's newest 32 KiB.
const MAX_KERNARG: u32 = 1 << 20;
const MAX_DEPTH: usize = 64;

/// What a code object says of one of its kernels.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Kernel {
    /// The name that it is launched by.
    pub name: String,
    /// The vector registers of a wave. On gfx942 this includes the AGPRs.
    pub vgprs: u32,
    pub(crate) agprs: u32,
    /// The scalar registers of a wave.
    pub sgprs: u32,
    /// Static LDS of a workgroup, in bytes.
    pub lds: u32,
    /// Scratch of a lane, in bytes, without any dynamic stack.
    pub scratch: u32,
    /// Whether it needs more scratch than the compiler could tell, as under recursion.
    pub dynamic_stack: bool,
    /// 32 or 64 lanes.
    pub wave_size: u32,
    /// The most work-items of a workgroup.
    pub max_block: u32,
    /// The one shape of workgroup that it was compiled for, if it has one.
    pub required_block: Option<[u32; 3]>,
    /// The whole argument segment, hidden arguments included, in bytes.
    pub kernarg_size: u32,
    /// The explicit arguments, in order.
    pub arguments: Vec<Argument>,
    /// Those that the runtime fills in, named by their kind.
    pub(crate) hidden: Vec<Argument>,
    pub(crate) descriptor: Descriptor,
}

/// One argument of a [`Kernel`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Argument {
    /// Compilers often leave it out.
    pub name: Option<String>,
    /// In the argument segment, in bytes.
    pub offset: u32,
    /// In bytes.
    pub size: u32,
    /// What the bytes mean.
    pub kind: ArgumentKind,
}

/// What the metadata tells of an argument's type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ArgumentKind {
    /// Bytes that are passed as they are.
    Value,
    /// An address in global memory.
    Pointer,
}

fn field<'a>(map: &'a Value, key: &str) -> Option<&'a Value> {
    map.as_map()?.iter().find(|(name, _)| name.as_str() == Some(key)).map(|(_, value)| value)
}

fn as_u32(value: &Value) -> Option<u32> {
    value.as_u64()?.try_into().ok()
}

fn number(map: &Value, key: &str) -> Result<u32, String> {
    field(map, key).and_then(as_u32).ok_or_else(|| format!("its metadata has no number `{key}`"))
}

fn text<'a>(map: &'a Value, key: &str) -> Result<&'a str, String> {
    field(map, key).and_then(Value::as_str).ok_or_else(|| format!("its metadata has no text `{key}`"))
}

fn list<'a>(map: &'a Value, key: &str) -> &'a [Value] {
    field(map, key).and_then(Value::as_array).map_or(&[], Vec::as_slice)
}

/// Reads the kernels of a note. `descriptor` finds one by its symbol.
pub(super) fn kernels(mut note: &[u8], descriptor: &dyn Fn(&str) -> Option<Descriptor>) -> Result<Vec<Kernel>, String> {
    let root = rmpv::decode::read_value_with_max_depth(&mut note, MAX_DEPTH);
    let root = root.map_err(|cause| format!("its metadata is damaged: {cause}"))?;
    list(&root, "amdhsa.kernels").iter().map(|entry| kernel(entry, descriptor)).collect()
}

fn kernel(entry: &Value, descriptor: &dyn Fn(&str) -> Option<Descriptor>) -> Result<Kernel, String> {
    let (name, symbol) = (text(entry, ".name")?, text(entry, ".symbol")?);
    let descriptor = descriptor(symbol).ok_or_else(|| format!("the kernel descriptor `{symbol}` is missing"))?;
    let kernarg_size = number(entry, ".kernarg_segment_size")?;
    if kernarg_size > MAX_KERNARG {
        return Err(format!("`{name}` takes {kernarg_size} bytes of arguments; the limit is {MAX_KERNARG}"));
    }
    let (mut arguments, mut hidden) = (Vec::new(), Vec::new());
    for argument in list(entry, ".args") {
        let (offset, size) = (number(argument, ".offset")?, number(argument, ".size")?);
        if offset.saturating_add(size) > kernarg_size {
            return Err(format!("an argument of `{name}` lies outside its argument segment"));
        }
        let value_kind = text(argument, ".value_kind")?;
        let kind = if value_kind == "global_buffer" { ArgumentKind::Pointer } else { ArgumentKind::Value };
        match value_kind.strip_prefix("hidden_") {
            Some(role) => hidden.push(Argument { name: Some(role.into()), offset, size, kind }),
            None => arguments.push(Argument { name: text(argument, ".name").ok().map(Into::into), offset, size, kind }),
        }
    }
    let required: Vec<u32> = list(entry, ".reqd_workgroup_size").iter().filter_map(as_u32).collect();
    Ok(Kernel {
        name: name.into(),
        vgprs: number(entry, ".vgpr_count")?,
        agprs: number(entry, ".agpr_count").unwrap_or(0),
        sgprs: number(entry, ".sgpr_count")?,
        lds: descriptor.lds,
        scratch: descriptor.scratch,
        dynamic_stack: descriptor.dynamic_stack(),
        wave_size: if descriptor.wave32() { 32 } else { 64 },
        max_block: number(entry, ".max_flat_workgroup_size")?,
        required_block: required.try_into().ok().filter(|shape| *shape != [0; 3]),
        kernarg_size,
        arguments,
        hidden,
        descriptor,
    })
}
