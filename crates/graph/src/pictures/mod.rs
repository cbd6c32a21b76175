//! Pictures of a function's control flow or data flow, and of the call graph.
//!
//! ```
//! use spirvkit_graph::pictures::Picture;
//! # let text = r#"OpName %f "main"  %void = OpTypeVoid  %fn = OpTypeFunction %void
//! #     %f = OpFunction %void None %fn  %a = OpLabel  OpReturn  OpFunctionEnd"#;
//! # let module = spirvkit_core::Module::from_words(spirvkit_text::assemble(text, &Default::default())?)?;
//!
//! let picture = Picture::control_flow(&module, &module.functions()[0]);
//! assert!(picture.dot().starts_with("digraph"));
//! assert_eq!(picture.tree(), "control flow of %main\n└─ %4\n   └─ OpReturn\n");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod formats;
mod subjects;
mod svg;

/// Boxes, the groups that they are in, and arrows between them. Text from the module is escaped in every format.
///
/// See the [example of `pictures`](crate::pictures).
#[derive(Clone, Debug)]
pub struct Picture {
    /// The first is the whole picture.
    items: Vec<Item>,
    arrows: Vec<Arrow>,
}

#[derive(Clone, Debug)]
struct Item {
    shape: Shape,
    title: String,
    lines: Vec<String>,
    /// The group that holds it.
    group: usize,
    /// What it hangs from in a tree, which may be its group.
    holder: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Shape {
    Group,
    Box,
    /// Something that comes from outside: a global variable or an entry point.
    Rounded,
    /// A second mention of a box, which only a tree needs.
    Echo,
}

#[derive(Clone, Debug)]
struct Arrow {
    from: usize,
    to: usize,
    label: String,
    stroke: Stroke,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Stroke {
    Plain,
    /// It closes a cycle.
    Back,
    Merge,
    Continue,
}

impl Picture {
    const WHOLE: usize = 0;

    fn titled(title: String) -> Self {
        let mut picture = Self { items: Vec::new(), arrows: Vec::new() };
        picture.add(Shape::Group, title, Self::WHOLE);
        picture
    }

    fn add(&mut self, shape: Shape, title: String, group: usize) -> usize {
        self.items.push(Item { shape, title, lines: Vec::new(), group, holder: group });
        self.items.len() - 1
    }

    fn connect(&mut self, from: usize, to: usize, label: impl Into<String>, stroke: Stroke) {
        self.arrows.push(Arrow { from, to, label: label.into(), stroke });
    }

    /// How many arrows it has as a diagram.
    pub fn arrow_count(&self) -> usize {
        self.arrows.len()
    }

    /// Leaves only the label and the terminator of each block.
    #[must_use]
    pub fn outline(mut self) -> Self {
        self.items.iter_mut().for_each(|item| item.lines = Vec::from_iter(item.lines.pop()));
        self
    }

    /// Every item but the whole picture, in preorder of the tree that `parent` gives.
    fn nested(&self, parent: fn(&Item) -> usize) -> Vec<Nested> {
        let mut children = vec![Vec::new(); self.items.len()];
        self.items.iter().enumerate().skip(1).for_each(|(index, item)| children[parent(item)].push(index));
        let mut order = Vec::new();
        let mut pending = vec![Nested { index: Self::WHOLE, depth: 0, is_last: true }];
        while let Some(visited) = pending.pop() {
            order.extend((visited.index != Self::WHOLE).then_some(visited));
            for (from_end, &index) in children[visited.index].iter().rev().enumerate() {
                pending.push(Nested { index, depth: visited.depth + 1, is_last: from_end == 0 });
            }
        }
        order
    }
}

/// Where an item is in a tree.
#[derive(Clone, Copy)]
struct Nested {
    index: usize,
    depth: usize,
    /// Whether it is its parent's last child.
    is_last: bool,
}
