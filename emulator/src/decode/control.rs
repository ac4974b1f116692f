//! Branches, calls, barriers, waits and messages.

use super::builder::{Builder, constant_bits, part};
use super::scalar::register;
use super::syntax::{Place, Syntax};
use super::{Decoded, lacks};
use crate::alu::Type;
use crate::program::{Action, Barrier, Condition, Counter, Role};
use crate::wave::sgpr;

/// Instructions that change only how fast the others run.
const HINTS: [&str; 19] = [
    "s_setprio",
    "s_set_inst_prefetch_distance",
    "s_prefetch_inst",
    "s_prefetch_inst_pc_rel",
    "s_prefetch_data",
    "s_prefetch_data_pc_rel",
    "s_buffer_prefetch_data",
    "s_atc_probe",
    "s_atc_probe_buffer",
    "s_icache_inv",
    "s_dcache_discard",
    "s_dcache_discard_x2",
    "s_incperflevel",
    "s_decperflevel",
    "s_ttracedata",
    "s_ttracedata_imm",
    "s_version",
    "s_wakeup",
    "ds_nop",
];

const FENCES: [&str; 12] = [
    "global_inv",
    "global_wb",
    "global_wbinv",
    "buffer_gl0_inv",
    "buffer_gl1_inv",
    "buffer_inv",
    "buffer_wbl2",
    "s_gl1_inv",
    "s_dcache_inv",
    "s_dcache_inv_vol",
    "s_dcache_wb",
    "s_dcache_wb_vol",
];

/// The trap that `llvm.debugtrap` raises, which goes on when no debugger is attached.
const DEBUG_TRAP: u32 = 3;

pub(super) fn is_wait(name: &str) -> bool {
    name.starts_with("s_wait") || matches!(name, "s_delay_alu" | "s_nop" | "s_clause")
}

impl Builder {
    /// Decodes an instruction if it is of this family. `word` is its first word, and `next` the address after it.
    pub fn control(&mut self, syntax: &Syntax, word: u32, next: u64) -> Option<Decoded<Action>> {
        let (name, immediate) = (syntax.name, word & 0xffff);
        let target = next.wrapping_add_signed(i64::from(word as i16) * 4);
        let barrier =
            |signal, wait| Action::Barrier(Barrier { signal, wait, first_into_scc: name.ends_with("isfirst") });
        let nothing = |done: Decoded<()>| done.map(|()| Action::Nothing);
        Some(match name {
            _ if is_wait(name) => nothing(self.wait(syntax, immediate)),
            _ if HINTS.contains(&name) || FENCES.contains(&name) => {
                syntax.take_all();
                if name.starts_with("global") || name.starts_with("buffer") {
                    self.counted_by(Counter::Load);
                }
                Ok(if HINTS.contains(&name) { Action::Nothing } else { Action::Fence })
            }
            "s_endpgm" | "s_endpgm_saved" => Ok(Action::End),
            "s_code_end" => Ok(Action::Outside),
            "s_trap" if immediate == DEBUG_TRAP => Ok(Action::Nothing),
            "s_trap" | "s_sethalt" | "v_illegal" => Ok(Action::Trap),
            "s_sleep" | "s_sleep_var" => Ok(Action::Sleep),
            "s_barrier" => Ok(barrier(true, true)),
            "s_barrier_wait" if immediate == 0xffff => Ok(barrier(false, true)),
            "s_barrier_signal" | "s_barrier_signal_isfirst" => match syntax.operands.first().map(|id| id.place) {
                Some(Place::Integer(-1)) => {
                    self.note_scalars(sgpr::SCC, name.ends_with("isfirst").into(), Role::Write);
                    Ok(barrier(true, false))
                }
                _ => lacks("named barriers"),
            },
            "s_branch" => Ok(Action::Branch { condition: Condition::Always, target }),
            _ if name.starts_with("s_cbranch_") => self.branch(&name["s_cbranch_".len()..], target),
            "s_getpc_b64" => nothing(self.link(syntax, next)),
            "s_call_b64" => self.link(syntax, next).map(|()| Action::Branch { condition: Condition::Always, target }),
            "s_setpc_b64" | "s_swappc_b64" => self.jump(syntax, next),
            "s_memtime" | "s_memrealtime" => nothing(self.read_clock(syntax, 2)),
            "s_sendmsg" | "s_sendmsg_rtn_b32" | "s_sendmsg_rtn_b64" => match syntax.take("sendmsg") {
                Some("MSG_DEALLOC_VGPRS") => Ok(Action::Nothing),
                Some("MSG_RTN_GET_REALTIME") => nothing(self.read_clock(syntax, 1 + u16::from(name.ends_with("64")))),
                // LLVM asks for the doorbell only in order to abort the queue.
                Some("MSG_RTN_GET_DOORBELL") => Ok(Action::Trap),
                _ => lacks("this message"),
            },
            _ => return None,
        })
    }

    fn wait(&mut self, syntax: &Syntax, immediate: u32) -> Decoded<()> {
        let count = |bits: u32| Some(bits as u8 & 63);
        let named = |name| syntax.number(name).map(|count| count.map(|count| count as u8));
        let (mut load, mut sample, mut lds, mut scalar) = (None, None, None, None);
        match syntax.name {
            "s_wait_idle" => [load, sample, lds, scalar] = [Some(0); 4],
            "s_waitcnt" => (load, lds) = (named("vmcnt")?, named("lgkmcnt")?),
            "s_wait_loadcnt" | "s_waitcnt_vmcnt" => load = count(immediate),
            "s_wait_dscnt" | "s_wait_storecnt_dscnt" | "s_waitcnt_lgkmcnt" => lds = count(immediate),
            "s_wait_loadcnt_dscnt" => (load, lds) = (count(immediate >> 8), count(immediate)),
            "s_wait_samplecnt" => sample = count(immediate),
            "s_wait_kmcnt" => scalar = count(immediate),
            _ => {}
        }
        if syntax.name.starts_with("s_waitcnt") {
            (sample, scalar) = (load, lds);
        }
        self.traits.waits_for = [load, sample, lds, scalar];
        syntax.take_all();
        Ok(())
    }

    /// Says that the instruction's results are not there until this counter has been waited for.
    pub fn counted_by(&mut self, counter: Counter) {
        self.traits.counted_by |= 1 << counter as u8;
    }

    fn branch(&mut self, condition: &str, target: u64) -> Decoded<Action> {
        let condition = match condition {
            "scc0" | "scc1" => Condition::Scc(condition == "scc1"),
            "vccz" | "vccnz" => Condition::AnyLane(sgpr::VCC, condition == "vccnz"),
            "execz" | "execnz" => Condition::AnyLane(sgpr::EXEC, condition == "execnz"),
            _ if condition.starts_with("cdbg") => return Ok(Action::Nothing),
            _ => return lacks("this instruction"),
        };
        match condition {
            Condition::AnyLane(mask, _) => self.note_scalars(mask, self.mask_registers(), Role::Read),
            _ => self.note_scalars(sgpr::SCC, 1, Role::Read),
        };
        Ok(Action::Branch { condition, target })
    }

    /// Puts the address of the next instruction into the first operand.
    fn link(&mut self, syntax: &Syntax, next: u64) -> Decoded<()> {
        let Some(&result) = syntax.operands.first() else { return lacks("these operands") };
        let result = self.sgprs(result, 2, Role::Write)?;
        self.scalar_operation(
            part("s_add_nc_u64")?,
            result,
            &[register(sgpr::CODE_BASE, 2), Place::Integer(next as i64)],
            false,
        )
    }

    fn jump(&mut self, syntax: &Syntax, next: u64) -> Decoded<Action> {
        let target = syntax.operands.last().filter(|target| constant_bits(target.place, Type::U64).is_none());
        let Some(target) = target else { return lacks("these operands") };
        let address = self.scalar_temporary();
        self.scalar_operation(part("s_mov_b64")?, address, &[target.place], false)?;
        if syntax.name == "s_swappc_b64" {
            self.link(syntax, next)?;
        }
        Ok(Action::Jump(address))
    }

    /// The clock advances between straight runs of code, and here, so that no two readings are the same.
    pub fn tick(&mut self) -> Decoded<()> {
        self.scalar_operation(part("s_add_nc_u64")?, sgpr::CLOCK, &[register(sgpr::CLOCK, 2), Place::Integer(1)], false)
    }

    fn read_clock(&mut self, syntax: &Syntax, count: u16) -> Decoded<()> {
        let [result] = syntax.exactly()?;
        let (result, copy) =
            (self.sgprs(result, count, Role::Write)?, if count == 2 { "s_mov_b64" } else { "s_mov_b32" });
        self.counted_by(Counter::Scalar);
        self.tick()?;
        self.scalar_operation(part(copy)?, result, &[register(sgpr::CLOCK, count)], false)
    }
}
