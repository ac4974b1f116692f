//! Executes one instruction's action on one wave.

use crate::access::{Port, Request, Spaces, Transfer};
use crate::fault::Stop;
use crate::host::{Host, as_wide, wide};
use crate::matrix::Workspace;
use crate::program::{Action, Barrier, Condition, Instruction, Program};
use crate::wave::{Wave, sgpr};
use crate::{FaultKind, MatrixModel};
use std::sync::atomic::{Ordering, fence};

/// Where a wave goes after an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Flow {
    Next,
    To(usize),
    End,
    Sleep,
    /// It has read something that it may be waiting for.
    Poll,
    Barrier(Barrier),
}

/// One host thread's means of executing a program.
pub(crate) struct Executor<'a> {
    pub program: &'a Program,
    host: Host,
    request: Box<Request>,
    model: MatrixModel,
    /// Made by the first matrix instruction.
    workspace: Option<Box<Workspace>>,
}

/// All that a transfer works on, as the one argument that a [`Routine`](crate::host::Routine) may change.
struct Moving<'a> {
    wave: &'a mut Wave,
    request: &'a mut Request,
    port: &'a mut dyn Port,
    done: Result<(), Stop>,
}

#[inline(always)]
fn transfer(moving: &mut Moving, transfer: &Transfer) {
    moving.done = transfer.execute(moving.wave, moving.request, moving.port);
}

wide! {
    fn transfer_wide(moving: &mut Moving, one: &Transfer) {
        transfer(moving, one);
    }
}

impl<'a> Executor<'a> {
    pub fn new(program: &'a Program, host: Host, model: MatrixModel) -> Self {
        Self { program, host, request: Request::new(), model, workspace: None }
    }

    /// Runs from the instruction `next` up to one that does not simply go on, and leaves `next` at that one.
    pub fn run_straight(&mut self, next: &mut usize, wave: &mut Wave, spaces: &mut Spaces) -> Result<Flow, Stop> {
        let (program, mut first) = (self.program, *next);
        loop {
            let Instruction { first_step, next_action, steps_end, .. } = program.instructions[first];
            crate::step::run(&program.steps[first_step as usize..steps_end as usize], wave);
            let last = next_action as usize;
            match &program.instructions[last].action {
                Action::Transfers(transfers) if let Some(routine) = transfers[0].direct(self.host) => {
                    let mut local = (&mut *wave, &mut *spaces.lds);
                    transfers.iter().for_each(|one| routine.call(&mut local, one));
                }
                _ => match self.act(last, wave, spaces) {
                    Ok(Flow::Next) => {}
                    other => {
                        *next = last;
                        return other;
                    }
                },
            }
            first = last + 1;
        }
    }

    /// One whole instruction.
    #[inline]
    pub fn execute(&mut self, index: usize, wave: &mut Wave, port: &mut dyn Port) -> Result<Flow, Stop> {
        crate::step::run(self.program.steps(index..index + 1), wave);
        self.act(index, wave, port)
    }

    /// The instruction's steps must have run.
    #[inline(always)]
    fn act(&mut self, index: usize, wave: &mut Wave, port: &mut dyn Port) -> Result<Flow, Stop> {
        match &self.program.instructions[index].action {
            Action::Nothing => {}
            Action::Branch { condition, target } => {
                let taken = match *condition {
                    Condition::Always => true,
                    Condition::Scc(set) => (wave.sgpr(sgpr::SCC) != 0) == set,
                    Condition::AnyLane(mask, any) => (wave.mask(mask) != 0) == any,
                };
                return Ok(if taken { Flow::To(*target as usize) } else { Flow::Next });
            }
            Action::Transfers(transfers) => {
                for one in transfers {
                    let mut moving = Moving { wave, request: &mut self.request, port, done: Ok(()) };
                    self.host.choose(Some(as_wide!(transfer_wide)), transfer).call(&mut moving, one);
                    moving.done?;
                }
                return Ok(if transfers[0].polls { Flow::Poll } else { Flow::Next });
            }
            Action::Matrix(product) => {
                product.execute(wave, self.workspace.get_or_insert_with(|| Workspace::new(self.model)))?
            }
            rare => return self.act_rarely(rare, wave, port),
        }
        Ok(Flow::Next)
    }

    #[inline(never)]
    fn act_rarely(&mut self, action: &Action, wave: &mut Wave, port: &mut dyn Port) -> Result<Flow, Stop> {
        match *action {
            Action::Jump(register) => {
                let address = wave.pair(register);
                let nowhere = || {
                    Stop::fault(FaultKind::BadAddress, format!("a jump to {address:#x}, where no instruction starts"))
                };
                return self
                    .program
                    .index_of(address.wrapping_sub(wave.pair(sgpr::CODE_BASE)))
                    .map(Flow::To)
                    .ok_or_else(nowhere);
            }
            Action::End => return Ok(Flow::End),
            Action::Sleep => return Ok(Flow::Sleep),
            Action::Barrier(barrier) => return Ok(Flow::Barrier(barrier)),
            Action::Trap => return Err(Stop::fault(FaultKind::Trap, "the kernel trapped")),
            Action::Outside => return Err(Stop::fault(FaultKind::BadAddress, "the wave ran out of its code")),
            Action::Unsupported(ref what) => return Err(Stop::unsupported(what)),
            Action::Fence => fence(Ordering::SeqCst),
            Action::ScalarLoad(ref load) => load.execute(wave, &mut self.request, port)?,
            Action::Image(ref access) => access.execute(wave, &mut self.request, port)?,
            Action::Nothing | Action::Branch { .. } | Action::Transfers(_) | Action::Matrix(_) => {}
        }
        Ok(Flow::Next)
    }
}
