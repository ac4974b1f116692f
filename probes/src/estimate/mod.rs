//! Turns the emulator's counts into an estimate of what a run costs, and of where.

mod padding;
mod price;
mod remedy;
mod roofline;
mod shares;
mod sources;
mod work;

pub use remedy::{Cause, Remedy};
pub use roofline::{Bound, Machine, Roofline};
pub use shares::{LineCost, Location, PhaseCost};
pub use sources::Sources;
pub use work::{Unit, Work};

use price::Product;
use serde::Serialize;
use shares::Shares;
use splice_arch::{Arch, Demand, Occupancy};
use splice_device::emulator::{InstructionProfile, Kernel};
use splice_device::{ByteSet, Code, Launch, LaunchFile, Outcome, Resources, RunOptions, Step};
use splice_support::{Error, Result};

/// What a launch file's launches cost.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Estimate {
    pub arch: Arch,
    /// The sum of the kernels'.
    pub cycles: u64,
    #[serde(flatten)]
    pub work: Work,
    /// In the order of their first launches.
    pub kernels: Vec<KernelCost>,
    /// Each kernel's in order, and then the rest of it.
    pub phases: Vec<PhaseCost>,
    /// The costliest first.
    pub lines: Vec<LineCost>,
    /// Those that bear on a hundredth of the issue cycles or more, the greatest first.
    pub remedies: Vec<Remedy>,
    /// The cycles of each launch.
    #[serde(skip)]
    pub(crate) launches: Vec<u64>,
}

/// What all launches of one kernel cost.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct KernelCost {
    #[serde(flatten)]
    pub resources: Resources,
    pub launches: usize,
    pub waves: u64,
    /// This and `occupancy` are those of its costliest launch.
    pub dynamic_lds: u32,
    pub occupancy: Occupancy,
    /// The estimate: SIMD cycles, with as much overlap between units as the occupancy allows.
    pub cycles: u64,
    pub roofline: Roofline,
    #[serde(flatten)]
    pub work: Work,
}

/// One instruction in one launch.
struct Priced<'a> {
    profile: &'a InstructionProfile,
    work: Work,
}

struct LaunchCost<'a> {
    launch: &'a Launch,
    kernel: &'a Kernel,
    waves: u64,
    occupancy: Occupancy,
    cycles: u64,
    work: Work,
    footprint: u64,
    matrix_seconds: f64,
}

impl Estimate {
    /// These options, with what makes the emulator count all that [`Estimate::new`] needs.
    pub fn run_options(code: &Code, options: &RunOptions) -> RunOptions {
        let mut options = options.clone();
        options.track = true;
        options.emulator.profile = true;
        options.emulator.cache_line = code.arch().unwrap_or_default().facts().rates.cache_line;
        options
    }

    /// `outcome` is the emulator's, under [`Estimate::run_options`].
    pub fn new(
        code: &Code,
        file: &LaunchFile,
        outcome: &Outcome,
        sources: &Sources,
        machine: &Machine,
    ) -> Result<Self> {
        let object = code.code_object().ok_or_else(|| Error::in_file(code.path(), "only AMD code has an estimate"))?;
        let (arch, names) = (object.arch(), file.kernels());
        let facts = arch.facts();
        let (mut launches, mut shares) = (Vec::new(), Shares::new(sources, &names));
        for (launch, step) in file.launches.iter().zip(&outcome.steps) {
            let kernel = object.kernel(&launch.kernel)?;
            let priced = step.profile.iter().map(|profile| {
                let unknown = || Error::in_file(code.path(), format_args!("no rate is known for {}", profile.site));
                Ok(Priced { profile, work: Work::of(profile, facts, kernel.wave_size).ok_or_else(unknown)? })
            });
            let priced = priced.collect::<Result<Vec<_>>>()?;
            shares.add(&launch.kernel, &priced, remedy::symptoms(&priced, &facts.rates));

            let demand = demand(code, kernel, launch);
            let (occupancy, work) = (arch.occupancy(demand), priced.iter().map(|it| &it.work).sum::<Work>());
            launches.push(LaunchCost {
                launch,
                kernel,
                waves: launch.blocks() * u64::from(demand.waves),
                occupancy,
                cycles: work.overlapped(occupancy.waves),
                work,
                footprint: footprint(step, facts.rates.cache_line.into()),
                matrix_seconds: priced.iter().filter_map(|it| it.matrix_seconds(machine)).sum(),
            });
        }
        let kernels: Vec<_> = names.iter().filter_map(|name| KernelCost::new(name, &launches, machine)).collect();
        let work: Work = kernels.iter().map(|kernel| &kernel.work).sum();
        Ok(Self {
            arch,
            cycles: kernels.iter().map(|kernel| kernel.cycles).sum(),
            phases: shares.phases(),
            lines: shares.lines(),
            remedies: shares.remedies(work.issue_cycles.div_ceil(100)),
            launches: launches.iter().map(|launch| launch.cycles).collect(),
            kernels,
            work,
        })
    }

    /// The cost of the kernel of that name, if it is launched.
    pub fn kernel(&self, name: &str) -> Option<&KernelCost> {
        self.kernels.iter().find(|kernel| kernel.resources.name == name)
    }

    /// The work of the phases that `phase`, of the other side, stands for.
    pub(crate) fn work_in(&self, phase: &PhaseCost) -> Work {
        self.phases.iter().filter(|own| phase.covers(own)).map(|own| &own.work).sum()
    }

    /// What the figures take for granted.
    pub(crate) fn assumptions(arch: Arch, machine: &Machine) -> Vec<String> {
        let rates = &arch.facts().rates;
        let basis = if machine.measured { "its device profile" } else { "its data sheet" };
        vec![
            "Nothing was timed. Instructions, bytes, lines and lanes are counted on the emulator; cycles are estimated."
                .into(),
            format!(
                "Matrix instructions take AMD's published cycles. From compilers' cost models, a vector instruction \
                 takes {}, an integer multiplication {}, a transcendental {}, f64 {} and any other {}.",
                rates.vector, rates.multiply, rates.transcendental, rates.double, rates.issue
            ),
            format!(
                "Every access hits the cache, which gives {} bytes a cycle in lines of {}. LDS has 32 banks of 4 \
                 bytes and makes one pass a cycle. {} SIMDs share both.",
                rates.cache_bytes, rates.cache_line, rates.simds_per_cu
            ),
            "Issue cycles add these up. Estimated cycles are those of the busiest unit, plus all others divided by the \
             occupancy. Latency, waits at barriers and launch overhead are left out, and the grid fills the card."
                .into(),
            format!(
                "The roofline is that of the {}, by {basis}. Memory moves each line of a buffer or an image that a \
                 launch reads once, and each that it writes once.",
                machine.name
            ),
        ]
    }
}

impl Priced<'_> {
    fn matrix_seconds(&self, machine: &Machine) -> Option<f64> {
        let operations = Some(self.work.matrix_operations).filter(|&operations| operations > 0)?;
        Some(operations as f64 / machine.matrix(Product::of(&self.profile.site.text)?.input)?)
    }
}

fn demand(code: &Code, kernel: &Kernel, launch: &Launch) -> Demand {
    let signature = code.kernels().iter().find(|signature| signature.name == launch.kernel);
    let threads = launch.threads_per_block() as u32 * signature.map_or(1, |signature| signature.block_x_factor);
    let Kernel { vgprs, sgprs, lds, wave_size, .. } = *kernel;
    Demand { vgprs, sgprs, lds: lds + launch.shared, waves: threads.div_ceil(wave_size), wave_size }
}

fn footprint(step: &Step, line: u64) -> u64 {
    let sets = step.accesses.iter().flatten().flat_map(|accesses| [&accesses.read, &accesses.written]);
    let lines = |set: &ByteSet| set.ranges().iter().map(|run| run.start / line..run.end.div_ceil(line)).collect();
    line * sets.map(lines).map(|lines: ByteSet| lines.len()).sum::<u64>()
}

impl KernelCost {
    fn new(name: &str, launches: &[LaunchCost], machine: &Machine) -> Option<Self> {
        let own = || launches.iter().filter(|it| it.kernel.name == name);
        let costliest = own().max_by_key(|it| it.cycles)?;
        let (work, cycles) = (own().map(|it| &it.work).sum(), own().map(|it| it.cycles).sum());
        let (bytes, matrix_seconds) = (own().map(|it| it.footprint).sum(), own().map(|it| it.matrix_seconds).sum());
        Some(Self {
            resources: costliest.kernel.into(),
            launches: own().count(),
            waves: own().map(|it| it.waves).sum(),
            dynamic_lds: costliest.launch.shared,
            occupancy: costliest.occupancy,
            cycles,
            roofline: machine.place(&work, cycles, bytes, matrix_seconds),
            work,
        })
    }
}
