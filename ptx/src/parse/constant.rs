//! Constant expressions, with C's operators on 64-bit integers and doubles.

use super::cursor::Cursor;
use super::lex::{self, Literal};
use super::{Parsed, fault, past_limit};
use crate::{Class, Type, limits};

/// With their precedence; an operator comes before any that it starts with.
const OPERATORS: [(&str, u8); 18] = [
    ("||", 1),
    ("&&", 2),
    ("<<", 8),
    (">>", 8),
    ("<=", 7),
    (">=", 7),
    ("==", 6),
    ("!=", 6),
    ("|", 3),
    ("^", 4),
    ("&", 5),
    ("<", 7),
    (">", 7),
    ("+", 9),
    ("-", 9),
    ("*", 10),
    ("/", 10),
    ("%", 10),
];

impl Literal {
    pub const fn signed(value: i64) -> Self {
        Self::Integer { bits: value as u64, unsigned: false }
    }

    /// As written, with no type to convert to.
    pub fn raw_bits(self) -> u64 {
        match self {
            Self::Integer { bits, .. } => bits,
            Self::Single(bits) => bits.into(),
            Self::Double(value) => value.to_bits(),
        }
    }

    /// Its bits as a value of `ty`, if PTX lets it be one.
    #[inline(always)]
    pub fn as_type(self, ty: Type) -> Option<u64> {
        match (self, ty) {
            (Self::Integer { bits, .. }, _) => match ty.class() {
                Class::Predicate => Some((bits != 0).into()),
                Class::Float => None,
                _ => Some(bits & u64::MAX >> 64u32.saturating_sub(ty.bits())),
            },
            (Self::Single(bits), Type::F32 | Type::B32) => Some(bits.into()),
            (Self::Single(bits), Type::F64) => Some(f64::from(f32::from_bits(bits)).to_bits()),
            (Self::Double(value), Type::F32) => Some((value as f32).to_bits().into()),
            (Self::Double(value), Type::F64 | Type::B64) => Some(value.to_bits()),
            _ => None,
        }
    }
}

impl Cursor<'_> {
    #[inline]
    pub fn constant(&mut self) -> Parsed<Literal> {
        self.lone_number().map_or_else(|| self.expression(0), Ok)
    }

    /// Takes what nearly every constant is, and nothing else: a number with no operator.
    #[inline(always)]
    pub fn lone_number(&mut self) -> Option<Literal> {
        let (rest, literal) = self.peek().is_ascii_digit().then(|| lex::number(self.rest()))?.ok()?;
        matches!(rest.first(), Some(b',' | b';' | b']' | b'}')).then(|| {
            self.advance(self.rest().len() - rest.len());
            literal
        })
    }

    #[inline]
    pub fn integer(&mut self) -> Parsed<i64> {
        let at = self.offset();
        match self.constant()? {
            Literal::Integer { bits, .. } => Ok(bits as i64),
            _ => fault(at, "expected an integer, found a floating-point number"),
        }
    }

    /// A plain number, which no operator may follow: a size, a count or a line.
    #[inline]
    pub fn count<T: TryFrom<u64>>(&mut self) -> Parsed<T> {
        let at = self.offset();
        if !self.peek().is_ascii_digit() {
            return self.expected("a whole number");
        }
        match self.number()? {
            Literal::Integer { bits, .. } => T::try_from(bits).or_else(|_| fault(at, format!("{bits} is too large"))),
            _ => fault(at, "expected a whole number"),
        }
    }

    #[inline]
    pub fn number(&mut self) -> Parsed<Literal> {
        self.take(lex::number).map_or_else(|| self.expected("a number of at most 64 bits"), Ok)
    }

    fn check_depth(&self, depth: usize) -> Parsed {
        if depth > limits::NESTING {
            return past_limit(self.offset(), "the expression is nested too deeply", limits::NESTING);
        }
        Ok(())
    }

    fn expression(&mut self, depth: usize) -> Parsed<Literal> {
        self.check_depth(depth)?;
        let first = self.unary(depth)?;
        self.conditional(first, depth)
    }

    fn conditional(&mut self, first: Literal, depth: usize) -> Parsed<Literal> {
        let condition = self.binary(first, 0, depth)?;
        if !self.eat(b'?') {
            return Ok(condition);
        }
        let chosen = self.expression(depth + 1)?;
        self.expect(b':')?;
        let other = self.expression(depth + 1)?;
        Ok(if condition.raw_bits() != 0 { chosen } else { other })
    }

    fn binary(&mut self, mut left: Literal, above: u8, depth: usize) -> Parsed<Literal> {
        while let Some(&(operator, level)) = OPERATORS.iter().find(|it| self.rest().starts_with(it.0.as_bytes()))
            && level > above
        {
            let at = self.offset();
            self.advance(operator.len());
            let first = self.unary(depth + 1)?;
            let right = self.binary(first, level, depth + 1)?;
            left = apply(operator, left, right).or_else(|cause| fault(at, cause))?;
        }
        Ok(left)
    }

    #[inline]
    fn unary(&mut self, depth: usize) -> Parsed<Literal> {
        if self.peek().is_ascii_digit() { self.number() } else { self.prefixed(depth) }
    }

    fn prefixed(&mut self, depth: usize) -> Parsed<Literal> {
        let (at, first) = (self.offset(), self.peek());
        self.check_depth(depth)?;
        if let Some(size) = self.take(lex::warp_size) {
            return Ok(size);
        }
        match first {
            b'.' => return self.number(),
            b'(' | b'+' | b'-' | b'!' | b'~' => self.advance(1),
            _ => return self.expected("a value"),
        }
        let cast = self.directive(|word| (first == b'(' && matches!(word, "s64" | "u64")).then_some(word == "u64"));
        if first == b'(' {
            let inner = cast.is_none().then(|| self.expression(depth + 1)).transpose()?;
            self.expect(b')')?;
            if let Some(inner) = inner {
                return Ok(inner);
            }
        }
        Ok(match (first, self.unary(depth + 1)?) {
            (b'+', value) => value,
            (b'-', Literal::Double(value)) => Literal::Double(-value),
            (b'-', Literal::Integer { bits, unsigned }) => Literal::Integer { bits: bits.wrapping_neg(), unsigned },
            (b'!', Literal::Integer { bits, .. }) => Literal::signed((bits == 0).into()),
            (b'~', Literal::Integer { bits, .. }) => Literal::Integer { bits: !bits, unsigned: true },
            (b'(', Literal::Integer { bits, .. }) => Literal::Integer { bits, unsigned: cast == Some(true) },
            _ => return fault(at, "this operator does not apply to a floating-point constant"),
        })
    }
}

fn apply(operator: &str, left: Literal, right: Literal) -> Result<Literal, &'static str> {
    use std::cmp::Ordering::*;
    let compared = |order| {
        let holds = match operator {
            "<" => order == Some(Less),
            ">" => order == Some(Greater),
            "<=" => matches!(order, Some(Less | Equal)),
            ">=" => matches!(order, Some(Greater | Equal)),
            "==" => order == Some(Equal),
            "!=" => order != Some(Equal),
            _ => return Err("this operator takes integers"),
        };
        Ok(Literal::signed(holds.into()))
    };
    match (left, right) {
        (Literal::Double(a), Literal::Double(b)) => Ok(Literal::Double(match operator {
            "+" => a + b,
            "-" => a - b,
            "*" => a * b,
            "/" => a / b,
            _ => return compared(a.partial_cmp(&b)),
        })),
        (Literal::Integer { bits: a, unsigned: left_unsigned }, Literal::Integer { bits: b, unsigned }) => {
            let either = left_unsigned || unsigned;
            let (bits, unsigned) = match operator {
                "/" | "%" if b == 0 => return Err("division by zero in a constant"),
                "+" => (a.wrapping_add(b), either),
                "-" => (a.wrapping_sub(b), either),
                "*" => (a.wrapping_mul(b), either),
                "/" if either => (a / b, true),
                "/" => ((a as i64).wrapping_div(b as i64) as u64, false),
                "%" => (a % b, false),
                "<<" => (a.wrapping_shl(b as u32), left_unsigned),
                ">>" if left_unsigned => (a.wrapping_shr(b as u32), true),
                ">>" => ((a as i64).wrapping_shr(b as u32) as u64, false),
                "&" => (a & b, true),
                "|" => (a | b, true),
                "^" => (a ^ b, true),
                "&&" => ((a != 0 && b != 0).into(), false),
                "||" => ((a != 0 || b != 0).into(), false),
                _ => return compared(Some(if either { a.cmp(&b) } else { (a as i64).cmp(&(b as i64)) })),
            };
            Ok(Literal::Integer { bits, unsigned })
        }
        _ => Err("an operator takes two integers or two decimal floating-point numbers"),
    }
}
