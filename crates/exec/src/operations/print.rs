//! The text and the counts that a run produces: traces, profiles and `DebugPrintf`.

use super::Operation;
use crate::batch::Register;
use crate::machine::{Machine, Step};
use crate::monitor::Monitor;
use crate::profile::Counter;
use crate::shown::Shown;
use spirvkit_core::arithmetic::Format;

impl Shown {
    /// Takes the registers of one such scalar from the front of `rest`.
    pub(super) fn take<'a>(self, rest: &mut &'a [Register]) -> &'a [Register] {
        rest.split_off(..self.format.width().div_ceil(32) as usize).expect("lowering gives each scalar its words")
    }
}

/// Adds the active lanes to the counter of a profile that has this number.
pub(crate) struct Count(pub usize);

impl Operation for Count {
    fn run(&self, machine: &Machine<'_>, _: &Step) {
        let mut lanes = 0;
        for group in (0..machine.shape.groups).map(|group| machine.shape.lanes_of_group(group)) {
            let size = machine.shape.subgroup_size;
            let subgroups = group.clone().step_by(size).map(|first| first..group.end.min(first + size));
            lanes +=
                subgroups.filter(|it| machine.active.has_any_of(it.clone())).map(|it| it.len() as u64).sum::<u64>();
        }
        let counter = &machine.counters[self.0];
        counter.set(counter.get().plus(Counter { invocations: machine.active.count() as u64, lanes }));
    }
}

/// A part of a line of a trace.
#[derive(Clone, Debug)]
pub(crate) enum Piece {
    Text(String),
    /// These scalars, in brackets if there are several.
    Value(Vec<Shown>),
    /// The first text if a Boolean is false, and the second if it is true.
    Choice([&'static str; 2]),
}

/// Reports a line. The first input is true in the lane to trace, and the others are the words of the pieces.
pub(crate) struct Trace {
    pub pieces: Vec<Piece>,
    pub is_checked: bool,
}

impl Trace {
    /// The most scalars of one value that a line shows.
    const LONGEST: usize = 64;

    fn report(&self, machine: &Machine<'_>, step: &Step, monitor: Option<&Monitor<'_>>) {
        let Some(lane) = machine.registers.split(step.inputs[0], 0, &machine.active)[1].first() else { return };
        let mut rest = &step.inputs[1..];
        let mut next = |shown: Shown| {
            let words = shown.take(&mut rest);
            let is_defined = monitor.is_none_or(|monitor| monitor.origins.wide(words).get(lane) == 0);
            is_defined.then(|| machine.registers.wide(words).get(lane))
        };
        let mut line = String::new();
        for piece in &self.pieces {
            match piece {
                Piece::Text(text) => line += text,
                Piece::Choice(texts) => {
                    let truth = next(Shown { format: Format::Bool, is_signed: false });
                    line += truth.map_or("branch on an undefined value", |truth| texts[usize::from(truth != 0)]);
                }
                Piece::Value(scalars) => {
                    let text = |&shown: &Shown| next(shown).map_or_else(|| "undefined".into(), |bits| shown.text(bits));
                    let mut texts: Vec<String> = scalars.iter().map(text).collect();
                    if texts.len() > Self::LONGEST {
                        texts.splice(Self::LONGEST.., [format!("{} more", scalars.len() - Self::LONGEST)]);
                    }
                    line += &if texts.len() == 1 { texts.concat() } else { format!("[{}]", texts.join(", ")) };
                }
            }
        }
        machine.spend(LINE_COST + 4 * step.inputs.len() as u64);
        machine.observer.trace(machine.site(step.site).place, &line);
    }
}

impl Operation for Trace {
    fn run(&self, machine: &Machine<'_>, step: &Step) {
        if !self.is_checked {
            self.report(machine, step, None);
        }
    }

    fn check(&self, machine: &Machine<'_>, step: &Step, monitor: &mut Monitor<'_>) {
        self.report(machine, step, Some(monitor));
    }
}

/// One `%` conversion of a format string.
#[derive(Clone, Copy, Default)]
struct Conversion {
    is_left: bool,
    pads_with_zeros: bool,
    shows_plus: bool,
    width: usize,
    precision: Option<usize>,
    letter: char,
}

impl Conversion {
    /// Widths and precisions are cut to this, so that a message stays small.
    const LONGEST: usize = 100;

    /// Reads one from just after its `%`. The vector size and the `l` add nothing to the operand's own type.
    fn parse(text: &mut &str) -> Option<Self> {
        let mut take = |wanted: &str| {
            let taken;
            (taken, *text) = text.split_at(text.find(|c| !wanted.contains(c)).unwrap_or(text.len()));
            taken
        };
        let number = |digits: &str| digits.parse().map_or(0, |number: usize| number.min(Self::LONGEST));
        let (flags, width, point, precision) = (take("-+0"), take("0123456789"), take("."), take("0123456789"));
        take("v234l");
        let letter = text.chars().next().filter(|&letter| "diuoxXpfFeEgGaA".contains(letter))?;
        *text = &text[1..];
        let [is_left, pads_with_zeros, shows_plus] = ['-', '0', '+'].map(|flag| flags.contains(flag));
        let precision = (!point.is_empty()).then(|| number(precision));
        Some(Self { is_left, pads_with_zeros, shows_plus, width: number(width), precision, letter })
    }

    fn text(self, Shown { format, .. }: Shown, bits: u64) -> String {
        let (value, precision) = (format.float_value(bits), self.precision.unwrap_or(6));
        let text = match self.letter.to_ascii_lowercase() {
            'd' | 'i' if format != Format::Bool => format.signed_value(bits).to_string(),
            'd' | 'i' | 'u' => bits.to_string(),
            'o' => format!("{bits:o}"),
            'x' => format!("{bits:x}"),
            'p' => format!("{bits:#x}"),
            _ if !value.is_finite() => value.to_string().to_lowercase(),
            'f' => format!("{value:.precision$}"),
            'e' => scientific(value, precision, false).0,
            'g' => general(value, precision.max(1)),
            _ => hexadecimal(value),
        };
        let text = if self.letter.is_ascii_uppercase() { text.to_uppercase() } else { text };
        let (sign, digits) =
            text.strip_prefix('-').map_or((if self.shows_plus { "+" } else { "" }, &*text), |it| ("-", it));
        let (width, rest) = (self.width, self.width.saturating_sub(sign.len()));
        match (self.is_left, self.pads_with_zeros) {
            (true, _) => format!("{sign}{digits:<rest$}"),
            (_, true) => format!("{sign}{digits:0>rest$}"),
            _ => format!("{:>width$}", format!("{sign}{digits}")),
        }
    }
}

fn without_trailing_zeros(digits: &str) -> &str {
    if digits.contains('.') { digits.trim_end_matches('0').trim_end_matches('.') } else { digits }
}

/// C's `%e`, and the exponent in it.
fn scientific(value: f64, precision: usize, trims: bool) -> (String, i32) {
    let text = format!("{value:.precision$e}");
    let (digits, exponent) = text.split_once('e').unwrap_or((&text, "0"));
    let (digits, exponent) =
        (if trims { without_trailing_zeros(digits) } else { digits }, exponent.parse().unwrap_or(0));
    (format!("{digits}e{exponent:+03}"), exponent)
}

/// C's `%g`.
fn general(value: f64, digits: usize) -> String {
    match scientific(value, digits - 1, true) {
        (_, exponent) if (-4..digits as i32).contains(&exponent) => {
            without_trailing_zeros(&format!("{value:.*}", (digits as i32 - 1 - exponent) as usize)).to_owned()
        }
        (text, _) => text,
    }
}

/// C's `%a`.
fn hexadecimal(value: f64) -> String {
    let (sign, bits) = (if value.is_sign_negative() { "-" } else { "" }, value.abs().to_bits());
    let digits = format!("{}.{:013x}", u8::from(value.is_normal()), bits & ((1 << 52) - 1));
    let exponent = if value == 0.0 { 0 } else { (bits >> 52).max(1) as i64 - 1023 };
    format!("{sign}0x{}p{exponent:+}", without_trailing_zeros(&digits))
}

/// What a line of text counts for against the limit on steps, besides one for each byte.
const LINE_COST: u64 = 200;

/// Prints a message for each active lane. Its inputs are the scalars of the operands.
pub(crate) struct Printf {
    /// Each conversion with the text before it and the scalars of its operand.
    pieces: Vec<(String, Conversion, Vec<Shown>)>,
    end: String,
}

impl Printf {
    /// There is none if `format` does not have one known conversion for each of `operands`.
    pub(crate) fn new(mut format: &str, operands: Vec<Vec<Shown>>) -> Option<Self> {
        let (mut pieces, mut text, mut operands) = (Vec::new(), String::new(), operands.into_iter());
        while let Some((before, after)) = format.split_once('%') {
            (text, format) = (text + before, after);
            match after.strip_prefix('%') {
                Some(after) => (text, format) = (text + "%", after),
                None => pieces.push((std::mem::take(&mut text), Conversion::parse(&mut format)?, operands.next()?)),
            }
        }
        Some(Self { pieces, end: text + format })
    }
}

impl Operation for Printf {
    fn run(&self, machine: &Machine<'_>, step: &Step) {
        for lane in machine.active.lanes() {
            let (mut message, mut rest) = (String::new(), &step.inputs[..]);
            for (before, conversion, scalars) in &self.pieces {
                let text =
                    |&shown: &Shown| conversion.text(shown, machine.registers.wide(shown.take(&mut rest)).get(lane));
                message = message + before + &scalars.iter().map(text).collect::<Vec<_>>().join(", ");
            }
            message += &self.end;
            machine.spend(LINE_COST * (1 + message.matches('\n').count() as u64) + message.len() as u64);
            machine.observer.print(&message);
        }
    }
}
