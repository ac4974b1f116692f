//! The emulator as a device.

use crate::backend::{Backend, Dispatch, Storage, View};
use crate::{Address, Code, Device, DeviceInfo, Element, Fault, Filter, Image, LaunchFile};
use crate::{Resources, RunOptions, Session, Step};
use splice_emulator::{self as emulator, AddressMode, Channel, Emulator, Issued, Usage};
use splice_support::{Error, Result};
use std::ops::Range;
use std::time::Instant;

pub(crate) struct Emulated(DeviceInfo);

impl Emulated {
    pub fn new() -> Self {
        let driver = format!("splice {}", env!("CARGO_PKG_VERSION"));
        Self(DeviceInfo { name: "the emulator".into(), driver, ..DeviceInfo::default() })
    }
}

impl Device for Emulated {
    fn info(&self) -> &DeviceInfo {
        &self.0
    }

    fn start(&self, code: &Code, file: &LaunchFile, options: &RunOptions) -> Result<Session> {
        Session::new(code, file, options, || {
            let mut emulator = Emulator::new();
            let module = emulator.load(code.require_object("the emulator")?)?;
            Ok(Box::new(Loaded { emulator, module, options: options.emulator.clone() }))
        })
    }
}

struct Loaded {
    emulator: Emulator,
    module: emulator::Module,
    options: emulator::Options,
}

fn address(storage: Storage) -> Result<u64> {
    match storage {
        Storage::Linear(address) => Ok(address),
        Storage::Array(_) => Err(Error::new("the emulator has no driver arrays")),
    }
}

impl Backend for Loaded {
    fn allocate(&mut self, name: &str, size: u64) -> Result<u64> {
        self.emulator.memory.allocate(name, size)
    }

    fn create_image(&mut self, image: &Image) -> Result<Storage> {
        self.allocate(&image.name, image.size()).map(Storage::Linear)
    }

    fn create_view(&mut self, image: &Image, storage: Storage, view: View) -> Result<u64> {
        let channel = match image.format.element() {
            Element::U8 => Channel::Unorm8,
            Element::I8 => Channel::Snorm8,
            Element::F16 => Channel::Float16,
            _ => Channel::Float32,
        };
        let format = emulator::Format { channel, channels: image.format.channels() as u32 };
        let texels = emulator::Image { address: address(storage)?, size: [image.width, image.height, 1], format };
        match view {
            View::Texture => self.emulator.create_texture(self.module.object().arch(), &texels, &sampler(image)),
            View::Surface => self.emulator.create_surface(self.module.object().arch(), &texels),
        }
    }

    fn write(&mut self, to: Storage, bytes: &[u8]) -> Result<()> {
        self.emulator.memory.write(address(to)?, bytes)
    }

    fn read(&self, from: Storage, into: &mut [u8]) -> Result<()> {
        self.emulator.memory.read(address(from)?, into)
    }

    fn copy(&mut self, to: u64, from: u64, size: u64) -> Result<()> {
        let mut bytes = crate::files::zeroed(size)?;
        self.emulator.memory.read(from, &mut bytes)?;
        self.emulator.memory.write(to, &bytes)
    }

    fn variable(&self, name: &str) -> Result<Option<Range<u64>>> {
        Ok(self.module.variable(name))
    }

    fn resources(&self, kernel: &str) -> Result<Resources> {
        self.module.object().kernel(kernel).map(Resources::from)
    }

    fn launch(&mut self, dispatches: &[Dispatch]) -> Result<Step> {
        let (mut step, mut issued, start) = (Step::default(), Issued::default(), Instant::now());
        for &Dispatch { ref kernel, grid, block, shared, ref arguments } in dispatches {
            let launch = emulator::Launch { kernel, grid, block, dynamic_lds: shared, arguments };
            let outcome = self.emulator.launch(&self.module, &launch, &self.options)?;
            issued += outcome.issued;
            step.profile.extend(outcome.profile);
            step.fault = outcome.fault.map(|fault| Fault { message: fault.to_string(), detail: Some(fault.into()) });
            if step.fault.is_some() {
                break;
            }
        }
        Ok(Step { issued: Some(issued), seconds: start.elapsed().as_secs_f64(), ..step })
    }

    fn track(&mut self, storage: Storage) -> Result<()> {
        self.emulator.memory.track(address(storage)?)
    }

    fn usage(&self, storage: Storage) -> Option<Usage> {
        self.emulator.memory.usage(address(storage).ok()?)
    }
}

fn sampler(image: &Image) -> emulator::Sampler {
    let address = match image.effective_address() {
        Address::Clamp => AddressMode::Clamp,
        Address::Wrap => AddressMode::Wrap,
        Address::Mirror => AddressMode::Mirror,
        Address::Border => AddressMode::Border,
    };
    let filter = match image.filter {
        Filter::Point => emulator::Filter::Point,
        Filter::Linear => emulator::Filter::Linear,
    };
    emulator::Sampler { filter, address: [address; 3], normalized: image.normalized }
}
