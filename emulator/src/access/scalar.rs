//! Loads into scalar registers.

use super::{Buffer, Kind, Port, Request, Space, sign_extended};
use crate::fault::Stop;
use crate::wave::Wave;

pub(crate) struct ScalarLoad {
    pub result: u16,
    /// A pointer, or with `buffer` a descriptor.
    pub base: u16,
    pub offset: i64,
    pub offset_register: u16,
    pub size: u32,
    pub signed: bool,
    pub buffer: bool,
}

impl ScalarLoad {
    pub fn execute(&self, wave: &mut Wave, request: &mut Request, port: &mut dyn Port) -> Result<(), Stop> {
        let (words, size) = (self.size.div_ceil(4) as usize, self.size.min(4));
        let (base, limit) =
            if self.buffer { Buffer::extent(wave, self.base) } else { (wave.pair(self.base), u64::MAX) };
        let offset = u64::from(wave.sgpr(self.offset_register)).wrapping_add_signed(self.offset);
        (request.kind, request.space, request.size, request.scalar, request.lanes) =
            (Kind::Load, Space::Global, size, true, 0);
        for word in 0..words {
            let offset = offset.wrapping_add(4 * word as u64);
            // The hardware ignores the low bits of an address that is not aligned.
            (request.addresses[word], request.data[0][word]) = (base.wrapping_add(offset) & !u64::from(size - 1), 0);
            request.lanes |= u64::from(offset.saturating_add(size.into()) <= limit) << word;
        }
        port.transfer(request)?;
        for (register, &loaded) in (self.result..).zip(&request.data[0][..words]) {
            wave.set_sgpr(register, if self.signed { sign_extended(loaded, size) } else { loaded });
        }
        Ok(())
    }
}
