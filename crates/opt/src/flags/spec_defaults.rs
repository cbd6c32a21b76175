//! The value of `--set-spec-const-default-value`.

use super::Dialect;
use spirvkit_core::grammar::Op;
use spirvkit_core::specialization::{Assignment, SpecValue, SpecValues};
use spirvkit_core::{Module, Quoted, Type};
use spirvkit_text::{parse_literal, parse_word};
use std::collections::BTreeMap;

/// The text of each new default, by `SpecId`. What the text means depends on the constant's type.
pub(super) struct SpecDefaults {
    pub texts: BTreeMap<u32, String>,
    dialect: Dialect,
}

impl SpecDefaults {
    /// Reads `ID:VALUE` pairs with blanks between them.
    pub(super) fn parse(text: &str, dialect: Dialect) -> Result<Self, String> {
        let read_id = |id: &str| if dialect == Dialect::SpirvOpt { parse_word(id) } else { id.parse().ok() };
        let mut texts = BTreeMap::new();
        for item in text.split_whitespace() {
            let pair = item.split_once(':').filter(|(_, value)| !value.is_empty() && !value.contains(':'));
            let pair = pair.and_then(|(id, value)| Some((read_id(id)?, value)));
            let (id, value) = pair.ok_or_else(|| format!("{} is not ID:VALUE, as in 0:64", Quoted(item.as_bytes())))?;
            if texts.insert(id, value.to_owned()).is_some() && dialect == Dialect::SpirvOpt {
                return Err(format!("the id {id} is given twice"));
            }
        }
        Ok(Self { texts, dialect })
    }

    pub(super) fn values_for(&self, module: &Module<'_>) -> SpecValues {
        if self.dialect == Dialect::Spirvkit {
            return self.texts.iter().map(|(&id, text)| Assignment(id, text.as_str().into())).collect();
        }
        let assignment =
            |(id, constant)| Some(Assignment(id, as_spirv_opt(self.texts.get(&id)?, module.type_of(constant))?));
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
