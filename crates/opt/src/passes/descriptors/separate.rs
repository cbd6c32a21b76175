//! Splits each combined image sampler into an image and a sampler, as WebGPU and Direct3D have them.
//!
//! Every variable, parameter, pointer and value that holds a sampled image gets two *halves*: the same instruction on
//! the image, and on the sampler. An `OpSampledImage` joins them again right before each use.

use super::combine::with_innermost;
use crate::passes::keys;
use crate::passes::support::{
    Typed, copy_decorations, copy_of, declare_before_use, describe, is_descriptive, replace_variables, retire, typed,
    types_holding,
};
use hashbrown::{HashMap, HashSet};
use spirvkit_build::{Emit, Instructions, TypeId};
use spirvkit_core::grammar::{Dim, Op, word};
use spirvkit_core::{Id, Section};
use spirvkit_graph::{Error, Graph, Node, NodeKey, View};

/// The positions of the halves, and what their names end in.
const IMAGE: usize = 0;
const SAMPLER: usize = 1;
const SUFFIXES: [&str; 2] = ["_image", "_sampler"];

/// Replaces each variable and parameter that holds sampled images with two. Both keep its set and its binding. Texel
/// buffers stay as they are.
///
/// # Errors
///
/// If a sampled image is in a struct, passes through a phi or is returned from a function.
pub fn split_combined_image_samplers(graph: &mut Graph) -> Result<(), Error> {
    let combined_types = types_holding(graph, |ty| match ty.view() {
        View::TypeSampledImage { image_type } => !matches!(image_type.view(), View::TypeImage { dim: Dim::Buffer, .. }),
        _ => false,
    });
    let values = keys(graph.nodes().filter(|node| combined_types.contains(&node.ty().id())));
    let mut separator = Separator { combined_types, halves: Default::default() };
    values.iter().try_for_each(|&value| separator.halve(graph, value))?;

    let uses = values.iter().flat_map(|&value| graph.node(value).uses()).filter(|&found| !is_descriptive(found));
    let mut users = keys(uses.map(|found| found.user).filter(|user| !separator.is_halved(user.id())));
    users.sort_unstable();
    users.dedup();
    users.into_iter().try_for_each(|user| separator.adapt(graph, user))?;

    let (globals, locals): (Vec<NodeKey>, Vec<NodeKey>) = values
        .into_iter()
        .filter(|&key| separator.is_halved(graph.node(key).id()))
        .partition(|&key| graph.node(key).parent().is_none());
    let parameters = locals.iter().map(|&key| graph.node(key)).filter(|node| node.op() == Op::FunctionParameter);
    let mut functions = keys(parameters.filter_map(Node::parent));
    functions.dedup();
    retire(graph, locals)?;
    functions.into_iter().try_for_each(|function| retype_function(graph, function))?;
    let successors = globals.into_iter().map(|key| graph.node(key).id()).map(|id| (id, separator.both(id).to_vec()));
    replace_variables(graph, &successors.collect())?;
    declare_before_use(graph)
}

struct Separator {
    combined_types: HashSet<Id>,
    /// The image and the sampler that stand for each value and each type.
    halves: [HashMap<Id, Id>; 2],
}

impl Separator {
    fn is_halved(&self, id: Id) -> bool {
        self.halves[IMAGE].contains_key(&id)
    }

    fn both(&self, id: Id) -> [Id; 2] {
        self.halves.each_ref().map(|half| half.get(&id).copied().unwrap_or(id))
    }

    fn halve_type(&mut self, graph: &mut Graph, value: NodeKey) -> Result<(), Error> {
        let node = graph.node(value);
        let (ty, class) = (node.ty().id(), node.storage());
        let held = if class.is_some() { node.pointee() } else { node.ty() };
        let View::TypeSampledImage { image_type } = held.innermost().view() else {
            return Err(Error::Unsuitable(format!(
                "{} has a sampled image inside a struct or a pointer",
                describe(node)
            )));
        };
        let (held, image_type) = (held.id(), image_type.id());
        for (half, element) in [(IMAGE, image_type), (SAMPLER, graph.type_sampler())] {
            let data = with_innermost(graph, held, element);
            let whole = class.map_or(data, |class| graph.type_pointer(class, data));
            self.halves[half].insert(ty, whole.into());
        }
        Ok(())
    }

    /// Makes the halves of `value`, whose operands have theirs.
    fn halve(&mut self, graph: &mut Graph, value: NodeKey) -> Result<(), Error> {
        let node = graph.node(value);
        let (id, op) = (node.id(), node.op());
        match node.view() {
            // One that is only sampled is as it should be.
            View::SampledImage { .. } if !node.users().any(|user| self.needs_halves(user)) => return Ok(()),
            View::SampledImage { image, sampler, .. } => {
                self.halves[IMAGE].insert(id, image.id().into());
                self.halves[SAMPLER].insert(id, sampler.id().into());
                return Ok(());
            }
            View::Variable { .. } | View::FunctionParameter { .. } | View::Undef { .. } => {}
            View::AccessChain { .. } | View::InBoundsAccessChain { .. } | View::Load { .. } => {}
            View::CopyObject { .. } | View::CompositeExtract { .. } | View::Select { .. } => {}
            _ => return Err(Error::Unsuitable(format!("the sampled image {} comes from an `{op}`", describe(node)))),
        }
        let name = node.name().map(|name| String::from_utf8_lossy(name).into_owned());
        let is_global = node.parent().is_none();
        self.halve_type(graph, value)?;
        for (half, suffix) in self.halves.iter_mut().zip(SUFFIXES) {
            let copy = graph.new_id();
            half.insert(id, copy.into());
            let words = copy_of(graph.node(value), half);
            let mut cursor = if is_global { graph.at_end_of(Section::Globals) } else { graph.before(value) };
            cursor.raw(op, &words)?;
            copy_decorations(graph, id, copy, |_| true)?;
            name.iter().for_each(|name| graph.name(copy, &format!("{name}{suffix}")));
        }
        Ok(())
    }

    fn needs_halves(&self, user: Node<'_>) -> bool {
        matches!(user.op(), Op::FunctionCall | Op::Store) || self.combined_types.contains(&user.ty().id())
    }

    /// Makes an instruction that does not give a sampled image take the halves of those that it uses.
    fn adapt(&self, graph: &mut Graph, user: NodeKey) -> Result<(), Error> {
        let node = graph.node(user);
        let (id, op) = (node.id(), node.op());
        match node.view() {
            View::FunctionCall { result_type, function, arguments } => {
                let (ty, function) = (result_type.id(), function.id());
                let halves = |id: Id| self.both(id).into_iter().take(1 + usize::from(self.is_halved(id))).map(typed);
                let arguments: Vec<_> = arguments.flat_map(|argument| halves(argument.id().into())).collect();
                graph.replace(user).function_call(ty, function, arguments);
            }
            View::Store { .. } | View::CopyMemory { .. } => {
                let [on_image, on_sampler] = self.halves.each_ref().map(|half| copy_of(node, half));
                graph.before(user).raw(op, &on_image)?;
                graph.set_words(user, op, &on_sampler)?;
            }
            View::Image { sampled_image, .. } if self.is_halved(sampled_image.id().into()) => {
                graph.replace_uses(id, self.both(sampled_image.id().into())[IMAGE]);
                graph.remove(user)?;
            }
            _ => {
                let operands = node.inputs().map(|input| (input.word, input.def()));
                let halved = operands.filter(|(_, it)| it.result_type().is_some() && self.is_halved(it.id()));
                for (word, value) in Vec::from_iter(halved.map(|(word, value)| (word, value.id()))) {
                    self.join_before(graph, user, word, value)?;
                }
            }
        }
        Ok(())
    }

    fn join_before(&self, graph: &mut Graph, user: NodeKey, word: usize, value: Id) -> Result<(), Error> {
        let ty = graph.def(value).ty();
        if ty.op() != Op::TypeSampledImage {
            let (op, name) = (graph.node(user).op(), describe(graph.def(value)));
            return Err(Error::Unsuitable(format!("an `{op}` uses {name} in a way that cannot be split")));
        }
        let ty = ty.as_type();
        let [image, sampler] = self.both(value).map(typed);
        let joined = graph.before(user).sampled_image(ty, image, sampler);
        copy_decorations(graph, value, joined, |_| true)?;
        graph.set_input(user, word, joined)
    }
}

/// Gives `function` the type that its parameters now have.
fn retype_function(graph: &mut Graph, function: NodeKey) -> Result<(), Error> {
    let node = graph.node(function);
    let result = node.ty().as_type();
    let parameters: Vec<TypeId> = node.parameters().map(|parameter| parameter.ty().as_type()).collect();
    let ty = graph.type_function(result, parameters);
    graph.set_input(function, word::Function::FUNCTION_TYPE, ty)
}
