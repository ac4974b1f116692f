//! The options that loosen a comparison.

use splice_device::Element;
use splice_oracle::Tolerance;
use splice_support::{Error, Result, parse_number};

#[derive(Clone, Debug, clap::Args)]
#[command(next_help_heading = "Tolerance (by default none: bit for bit)")]
pub struct Tolerances {
    /// Accept elements that are at most this many steps of their type apart
    #[arg(long, alias = "ulp", value_name = "N", value_parser = parse_number)]
    ulps: Option<u64>,
    /// Accept |actual - expected| <= atol + rtol * |expected|
    #[arg(long, value_name = "X", value_parser = bound)]
    atol: Option<f64>,
    /// The relative part of that bound
    #[arg(long, value_name = "X", value_parser = bound)]
    rtol: Option<f64>,
    /// The type of data that states none: u8 u16 u32 u64 i8 i16 i32 i64 f16 bf16 f32 f64 [default: bytes, which no tolerance applies to]
    #[arg(long = "type", value_name = "TYPE")]
    pub element: Option<Element>,
}

fn bound(text: &str) -> Result<f64> {
    let number = text.trim().parse().ok().filter(|bound: &f64| bound.is_finite() && *bound >= 0.0);
    number.ok_or_else(|| Error::new("a tolerance is a finite number, 0 or more"))
}

impl Tolerances {
    pub fn tolerance(&self) -> Tolerance {
        Tolerance { ulps: self.ulps, absolute: self.atol, relative: self.rtol }
    }
}
