//! C's `printf` formats.

use super::Items;

/// The greatest width or precision that is honoured, so that a kernel cannot ask for gigabytes of padding.
const WIDEST: usize = 4096;

/// The text of one record: a format, and its arguments. `None` if the record ends too soon.
pub(super) fn printf(items: &mut Items<'_>) -> Option<String> {
    let format = items.string()?;
    let (mut text, mut rest) = (String::new(), format.as_str());
    while let Some((before, after)) = rest.split_once('%') {
        text += before;
        let end = after.find(|c| !"-+ #0123456789.*hlzjtL".contains(c));
        let Some((end, letter)) = end.and_then(|end| Some((end, after[end..].chars().next()?))) else {
            return Some(text + "%" + after);
        };
        match letter {
            '%' => text.push('%'),
            _ if "diuoxXcspfFeEgGaA".contains(letter) => {
                text += &Conversion::parse(&after[..end], items)?.format(letter, items)?;
            }
            _ => text += &format!("%{}{letter}", &after[..end]),
        }
        rest = &after[end + letter.len_utf8()..];
    }
    Some(text + rest)
}

/// What stands between a `%` and its letter.
struct Conversion {
    flags: String,
    width: usize,
    precision: Option<usize>,
    /// Of an integer.
    bits: u32,
}

impl Conversion {
    fn parse(text: &str, items: &mut Items<'_>) -> Option<Self> {
        let (flags, text) = text.split_at(text.find(|c| !"-+ #0".contains(c)).unwrap_or(text.len()));
        let (sizes, length) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
        let (width, precision) = sizes.split_once('.').map_or((sizes, None), |(width, rest)| (width, Some(rest)));
        let mut number = |text: &str| match text {
            "*" => items.value().map(|bits| i64::from(bits as i32)),
            _ => Some(text.parse().unwrap_or(0)),
        };
        let width = number(width)?;
        let precision = precision.map_or(Some(-1), number)?;
        Some(Self {
            flags: format!("{flags}{}", if width < 0 { "-" } else { "" }),
            width: (width.unsigned_abs() as usize).min(WIDEST),
            precision: usize::try_from(precision).ok().map(|precision| precision.min(WIDEST)),
            bits: match length {
                "" => 32,
                "h" => 16,
                "hh" => 8,
                _ => 64,
            },
        })
    }

    fn has(&self, flag: char) -> bool {
        self.flags.contains(flag)
    }

    fn format(&self, letter: char, items: &mut Items<'_>) -> Option<String> {
        let text = match letter.to_ascii_lowercase() {
            's' => {
                let text: String = items.string()?.chars().take(self.precision.unwrap_or(usize::MAX)).collect();
                self.pad("", &text, false)
            }
            'c' => self.pad("", &char::from(items.value()? as u8).to_string(), false),
            'p' => self.pad("0x", &format!("{:x}", items.value()?), true),
            lower @ ('f' | 'e' | 'g' | 'a') => self.float(lower, f64::from_bits(items.value()?)),
            lower => self.integer(lower, items.value()?),
        };
        Some(if letter.is_ascii_uppercase() { text.to_uppercase() } else { text })
    }

    fn sign(&self, negative: bool) -> &'static str {
        let signs = [(negative, "-"), (self.has('+'), "+"), (self.has(' '), " ")];
        signs.into_iter().find(|sign| sign.0).map_or("", |sign| sign.1)
    }

    fn integer(&self, letter: char, bits: u64) -> String {
        let spare = 64 - self.bits;
        let (unsigned, signed) = (bits << spare >> spare, (bits << spare) as i64 >> spare);
        let marked = self.has('#') && unsigned != 0;
        let (prefix, digits) = match letter {
            'u' => ("", unsigned.to_string()),
            'x' => (if marked { "0x" } else { "" }, format!("{unsigned:x}")),
            'o' => ("", format!("{}{unsigned:o}", if marked { "0" } else { "" })),
            _ => (self.sign(signed < 0), signed.unsigned_abs().to_string()),
        };
        let digits = format!("{:0>1$}", if unsigned == 0 { "" } else { &digits }, self.precision.unwrap_or(1));
        self.pad(prefix, &digits, self.precision.is_none())
    }

    fn float(&self, letter: char, value: f64) -> String {
        let (sign, size) = (self.sign(value.is_sign_negative()), value.abs());
        let precision = self.precision.unwrap_or(6);
        match letter {
            _ if !size.is_finite() => self.pad(sign, if size.is_nan() { "nan" } else { "inf" }, false),
            'a' => self.pad(&format!("{sign}0x"), &hexadecimal(size, self.precision), true),
            'f' => self.pad(sign, &self.point(format!("{size:.precision$}")), true),
            'e' => {
                let (digits, exponent) = scientific(size, precision);
                self.pad(sign, &format!("{}e{exponent:+03}", self.point(digits)), true)
            }
            _ => self.pad(sign, &self.general(size, precision.max(1)), true),
        }
    }

    /// `%g`: whichever form is shorter, without trailing zeros.
    fn general(&self, size: f64, significant: usize) -> String {
        let (digits, exponent) = scientific(size, significant - 1);
        let (digits, suffix) = match usize::try_from(significant as i32 - 1 - exponent) {
            Ok(decimals) if exponent >= -4 => (format!("{size:.decimals$}"), String::new()),
            _ => (digits, format!("e{exponent:+03}")),
        };
        let trim = digits.contains('.') && !self.has('#');
        self.point(if trim { digits.trim_end_matches('0').trim_end_matches('.').into() } else { digits }) + &suffix
    }

    fn point(&self, digits: String) -> String {
        if self.has('#') && !digits.contains('.') { digits + "." } else { digits }
    }

    fn pad(&self, prefix: &str, body: &str, zeros_allowed: bool) -> String {
        let missing = self.width.saturating_sub(prefix.len() + body.len());
        if self.has('-') {
            format!("{prefix}{body}{}", " ".repeat(missing))
        } else if self.has('0') && zeros_allowed {
            format!("{prefix}{}{body}", "0".repeat(missing))
        } else {
            format!("{}{prefix}{body}", " ".repeat(missing))
        }
    }
}

fn scientific(size: f64, precision: usize) -> (String, i32) {
    let text = format!("{size:.precision$e}");
    let (digits, exponent) = text.split_once('e').unwrap_or((&text, "0"));
    (digits.to_owned(), exponent.parse().unwrap_or(0))
}

/// `%a`, without its `0x`.
fn hexadecimal(size: f64, precision: Option<usize>) -> String {
    const DIGITS: usize = 13;
    let (biased, fraction) = (size.to_bits() >> 52, size.to_bits() & ((1 << 52) - 1));
    let exponent = if size == 0.0 { 0 } else { biased.max(1) as i64 - 1023 };
    let mut significand = fraction | u64::from(biased != 0) << 52;
    if let Some(kept) = precision.filter(|&kept| kept < DIGITS) {
        let dropped = 4 * (DIGITS - kept);
        significand += (1 << (dropped - 1)) - 1 + (significand >> dropped & 1);
    }
    let digits = format!("{:013x}", significand & ((1 << 52) - 1));
    let digits =
        precision.map_or_else(|| digits.trim_end_matches('0').into(), |kept| format!("{digits:0<kept$.kept$}"));
    format!("{}{}{digits}p{exponent:+}", significand >> 52, if digits.is_empty() { "" } else { "." })
}
