//! Says which flags would bind all that a shader lacks.

use super::slots::{Shader, spelling};
use anyhow::{Result, ensure};
use spirvkit::Quoted;
use spirvkit::exec::{Bindings, Error, Slot};
use spirvkit::reflect::DescriptorKind as Kind;

/// Fails if the shader uses slots that `bindings` lack, other than those for which `is_given` holds.
pub(super) fn require_all(shader: Shader<'_>, bindings: &Bindings<'_>, is_given: impl Fn(Slot) -> bool) -> Result<()> {
    let advice = |(slot, name): (Slot, &str)| format!("{slot} ({name}), which takes {}", flags_for(shader, slot));
    let missing: Vec<_> = shader.program.unbound(bindings).filter(|(slot, _)| !is_given(*slot)).map(advice).collect();
    ensure!(missing.is_empty(), Error::Request(format!("nothing is bound to {}", missing.join("; nor to "))));
    Ok(())
}

fn flags_for(shader: Shader<'_>, slot: Slot) -> String {
    let place = spelling(slot);
    if let Some(named) = shader.at(slot) {
        let example = named.members().into_iter().next_back().unwrap_or(named);
        let is_open =
            shader.find(&format!("{}.length", example.path())).is_ok() && matches!(slot, Slot::Descriptor { .. });
        let setting = format!("{}{}", example.path(), if is_open { ".length=N" } else { "=JSON" });
        let is_plain = setting.chars().all(|it| it.is_ascii_alphanumeric() || "._=".contains(it));
        let setting = if is_plain { setting } else { Quoted(setting.as_bytes()).to_string() };
        let file = if slot == Slot::PushConstants { "--push FILE".to_owned() } else { format!("--bind {place}=FILE") };
        return format!("{file} or --set {setting}");
    }
    let is_here =
        |set: Option<u32>, binding: Option<u32>| binding.map(|it| Slot::from((set.unwrap_or(0), it))) == Some(slot);
    match shader.reflection.bindings().iter().find(|it| is_here(it.set, it.binding)).map(|it| it.kind) {
        Some(Kind::Sampler) => format!("--sampler {place}=linear"),
        Some(Kind::AccelerationStructure) => format!("--bind {place}=SCENE.json"),
        Some(_) => format!("--bind {place}=FILE.png or --image {place}=FORMAT,WIDTHxHEIGHT"),
        None => format!("--bind {place}=FILE"),
    }
}
