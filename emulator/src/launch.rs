//! What to run, and how.

/// One dispatch of a kernel.
#[derive(Clone, Copy, Debug)]
pub struct Launch<'a> {
    pub kernel: &'a str,
    /// In workgroups.
    pub grid: [u32; 3],
    /// In work-items.
    pub block: [u32; 3],
    /// In bytes, on top of the kernel's own LDS.
    pub dynamic_lds: u32,
    /// The explicit arguments, each at its [`Argument::offset`](crate::Argument). Hidden ones are filled in.
    pub arguments: &'a [u8],
}

/// How a matrix instruction sums its products.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum MatrixModel {
    /// Exact products, summed with C in f64 and rounded once.
    #[default]
    Ideal,
    /// In steps that drop low bits, as the cards are reported to.
    Hardware,
}

/// How to run a launch. Start from the default.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// Host threads; 0 takes every core.
    pub threads: usize,
    /// The wave-instructions that may issue without any workgroup finishing, before the kernel counts as hung.
    pub step_budget: u64,
    pub matrix: MatrixModel,
    /// Whether to look for races, undefined values and missing waits too.
    pub sanitize: bool,
    /// The order of workgroups and of their waves: 0 ascends, 1 descends, any other number seeds a shuffle.
    pub order: u64,
    /// Whether to fill in [`Outcome::profile`](crate::Outcome).
    pub profile: bool,
    /// The cache line that the profile counts in, in bytes: a power of two.
    pub cache_line: u32,
    /// The bytes of stack for each lane of a kernel whose own need is not known, as under recursion.
    pub dynamic_stack: u32,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            threads: 0,
            step_budget: 200_000_000,
            matrix: MatrixModel::Ideal,
            sanitize: false,
            order: 0,
            profile: false,
            cache_line: 128,
            dynamic_stack: 16 << 10,
        }
    }
}
