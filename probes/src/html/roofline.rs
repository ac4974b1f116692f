//! The roofline, on logarithmic axes.

use super::{Text, panel};
use crate::tables::rounded;
use crate::{Assessment, KernelCost, Pace};
use std::fmt::{self, Formatter};

/// The edges of the plot, inside a picture of 525 by 244 that also holds its labels.
const LEFT: f64 = 44.0;
const RIGHT: f64 = 505.0;
const TOP: f64 = 18.0;
const BOTTOM: f64 = 212.0;
const TERA: f64 = 1e12;

/// One side's kernel, on the plot.
struct Point<'a> {
    side: usize,
    kernel: &'a KernelCost,
    intensity: f64,
    /// In Tops/s.
    reached: f64,
}

/// Maps whole powers of ten to a stretch of the picture.
struct Axis {
    powers: [i32; 2],
    pixels: [f64; 2],
}

impl Axis {
    fn around(values: impl Iterator<Item = f64> + Clone, pixels: [f64; 2]) -> Self {
        let (least, most) = (values.clone().fold(f64::MAX, f64::min), values.fold(f64::MIN, f64::max));
        Self { powers: [(least / 3.0).log10().floor() as i32, (most * 1.5).log10().ceil() as i32], pixels }
    }

    fn at(&self, value: f64) -> f64 {
        let [low, high] = self.powers.map(f64::from);
        self.pixels[0] + (self.pixels[1] - self.pixels[0]) * (value.log10() - low) / (high - low)
    }

    fn ticks(&self) -> impl Iterator<Item = f64> {
        (self.powers[0]..=self.powers[1]).map(|power| 1.0 / 10f64.powi(-power))
    }
}

pub(super) fn write(f: &mut Formatter<'_>, assessment: &Assessment) -> fmt::Result {
    let kernels =
        assessment.estimates.iter().enumerate().flat_map(|(side, it)| it.kernels.iter().map(move |it| (side, it)));
    let points: Vec<_> = kernels
        .filter(|(_, kernel)| kernel.roofline.operations > 0)
        .filter_map(|(side, kernel)| {
            Some(Point { side, kernel, intensity: kernel.roofline.intensity?, reached: kernel.roofline.reached / TERA })
        })
        .collect();
    let Some((machine, main)) =
        assessment.machine.as_ref().zip(points.iter().max_by_key(|it| it.kernel.roofline.operations))
    else {
        return Ok(());
    };
    let bandwidth = machine.bytes / TERA;
    let mut roofs = vec![("vector", machine.vector_operations / TERA)];
    roofs.extend(
        (main.kernel.work.matrix_operations > 0).then_some(("with matrix work", main.kernel.roofline.peak / TERA)),
    );
    let ridges = roofs.iter().map(|roof| roof.1 / bandwidth);
    let x = Axis::around(points.iter().map(|it| it.intensity).chain(ridges.map(|ridge| 3.0 * ridge)), [LEFT, RIGHT]);
    let y = Axis::around(points.iter().map(|it| it.reached).chain(roofs.iter().map(|roof| roof.1)), [BOTTOM, TOP]);

    panel(f, &format!("Roofline, estimated for the {}", machine.name), |f| {
        writeln!(f, "<svg class=\"plot\" viewBox=\"0 0 525 244\"><text x=\"0\" y=\"8\">Tops/s</text>")?;
        rules(f, &x, &y)?;
        let memory = format!("operations for each byte of memory, at {:.0} GB/s", machine.bytes / 1e9);
        writeln!(f, "<text class=\"middle\" x=\"275\" y=\"241\">{memory}</text>")?;
        let start = 10f64.powi(x.powers[0]).max(10f64.powi(y.powers[0]) / bandwidth);
        for (name, peak) in &roofs {
            let (x0, y0, ridge, top) = (x.at(start), y.at(start * bandwidth), x.at(peak / bandwidth), y.at(*peak));
            writeln!(f, "<path class=\"line\" d=\"M{x0:.1} {y0:.1}L{ridge:.1} {top:.1}H{RIGHT}\"/>")?;
            writeln!(f, "<text class=\"end\" x=\"501\" y=\"{:.1}\">{name}, {}</text>", top - 5.0, rounded(*peak))?;
        }
        let pace = assessment.speed.as_ref().map_or(Pace::Faster, |speed| speed.verdict).name();
        for &Point { side, kernel, intensity, reached } in &points {
            let (class, radius) =
                if assessment.side(side) == "control" { ("control", 7.0) } else { ("candidate", 4.5) };
            let name = format!("{} {}", assessment.side(side), kernel.resources.name);
            writeln!(
                f,
                "<circle class=\"{class} {pace}\" cx=\"{:.1}\" cy=\"{:.1}\" r=\"{radius}\">\
                 <title>{}: {} Tops/s</title></circle>",
                x.at(intensity),
                y.at(reached),
                Text(name.trim()),
                rounded(reached),
            )?;
        }
        f.write_str("</svg>")?;
        if assessment.estimates.len() == 2 {
            write!(f, "<div class=keys><span><i></i>control</span><span class={pace}><i></i>candidate</span></div>")?;
        }
        Ok(())
    })
}

/// A line and a label at each power of ten.
fn rules(f: &mut Formatter<'_>, x: &Axis, y: &Axis) -> fmt::Result {
    for tick in x.ticks() {
        let at = x.at(tick);
        writeln!(
            f,
            "<path class=\"rule\" d=\"M{at:.1} {TOP}V{BOTTOM}\"/>\
             <text class=\"middle\" x=\"{at:.1}\" y=\"226\">{tick}</text>"
        )?;
    }
    for tick in y.ticks() {
        let at = y.at(tick);
        writeln!(
            f,
            "<path class=\"rule\" d=\"M{LEFT} {at:.1}H{RIGHT}\"/>\
             <text class=\"end\" x=\"38\" y=\"{:.1}\">{tick}</text>",
            at + 4.0
        )?;
    }
    Ok(())
}
