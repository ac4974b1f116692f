//! A short cut for plain loads and stores of LDS, straight between its words and the registers. It serves when nothing
//! watches memory and the host has vector instructions.

use super::{Data, Kind, Lds, Space, Transfer};
use crate::host::{Host, Routine, as_wide, wide};
use crate::rows::{fill, is_uniform};
use crate::wave::{Wave, lanes_of};
use std::ops::Range;

type Local<'a> = (&'a mut Wave, &'a mut Lds);

impl Transfer {
    /// The short cut for this and any other transfer of its instruction.
    #[inline(always)]
    pub fn direct<'a>(&self, host: Host) -> Option<Routine<Local<'a>, Self>> {
        match (self.kind, self.size) {
            _ if self.space != Some(Space::Lds) || self.polls => None,
            (Kind::Load, 4) => host.allow(as_wide!(load::<1>)),
            (Kind::Load, 8) => host.allow(as_wide!(load::<2>)),
            (Kind::Load, 12) => host.allow(as_wide!(load::<3>)),
            (Kind::Load, 16) => host.allow(as_wide!(load::<4>)),
            (Kind::Store, 4) => host.allow(as_wide!(store::<1>)),
            (Kind::Store, 8) => host.allow(as_wide!(store::<2>)),
            (Kind::Store, 12) => host.allow(as_wide!(store::<3>)),
            (Kind::Store, 16) => host.allow(as_wide!(store::<4>)),
            _ => None,
        }
    }
}

#[inline(always)]
fn span(address: u32, words: usize) -> Range<usize> {
    address as usize..address as usize + 4 * words
}

wide! {
    fn load<const WORDS: usize>((wave, lds): &mut Local, transfer: &Transfer) {
        let Data::Registers { first, .. } = transfer.received else { return };
        let bytes: &[u8] = bytemuck::cast_slice(&lds.words);
        let read = |address| bytes.get(span(address, WORDS)).map_or([0; WORDS], bytemuck::pod_read_unaligned);
        for half in 0..wave.halves {
            let addresses = transfer.local_addresses(wave, half);
            // Whole waves often read one address.
            if is_uniform(&addresses) && wave.half_exec(half) == u32::MAX {
                let words = read(addresses[0]);
                (0..WORDS).for_each(|word| fill(wave.row_mut(half, first + word as u16), words[word]));
                continue;
            }
            let mut rows = [[0; 32]; WORDS];
            for (lane, &address) in addresses.iter().enumerate() {
                let words = read(address);
                (0..WORDS).for_each(|word| rows[word][lane] = words[word]);
            }
            for (row, values) in (first..).zip(&rows) {
                wave.write(half, row, values);
            }
        }
    }

    fn store<const WORDS: usize>((wave, lds): &mut Local, transfer: &Transfer) {
        let bytes: &mut [u8] = bytemuck::cast_slice_mut(&mut lds.words);
        for half in 0..wave.halves {
            let addresses = transfer.local_addresses(wave, half);
            for lane in lanes_of(wave.half_exec(half).into()).map(|lane| lane % 32) {
                let words: [u32; WORDS] = std::array::from_fn(|word| wave.row(half, transfer.sent[word])[lane]);
                if let Some(into) = bytes.get_mut(span(addresses[lane], WORDS)) {
                    into.copy_from_slice(bytemuck::bytes_of(&words));
                }
            }
        }
    }
}
