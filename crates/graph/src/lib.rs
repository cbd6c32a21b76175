//! An editable graph of a SPIR-V module, with a linker and pictures.
//!
//! Each instruction is a [`Node`] that knows its operands, users, names and decorations. A node borrows the graph, so
//! a pass first collects [`NodeKey`]s and ids, and then edits. New instructions come from the builder's methods, on a
//! [`Cursor`] or, for declarations, on the [`Graph`] itself.
//!
//! ```
//! use spirvkit_build::Instructions;
//! use spirvkit_graph::{Graph, View};
//! # let text = r#"OpCapability Shader  OpMemoryModel Logical GLSL450  OpEntryPoint GLCompute %main "main"
//! #     %void = OpTypeVoid  %fn = OpTypeFunction %void  %int = OpTypeInt 32 0  %two = OpConstant %int 2
//! #     %x = OpUndef %int  %main = OpFunction %void None %fn  %b = OpLabel  %y = OpIMul %int %x %two
//! #     OpReturn  OpFunctionEnd"#;
//! # let module = spirvkit_core::Module::from_words(spirvkit_text::assemble(text, &Default::default())?)?;
//!
//! // x * 2 becomes x + x.
//! let mut graph = Graph::new(&module)?;
//! for key in graph.keys() {
//!     if let View::IMul { result_type, operand_1, operand_2 } = graph.node(key).view()
//!         && operand_2.constant_bits() == Some(2)
//!     {
//!         let (ty, x) = (result_type.id(), operand_1.id());
//!         graph.replace(key).i_add(ty, x, x);
//!     }
//! }
//! let words: Vec<u32> = graph.to_words()?;
//! # assert!(spirvkit_core::Module::from_words(words)?.has_op(spirvkit_build::Op::IAdd));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod aliases;
mod annotations;
mod copy;
mod decorated_types;
mod duplicates;
mod edit;
mod entry_point;
mod error;
mod flow;
mod graph;
pub mod link;
mod list;
mod node;
mod operands;
#[cfg(feature = "pictures")]
pub mod pictures;
mod store;
#[macro_use]
mod view;

#[rustfmt::skip]
mod generated {
    pub(crate) mod view;
}

pub use annotations::NodeDecoration;
pub use copy::Copier;
pub use edit::{Cursor, Replacement};
pub use entry_point::{EntryNode, EntrySelector};
pub use error::Error;
pub use flow::Flow;
pub use generated::view::View;
pub use graph::{Graph, NodeMap};
pub use node::{Node, NodeKey, Use};
pub use operands::NodeOperand;
pub use view::{Def, List, Parameters, With};
