//! Strings and buffers on their way to and from LLVM.

use llvm_sys::prelude::LLVMMemoryBufferRef;
use std::ffi::{CStr, CString, c_char};

pub(crate) const UNNAMED: *const c_char = c"".as_ptr();

pub(crate) fn c_string(text: &str) -> CString {
    CString::new(text.replace('\0', "")).unwrap_or_default()
}

/// Bytes that LLVM holds.
///
/// # Safety
/// Unless `length` is 0, `start` points at that many bytes, which stay as they are for `'a`.
pub(crate) unsafe fn borrowed<'a>(start: *const c_char, length: usize) -> &'a [u8] {
    // SAFETY: as the caller promises.
    if length == 0 { &[] } else { unsafe { std::slice::from_raw_parts(start.cast(), length) } }
}

/// A copy of a string that LLVM has just given.
pub(crate) fn copy(start: *const c_char, length: usize) -> String {
    // SAFETY: LLVM gave the two together, and they are copied at once.
    String::from_utf8_lossy(unsafe { borrowed(start, length) }).into_owned()
}

/// The same for one that ends in NUL.
pub(crate) fn copy_terminated(start: *const c_char) -> String {
    // SAFETY: LLVM gave the string, and it is copied at once.
    unsafe { CStr::from_ptr(start) }.to_string_lossy().trim_end().to_owned()
}

/// Takes over a string that LLVM allocated.
pub(crate) fn take_message(text: *mut c_char) -> String {
    let copy = copy_terminated(text);
    llvm!(LLVMDisposeMessage(text));
    copy
}

/// Takes over a buffer that LLVM allocated.
pub(crate) fn take_buffer(buffer: LLVMMemoryBufferRef) -> Vec<u8> {
    let (start, length) = (llvm!(LLVMGetBufferStart(buffer)), llvm!(LLVMGetBufferSize(buffer)));
    // SAFETY: the buffer is freed only after the copy.
    let bytes = unsafe { borrowed(start, length) }.to_vec();
    llvm!(LLVMDisposeMemoryBuffer(buffer));
    bytes
}
