//! The types of the fields of a [`View`](crate::View), and how each is read from words.

use crate::Node;
use crate::node::join;
use spirvkit_build::{AnyId, LabelId, ResultId};
use spirvkit_core::grammar::{Category, OperandKind, Table, word};
use std::marker::PhantomData;
use std::ops::Deref;

/// An id operand. It dereferences to the node that defines it, and [`id`](Self::id) is what a builder's method takes.
///
/// See the [example of `View`](crate::View).
#[derive(Clone, Copy, Debug)]
pub struct Def<'g, T> {
    node: Node<'g>,
    id: T,
}

impl<T: Copy> Def<'_, T> {
    /// The id, with its kind.
    #[inline]
    pub fn id(&self) -> T {
        self.id
    }
}

impl<'g, T> Deref for Def<'g, T> {
    type Target = Node<'g>;

    #[inline]
    fn deref(&self) -> &Node<'g> {
        &self.node
    }
}

/// An enumerant or a mask, with the operands that its value calls for.
///
/// See the [example of `View`](crate::View).
#[derive(Clone, Copy, Debug)]
pub struct With<'g, T> {
    /// The enumerant or mask.
    pub value: T,
    /// What follows it. A mask's parameters are in the order of its bits.
    pub parameters: Parameters<'g>,
}

/// A run of operands whose kinds depend on an earlier operand.
///
/// See the [example of `View`](crate::View).
#[derive(Clone, Copy, Debug)]
pub struct Parameters<'g> {
    node: Node<'g>,
    start: u16,
    end: u16,
}

impl<'g> Parameters<'g> {
    /// The operands of `node` from `word` on.
    pub(crate) fn of(node: Node<'g>, word: usize) -> Self {
        let end = node.words().len();
        Self { node, start: word.min(end) as u16, end: end as u16 }
    }

    /// Their words.
    pub fn words(self) -> &'g [u32] {
        &self.node.words()[self.start.into()..self.end.into()]
    }

    /// The string that they start with.
    pub fn string(self) -> &'g [u8] {
        self.node.string(self.start.into())
    }

    /// The node of each id among them.
    pub fn nodes(self) -> impl Iterator<Item = Node<'g>> + Clone {
        let is_inside = move |word| (usize::from(self.start)..self.end.into()).contains(&word);
        self.node.inputs().filter(move |input| is_inside(input.word)).map(|input| input.def())
    }

    /// Splits off the first `count` words, or as many as there are.
    fn take(&mut self, count: usize) -> Self {
        let start = self.start;
        self.start += count.min((self.end - start).into()) as u16;
        Self { start, end: self.start, ..*self }
    }

    pub(crate) fn take_word(&mut self) -> u32 {
        self.take(1).words().first().copied().unwrap_or(0)
    }

    /// Reads an enumerant or a mask of `kind`, and its parameters. Only a mask can have operands after those.
    pub(crate) fn take_with<T: Field<'g>>(&mut self, kind: OperandKind) -> With<'g, T> {
        let mask = self.clone().take_word();
        let value = T::read(self);
        let bits = Table::of_kind(kind).entries().iter().filter(|bit| bit.value() & mask != 0);
        let is_mask = kind.category() == Category::BitEnum;
        let count = if is_mask { bits.map(|bit| bit.operands().len()).sum() } else { usize::MAX };
        With { value, parameters: self.take(count) }
    }
}

/// An operand that is repeated to the end of its instruction.
///
/// See the [example of `View`](crate::View).
#[derive(Clone, Copy, Debug)]
pub struct List<'g, T> {
    rest: Parameters<'g>,
    item: PhantomData<T>,
}

impl<'g, T: Field<'g>> Iterator for List<'g, T> {
    type Item = T;

    #[inline]
    fn next(&mut self) -> Option<T> {
        Field::read(&mut self.rest)
    }
}

/// A type that a field can have.
#[allow(unreachable_pub, reason = "it bounds a public impl, and is not to be implemented outside")]
pub trait Field<'g> {
    /// Takes its words from the front of `rest`.
    fn read(rest: &mut Parameters<'g>) -> Self;
}

// `Node::view` reads thousands of fields, and compiles quickly only if each is a call.
macro_rules! fields {
    ($(impl $([$($generics:tt)*])? for $ty:ty: |$rest:ident| $read:expr;)*) => {$(
        impl<'g, $($($generics)*)?> $crate::view::Field<'g> for $ty {
            #[inline(never)]
            fn read($rest: &mut $crate::Parameters<'g>) -> Self {
                $read
            }
        }
    )*};
}

fields! {
    impl for u32: |rest| rest.take_word();
    impl for f32: |rest| f32::from_bits(rest.take_word());
    impl for Parameters<'g>: |rest| rest.take(usize::MAX);
    impl for &'g [u32]: |rest| rest.take(usize::MAX).words();
    impl for &'g [u8]: |rest| {
        let text = rest.string();
        rest.take(text.len() / 4 + 1);
        text
    };
    impl [T: ResultId] for Def<'g, T>: |rest| {
        let id = AnyId::new(rest.take_word()).unwrap_or(const { AnyId::new(u32::MAX).unwrap() });
        Def { node: rest.node.graph.def(id), id: id.cast() }
    };
    impl [T: Field<'g>] for Option<T>: |rest| (rest.start < rest.end).then(|| T::read(rest));
    impl [T] for List<'g, T>: |rest| List { rest: rest.take(usize::MAX), item: PhantomData };
    impl [T: ResultId, U: Field<'g>] for (Def<'g, T>, U): |rest| (Field::read(rest), U::read(rest));
    impl for (u64, Def<'g, LabelId>): |rest| {
        let literal = rest.take(rest.node.selector_width().div_ceil(32) as usize);
        (join(literal.words()), Field::read(rest))
    };
}

/// Makes fields of the grammar's enumerations: all of them alone, and those that have parameters with those.
macro_rules! enum_fields {
    ($($plain:ident)*; $($kind:ident)*) => {
        fields! {
            $(impl for $plain: |rest| Self(rest.take_word());)*
            $(impl for With<'g, $kind>: |rest| rest.take_with(OperandKind::$kind);)*
        }
    };
}

macro_rules! views {
    ($($variant:ident $({ $($field:ident: $ty:ty),* })?,)*) => {
        /// An instruction with its operands by name, as the builder's method for it takes them. From [`Node::view`].
        ///
        /// The result is not among them: see [`Node::result`]. The operands of an extended instruction are not named.
        ///
        /// ```
        /// # use spirvkit_core::grammar::Decoration;
        /// # use spirvkit_graph::View;
        /// # let bytes = std::fs::read("shaders/saxpy.comp.spv")?;
        /// # let module = spirvkit_core::Module::parse(&bytes)?;
        /// # let mut graph = spirvkit_graph::Graph::new(&module)?;
        /// for node in graph.nodes() {
        ///     match node.view() {
        ///         View::Decorate { target, decoration } if decoration.value == Decoration::Binding => {
        ///             println!("{:?} is at binding {}", target.id(), decoration.parameters.words()[0]);
        ///         }
        ///         View::AccessChain { base, indexes, .. } => println!("{} steps into {}", indexes.count(), base.op()),
        ///         _ => {}
        ///     }
        /// }
        /// # Ok::<(), Box<dyn std::error::Error>>(())
        /// ```
        #[derive(Clone, Copy)]
        #[non_exhaustive]
        pub enum View<'g> {
            $(
                #[doc = concat!("`Op", stringify!($variant), "`")]
                $variant $({ $(#[doc = concat!("Its `", stringify!($field), "`.")] $field: $ty),* })?,
            )*
        }

        impl<'g> Node<'g> {
            /// Its operands by name, to match on.
            pub fn view(self) -> View<'g> {
                let (mut ty, mut rest) = self.fields();
                match self.op() {
                    $(Op::$variant => View::$variant $({ $($field: Field::read(source!($field, ty, rest))),* })?,)*
                    _ => View::Nop,
                }
            }
        }
    };
}

/// Where a field is read from: the result type stands apart, and every other field follows the one before.
macro_rules! source {
    (result_type, $ty:ident, $rest:ident) => {
        &mut $ty
    };
    ($field:ident, $ty:ident, $rest:ident) => {
        &mut $rest
    };
}

impl<'g> Node<'g> {
    /// Where its result type would be, and the operands after its result.
    pub(crate) fn fields(self) -> (Parameters<'g>, Parameters<'g>) {
        (Parameters::of(self, word::RESULT_TYPE), Parameters::of(self, self.result_word() + 1))
    }
}
