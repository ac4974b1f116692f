//! How many kernels are compiled at a time.

use rustix::process::{Resource, getrlimit};

/// Each compilation reserves most of a GiB for its stacks, for each of two sides, and the data needs room as well.
const ADDRESSES_PER_THREAD: u64 = 3 << 30;

/// Under `ulimit -v`, a thread for each core may not fit. Call it before any parallel work.
pub fn fit_address_space() {
    if let Some(cap) = getrlimit(Resource::As).current {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let threads = ((cap / ADDRESSES_PER_THREAD) as usize).clamp(1, cores);
        // If not even these start, the work that needs them says so.
        let _ = rayon::ThreadPoolBuilder::new().num_threads(threads).build_global();
    }
}
