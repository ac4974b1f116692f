//! Text to a checked module, in one pass that resumes at the next statement after a fault.
//!
//! What holds of every module that it gives:
//! - every name is resolved, and declared before its use unless it is a code label;
//! - every instruction has modifiers that go together, and operands that fit its [`Form`](crate::Form) in number,
//!   kind, type and width;
//! - an address that names a variable is in that variable's space;
//! - a call's arguments and results have the sizes of the callee's;
//! - every size is within [`limits`].
//!
//! Whether `.version` and `.target` are recent enough for an instruction is not checked, as it changes no meaning.

mod alias;
mod bind;
mod body;
mod call;
mod constant;
mod cursor;
mod declaration;
mod fit;
mod forms;
mod function;
mod initializer;
mod labels;
pub(crate) mod lex;
mod module;
mod names;
mod operand;
mod registers;
mod video;

use crate::{Body, FuncId, Module, Span, library, limits};
use cursor::Cursor;
use splice_support::{Error, Result, Source, read_within};
use std::path::Path;
use std::sync::Arc;

/// The names, registers or instructions that tables start with room for, so that a small kernel makes none grow.
const SMALL_KERNEL: usize = 48;

/// Boxed, so that the result of every step stays small.
type Parsed<T = ()> = std::result::Result<T, Box<Fault>>;

#[derive(Debug)]
struct Fault {
    at: usize,
    message: String,
    help: Option<String>,
    /// Past a limit: nothing more is read.
    fatal: bool,
}

fn fault<T>(at: usize, message: impl Into<String>) -> Parsed<T> {
    Err(Box::new(Fault { at, message: message.into(), help: None, fatal: false }))
}

fn past_limit<T>(at: usize, what: &str, limit: impl std::fmt::Display) -> Parsed<T> {
    Err(Box::new(Fault { at, message: format!("{what}: the limit is {limit}"), help: None, fatal: true }))
}

struct Parser<'a> {
    cursor: Cursor<'a>,
    module: Module,
    faults: Vec<Fault>,
    forms: forms::Forms,
    names: names::Names<'a>,
    /// The function whose body is being read, and that body so far.
    function: FuncId,
    body: Body,
    labels: labels::Labels<'a>,
    register_ids: registers::RegisterIds,
    /// The operands of the instruction being read.
    operands: operand::Items,
    initializer_bytes: usize,
}

impl Parser<'_> {
    /// Keeps a fault so that reading can go on, or hands it back if it cannot.
    fn report(&mut self, fault: Box<Fault>) -> Parsed {
        if fault.fatal {
            return Err(fault);
        }
        if self.faults.len() == limits::FAULTS {
            return past_limit(fault.at, "too many faults, so the rest is not read", limits::FAULTS);
        }
        self.faults.push(*fault);
        Ok(())
    }

    /// Items parted by commas, at least one.
    fn several<T>(&mut self, mut item: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.cursor.eat(b',') {
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// Reports a fault that leaves the statement around it readable.
    fn complain(&mut self, at: usize, message: impl Into<String>) -> Parsed {
        fault(at, message).or_else(|fault| self.report(fault))
    }
}

impl Module {
    /// Reads a file, in any encoding that [`Source::decode`] takes, and parses it.
    pub fn read(path: &Path) -> Result<Self> {
        let bytes = read_within(path, Source::BYTES)?;
        if library::is_container(&bytes) {
            let error = Error::in_file(path, "is a binary file, not PTX text");
            return Err(error.help("if it is a library, `splice extract` writes the PTX inside it"));
        }
        Self::parse(Source::decode(path, bytes))
    }

    /// Parses and checks. The error lists every fault.
    pub fn parse(source: impl Into<Arc<Source>>) -> Result<Self> {
        let (module, verdict) = Self::parse_valid_part(source);
        verdict.map(|()| module)
    }

    /// The module without its faulty statements, and their faults. It is well formed, so that more can be said
    /// about it, but it does not compute what the text meant.
    pub fn parse_valid_part(source: impl Into<Arc<Source>>) -> (Self, Result<()>) {
        let source: Arc<Source> = source.into();
        let mut parser = Parser {
            cursor: Cursor::new(source.text()),
            module: Self {
                source: source.clone(),
                version: Default::default(),
                target: Default::default(),
                address_size: 64,
                header: Span::default(),
                functions: Vec::new(),
                variables: Vec::new(),
            },
            faults: Vec::new(),
            forms: forms::Forms::of_this_thread(),
            names: names::Names::new(),
            function: FuncId::new(0),
            body: Body::default(),
            labels: Default::default(),
            register_ids: registers::RegisterIds::for_text(source.text().len()),
            operands: Default::default(),
            initializer_bytes: 0,
        };
        let last = parser.whole_module().err();
        parser.faults.sort_by_key(|fault| fault.at);
        let errors =
            parser.faults.into_iter().chain(last.map(|fault| *fault)).map(|Fault { at, message, help, .. }| {
                help.into_iter().fold(source.error(at..at, message), Error::help)
            });
        (parser.module, Error::collect(errors))
    }
}
