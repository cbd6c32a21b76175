//! The most room that variables can take when each follows the one before, in any order.
//!
//! The sizes add up to the same in every order, so the task is to find the most padding. The padding before a variable
//! depends only on its alignment and on the current offset modulo the largest alignment, which is called the phase
//! here. Variables with the same alignment and the same size modulo that are interchangeable, and form a class.
//! Dynamic programming then finds the most padding for each phase and each count of variables left in each class.

use super::{Extent, align_up};
use std::cell::Cell;

/// The largest alignment that a valid type has: that of a vector of four 64-bit numbers.
const LARGEST_ALIGNMENT: u32 = 32;

/// Variables that are interchangeable.
#[derive(Clone, Copy)]
struct Class {
    alignment: u32,
    /// Their size modulo the largest alignment.
    size: u32,
    count: usize,
}

/// How many steps the searches for one module may take together.
const MOST_STEPS: usize = 16_000_000;

/// Finds the most workgroup memory that variables without an explicit layout can take, since a driver may place them in
/// any order. One of these serves all the entry points of a module.
///
/// ```
/// # use spirvkit_core::layout::{Extent, Standard, WorstOrder};
/// let variables = [Standard::Std430.vector(4, 4), Extent::scalar(4)];
/// assert_eq!(WorstOrder::default().size(&variables), 32);
/// ```
#[derive(Debug)]
pub struct WorstOrder {
    steps_left: Cell<usize>,
}

impl Default for WorstOrder {
    fn default() -> Self {
        Self { steps_left: Cell::new(MOST_STEPS) }
    }
}

impl WorstOrder {
    /// The bytes up to the end of the last variable, in the order that needs the most.
    ///
    /// If the search has run out of steps, each variable gets the most padding that it could have, which no order
    /// exceeds.
    pub fn size(&self, variables: &[Extent]) -> u64 {
        largest_size(variables, &self.steps_left)
    }
}

fn largest_size(variables: &[Extent], budget: &Cell<usize>) -> u64 {
    let sizes = variables.iter().fold(0u64, |sum, variable| sum.saturating_add(variable.size));
    let period = variables.iter().map(|variable| variable.alignment).max().unwrap_or(0).max(1);
    let is_regular = period <= LARGEST_ALIGNMENT && variables.iter().all(|it| it.alignment.is_power_of_two());
    // Every offset is a multiple of the grain.
    let all_bits = variables.iter().fold(period, |bits, variable| bits | variable.size as u32);
    let grain = if is_regular { 1 << all_bits.trailing_zeros() } else { 1 };
    if variables.len() <= 1 || grain == period {
        return sizes;
    }
    let upper_bound = || variables.iter().map(|variable| u64::from(variable.alignment.saturating_sub(grain))).sum();
    let exact = is_regular.then(|| most_padding(&classes(variables, period, grain), period, grain, budget)).flatten();
    sizes.saturating_add(exact.unwrap_or_else(upper_bound))
}

fn classes(variables: &[Extent], period: u32, grain: u32) -> Vec<Class> {
    let mut classes: Vec<Class> = Vec::new();
    for variable in variables {
        let alignment = variable.alignment.max(grain);
        let size = (variable.size % u64::from(period)) as u32;
        match classes.iter_mut().find(|class| (class.alignment, class.size) == (alignment, size)) {
            Some(class) => class.count += 1,
            // Such a variable never has padding, and leaves the phase as it was.
            None if alignment == grain && size == 0 => {}
            None => classes.push(Class { alignment, size, count: 1 }),
        }
    }
    classes
}

fn most_padding(classes: &[Class], period: u32, grain: u32, budget: &Cell<usize>) -> Option<u64> {
    // A state numbers the counts that are left, with one digit for each class in a mixed radix.
    let states = classes.iter().try_fold(1usize, |states, class| states.checked_mul(class.count + 1))?;
    let phases = (period / grain) as usize;
    budget.set(budget.get().checked_sub(states.checked_mul(phases * classes.len())?)?);
    let mut most = vec![0u32; states * phases];
    for state in 1..states {
        let mut digit_value = 1;
        for class in classes {
            if !(state / digit_value).is_multiple_of(class.count + 1) {
                for phase in 0..phases {
                    let offset = phase as u32 * grain;
                    let start = align_up(offset.into(), class.alignment) as u32;
                    let next_phase = ((start + class.size) % period / grain) as usize;
                    let padding = start - offset + most[(state - digit_value) * phases + next_phase];
                    most[state * phases + phase] = most[state * phases + phase].max(padding);
                }
            }
            digit_value *= class.count + 1;
        }
    }
    Some(most[(states - 1) * phases].into())
}
