//! The PTX that writes a recipe's taps in d4r's slot layout.

use super::Window;
use crate::run::CANDIDATE;
use crate::taps::{Kernel, NATIVE_TAP, RegisterAt, Site, Stage, THREAD_IN_BLOCK, Tapper, stores};
use splice_edit::Tap;
use splice_ptx::{Module, Parameter};
use splice_support::{Error, Result};

/// One `[[tap]]`, found on both sides.
pub(super) struct Tapping {
    pub window: Window,
    pub holds: String,
    /// The pointer, as the address of a `ld.param`.
    pointer: String,
    sources: [Origin; 2],
}

enum Origin {
    Ptx(Site),
    /// Native code's `tap` gives this many tiles of a phase.
    Native {
        phase: usize,
        tiles: usize,
    },
}

impl Tapping {
    /// `moved` takes an offset of the control's text to the candidate's. The window's base is left at 0.
    pub fn new(tap: &Tap, [control, candidate]: &[Kernel; 2], moved: impl Fn(usize) -> Option<usize>) -> Result<Self> {
        let blame = |error: Error| match error.diagnostics().last().is_some_and(|last| last.place.is_some()) {
            true => error.related("for this tap", tap.place.clone()),
            false => error.at(tap.place.clone()),
        };
        let phase = tap.phase.map(|number| control.phase(number as usize)).transpose().map_err(blame)?;
        let follow = |site: &Site| candidate.follow(control, site, &moved);
        let found = match phase {
            Some((stage, site)) if tap.registers.is_empty() => of_phase(&stage, site, follow),
            phase => {
                let line = tap.line.or_else(|| Some(phase?.0.items.last()?.line)).unwrap_or(0);
                of_registers(control, &tap.registers, line, follow)
            }
        };
        let (site, theirs, holds) = found.map_err(blame)?;
        let words =
            site.points.iter().flat_map(|point| &point.registers).map(|&it| control.body[it].ty.bytes().div_ceil(4));
        let window = Window { arg: tap.arg.into(), base: 0, registers: words.sum() };
        let unfit =
            || blame(Error::new(format!("`{}` has no aligned 8 bytes of a parameter at {}", control.name(), tap.arg)));
        let pointer = pointer(control, window.arg).ok_or_else(unfit)?;
        Ok(Self { window, holds, pointer, sources: [Origin::Ptx(site), theirs] })
    }
}

/// The control's site, where the candidate has the same values, and what they are in words.
type Found = (Site, Origin, String);

/// `follow` gives what the edit made of a site of the control.
fn of_phase(stage: &Stage, site: Site, follow: impl Fn(&Site) -> Option<Site>) -> Result<Found> {
    let (phase, tiles) = (stage.phase().unwrap_or(0), stage.tiles.len());
    let every_mma = format!("the D of each mma of phase {phase}");
    if let Some(kept) = follow(&site) {
        return Ok((site, Origin::Ptx(kept), every_mma));
    }
    if stage.items.iter().any(|item| item.words() != stage.items[0].words()) {
        return Err(Error::new(format!("the tiles of phase {phase} are not all of one size")));
    }
    let native = Origin::Native { phase, tiles };
    if tiles == site.points.len() {
        return Ok((site, native, every_mma));
    }
    // Native code shows only the end of each chain, so the control must not show more.
    let points = stage.tiles.iter().map(|&item| site.points[item].clone()).collect();
    Ok((Site { points }, native, format!("the tiles of phase {phase}")))
}

fn of_registers(
    control: &Kernel,
    names: &[String],
    line: usize,
    follow: impl Fn(&Site) -> Option<Site>,
) -> Result<Found> {
    let mut site = Site { points: Vec::new() };
    for name in names {
        site.points.extend(control.register(&RegisterAt { name: name.clone(), line }, None)?.1.points);
    }
    let kept =
        follow(&site).ok_or_else(|| Error::new(format!("the cut removes line {line}, or one of these registers")))?;
    Ok((site, Origin::Ptx(kept), format!("{} after line {line}", names.join(", "))))
}

/// The 8 bytes at `arg` in the parameters, as the address of a `ld.param`.
fn pointer(kernel: &Kernel, arg: u64) -> Option<String> {
    let Kernel { module, id, .. } = *kernel;
    let mut parameters = module[id].parameters.iter().zip(module.parameter_layout(id).0);
    let (&parameter, offset) = parameters.rfind(|&(_, offset)| offset <= arg)?;
    let Parameter::Memory(variable) = parameter else { return None };
    let fits = arg.is_multiple_of(8) && arg + 8 <= offset + module.storage(parameter).size();
    fits.then(|| format!("[{}+{}]", module[variable].name, arg - offset))
}

/// Sets `%_slot` to the warp's, `%_lane`, and `%_writes` if the warp has a slot.
fn find_slot() -> String {
    format!(
        "{THREAD_IN_BLOCK}
        .reg .b32 %_slot, %_lane;
        .reg .pred %_writes;
        mov.u32 %_index, %ctaid.z; setp.eq.u32 %_writes, %_index, 0;
        setp.lt.and.u32 %_writes, %_block, {most}, %_writes;
        mov.u32 %_index, %ntid.x; mov.u32 %_size, %ntid.y; mul.lo.u32 %_index, %_index, %_size;
        mov.u32 %_size, %ntid.z; mad.lo.u32 %_size, %_size, %_index, 31; shr.u32 %_size, %_size, 5;
        shr.u32 %_slot, %_thread, 5; mad.lo.u32 %_slot, %_block, %_size, %_slot;
        setp.lt.and.u32 %_writes, %_slot, {most}, %_writes;
        and.b32 %_lane, %_thread, 31;",
        most = Window::MOST_SLOTS
    )
}

/// Moves `address` from the pointer to the lane's registers.
fn find_lane(address: &str, window: &Window) -> String {
    format!(
        "cvta.to.global.u64 {address}, {address}; add.u64 {address}, {address}, {};
        mad.wide.u32 {address}, %_slot, {}, {address}; mad.wide.u32 {address}, %_lane, {}, {address};",
        window.base,
        window.slot(),
        4 * window.registers
    )
}

/// The module of one side, with every tap.
pub(super) fn instrument(kernel: &Kernel, tappings: &[Tapping], side: usize) -> Result<Module> {
    let mut tapper = Tapper::new(kernel);
    let mut native = String::new();
    tapper.start(&find_slot());
    for (index, Tapping { window, pointer, sources, .. }) in tappings.iter().enumerate() {
        let address = format!("%_window{index}");
        tapper.start(&format!(".reg .b64 {address}; ld.param.u64 {address}, {pointer};"));
        match &sources[side] {
            Origin::Ptx(site) => {
                tapper.start(&find_lane(&address, window));
                // The application's pointer promises no more than a word's alignment.
                tapper.tap(site, |words| stores("@%_writes", &address, 0, words, 1));
            }
            Origin::Native { phase, tiles } => {
                // A function cannot see the kernel's parameters, so every thread leaves the pointer in a variable.
                let (variable, words) = (format!("__splice_window{index}"), window.registers as usize / tiles);
                tapper.declare(&format!(".global .align 8 .u64 {variable};"));
                tapper.start(&format!("st.global.u64 [{variable}], {address};"));
                native += &format!(
                    "setp.eq.and.u32 %_mine, %_phase, {phase}, %_writes;
                    setp.lt.and.u32 %_mine, %_tile, {tiles}, %_mine;
                    setp.lt.and.u32 %_mine, %_register, {words}, %_mine;
                    ld.global.u64 %_address, [{variable}];
                    {}
                    mad.lo.u32 %_index, %_tile, {words}, %_register; mad.wide.u32 %_address, %_index, 4, %_address;
                    @%_mine st.global.b32 [%_address], %_word;",
                    find_lane("%_address", window)
                );
            }
        }
    }
    if side == CANDIDATE {
        tapper
            .declare(&format!("{NATIVE_TAP} {} .reg .pred %_mine; .reg .b64 %_address; {native} ret; }}", find_slot()));
    }
    tapper.finish()
}
