//! Makes a shader print the buffer and the indexes of every `OpStore` to a buffer: `instrument IN.spv OUT.spv`.

use spirvkit::build::*;
use spirvkit::graph::{Graph, Node, View};
use spirvkit::validate::Validate;
use spirvkit::{Module, Quoted, grammar};

/// The buffer that `pointer` points into, if it does, and the indexes that lead there.
fn place_of(mut pointer: Node<'_>) -> Option<(Node<'_>, Vec<ValueId>)> {
    let View::TypePointer { storage_class, .. } = pointer.result_type()?.view() else { return None };
    let mut path = Vec::new();
    while let View::AccessChain { base, indexes, .. } | View::InBoundsAccessChain { base, indexes, .. } = pointer.view()
    {
        path.splice(..0, indexes.map(|index| index.id()));
        pointer = *base;
    }
    let buffers = [StorageClass::StorageBuffer, StorageClass::Uniform, StorageClass::PhysicalStorageBuffer];
    buffers.contains(&storage_class).then_some((pointer, path))
}

fn instrument(graph: &mut Graph) {
    for key in graph.keys() {
        let View::Store { pointer, .. } = graph.node(key).view() else { continue };
        let Some((buffer, indexes)) = place_of(*pointer) else { continue };
        let name = Quoted(buffer.name().unwrap_or_default()).to_string().replace('%', "%%");
        let binding = buffer.decoration(grammar::Decoration::Binding).map(|binding| binding.value());
        let place = binding.map_or_else(String::new, |binding| format!(" at binding {binding}"));

        let mut b = graph.before(key);
        let (void, format) =
            (b.type_void(), b.string(&format!("store to {name}{place}{}", "[%d]".repeat(indexes.len()))));
        b.extension("SPV_KHR_non_semantic_info");
        b.debug_printf().debug_printf(void, format, indexes);
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let paths: Vec<_> = std::env::args_os().skip(1).collect();
    let [input, output] = &paths[..] else { return Err("usage: instrument IN.spv OUT.spv".into()) };
    let bytes = std::fs::read(input)?;
    let module = Module::parse(&bytes)?;
    module.validate(Target::SPV_1_6)?;

    let mut graph = Graph::new(&module)?;
    instrument(&mut graph);

    let words = graph.to_words()?;
    Module::from_words(&words[..])?.validate(Target::SPV_1_6)?;
    Ok(std::fs::write(output, words.iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<u8>>())?)
}
