//! Tests of the emulator as a library, on machine code that no translator wrote.

mod assembly;
mod cases;
mod census;
mod encodings;
mod random;
mod refusals;
