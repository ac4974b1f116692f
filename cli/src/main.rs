//! The `splice` command: arguments, progress and rendering. No other crate prints.

mod commands;
mod console;
mod evidence;
mod inputs;
mod last_resort;
mod options;
mod render;
mod selection;
mod threads;
mod values;
mod watch;

use crate::console::{Console, Status};
use clap::Parser;
use std::process::ExitCode;

/// Moves NVIDIA PTX kernels to AMD GPUs, and proves that the results stay the same.
#[derive(Parser)]
#[command(name = "splice", version, after_help = AFTER_HELP)]
struct Arguments {
    /// Print one JSON object for each input, one to a line, and nothing else
    #[arg(long, global = true)]
    json: bool,
    #[command(subcommand)]
    command: commands::Command,
}

const AFTER_HELP: &str = "Example:\n  splice apply recipes/swin/stem.toml\n\n\
    Exit status: 0 holds; 1 results differ, or the kernel faulted; 2 bad input or usage; 3 void (nothing was proven).";

fn main() -> ExitCode {
    let status = match Arguments::try_parse() {
        Ok(Arguments { json, command }) => {
            last_resort::install(json);
            threads::fit_address_space();
            let console = Console::new(json);
            console.each([command], |command| command.run(&console))
        }
        Err(usage) => explain(&usage),
    };
    ExitCode::from(status.code())
}

/// Prints the help or the version that was asked for, or what is wrong with the arguments.
fn explain(usage: &clap::Error) -> Status {
    let _ = usage.print();
    if !usage.use_stderr() {
        return Status::Holds;
    }
    let json = std::env::args_os().take_while(|argument| argument != "--").any(|argument| argument == "--json");
    Console::new(json).failed(usage.to_string().trim_start_matches("error: ").trim_end())
}
