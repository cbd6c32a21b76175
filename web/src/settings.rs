//! Reads an object of options, and refuses those that a call does not have.

use crate::failure::{Failure, Result};
use serde_json::{Map, Value};
use spirvkit::Target;

pub(crate) struct Settings(Map<String, Value>);

impl Settings {
    pub(crate) fn parse(json: &str) -> Result<Self> {
        serde_json::from_str(json).map(Self).map_err(|_| Failure::Call("the options must be an object".to_owned()))
    }

    pub(crate) fn take_target(&mut self) -> Result<Option<Target>> {
        let parse = |name: Value| {
            let target = name.as_str().unwrap_or_default().parse();
            target.map_err(|known| Failure::Call(format!("unknown target {name}: {known}")))
        };
        self.0.remove("target").map(parse).transpose()
    }

    /// Whether the switch `name` is on.
    pub(crate) fn take_switch(&mut self, name: &str) -> Result<bool> {
        self.0.remove(name).map_or(Ok(false), |value| switch_value(name, &value))
    }

    /// Sets the switch of each option that is left.
    pub(crate) fn apply<const N: usize>(self, mut switches: [(&str, &mut bool); N]) -> Result<()> {
        self.0.into_iter().try_for_each(|(name, value)| {
            let switch = switches.iter_mut().find(|(known, _)| *known == name);
            let (_, switch) = switch.ok_or_else(|| Failure::Call(format!("unknown option `{name}`")))?;
            **switch = switch_value(&name, &value)?;
            Ok(())
        })
    }
}

fn switch_value(name: &str, value: &Value) -> Result<bool> {
    value.as_bool().ok_or_else(|| Failure::Call(format!("`{name}` must be true or false")))
}
