//! What every probe needs: code for the device, a size that fills it, and runs that are checked before they count.

use super::{DeviceProfile, Effort, Rate, Unit};
use crate::timing::Interval;
use splice_arch::{Arch, LaneMap};
use splice_device::{Argument, Buffer, Code, Device, DeviceId, Launch, LaunchFile, MatrixModel, RunOptions, Session};
use splice_oracle::prepare::{self, Target};
use splice_ptx::Module;
use splice_support::{Error, Progress, Result, Source};
use splice_translate::Bitcode;

/// The threads of every probe's block.
pub(super) const BLOCK: u32 = 256;
/// The buffer that every probe leaves its results in.
pub(super) const OUT: &str = "out";

pub(super) struct Bench<'a> {
    pub device: &'a dyn Device,
    pub target: &'a Target,
    pub options: &'a RunOptions,
    pub effort: Effort,
    pub progress: &'a dyn Progress,
    pub profile: DeviceProfile,
}

/// Launches, with their code.
pub(super) struct Probe {
    pub code: Code,
    pub file: LaunchFile,
    /// How many of the first launches only prepare the inputs.
    pub setup: usize,
}

/// A launch of the kernel `probe`, whose first parameter is a buffer [`OUT`] of `out_bytes`.
pub(super) fn launch(name: &str, blocks: u32, out_bytes: u64, args: impl IntoIterator<Item = Argument>) -> LaunchFile {
    let mut file = LaunchFile::new(name);
    let args = [Argument::pointer(OUT, 0)].into_iter().chain(args).collect();
    file.buffers.push(Buffer::zeroed(OUT, out_bytes));
    file.launches.push(Launch::new("probe", [blocks, 1, 1], [BLOCK, 1, 1], args));
    file
}

/// A PTX kernel that has `%thread`, its number in the grid, and `%out`, the address of [`OUT`].
pub(super) fn kernel(name: &str, parameters: &str, body: &str) -> String {
    format!(
        ".visible .entry {name}(.param .u64 out{parameters}) .maxntid {BLOCK}, 1, 1
        {{
            .reg .b32 %thread, %own, %round, %t<4>;
            .reg .b64 %out, %at;
            .reg .pred %more;
            mov.u32 %thread, %ctaid.x;
            mov.u32 %own, %tid.x;
            mad.lo.u32 %thread, %thread, {BLOCK}, %own;
            ld.param.u64 %out, [out];
            cvta.to.global.u64 %out, %out;
            {body}
            ret;
        }}\n"
    )
}

/// PTX that runs `body` as many times as the parameter `rounds` says, which is at least once.
pub(super) fn rounds(body: &str) -> String {
    format!(
        "ld.param.u32 %round, [rounds];
        again:
            {body}
            sub.u32 %round, %round, 1;
            setp.ne.u32 %more, %round, 0;
            @%more bra again;"
    )
}

/// PTX that stores a 32-bit register as this thread's word of [`OUT`].
pub(super) fn store(register: &str) -> String {
    format!("mad.wide.u32 %at, %thread, 4, %out;\nst.global.b32 [%at], {register};")
}

/// One line for each number below `count`.
pub(super) fn each(count: u32, line: impl Fn(u32) -> String) -> String {
    (0..count).map(|number| line(number) + "\n").collect()
}

/// Checks each thread's word, or those of an even sample of the threads where there are very many.
pub(super) fn words(out: &[u8], expected: impl Fn(u32) -> u32) -> Result<(), String> {
    let step = (out.len() / 4 / 4096) | 1;
    for (thread, word) in (0..).zip(out.as_chunks().0).step_by(step) {
        let (got, wanted) = (u32::from_le_bytes(*word), expected(thread));
        if got != wanted {
            return Err(format!("thread {thread} gave {got:#x}, not {wanted:#x}"));
        }
    }
    Ok(())
}

impl Bench<'_> {
    /// `None` under CUDA.
    pub fn arch(&self) -> Option<Arch> {
        (!self.target.device.runs_ptx()).then(|| self.target.arch.unwrap_or_default())
    }

    /// 90 for `sm_90`; 0 for AMD.
    pub fn sm(&self) -> u32 {
        let target = self.device.info().target.as_deref();
        target.and_then(|target| target.strip_prefix("sm_")?.parse().ok()).unwrap_or(0)
    }

    /// `full` or `small`, as the effort says.
    pub fn size<T>(&self, full: T, small: T) -> T {
        if self.effort.full_size { full } else { small }
    }

    /// Enough blocks to fill every multiprocessor several times over.
    pub fn blocks(&self) -> u32 {
        self.size(32 * self.device.info().multiprocessors.unwrap_or(1), 2)
    }

    /// `sm` is the least that its instructions need.
    pub fn ptx(&self, sm: u32, kernels: &str, file: LaunchFile) -> Result<Probe> {
        let version = if sm >= 89 { "8.7" } else { "7.0" };
        let text = format!(".version {version}\n.target sm_{sm}\n.address_size 64\n{kernels}");
        self.progress.step(&format!("probing {}", file.path.display()));
        Ok(Probe { code: prepare::source(Source::new(&file.path, text), &file, self.target)?, file, setup: 0 })
    }

    pub fn hip(&self, arch: Arch, text: &str, file: LaunchFile) -> Result<Probe> {
        let (name, cache) = (file.path.to_string_lossy().into_owned(), &self.target.cache);
        self.progress.step(&format!("probing {name}"));
        let source = Source::new(format!("{name}.hip"), format!("#define BLOCK {BLOCK}\n{text}"));
        let compiled = splice_native::compile(&[source], &splice_native::Options::new(arch, LaneMap::IDENTITY), cache)?;
        let mut options = splice_translate::Options::new(arch);
        options.kernels = vec!["probe".into()];
        options.lanes = Some(LaneMap::IDENTITY);
        options.native = vec![Bitcode { name, bytes: compiled.bitcode }];
        options.cache = cache.clone();
        let no_ptx = Module::parse(Source::new(&file.path, ".version 7.0\n.target sm_60\n.address_size 64\n"))?;
        let code = Code::object(&file.path, splice_translate::translate(&no_ptx, &options)?.code_object)?;
        Ok(Probe { code, file, setup: 0 })
    }

    /// Runs a probe once, and gives [`OUT`].
    pub fn results(&mut self, probe: &Probe) -> Result<Vec<u8>> {
        self.profile.provenance.add(&probe.file.path.to_string_lossy(), &probe.code, &probe.file);
        probe.results(self.device, self.options)
    }

    /// Times a probe that does `work` of its unit in each run. `check` is given [`OUT`], and how many runs there were.
    pub fn rate(
        &mut self,
        probe: &Probe,
        unit: Unit,
        work: f64,
        check: impl FnOnce(&[u8], u32) -> Result<(), String>,
    ) -> Result<()> {
        let name = probe.file.path.to_string_lossy().into_owned();
        self.profile.provenance.add(&name, &probe.code, &probe.file);
        let mut session = probe.start(self.device, self.options)?;
        let runs = self.effort.warm_ups + self.effort.samples;
        let seconds = (0..runs).map(|_| probe.repeat(&mut session)).collect::<Result<Vec<_>>>()?;
        let failure = check(&probe.out(&session)?, runs as u32).err();
        let seconds: Vec<f64> = seconds.into_iter().skip(self.effort.warm_ups).filter(|_| failure.is_none()).collect();
        let rate = |&seconds: &f64| if unit == Unit::SecondsPerLaunch { seconds / work } else { work / seconds };
        let value = Interval::of(seconds.iter().map(rate).filter(|rate| rate.is_finite()));
        self.profile.rates.push(Rate { name, unit, value, failure, seconds });
        Ok(())
    }
}

impl Probe {
    /// What the emulator makes of the same code object.
    pub fn emulated(&self, matrix: MatrixModel) -> Result<Vec<u8>> {
        let mut options = RunOptions::default();
        options.emulator.matrix = matrix;
        self.results(&*DeviceId::default().open()?, &options)
    }

    fn results(&self, device: &dyn Device, options: &RunOptions) -> Result<Vec<u8>> {
        let mut session = self.start(device, options)?;
        self.repeat(&mut session)?;
        self.out(&session)
    }

    fn start(&self, device: &dyn Device, options: &RunOptions) -> Result<Session> {
        let mut session = device.start(&self.code, &self.file, options)?;
        for _ in 0..self.setup {
            self.refuse(session.step()?.and_then(|step| step.fault.as_ref()))?;
        }
        Ok(session)
    }

    fn repeat(&self, session: &mut Session) -> Result<f64> {
        let step = session.repeat()?;
        self.refuse(step.fault.as_ref()).map(|()| step.seconds)
    }

    /// After a fault a GPU can run no more probes.
    fn refuse(&self, fault: Option<&splice_device::Fault>) -> Result<()> {
        fault.map_or(Ok(()), |fault| Err(Error::new(format!("the probe {}: {fault}", self.file.path.display()))))
    }

    fn out(&self, session: &Session) -> Result<Vec<u8>> {
        session.read(OUT, 0..self.file.buffer(OUT).map_or(0, |buffer| buffer.size))
    }
}
