//! A module on a card: its memory, its variables and its launches.

use super::abi;
use super::context::Context;
use super::functions::{Array, Event, Function, Module, Stream};
use super::library::{Failure, Library, Vendor, out};
use super::owned::{Object, Owned};
use super::{capture, images};
use crate::backend::{Backend, Dispatch, Storage, View};
use crate::{Code, Fault, Image, Resources, RunOptions, Step};
use splice_support::{Error, Result};
use std::collections::BTreeSet;
use std::ffi::{CString, c_int};
use std::ops::Range;
use std::sync::Arc;

pub(super) struct Loaded {
    owned: Owned,
    code: Code,
    module: Module,
    /// Each with the bytes of its rows. [`Storage::Array`] is an index here.
    arrays: Vec<(Array, usize)>,
    /// Recorded before and after each run of launches.
    events: [Event; 2],
    /// Whether the driver itself may print for the kernel.
    prints: bool,
}

impl Loaded {
    pub fn new(context: Arc<Context>, code: &Code, options: &RunOptions) -> Result<Self> {
        let library = context.enter()?;
        let mut owned = Owned::new(context.clone());
        let refused = |failure: Failure| Error::in_file(code.path(), failure.message.trim_end());
        let module = owned.keep(library.load(code.bytes()).map_err(refused)?, Object::Module);
        let mut events = [Event::default(); 2];
        for event in &mut events {
            *event = owned.keep(out(|event| library.create_event(event, abi::EVENT_DEFAULT))?, Object::Event);
        }
        if code.code_object().is_some_and(|object| object.kernels().iter().any(|kernel| kernel.dynamic_stack)) {
            library.set_limit(abi::LIMIT_STACK, options.emulator.dynamic_stack as usize)?;
        }
        let prints = library.vendor == Vendor::Cuda && String::from_utf8_lossy(code.bytes()).contains("vprintf");
        Ok(Self { owned, code: code.clone(), module, arrays: Vec::new(), events, prints })
    }

    fn enter(&self) -> Result<&Library, Failure> {
        self.owned.context.enter()
    }

    fn function(&self, kernel: &str) -> Result<Function> {
        Ok(self.enter()?.kernel(self.module, &c_string(kernel)?)?)
    }

    /// CUDA allows more than 48 KiB only to a kernel that has asked.
    fn allow_shared_memory(&self, dispatches: &[Dispatch]) -> Result<()> {
        let mut by_need: Vec<_> = dispatches.iter().filter(|dispatch| dispatch.shared > 0).collect();
        // The greatest need of each kernel is set last.
        by_need.sort_by_key(|dispatch| dispatch.shared);
        for Dispatch { kernel, shared, .. } in by_need {
            let (function, library) = (self.function(kernel)?, self.enter()?);
            let set = library.set_function_attribute(function, abi::FUNCTION_MAX_DYNAMIC_SHARED, *shared as c_int);
            set.map_err(|Failure { message, .. }| {
                Error::new(format!("`{kernel}` cannot have {shared} bytes of shared memory: {message}"))
            })?;
        }
        Ok(())
    }

    /// The seconds between two events around the launches.
    fn timed(&self, launches: &[(Function, &Dispatch)]) -> Result<f64, Failure> {
        // On the default stream, copies and launches happen in the order of their calls.
        let (library, [start, end], stream) = (self.enter()?, self.events, Stream::default());
        library.record_event(start, stream)?;
        launches.iter().try_for_each(|&(function, dispatch)| library.enqueue(function, dispatch, stream))?;
        library.record_event(end, stream)?;
        library.synchronize()?;
        Ok(f64::from(out(|milliseconds| library.elapsed(milliseconds, start, end))?) / 1e3)
    }
}

fn c_string(name: &str) -> Result<CString> {
    CString::new(name).map_err(|_| Error::new(format!("the name {name:?} holds a NUL")))
}

impl Backend for Loaded {
    fn allocate(&mut self, name: &str, size: u64) -> Result<u64> {
        let refused =
            |failure: Failure| Error::new(format!("cannot allocate {size} bytes for `{name}`: {}", failure.message));
        // Neither runtime gives an address for no bytes.
        let size = size.max(1) as usize;
        let library = self.enter()?;
        let address = out(|address| library.allocate(address, size)).map_err(refused)?;
        self.owned.keep(address, Object::Memory);
        self.enter()?.fill(address, 0, size)?;
        Ok(address)
    }

    fn create_image(&mut self, image: &Image) -> Result<Storage> {
        self.arrays.push((images::create_array(&mut self.owned, image)?, image.row_bytes()));
        Ok(Storage::Array(self.arrays.len() - 1))
    }

    fn create_view(&mut self, image: &Image, storage: Storage, view: View) -> Result<u64> {
        let Storage::Array(number) = storage else { return Err(Error::new("an image must lie in an array")) };
        Ok(images::create_view(&mut self.owned, image, self.arrays[number].0, view)?)
    }

    fn write(&mut self, to: Storage, bytes: &[u8]) -> Result<()> {
        match to {
            _ if bytes.is_empty() => {}
            Storage::Linear(address) => self.enter()?.write(address, bytes)?,
            Storage::Array(number) => {
                let (array, row_bytes) = self.arrays[number];
                self.enter()?.write_rows(array, row_bytes, bytes)?;
            }
        }
        Ok(())
    }

    fn read(&self, from: Storage, into: &mut [u8]) -> Result<()> {
        match from {
            _ if into.is_empty() => {}
            Storage::Linear(address) => self.enter()?.read(address, into)?,
            Storage::Array(number) => {
                let (array, row_bytes) = self.arrays[number];
                self.enter()?.read_rows(array, row_bytes, into)?;
            }
        }
        Ok(())
    }

    fn copy(&mut self, to: u64, from: u64, size: u64) -> Result<()> {
        Ok(self.enter()?.copy(to, from, size as usize)?)
    }

    fn variable(&self, name: &str) -> Result<Option<Range<u64>>> {
        match self.enter()?.variable(self.module, &c_string(name)?) {
            Ok(range) => Ok(Some(range)),
            Err(failure) if failure.status == abi::NOT_FOUND => Ok(None),
            Err(failure) => Err(failure.into()),
        }
    }

    fn resources(&self, kernel: &str) -> Result<Resources> {
        if let Some(object) = self.code.code_object() {
            return object.kernel(kernel).map(Resources::from);
        }
        let (function, library) = (self.function(kernel)?, self.enter()?);
        let attribute = |which| out(|value| library.function_attribute(value, which, function));
        Ok(Resources {
            name: kernel.to_owned(),
            vgprs: attribute(abi::FUNCTION_REGISTERS)? as u32,
            sgprs: 0,
            lds: attribute(abi::FUNCTION_SHARED)? as u32,
            scratch: attribute(abi::FUNCTION_LOCAL)? as u32,
        })
    }

    fn launch(&mut self, dispatches: &[Dispatch]) -> Result<Step> {
        if self.owned.context.vendor() == Vendor::Cuda {
            self.allow_shared_memory(dispatches)?;
        }
        let launches = dispatches.iter().map(|dispatch| Ok((self.function(&dispatch.kernel)?, dispatch)));
        let launches = launches.collect::<Result<Vec<_>>>()?;
        let run = || self.timed(&launches);
        let (result, printed) = if self.prints { capture::standard_output(run)? } else { (run(), String::new()) };
        let names = || {
            let kernels: BTreeSet<_> = dispatches.iter().map(|dispatch| dispatch.kernel.as_str()).collect();
            Vec::from_iter(kernels).join("` or `")
        };
        match result {
            Ok(seconds) => Ok(Step { seconds, printed, ..Step::default() }),
            Err(failure) if failure.is_fault() => {
                self.owned.context.lose();
                let message = format!(
                    "kernel `{}` faulted: {}\n  `--device emu` names the block, the lane and the line",
                    names(),
                    failure.message
                );
                Ok(Step { fault: Some(Fault { message, detail: None }), printed, ..Step::default() })
            }
            Err(failure) => Err(Error::new(format!("cannot launch `{}`: {}", names(), failure.message))),
        }
    }

    fn release(self: Box<Self>) -> Result<()> {
        Ok(self.owned.release()?)
    }
}
