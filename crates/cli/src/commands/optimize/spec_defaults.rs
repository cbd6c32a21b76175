//! The value of `--set-spec-const-default-value`.

use crate::dialect;
use anyhow::{Context, Result, ensure};
use spirvkit::grammar::Op;
use spirvkit::specialization::{Assignment, SpecValue, SpecValues};
use spirvkit::text::{parse_literal, parse_word};
use spirvkit::{Module, Quoted, Type};
use std::collections::BTreeMap;

/// The text of each new default, by `SpecId`. What the text means depends on the constant's type.
#[derive(Clone)]
pub(super) struct SpecDefaults(BTreeMap<u32, String>);

impl SpecDefaults {
    /// Reads `ID:VALUE` pairs with blanks between them.
    pub(super) fn parse(text: &str) -> Result<Self> {
        let read_id = |id: &str| if dialect::is_old_name() { parse_word(id) } else { id.parse().ok() };
        let mut defaults = BTreeMap::new();
        for item in text.split_whitespace() {
            let pair = item.split_once(':').filter(|(_, value)| !value.is_empty() && !value.contains(':'));
            let pair = pair.and_then(|(id, value)| Some((read_id(id)?, value)));
            let (id, value) =
                pair.with_context(|| format!("{} is not ID:VALUE, as in 0:64", Quoted(item.as_bytes())))?;
            let is_repeated = defaults.insert(id, value.to_owned()).is_some();
            ensure!(!(is_repeated && dialect::is_old_name()), "the id {id} is given twice");
        }
        Ok(Self(defaults))
    }

    pub(super) fn ids(&self) -> impl Iterator<Item = u32> {
        self.0.keys().copied()
    }

    pub(super) fn values_for(&self, module: &Module<'_>) -> SpecValues {
        if !dialect::is_old_name() {
            return self.0.iter().map(|(&id, text)| Assignment(id, text.as_str().into())).collect();
        }
        let assignment =
            |(id, constant)| Some(Assignment(id, as_spirv_opt(self.0.get(&id)?, module.type_of(constant))?));
        module.spec_ids().filter_map(assignment).collect()
    }
}

/// `spirv-opt` reads a number as assembly does, with octal and hexadecimal floats, and skips what does not suit the type.
fn as_spirv_opt(text: &str, ty: &Type) -> Option<SpecValue> {
    if ty.op == Op::TypeBool {
        text.parse().ok().map(SpecValue::Bool)
    } else {
        parse_literal(text, ty).map(SpecValue::Bits)
    }
}
