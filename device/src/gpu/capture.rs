//! Catches what CUDA's driver prints for a kernel, which would otherwise land among the caller's own output.

use splice_support::{Error, Result};
use std::ffi::{c_int, c_void};
use std::io::{self, Read, Seek, Write};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd};

#[expect(unsafe_code)]
unsafe extern "C" {
    fn dup2(from: c_int, to: c_int) -> c_int;
    fn fflush(stream: *mut c_void) -> c_int;
}

/// Runs `work` with standard output turned into a file, and gives what C code wrote there.
pub(super) fn standard_output<T>(work: impl FnOnce() -> T) -> Result<(T, String)> {
    let capture = || {
        // The lock keeps other threads of this program from printing meanwhile.
        let mut stdout = io::stdout().lock();
        let _ = stdout.flush();
        let (original, mut file) = (stdout.as_fd().try_clone_to_owned()?, tempfile::tempfile()?);
        redirect(&stdout, file.as_fd())?;
        let result = work();
        redirect(&stdout, original.as_fd())?;
        let mut bytes = Vec::new();
        file.rewind().and_then(|()| file.read_to_end(&mut bytes))?;
        io::Result::Ok((result, String::from_utf8_lossy(&bytes).into_owned()))
    };
    capture().map_err(|cause| Error::new(format!("cannot catch what the kernel prints: {cause}")))
}

#[expect(unsafe_code)]
fn redirect(stdout: &io::StdoutLock<'_>, to: BorrowedFd<'_>) -> io::Result<()> {
    // SAFETY: a null stream flushes every C stream, and both descriptors are open.
    let status = unsafe {
        fflush(std::ptr::null_mut());
        dup2(to.as_raw_fd(), stdout.as_raw_fd())
    };
    if status < 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
}
