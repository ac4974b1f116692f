//! A kernel's parameters and launch bounds, and the fitting of a launch to them.

use crate::{Argument, Launch, LaunchFile, Scalar, Value, limits};
use splice_emulator::{ArgumentKind, CodeObject, Kernel};
use splice_support::{Error, Result};
use std::collections::HashMap;
use std::path::Path;

/// What a kernel takes, and the blocks that it may be launched with.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Signature {
    pub name: String,
    pub parameters: Vec<Parameter>,
    pub max_threads: u64,
    /// The one shape of block that it may be launched with, if it has one.
    pub required_block: Option<[u32; 3]>,
    /// What a device multiplies the block's x by: 2 where each warp has a wave of 64 to itself.
    pub block_x_factor: u32,
}

/// One parameter's place in the parameter bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Parameter {
    pub offset: usize,
    pub size: usize,
    pub kind: ParameterKind,
}

/// As much of a parameter's type as its code tells.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ParameterKind {
    Bytes,
    /// An integer, an address or a handle.
    Integer,
    Float,
}

impl Signature {
    /// One with no launch bounds.
    pub fn new(name: impl Into<String>, parameters: Vec<Parameter>) -> Self {
        let max_threads = limits::THREADS_PER_BLOCK;
        Self { name: name.into(), parameters, max_threads, required_block: None, block_x_factor: 1 }
    }

    pub(crate) fn of(kernel: &Kernel, object: &CodeObject) -> Self {
        let factor = object
            .initial_u32(&format!("{}.block_x_factor", kernel.name))
            .unwrap_or(1)
            .clamp(1, splice_arch::MOST_THREADS);
        let parameters = kernel.arguments.iter().map(|argument| Parameter {
            offset: argument.offset as usize,
            size: argument.size as usize,
            kind: if argument.kind == ArgumentKind::Pointer { ParameterKind::Integer } else { ParameterKind::Bytes },
        });
        Self {
            name: kernel.name.clone(),
            parameters: parameters.collect(),
            max_threads: (kernel.max_block / factor).into(),
            required_block: kernel.required_block.map(|[x, y, z]| [x / factor, y, z]),
            block_x_factor: factor,
        }
    }

    /// The bytes that its parameters span.
    pub(crate) fn size(&self) -> usize {
        self.parameters.iter().map(|parameter| parameter.offset + parameter.size).max().unwrap_or(0)
    }

    /// The offset of each of a launch's arguments in the parameter bytes, or why they do not fit.
    pub fn offsets(&self, args: &[Argument]) -> Result<Vec<usize>, String> {
        let miscounted = || {
            let sizes: Vec<_> = self.parameters.iter().map(|parameter| parameter.size).collect();
            let (name, wanted, given) = (&self.name, sizes.len(), args.len());
            format!("`{name}` has {wanted} parameters, of {sizes:?} bytes, but the launch gives {given} arguments")
        };
        if args.len() != self.parameters.len() && !args.iter().any(|argument| matches!(argument, Argument::Packed(_))) {
            return Err(miscounted());
        }
        let mut rest = &self.parameters[..];
        let mut offsets = Vec::new();
        for (number, argument) in (1..).zip(args) {
            offsets.push(rest.first().map_or(self.size(), |parameter| parameter.offset));
            let taken = match (argument, rest.first()) {
                (Argument::Packed(block), _) => covered(rest, block.bytes.len()),
                (_, Some(parameter)) => parameter.takes(argument).map(|()| 1),
                (_, None) => return Err(miscounted()),
            };
            rest = &rest[taken.map_err(|cause| format!("argument {number} of `{}` {cause}", self.name))?..];
        }
        if rest.is_empty() { Ok(offsets) } else { Err(miscounted()) }
    }

    fn admits(&self, launch: &Launch) -> Result<(), String> {
        let (name, block) = (&self.name, launch.block);
        if let Some(required) = self.required_block.filter(|&required| required != block) {
            return Err(format!("`{name}` was compiled for blocks of {required:?}, not {block:?}"));
        }
        if launch.threads_per_block() > self.max_threads {
            return Err(format!("`{name}` takes at most {} threads in a block, not {block:?}", self.max_threads));
        }
        self.offsets(&launch.args).map(drop)
    }
}

/// How many parameters `size` packed bytes hold. They may end in padding, but not inside a parameter.
fn covered(parameters: &[Parameter], size: usize) -> Result<usize, String> {
    let start = parameters.first().map_or(0, |first| first.offset);
    let end = |parameter: &Parameter| (parameter.offset + parameter.size).saturating_sub(start);
    let count = parameters.iter().take_while(|parameter| end(parameter) <= size).count();
    let all = parameters.last().map_or(0, end);
    let room = parameters.get(count).map_or(all.next_multiple_of(16), |next| next.offset.saturating_sub(start));
    if size <= room { Ok(count) } else { Err(format!("has {size} bytes, but the parameters take {all}")) }
}

impl Parameter {
    fn takes(&self, argument: &Argument) -> Result<(), String> {
        let (given, kind) = match argument {
            Argument::Value(value @ Value::Scalar(Scalar::F32(_) | Scalar::F64(_))) => {
                (value.key(), ParameterKind::Float)
            }
            Argument::Value(value) => (value.key(), ParameterKind::Integer),
            Argument::Block(_) | Argument::Packed(_) => ("struct", ParameterKind::Bytes),
        };
        match (kind, self.kind) {
            _ if argument.size() != self.size => {
                Err(format!("is {} bytes ({given}), but the parameter is {} bytes", argument.size(), self.size))
            }
            (ParameterKind::Integer, ParameterKind::Float) => Err(format!("is {given}, but the parameter is a float")),
            (ParameterKind::Float, ParameterKind::Integer) => {
                Err(format!("is {given}, but the parameter is an integer or a pointer"))
            }
            _ => Ok(()),
        }
    }
}

impl LaunchFile {
    /// Checks each launch against its kernel among those of `module`, and gives that kernel for each launch.
    pub fn fit<'a>(&self, module: &Path, kernels: &'a [Signature]) -> Result<Vec<&'a Signature>> {
        let named: HashMap<_, _> = kernels.iter().map(|kernel| (kernel.name.as_str(), kernel)).collect();
        let (mut found, mut errors) = (Vec::new(), Vec::new());
        for launch in &self.launches {
            let Some(&kernel) = named.get(launch.kernel.as_str()) else {
                let error =
                    self.error(&launch.place, format!("{} has no kernel `{}`", module.display(), launch.kernel));
                return Err(error.suggest(&launch.kernel, kernels.iter().map(|kernel| &kernel.name)));
            };
            errors.extend(kernel.admits(launch).err().map(|cause| self.error(&launch.place, cause)));
            found.push(kernel);
        }
        Error::collect(errors).map(|()| found)
    }
}
