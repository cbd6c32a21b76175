//! Reads the flags of `spirv-opt`, once for the command, the old name, and the C, C++ and Rust interfaces.

mod config;
mod spec_defaults;
mod valued;

pub use config::read_config;
pub use valued::ValuedPass;

use crate::{Optimizer, Step};
use spirvkit_core::Quoted;
use std::fmt;

/// Whose rules apply where spirvkit and `spirv-opt` read a value differently.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Dialect {
    /// A constant's default is read as its type, and one that does not suit the type is an error.
    #[default]
    Spirvkit,
    /// A constant's default is read as in assembly, so that `010` is 8, and one that does not suit the type is skipped.
    SpirvOpt,
}

/// Why a flag was refused. It displays as a sentence that names the flag.
///
/// See the [example of `Step::parse`](Step::parse).
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FlagError(String);

impl fmt::Display for FlagError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for FlagError {}

/// The passes of `spirv-opt` that spirvkit does not have, each with what to do without it.
const ABSENT: &[(&[&str], &str)] = &[
    (
        &[
            "code-sink",
            "loop-fission",
            "loop-fusion",
            "loop-invariant-code-motion",
            "loop-peeling",
            "loop-peeling-threshold",
            "loop-unswitch",
            "strength-reduction",
        ],
        "it changes no result, so it can be left out",
    ),
    (&["loop-unroll-partial"], "--loop-unroll unrolls marked loops fully"),
    (&["switch-descriptorset"], "--remap-bindings=FROM=TO moves a set"),
    (&["resolve-binding-conflicts"], "--remap-bindings moves descriptors to the places that you give"),
    (
        &[
            "amd-ext-to-khr",
            "convert-relaxed-to-half",
            "convert-to-untyped",
            "modify-maximal-reconvergence",
            "relax-float-ops",
            "remove-dont-inline",
            "replace-invalid-opcode",
            "struct-packing",
            "workaround-1209",
        ],
        "no other pass does its work",
    ),
];

impl Step {
    /// The level or the pass that a flag asks for. A value follows `=`.
    ///
    /// ```
    /// use spirvkit_opt::{Dialect, Step};
    ///
    /// let step = Step::parse("--scalar-replacement=100", Dialect::Spirvkit)?;
    /// assert_eq!(step.flag(), "--scalar-replacement");
    /// let refusal = Step::parse("--loop-fusion=4", Dialect::Spirvkit).unwrap_err();
    /// assert!(refusal.to_string().starts_with("spirvkit does not have the pass --loop-fusion"));
    /// # Ok::<(), spirvkit_opt::FlagError>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If there is no such pass, or its value is missing or wrong.
    pub fn parse(flag: &str, dialect: Dialect) -> Result<Self, FlagError> {
        let (flag, value) = split_value(flag);
        let name = flag.strip_prefix("--").unwrap_or_default();
        let plain = Self::all().iter().find(|step| step.flag() == flag);
        let valued = ValuedPass::all().iter().find(|pass| pass.name == name);
        let message = match (value, plain, valued) {
            (None, Some(step), _) => return Ok(step.clone()),
            (Some(value), _, Some(pass)) => return pass.step(value, dialect),
            (Some(_), Some(_), None) => format!("{flag} takes no value"),
            (None, None, Some(pass)) => format!("{flag} needs a value: {}", pass.value_name),
            (_, None, None) => match ABSENT.iter().find(|(names, _)| names.contains(&name)) {
                Some((_, advice)) => format!("spirvkit does not have the pass {flag} of spirv-opt; {advice}"),
                None if name.is_empty() => {
                    format!(
                        "{} is not a flag: a pass starts with --, and the levels are -O and -Os",
                        Quoted(flag.as_bytes())
                    )
                }
                None => format!("there is no pass {}", Quoted(flag.as_bytes())),
            },
        };
        Err(FlagError(message))
    }

    /// The names of the passes of `spirv-opt` that spirvkit does not have. [`parse`](Self::parse) refuses each with a
    /// sentence.
    pub fn absent() -> impl Iterator<Item = &'static str> {
        ABSENT.iter().flat_map(|(names, _)| names.iter().copied())
    }
}

fn split_value(flag: &str) -> (&str, Option<&str>) {
    flag.split_once('=').map_or((flag, None), |(flag, value)| (flag, Some(value)))
}

impl Optimizer {
    /// Does what a flag asks for: adds a [step](Step::parse), or takes `--max-id-bound=N`, one of the three
    /// `--preserve-` flags, or `-Oconfig=FILE` with [such flags](read_config).
    ///
    /// ```
    /// use spirvkit_opt::{Dialect, Optimizer};
    ///
    /// let mut optimizer = Optimizer::new(spirvkit_core::Target::VULKAN_1_3);
    /// for flag in ["--preserve-bindings", "-Os", "--convert-to-sampled-image=0:1 0:2"] {
    ///     optimizer.add_flag(flag, Dialect::Spirvkit)?;
    /// }
    /// assert!(optimizer.preserve.bindings && optimizer.steps.len() == 2);
    /// # Ok::<(), spirvkit_opt::FlagError>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If the flag is none of those, or the file cannot be read.
    pub fn add_flag(&mut self, flag: &str, dialect: Dialect) -> Result<(), FlagError> {
        match split_value(flag) {
            ("-Oconfig", Some(path)) => {
                return read_config(path.as_ref())?.iter().try_for_each(|flag| self.add_flag(flag, dialect));
            }
            ("--max-id-bound", Some(bound)) => {
                let refusal =
                    |_| FlagError(format!("--max-id-bound: {} is not a 32-bit number", Quoted(bound.as_bytes())));
                self.validation.limits.id_bound = bound.parse().map_err(refusal)?;
            }
            ("--preserve-bindings", None) => self.preserve.bindings = true,
            ("--preserve-interface", None) => self.preserve.interface = true,
            ("--preserve-spec-constants", None) => self.preserve.spec_constants = true,
            _ => self.steps.push(Step::parse(flag, dialect)?),
        }
        Ok(())
    }
}
