//! All output: text or JSON on standard output; errors, warnings and progress on standard error.

use crate::last_resort;
use indicatif::ProgressBar;
use splice_support::{Error, Progress, Result};
use std::fmt::Display;
use std::io::Write;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

/// How a command ends. With several inputs the greatest wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    Holds,
    Void,
    Differs,
    BadInput,
}

impl Status {
    pub fn code(self) -> u8 {
        match self {
            Self::Holds => 0,
            Self::Differs => 1,
            Self::BadInput => 2,
            Self::Void => 3,
        }
    }
}

pub struct Console {
    json: bool,
    spinner: OnceLock<ProgressBar>,
    closed: AtomicBool,
}

impl Console {
    pub fn new(json: bool) -> Self {
        if std::env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty()) {
            console::set_colors_enabled(false);
            console::set_colors_enabled_stderr(false);
        }
        Self { json, spinner: OnceLock::new(), closed: AtomicBool::new(false) }
    }

    /// Whether the reader of standard output has gone.
    pub fn is_closed(&self) -> bool {
        self.closed.load(Ordering::Relaxed)
    }

    /// Whether `--json` was given, for a command whose JSON is too large to build in vain.
    pub fn wants_json(&self) -> bool {
        self.json
    }

    /// Prints one input's result: `json` under `--json`, else `text`.
    pub fn report<T: Display>(&self, json: serde_json::Value, text: impl FnOnce() -> T) {
        if self.json { self.print(json) } else { self.print(text().to_string().trim_end()) }
    }

    /// Prints text that `--json` leaves out.
    pub fn say(&self, text: impl Display) {
        if !self.json {
            self.print(text);
        }
    }

    pub fn warn(&self, text: impl Display) {
        self.complain(console::style("warning").yellow(), text);
    }

    /// Prints a fault for a command that gives its own JSON.
    pub fn error(&self, text: impl Display) {
        self.complain(console::style("error").red(), text);
    }

    pub fn fail(&self, error: &Error) -> Status {
        error.diagnostics().iter().for_each(|diagnostic| self.error(diagnostic));
        self.failed(error)
    }

    /// Gives the JSON of a fault that has been printed as text.
    pub fn failed(&self, message: impl Display) -> Status {
        if self.json {
            self.print(serde_json::json!({ "verdict": "error", "message": message.to_string() }));
        }
        Status::BadInput
    }

    /// Runs `work` on every input, whether or not an earlier one failed.
    pub fn each<T>(&self, inputs: impl IntoIterator<Item = T>, mut work: impl FnMut(T) -> Result<Status>) -> Status {
        let status = |input| last_resort::catch(|| work(input)).unwrap_or_else(|error| self.fail(&error));
        inputs.into_iter().map(status).max().unwrap_or(Status::Holds)
    }

    /// A message may quote a file, whose control characters must not reach the terminal.
    fn complain(&self, kind: console::StyledObject<&str>, text: impl Display) {
        self.pause();
        let text = text.to_string().replace(|letter: char| letter.is_control() && letter != '\n', " ");
        let _ = writeln!(std::io::stderr(), "{}: {text}", kind.for_stderr().bold());
    }

    /// A reader that has closed the pipe wants no more, and the exit status still tells the result.
    fn print(&self, text: impl Display) {
        self.pause();
        match writeln!(std::io::stdout(), "{text}") {
            Ok(()) => {}
            Err(cause) if cause.kind() == std::io::ErrorKind::BrokenPipe => self.closed.store(true, Ordering::Relaxed),
            Err(cause) => {
                self.error(format_args!("cannot write to standard output: {cause}"));
                std::process::exit(Status::BadInput.code().into());
            }
        }
    }

    fn pause(&self) {
        if let Some(spinner) = self.spinner.get() {
            spinner.disable_steady_tick();
            spinner.finish_and_clear();
        }
    }
}

impl Progress for Console {
    fn step(&self, what: &str) {
        let spinner = self.spinner.get_or_init(ProgressBar::new_spinner);
        if !spinner.is_hidden() {
            spinner.reset();
            spinner.set_message(what.to_owned());
            spinner.enable_steady_tick(Duration::from_millis(100));
        }
    }
}
