//! Turns the records that a translated kernel's `printf` and `assert` leave in memory into text.
//!
//! The log is `{u32 used, u32 capacity}` and then records, each `{u32 size, u32 kind}` and items of 8-byte multiples.
//! A string item is `{u32 length, u32 0}` and its bytes; any other item is 8 bytes. A kernel wrote all this,
//! so nothing in it is trusted.

mod format;

use format::printf;

/// The variable that holds the log's address, in code objects that print.
pub(crate) const VARIABLE: &str = "splice.log";
pub(crate) const HEADER: usize = 8;
/// CUDA's default.
pub(crate) const CAPACITY: usize = 1 << 20;
/// The kind of a record that `printf` wrote; any other is an assertion's.
const PRINTF: u32 = 1;

/// The bytes that empty a log in which `used` bytes hold records.
pub(crate) fn empty(used: usize) -> Vec<u8> {
    [0, CAPACITY as u32].into_iter().flat_map(u32::to_le_bytes).chain(std::iter::repeat_n(0, used)).collect()
}

#[derive(Debug, Default, PartialEq)]
pub(crate) struct Log {
    pub printed: String,
    /// The first assertion that failed.
    pub assertion: Option<String>,
}

/// `used` is what the header says, and may exceed the length of `records`.
pub(crate) fn decode(records: &[u8], used: usize) -> Log {
    let mut log = Log::default();
    let mut rest = Items(records);
    while let Some((kind, mut items)) = rest.record() {
        match kind {
            PRINTF => log.printed += &printf(&mut items).unwrap_or_else(|| "[a damaged printf record]\n".into()),
            _ => log.assertion = log.assertion.or_else(|| assertion(&mut items)),
        }
    }
    if used > records.len() {
        log.printed += &format!("[more was printed than the {CAPACITY} bytes that one launch may print]\n");
    }
    log
}

struct Items<'a>(&'a [u8]);

impl Items<'_> {
    fn value(&mut self) -> Option<u64> {
        Some(u64::from_le_bytes(self.0.split_off(..8)?.try_into().ok()?))
    }

    fn string(&mut self) -> Option<String> {
        let length = self.value()? as u32 as usize;
        Some(String::from_utf8_lossy(&self.0.split_off(..length.next_multiple_of(8))?[..length]).into_owned())
    }

    fn record(&mut self) -> Option<(u32, Self)> {
        let header = self.value()?;
        Some(((header >> 32) as u32, Self(self.0.split_off(..(header as u32 as usize).checked_sub(8)?)?)))
    }
}

fn assertion(items: &mut Items<'_>) -> Option<String> {
    let (message, file, function) = (items.string()?, items.string()?, items.string()?);
    let numbers: Vec<u64> = (0..7).map(|_| items.value()).collect::<Option<_>>()?;
    let (line, block, thread) = (numbers[0], &numbers[1..4], &numbers[4..]);
    Some(format!("{file}:{line}: {function}: block {block:?}, thread {thread:?}: assertion `{message}` failed"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn string(text: &str) -> Vec<u8> {
        let mut item = [&(text.len() as u64).to_le_bytes(), text.as_bytes()].concat();
        item.resize(item.len().next_multiple_of(8), 0);
        item
    }

    fn record(format: &str, items: &[u8]) -> Vec<u8> {
        let body = [&string(format), items].concat();
        [&(body.len() as u32 + 8).to_le_bytes()[..], &1u32.to_le_bytes(), &body].concat()
    }

    fn printed(format: &str, values: &[u64]) -> String {
        let record = record(format, bytemuck::cast_slice(values));
        decode(&record, record.len()).printed
    }

    #[test]
    fn integers_print_as_in_c() {
        let minus = u64::from(-42i32 as u32);
        assert_eq!(
            printed("%d|%5d|%-5d|%05d|%+d|%u", &[minus, 7, 7, minus, 7, minus]),
            "-42|    7|7    |-0042|+7|4294967254"
        );
        assert_eq!(printed("%#x %X %#o %.3d %hhd %lld", &[255, 255, 8, 5, 200, u64::MAX]), "0xff FF 010 005 -56 -1");
        assert_eq!(printed("%*d|%c|%p|100%%|%y", &[u64::from(-3i32 as u32), 1, 65, 16]), "1  |A|0x10|100%|%y");
    }

    #[test]
    fn floats_print_as_in_c() {
        let floats = |format, values: &[f64]| printed(format, bytemuck::cast_slice(values));
        assert_eq!(
            floats("%f %.2f %8.3f %e %E", &[1.5, -0.125, 2.0, 12345.678, 0.0]),
            "1.500000 -0.12    2.000 1.234568e+04 0.000000E+00"
        );
        assert_eq!(
            floats("%g %g %g %g %#.3g", &[100000.0, 1e6, 0.0001, 0.000015, 1.0]),
            "100000 1e+06 0.0001 1.5e-05 1.00"
        );
        assert_eq!(
            floats("%a %.1a %05f %F", &[3.0, 1.09375, f64::NEG_INFINITY, f64::NAN]),
            "0x1.8p+1 0x1.2p+0  -inf NAN"
        );
    }

    #[test]
    fn strings_damage_and_overflow() {
        let whole = record("[%-4.2s]", &string("abc"));
        assert_eq!(decode(&whole, whole.len()).printed, "[ab  ]");
        assert!(printed("%d", &[]).contains("damaged"));
        assert!(decode(&whole[..20], whole.len()).printed.contains("more was printed"));
    }
}
