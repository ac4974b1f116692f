//! HIP and CUDA. Their driver interfaces are so alike that one implementation serves both; neither is needed to build.

pub mod abi;
mod calls;
mod capture;
mod context;
mod functions;
#[cfg(test)]
mod headers;
mod images;
mod library;
mod loaded;
mod owned;

use crate::{Code, Device, DeviceId, DeviceInfo, DeviceKind, LaunchFile, RunOptions, Session};
use context::Context;
use library::{Library, Vendor};
use loaded::Loaded;
use splice_support::{Error, Result};
use std::sync::Arc;

pub(crate) struct Gpu {
    info: DeviceInfo,
    context: Arc<Context>,
}

pub(crate) fn list(kind: DeviceKind) -> Result<Vec<DeviceInfo>> {
    Library::open(Vendor::of(kind))?.cards()
}

impl Gpu {
    pub fn open(id: DeviceId) -> Result<Self> {
        let library = Library::open(Vendor::of(id.kind))?;
        let cards = library.cards()?;
        let absent = || {
            let known: Vec<_> = cards.iter().map(|card| format!("`{}` ({})", card.id(), card.name)).collect();
            Error::new(format!("there is no device `{id}`")).help(format!("choose from {}", known.join(", ")))
        };
        let info = cards.get(id.index as usize).ok_or_else(absent)?.clone();
        Ok(Self { info, context: Arc::new(Context::new(library, id.index)?) })
    }

    fn takes(&self, code: &Code) -> Result<()> {
        let wanted = self.info.arch()?;
        if code.arch() == wanted {
            return Ok(());
        }
        let [is, runs] = [code.arch(), wanted].map(|arch| arch.map_or("PTX".into(), |arch| format!("code for {arch}")));
        Err(Error::in_file(code.path(), format_args!("is {is}, but {} runs only {runs}", self.info.name)))
    }
}

impl Device for Gpu {
    fn info(&self) -> &DeviceInfo {
        &self.info
    }

    fn start(&self, code: &Code, file: &LaunchFile, options: &RunOptions) -> Result<Session> {
        self.takes(code)?;
        if self.context.is_lost() {
            let error =
                file.error(&None, "was not run: after a kernel's fault, CUDA runs nothing more in this process");
            return Err(error.help("run it without the launch file that faulted"));
        }
        Session::new(code, file, options, || Ok(Box::new(Loaded::new(self.context.clone(), code, options)?)))
    }
}
