//! Finds where two runs first part, by comparing their traces at the instructions that the diff pairs.

use super::pairing::NONE;
use super::render::Printer;
use super::{Diff, Line};
use hashbrown::HashMap;
use spirvkit_compare::{Baseline, Difference, Trace};
use spirvkit_core::printable;
use std::collections::VecDeque;
use std::fmt;

/// The first step of an invocation at which two modules do not do the same. It displays as a few lines.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Parting {
    /// The invocation's global id, or its pixel or vertex.
    pub invocation: [u32; 3],
    /// The position of the instruction in each module.
    pub instructions: [u32; 2],
    /// How often each has run it before.
    pub earlier_runs: usize,
    /// What each computes or stores there, unless it does not get there this time.
    pub values: [Option<String>; 2],
    /// The instruction and its source line in each module.
    texts: [String; 2],
}

impl Diff<'_> {
    /// Repeats the run of `difference` with a trace, and finds where the two modules first part.
    ///
    /// `baseline` is that of the first module. Only instructions that both modules have are compared, so this says
    /// most about two builds that are alike. It looks at the first 64 invocations.
    pub fn parting(&self, baseline: &Baseline<'_>, difference: &Difference) -> Option<Parting> {
        let partners = self.instruction_partners();
        baseline.traces(self.modules[1], difference).take(64).find_map(|(invocation, traces)| {
            let (instructions, earlier_runs, values) = first_parting(&traces, &partners)?;
            let printer = Printer::new(self);
            let texts = [0, 1].map(|side| {
                let source = self.modules[side].source_location(instructions[side]);
                let source = source.map(|it| format!("  ; {}:{}", printable(&it.file), it.line)).unwrap_or_default();
                printer.instruction(side, instructions[side]) + &source
            });
            Some(Parting { invocation, instructions, earlier_runs, values, texts })
        })
    }

    /// For each instruction of the first module, the second's that is the same, defines the paired id, or replaces it.
    fn instruction_partners(&self) -> Vec<u32> {
        let mut partners = self.partners[0].clone();
        let mut removed = VecDeque::new();
        for &line in &self.lines {
            match line {
                Line::Same(first, second) => {
                    partners[first as usize] = second;
                    removed.clear();
                }
                Line::Removed(first) if self.modules[0].inst(first).result().is_none() => removed.push_back(first),
                Line::Added(second) => {
                    let op = self.modules[1].inst(second).op();
                    if removed.front().is_some_and(|&first| self.modules[0].inst(first).op() == op) {
                        removed.pop_front().into_iter().for_each(|first| partners[first as usize] = second);
                    }
                }
                Line::Removed(_) => {}
            }
        }
        partners
    }
}

/// Two paired instructions, how often they have run before, and what they give this time.
type Step = ([u32; 2], usize, [Option<String>; 2]);

/// The first step of the first trace that the second does not repeat, or else the first that only the second has.
fn first_parting([first, second]: &[Trace; 2], partners: &[u32]) -> Option<Step> {
    let mut unclaimed: HashMap<u32, VecDeque<usize>> = HashMap::new();
    second.iter().enumerate().for_each(|(step, (inst, _))| unclaimed.entry(*inst).or_default().push_back(step));
    let mut runs: HashMap<u32, usize> = HashMap::new();
    for (inst, value) in first {
        let partner = partners[*inst as usize];
        if partner != NONE {
            let other = unclaimed.get_mut(&partner).and_then(VecDeque::pop_front).map(|step| &second[step].1);
            let earlier_runs = runs.entry(*inst).or_default();
            if other != Some(value) {
                return Some(([*inst, partner], *earlier_runs, [Some(value.clone()), other.cloned()]));
            }
            *earlier_runs += 1;
        }
    }
    let extra =
        (0..).zip(partners).filter_map(|(inst, partner)| Some((*unclaimed.get(partner)?.front()?, inst, *partner)));
    let (step, inst, partner) = extra.min()?;
    Some(([inst, partner], runs.get(&inst).copied().unwrap_or(0), [None, Some(second[step].1.clone())]))
}

impl fmt::Display for Parting {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [x, y, z] = self.invocation;
        write!(f, "invocation ({x}, {y}, {z}) first parts at")?;
        if self.earlier_runs > 0 {
            write!(f, " run {} of", self.earlier_runs + 1)?;
        }
        for (side, (text, value)) in ["first", "second"].into_iter().zip(self.texts.iter().zip(&self.values)) {
            write!(f, "\n  {text}\n    ")?;
            match value {
                Some(value) => write!(f, "which gives {value} in the {side} module")?,
                None => write!(f, "which the {side} module does not reach")?,
            }
        }
        Ok(())
    }
}
