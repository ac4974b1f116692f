//! PTX's tokens, as nom parsers over bytes.

use nom::branch::alt;
use nom::bytes::complete::{tag, tag_no_case, take, take_while, take_while1};
use nom::character::complete::{char, digit0, digit1, hex_digit1, one_of};
use nom::combinator::{opt, recognize};
use nom::sequence::{preceded, terminated};
use nom::{IResult, Parser};

type Lexed<'a, T = &'a [u8]> = IResult<&'a [u8], T, ()>;

/// A constant, before an operand or a variable gives it a type.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Literal {
    Integer {
        bits: u64,
        unsigned: bool,
    },
    /// `0fXXXXXXXX`, whose bits are kept exactly.
    Single(u32),
    Double(f64),
}

const SPACE: u8 = 1;
const WORD: u8 = 2;
const DOT: u8 = 4;

const CLASSES: [u8; 256] = {
    let mut classes = [0; 256];
    let mut byte = 0;
    while byte < 128 {
        classes[byte as usize] = match byte {
            b' ' | b'\t'..=b'\r' => SPACE,
            b'0'..=b'9' | b'a'..=b'z' | b'A'..=b'Z' | b'_' | b'$' => WORD,
            b'.' => DOT,
            _ => 0u8,
        };
        byte += 1u8;
    }
    classes
};

#[inline(always)]
fn is(class: u8, byte: u8) -> bool {
    CLASSES[byte as usize] & class != 0
}

#[inline(always)]
pub fn starts_name(byte: u8) -> bool {
    byte == b'%' || is(WORD, byte) && !byte.is_ascii_digit()
}

fn no_match<'a, T>() -> Lexed<'a, T> {
    Err(nom::Err::Error(()))
}

/// What follows white space and comments. A comment that is never closed is left, to be met as a fault.
#[inline(always)]
pub fn skip_trivia(mut input: &[u8]) -> &[u8] {
    while let [byte, rest @ ..] = input
        && is(SPACE, *byte)
    {
        input = rest;
    }
    if input.first() == Some(&b'/') { skip_comments(input) } else { input }
}

fn skip_comments(mut input: &[u8]) -> &[u8] {
    loop {
        input = match input {
            [byte, rest @ ..] if is(SPACE, *byte) => rest,
            [b'/', b'/', rest @ ..] => &rest[memchr::memchr2(b'\n', b'\r', rest).unwrap_or(rest.len())..],
            [b'/', b'*', rest @ ..] => match memchr::memmem::find(rest, b"*/") {
                Some(end) => &rest[end + 2..],
                None => return input,
            },
            _ => return input,
        }
    }
}

/// One or more bytes of a class. Most of the text passes through here, so it is unrolled.
#[inline(always)]
fn run_of(class: u8, input: &[u8]) -> Lexed<'_> {
    let end = |bytes: &[u8]| bytes.iter().position(|&byte| !is(class, byte));
    let (chunks, tail) = input.as_chunks::<8>();
    let length = chunks.iter().enumerate().find_map(|(index, chunk)| Some(8 * index + end(chunk)?));
    match length.unwrap_or_else(|| 8 * chunks.len() + end(tail).unwrap_or(tail.len())) {
        0 => no_match(),
        length => Ok((&input[length..], &input[..length])),
    }
}

#[inline]
pub fn name(input: &[u8]) -> Lexed<'_> {
    match input {
        [first, rest @ ..] if starts_name(*first) => run_of(WORD, rest).or(Ok((rest, &[]))),
        _ => no_match(),
    }
}

/// The letters of a name such as `%rd12`, packed so that comparing two is one step.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Prefix(u64);

/// `%` and up to eight letters.
#[inline(always)]
pub fn prefix(input: &[u8]) -> Lexed<'_, Prefix> {
    let [b'%', letters @ ..] = input else { return no_match() };
    let (mut rest, mut packed) = (letters, 0);
    while let [letter @ b'a'..=b'z', more @ ..] = rest {
        (rest, packed) = (more, packed << 8 | u64::from(*letter));
    }
    if letters.len() - rest.len() <= size_of::<Prefix>() { Ok((rest, Prefix(packed))) } else { no_match() }
}

/// A name as compilers write registers: `%rd12`.
#[inline(always)]
pub fn numbered_name(input: &[u8]) -> Lexed<'_, (Prefix, u32)> {
    let (rest, prefix) = prefix(input)?;
    short_decimal(rest).map(|(rest, number)| (rest, (prefix, number)))
}

/// `WARP_SZ`, the one name that is a constant.
#[inline]
pub fn warp_size(input: &[u8]) -> Lexed<'_, Literal> {
    match input.strip_prefix(b"WARP_SZ") {
        Some(rest) if rest.first().is_none_or(|&next| !is(WORD, next)) => Ok((rest, Literal::signed(32))),
        _ => no_match(),
    }
}

/// Whether a name comes next that is no constant.
#[inline]
pub fn at_name(input: &[u8]) -> bool {
    input.first().is_some_and(|&first| starts_name(first)) && warp_size(input).is_err()
}

/// `.word`
#[inline]
pub fn directive(input: &[u8]) -> Lexed<'_> {
    input.strip_prefix(b".").map_or_else(no_match, |word| run_of(WORD, word))
}

/// An opcode with its modifiers, or a label's name.
#[inline]
pub fn mnemonic(input: &[u8]) -> Lexed<'_> {
    let mut lexed = run_of(WORD | DOT, input.strip_prefix(b"%").unwrap_or(input))?;
    while let [b':', b':', rest @ ..] = lexed.0 {
        lexed = run_of(WORD | DOT, rest)?;
    }
    Ok(lexed)
}

/// A string on one line. A backslash is an ordinary character, as in the Windows paths of `.file`.
pub fn string(input: &[u8]) -> Lexed<'_> {
    preceded(char('"'), terminated(take_while(|byte| byte != b'"' && byte != b'\n'), char('"'))).parse_complete(input)
}

/// Any token, or else one byte.
pub fn token(input: &[u8]) -> Lexed<'_> {
    alt((mnemonic, string, take_while1(|byte: u8| !byte.is_ascii()), take(1usize))).parse_complete(input)
}

/// Fails on a number that does not fit 64 bits, or that runs into a letter.
#[inline(always)]
pub fn number(input: &[u8]) -> Lexed<'_, Literal> {
    match short_decimal(input) {
        Ok((rest, bits)) => Ok((rest, Literal::Integer { bits: bits.into(), unsigned: false })),
        Err(_) => any_number(input),
    }
}

/// What nearly every number is: up to nine decimal digits, and the whole of its token.
#[inline(always)]
fn short_decimal(input: &[u8]) -> Lexed<'_, u32> {
    let (mut rest, mut value) = (input, 0u32);
    while let [digit @ b'0'..=b'9', more @ ..] = rest {
        (rest, value) = (more, value.wrapping_mul(10).wrapping_add((digit - b'0').into()));
    }
    match input.len() - rest.len() {
        length @ 1..=9 if (length == 1 || input[0] != b'0') && ends_token(rest) => Ok((rest, value)),
        _ => no_match(),
    }
}

fn any_number(input: &[u8]) -> Lexed<'_, Literal> {
    let (rest, literal) = alt((exact_float, decimal_float, any_integer)).parse_complete(input)?;
    if ends_token(rest) { Ok((rest, literal)) } else { no_match() }
}

#[inline(always)]
fn ends_token(rest: &[u8]) -> bool {
    rest.first().is_none_or(|&next| !is(WORD | DOT, next))
}

#[inline]
fn value(digits: &[u8], radix: u32) -> Option<u64> {
    let digit = |byte: &u8| char::from(*byte).to_digit(radix).map(u64::from);
    digits.iter().try_fold(0u64, |value, byte| value.checked_mul(radix.into())?.checked_add(digit(byte)?))
}

#[inline]
fn integer(digits: &[u8], radix: u32) -> Option<Literal> {
    value(digits, radix).map(|bits| Literal::Integer { bits, unsigned: bits > i64::MAX as u64 })
}

fn any_integer(input: &[u8]) -> Lexed<'_, Literal> {
    let digits = alt((
        preceded(tag_no_case("0x"), hex_digit1).map(|digits| (digits, 16)),
        preceded(tag_no_case("0b"), digit1).map(|digits| (digits, 2)),
        digit1.map(|digits: &[u8]| (digits, if digits[0] == b'0' { 8 } else { 10 })),
    ));
    let typed = |((digits, radix), suffix): (_, Option<_>)| match suffix {
        Some(_) => value(digits, radix).map(|bits| Literal::Integer { bits, unsigned: true }),
        None => integer(digits, radix),
    };
    (digits, opt(tag("U"))).map_opt(typed).parse_complete(input)
}

fn exact_float(input: &[u8]) -> Lexed<'_, Literal> {
    let bits = |count: usize| take(count).map_opt(|digits| value(digits, 16));
    match input {
        [b'0', b'f' | b'F', rest @ ..] => bits(8).map(|bits| Literal::Single(bits as u32)).parse_complete(rest),
        [b'0', b'd' | b'D', rest @ ..] => bits(16).map(|it| Literal::Double(f64::from_bits(it))).parse_complete(rest),
        _ => no_match(),
    }
}

fn decimal_float(input: &[u8]) -> Lexed<'_, Literal> {
    let exponent = || (one_of("eE"), opt(one_of("+-")), digit1);
    alt((recognize((digit0, char('.'), digit0, opt(exponent()))), recognize((digit1, exponent()))))
        .map_opt(|text| std::str::from_utf8(text).ok()?.parse().ok().map(Literal::Double))
        .parse_complete(input)
}
