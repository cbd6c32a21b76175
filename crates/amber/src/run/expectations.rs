//! Judges `EXPECT`, with Amber's tolerances.

use super::{MAX_MISMATCHES, Runner};
use crate::layout::{Kind, Layout, Number, Scalar};
use crate::problem::{Problem, Result, Span, quoted};
use crate::script::{Expectation, Measure, Tolerance};
use crate::{Picture, PictureMismatch, rules};
use spirvkit_core::Severity;
use spirvkit_exec::{CompareOp, Encoding, TexelFormat};

/// How many differences a message shows.
const SHOWN: usize = 3;
/// What floats, and the channels of pixels, may be off by unless a script says otherwise.
const OF_FLOATS: Tolerance = Tolerance { amount: 1e-6, is_percent: true };
const OF_CHANNELS: Tolerance = Tolerance { amount: 0.002, is_percent: false };
/// The pixels that are decoded at a time.
const RUN: usize = 16;

impl Tolerance {
    /// The one for a component of an element that has `count`: its own if each has one, or else the first.
    fn among(given: &[Self], component: usize, count: usize) -> Option<Self> {
        given.get(if given.len() == count { component } else { 0 }).copied()
    }

    /// Whether `value` is near enough to `reference`, which is what a percentage is of.
    fn admits(self, value: f64, reference: f64) -> bool {
        let allowed = if self.is_percent { self.amount / 100.0 * reference.abs() } else { self.amount };
        let is_near = reference.is_finite() && (value - reference).abs() <= allowed;
        value == reference || is_near || value.is_nan() && reference.is_nan()
    }
}

/// Whether a `scalar` that is `actual` stands in `relation` to `expected`.
fn holds(scalar: Scalar, actual: Number, relation: CompareOp, expected: Number, tolerance: Option<Tolerance>) -> bool {
    let rounded = scalar.rounded(expected);
    if let Some(tolerance) = tolerance {
        let reference = if scalar.kind == Kind::Float && scalar.bytes == 2 { expected } else { rounded };
        return tolerance.admits(actual.as_float(), reference.as_float());
    }
    let (order, is_equal) = match (actual, rounded) {
        (Number::Integer(actual), Number::Integer(expected)) => (actual.partial_cmp(&expected), actual == expected),
        _ => (
            actual.as_float().partial_cmp(&rounded.as_float()),
            OF_FLOATS.admits(actual.as_float(), rounded.as_float()),
        ),
    };
    match relation {
        CompareOp::Equal => is_equal,
        CompareOp::NotEqual => !is_equal,
        CompareOp::Less => order.is_some_and(|order| order.is_lt()),
        CompareOp::LessOrEqual => order.is_some_and(|order| order.is_le()),
        CompareOp::Greater => order.is_some_and(|order| order.is_gt()),
        _ => order.is_some_and(|order| order.is_ge()),
    }
}

/// Counts differences, and words the first few.
#[derive(Default)]
struct Differences {
    count: u64,
    first: Vec<String>,
}

impl Differences {
    fn add(&mut self, describe: impl FnOnce() -> String) {
        self.count += 1;
        if self.first.len() < SHOWN {
            self.first.push(describe());
        }
    }

    /// What to say if there are any, among a `total` of `things` in the buffer that is called `name`.
    fn message(&self, total: u64, things: &str, name: &str) -> Option<String> {
        let (verb, more) =
            (if self.count == 1 { "differs" } else { "differ" }, if self.count > SHOWN as u64 { "; ..." } else { "" });
        (self.count != 0).then(|| {
            format!("{} of {total} {things} of {} {verb}: {}{more}", self.count, quoted(name), self.first.join("; "))
        })
    }
}

/// A broken expectation, with the pictures of what was expected and the positions of the wrong pixels if it has any.
struct Breach {
    message: String,
    picture: Option<(Picture, Vec<usize>)>,
}

/// A channel of a `format` as a number.
fn channel_value(format: TexelFormat, word: u32) -> f64 {
    match format.encoding() {
        Encoding::Uint => word.into(),
        Encoding::Sint => word.cast_signed().into(),
        _ => f32::from_bits(word).into(),
    }
}

/// Each scalar of two buffers with this `layout`, after its offset.
fn pairs<'a>(
    layout: &'a Layout,
    own: &'a [u8],
    other: &'a [u8],
) -> impl Iterator<Item = (usize, Scalar, [Number; 2])> + 'a {
    let fields = layout.all_fields().take_while(move |field| field.offset < own.len() as u64);
    fields.map(move |it| {
        (it.offset as usize, it.scalar, [own, other].map(|bytes| it.scalar.read(&bytes[it.offset as usize..])))
    })
}

/// The earth mover's distance between the histograms of two images of four bytes a pixel, for the worst channel.
fn histogram_distance(own: &[u8], other: &[u8]) -> f64 {
    let mut surplus = [[0i64; 256]; 4];
    for (position, (&own, &other)) in own.iter().zip(other).enumerate() {
        surplus[position % 4][usize::from(own)] += 1;
        surplus[position % 4][usize::from(other)] -= 1;
    }
    // What must be carried past each bin is the surplus of all the bins up to it.
    let carried =
        |bins: &[i64; 256]| bins.iter().scan(0, |sum, bin| Some(std::mem::replace(sum, *sum + bin).abs())).sum::<i64>();
    surplus.iter().map(carried).max().unwrap_or(0) as f64 / (own.len() / 4).max(1) as f64 / 256.0
}

impl Runner<'_> {
    pub(super) fn expect(&mut self, span: &Span, buffer: usize, expectation: &Expectation) -> Result<()> {
        if self.findings.failed.contains(&span.start) {
            return Ok(());
        }
        let declared = &self.script.buffers[buffer];
        if self.blank.contains(&buffer) {
            let message = format!("nothing has drawn to {} or cleared it", quoted(&declared.name));
            let help = Some("put a `CLEAR` or a `RUN` before this line".to_owned());
            return Err(Problem::new(&rules::COMMAND, span.clone(), message).with_help(help));
        }
        let judged = match *expectation {
            _ if declared.samples > 1 => {
                Err(format!("{} has several samples, so resolve it first", quoted(&declared.name)))
            }
            Expectation::Values { offset, relation, ref tolerances, ref values } => {
                self.judge_values(buffer, offset, relation, tolerances, values)
            }
            Expectation::Colour { position, size, ref channels, ref tolerances } => {
                self.judge_colour(buffer, position, size, channels, tolerances)
            }
            Expectation::Like { other, measure } => self.judge_likeness(buffer, other, measure),
        };
        let help = Some("compare the expectation with the buffer's declaration".to_owned());
        let judged = judged.map_err(|message| Problem::new(&rules::COMMAND, span.clone(), message).with_help(help))?;
        let Some(Breach { message, picture }) = judged else { return Ok(()) };
        self.findings.failed.insert(span.start);
        // Finding a place takes a pass over the text.
        if !self.findings.has_room(Severity::Error) {
            self.findings.report.omitted += 1;
            return Ok(());
        }
        let finding = Problem::new(&rules::EXPECTATION, span.clone(), message).finding(self.text);
        if let Some(((expected, wrong), got)) =
            picture.and_then(|it| Some((it, self.storage[buffer].picture(declared)?)))
        {
            let line = finding.site.as_ref().and_then(|site| site.position).map_or(0, |(line, _)| line);
            self.findings.mismatches.push(PictureMismatch::new(line, expected, got, wrong.into_iter()));
        }
        self.findings.extend([finding]);
        Ok(())
    }

    /// The picture of `buffer`, if it is one and there is room for more.
    fn picture(&self, buffer: usize) -> Option<Picture> {
        let has_room = self.findings.mismatches.len() < MAX_MISMATCHES;
        has_room.then(|| self.storage[buffer].picture(&self.script.buffers[buffer])).flatten()
    }

    fn judge_values(
        &self,
        buffer: usize,
        offset: u64,
        relation: CompareOp,
        tolerances: &[Tolerance],
        values: &[Number],
    ) -> Result<Option<Breach>, String> {
        let (declared, all) = (&self.script.buffers[buffer], &self.storage[buffer].bytes);
        let (layout, name) = (&declared.layout, quoted(&declared.name));
        let size = (values.len().div_ceil(layout.fields.len()) as u64).saturating_mul(layout.stride);
        if !offset.is_multiple_of(layout.stride) {
            return Err(format!(
                "`IDX` counts bytes, and {offset} is within an element of {name}, which takes {}",
                layout.stride
            ));
        } else if offset.saturating_add(size) > all.size() {
            return Err(format!(
                "the expectation goes up to byte {}, but {name} has {}",
                offset.saturating_add(size),
                all.size()
            ));
        }
        let (bytes, mut differences) = (all.range(offset, size).to_vec::<u8>(), Differences::default());
        let wording =
            ["", "less than ", "", "at most ", "more than ", "other than ", "at least ", ""][relation as usize];
        for (index, (field, &expected)) in layout.all_fields().zip(values).enumerate() {
            let (scalar, count) = (field.scalar, layout.fields.len());
            let actual = scalar.read(&bytes[field.offset as usize..]);
            if !holds(scalar, actual, relation, expected, Tolerance::among(tolerances, index % count, count)) {
                let [expected, actual] = [scalar.rounded(expected), actual].map(|number| scalar.show(number));
                differences
                    .add(|| format!("at byte {}: expected {wording}{expected}, got {actual}", offset + field.offset));
            }
        }
        Ok(differences
            .message(values.len() as u64, "values", &declared.name)
            .map(|message| Breach { message, picture: None }))
    }

    fn judge_colour(
        &self,
        buffer: usize,
        [left, top]: [u32; 2],
        [width, height]: [u32; 2],
        channels: &[u8],
        tolerances: &[Tolerance],
    ) -> Result<Option<Breach>, String> {
        let (declared, name) = (&self.script.buffers[buffer], quoted(&self.script.buffers[buffer].name));
        let format = declared.layout.format.filter(|format| format.depth().is_none() && format.stencil().is_none());
        let Some((format, [columns, rows, _])) =
            format.zip(declared.size.or((declared.elements != 0).then_some([1; 3])))
        else {
            return Err(format!("{name} is no image of colours"));
        };
        let (right, bottom) = (u64::from(left) + u64::from(width), u64::from(top) + u64::from(height));
        if right > columns.into() || bottom > rows.into() {
            return Err(format!("pixel ({}, {}) is outside {name}, which is {columns}x{rows}", right - 1, bottom - 1));
        }
        let expected: Vec<f64> = channels.iter().map(|&channel| (f32::from(channel) / 255.0).into()).collect();
        let tolerance = |channel| Tolerance::among(tolerances, channel, channels.len()).unwrap_or(OF_CHANNELS);
        let (compared, stride) = (channels.len().min(format.channel_count()), declared.layout.stride as usize);
        let (mut differences, mut wrong) = (Differences::default(), Vec::new());
        let in_run = if stride == format.bytes() as usize { RUN } else { 1 };
        for y in top..top + height {
            let first = y as usize * columns as usize + left as usize;
            let row = self.storage[buffer]
                .bytes
                .range((first * stride) as u64, u64::from(width) * stride as u64)
                .to_vec::<u8>();
            for (run, texels) in row.chunks(in_run * stride).enumerate() {
                let words = format.read::<RUN>(texels);
                for (lane, pixel) in (0..texels.len() / stride).map(|lane| (lane, words.each_ref().map(|it| it[lane])))
                {
                    let actual = |channel: usize| channel_value(format, pixel[channel]);
                    // As in Amber, a percentage is of the pixel's own value.
                    if (0..compared).all(|channel| tolerance(channel).admits(expected[channel], actual(channel))) {
                        continue;
                    }
                    wrong.push(first + run * in_run + lane);
                    differences.add(|| {
                        let list = |value: &dyn Fn(usize) -> f64| {
                            (0..compared)
                                .map(|it| ((value(it) * 25500.0).round() / 100.0).to_string())
                                .collect::<Vec<_>>()
                                .join(" ")
                        };
                        let x = left as usize + run * in_run + lane;
                        format!("at ({x}, {y}): expected {}, got {}", list(&|it| expected[it]), list(&actual))
                    });
                }
            }
        }
        let Some(message) = differences.message(u64::from(width) * u64::from(height), "pixels", &declared.name) else {
            return Ok(None);
        };
        let mut picture = self.picture(buffer);
        for row in picture
            .iter_mut()
            .flat_map(|it| it.pixels.chunks_mut(columns as usize).take(bottom as usize).skip(top as usize))
        {
            row[left as usize..right as usize]
                .iter_mut()
                .for_each(|pixel| pixel[..channels.len()].copy_from_slice(channels));
        }
        Ok(Some(Breach { message, picture: picture.map(|picture| (picture, wrong)) }))
    }

    fn judge_likeness(&self, buffer: usize, other: usize, measure: Measure) -> Result<Option<Breach>, String> {
        let [declared, model] = [buffer, other].map(|buffer| &self.script.buffers[buffer]);
        let (layout, names) = (&*declared.layout, format!("{} and {}", quoted(&declared.name), quoted(&model.name)));
        if (&layout.fields, layout.stride, declared.samples)
            != (&model.layout.fields, model.layout.stride, model.samples)
        {
            return Err(format!("{names} have different types"));
        } else if declared.elements != model.elements {
            return Err(format!("{names} have {} and {} elements", declared.elements, model.elements));
        }
        let [own, expected] = [buffer, other].map(|buffer| self.storage[buffer].bytes.to_vec::<u8>());
        let count = declared.elements * layout.fields.len() as u64;
        let beyond = |what: &str, value: f64, bound: f64| {
            (value > bound || value.is_nan())
                .then(|| format!("the {what} of {names} is {value:.6}, and the tolerance is {}: ", bound as f32))
        };
        let summary = match measure {
            Measure::Histograms(_) if layout.stride != 4 || layout.fields.len() != 4 => {
                return Err("histograms need a format of four channels with eight bits".to_owned());
            }
            _ if own == expected => None,
            Measure::Bytes => Some(String::new()),
            Measure::RootMeanSquare(bound) => {
                let squares =
                    pairs(layout, &own, &expected).map(|(_, _, [a, b])| (a.as_float() - b.as_float()).powi(2));
                beyond("root mean square difference", (squares.sum::<f64>() / count as f64).sqrt(), bound)
            }
            Measure::Histograms(bound) => {
                beyond("distance between the histograms", histogram_distance(&own, &expected), bound)
            }
        };
        let Some(summary) = summary else { return Ok(None) };
        let (mut differences, mut wrong) = (Differences::default(), Vec::new());
        for (offset, scalar, [actual, model]) in pairs(layout, &own, &expected) {
            if own[offset..offset + scalar.bytes] != expected[offset..offset + scalar.bytes] {
                let element = offset / layout.stride as usize;
                wrong.extend(declared.size.and(Some(element)).filter(|element| wrong.last() != Some(element)));
                let pixel =
                    |[width, ..]: [u32; 3]| format!(" in ({}, {})", element % width as usize, element / width as usize);
                let pixel = || declared.size.map_or(String::new(), pixel);
                differences.add(|| {
                    format!("at byte {offset}{}: expected {}, got {}", pixel(), scalar.show(model), scalar.show(actual))
                });
            }
        }
        let details = differences.message(count, "values", &declared.name);
        let message =
            summary + &details.unwrap_or_else(|| format!("{names} differ only in the padding between their values"));
        let picture = self.picture(other).filter(|_| declared.size == model.size).map(|picture| (picture, wrong));
        Ok(Some(Breach { message, picture }))
    }
}
