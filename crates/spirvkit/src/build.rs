//! A typed builder for every instruction. Start at [`Builder`], and import the module with a glob to get its methods.

pub use spirvkit_build::*;
#[cfg(feature = "validate")]
pub use validated::{FinishValidated, Rejected};

#[cfg(feature = "validate")]
mod validated {
    use super::frontend::Frontend;
    use super::{Builder, Error, Target};
    use crate::validate::Validate;
    use crate::{Diagnostics, Module};
    use std::fmt;

    /// Finishes a module and validates it.
    ///
    /// ```
    /// use spirvkit::build::*;
    ///
    /// let mut b = Builder::new(Target::SPV_1_6);
    /// b.capability(Capability::Linkage);
    /// b.memory_model(AddressingModel::Logical, MemoryModel::GLSL450);
    /// let Err(Rejected::Invalid { diagnostics, .. }) = b.clone().finish_validated() else { panic!() };
    /// assert_eq!(diagnostics[0].rule.name, "capability.missing");
    /// assert!(format!("{:?}", b.clone().finish_validated()).starts_with("Err(error[capability.missing]: "));
    /// assert!(b.declare_requirements().finish_validated().is_ok());
    /// ```
    pub trait FinishValidated {
        /// As [`Builder::finish`], for a module that is valid for the builder's target.
        ///
        /// # Errors
        ///
        /// The first misuse of the builder, or else everything that the validator found.
        fn finish_validated(&mut self) -> Result<Vec<u32>, Rejected>;
    }

    impl FinishValidated for Builder {
        fn finish_validated(&mut self) -> Result<Vec<u32>, Rejected> {
            validated(self.finish(), self.target())
        }
    }

    impl FinishValidated for Frontend {
        fn finish_validated(&mut self) -> Result<Vec<u32>, Rejected> {
            validated(self.finish(), self.target())
        }
    }

    fn validated(finished: Result<Vec<u32>, Error>, target: Target) -> Result<Vec<u32>, Rejected> {
        let words = finished.map_err(Rejected::Misuse)?;
        match Module::from_words(&words[..]).and_then(|module| module.validate(target)) {
            Ok(_warnings) => Ok(words),
            Err(diagnostics) => Err(Rejected::Invalid { words, diagnostics }),
        }
    }

    /// Why [`finish_validated`](FinishValidated::finish_validated) gave no module. With the feature `report`, it
    /// displays as the command reports errors: with names, the instructions at fault and their source lines.
    ///
    /// See the [example of `FinishValidated`](FinishValidated).
    pub enum Rejected {
        /// The builder was misused.
        Misuse(Error),
        /// The module breaks a rule.
        Invalid {
            /// The module, to disassemble or to show the diagnostics against.
            words: Vec<u32>,
            /// What it breaks.
            diagnostics: Diagnostics,
        },
    }

    impl fmt::Display for Rejected {
        fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            match self {
                Self::Misuse(error) => error.fmt(f),
                #[cfg(feature = "report")]
                Self::Invalid { words, diagnostics } => match Module::from_words_lenient(&words[..]) {
                    Ok(module) => crate::report::Source::new("the built module", module).report(diagnostics).fmt(f),
                    Err(_) => diagnostics.fmt(f),
                },
                #[cfg(not(feature = "report"))]
                Self::Invalid { diagnostics, .. } => diagnostics.fmt(f),
            }
        }
    }

    impl fmt::Debug for Rejected {
        /// As it displays, since this is what `unwrap` and a failing `main` show.
        fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            fmt::Display::fmt(self, f)
        }
    }

    impl std::error::Error for Rejected {}
}
