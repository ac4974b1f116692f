//! Checks a stretch of plain arithmetic as a whole, so that it can then run at full speed.

use super::registers::{Watched, slot};
use crate::fault::Stop;
use crate::program::{Action, Program, Register, Role};
use crate::wave::{Wave, row, sgpr};
use crate::{Class, step};

/// A longer stretch is likelier to meet a value in doubt, and then goes an instruction at a time.
const LONGEST: usize = 256;

enum Event {
    Wait,
    /// The first read of these halves of a register.
    Read(Register, u8),
}

/// Instructions that only compute in the active lanes, or wait. None changes EXEC.
#[derive(Default)]
pub(super) struct Stretch {
    /// The instruction after it.
    pub end: usize,
    /// The registers whose earlier values matter, and those that it replaces.
    inputs: Vec<Register>,
    outputs: Vec<Register>,
    /// In order, each with its instruction.
    events: Vec<(u32, Event)>,
}

fn is_plain(program: &Program, index: usize) -> bool {
    let traits = &program.descriptions[index].traits;
    let exec = [sgpr::EXEC, sgpr::EXEC + 1].map(Register::Scalar);
    matches!(program.instructions[index].action, Action::Nothing)
        && !(traits.ignores_exec || traits.shuffles || traits.counted_by != 0)
        && !program
            .uses(index)
            .iter()
            .any(|used| used.indexed || used.role != Role::Read && exec.contains(&used.register))
}

impl Stretch {
    pub fn starting_at(program: &Program, first: usize) -> Self {
        const SLOTS: usize = row::AGPRS as usize + 256;
        let end = first + (first..first + LONGEST).take_while(|&index| is_plain(program, index)).count();
        let mut stretch = Self { end, ..Self::default() };
        let (mut met, mut written, mut halves_read) = ([false; SLOTS], [false; SLOTS], [0; SLOTS]);
        for index in first..end {
            if program.descriptions[index].class == Class::Wait {
                let waits = program.descriptions[index].traits.waits_for != [None; 4];
                stretch.events.extend(waits.then_some((index as u32, Event::Wait)));
            }
            for used in program.uses(index).iter().filter(|used| used.role != Role::Write) {
                let slot = slot(used.register);
                stretch.inputs.extend((!std::mem::replace(&mut met[slot], true)).then_some(used.register));
                if used.role == Role::Read && used.halves & !halves_read[slot] != 0 {
                    halves_read[slot] |= used.halves;
                    stretch.events.push((index as u32, Event::Read(used.register, used.halves)));
                }
            }
            for used in program.uses(index).iter().filter(|used| used.role == Role::Write) {
                met[slot(used.register)] = true;
                stretch
                    .outputs
                    .extend((!std::mem::replace(&mut written[slot(used.register)], true)).then_some(used.register));
            }
        }
        stretch
    }

    /// Runs it and moves `next` past it, unless it uses a value in doubt. On an error, `next` is at fault.
    pub fn run(&self, program: &Program, watched: &mut Watched, next: &mut usize, wave: &mut Wave) -> Result<(), Stop> {
        let doubt = self.inputs.iter().fold(0, |doubt, &register| doubt | watched.registers[slot(register)].doubt);
        if doubt == u64::MAX || doubt & wave.exec() != 0 {
            return Ok(());
        }
        for &(index, ref event) in &self.events {
            match *event {
                Event::Wait => watched.counters.wait(&program.descriptions[index as usize].traits),
                Event::Read(register, halves) if watched.registers[slot(register)].loading & halves != 0 => {
                    watched.check_arrival(register, halves).inspect_err(|_| *next = index as usize)?;
                }
                Event::Read(..) => {}
            }
        }
        step::run(program.steps(*next..self.end), wave);
        let idle = !wave.exec() & wave.all_lanes();
        self.outputs.iter().for_each(|&register| watched.define(register, idle));
        *next = self.end;
        Ok(())
    }
}
