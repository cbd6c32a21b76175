//! The contents of buffers by the names that the shader gives them, as JSON and as dense arrays.

mod arrays;
mod parts;
mod reading;
mod roots;
mod writing;

pub use arrays::DenseArray;
pub use writing::Glimpse;

use crate::shown::Shown;
use crate::{Error, Program, Slot};
use parts::{Array, Part, Shape};
use roots::Root;
use spirvkit_core::Quoted;
use spirvkit_reflect::Reflection;

/// The longest that setting a value makes a buffer.
const MAX_BYTES: u64 = 1 << 30;
const MAX_DEPTH: usize = 64;

/// A result whose error completes "in PATH: ...".
type Outcome<T> = Result<T, String>;

/// A buffer of a shader, or a part of one.
///
/// A path starts with the name of a variable, a block, or a member of a block whose variable has no name. A buffer also
/// answers to `set0_binding1` or `push_constants`, and a member to its position. Indices go in brackets, and so do
/// slices, such as `[10:20]`.
///
/// ```
/// # use spirvkit_core::Module;
/// # use spirvkit_reflect::Reflect;
/// use serde_json::json;
/// use spirvkit_exec::{Glimpse, Named};
///
/// let module = Module::parse(include_bytes!("../../shaders/saxpy.comp.spv"))?;
/// let (reflection, mut bytes) = (module.reflect()?, Vec::new());
/// let y = Named::find(&reflection, "y")?;
/// y.set(&json!([1, 2.5]), &mut bytes)?;
/// Named::find(&reflection, "y.length")?.set(&json!(3), &mut bytes)?;
/// assert_eq!((y.slot(), y.get(&bytes, None)?), ((0, 1).into(), json!([1.0, 2.5, 0.0])));
/// assert_eq!(y.dense_array(bytes.len())?.shape, [3]);
///
/// let (mut text, mut glimpse) = (Vec::new(), Glimpse::ALL);
/// Named::find(&reflection, "y[1:]")?.write_json(&bytes, &mut glimpse, &mut text)?;
/// assert_eq!(text, b"[2.5,0.0]");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Named<'r> {
    reflection: &'r Reflection<'r>,
    path: String,
    slot: Slot,
    /// The shape of all that is at the slot, and its size without any run-time array.
    root: Shape<'r>,
    least_bytes: u64,
    part: Part<'r>,
    is_whole: bool,
}

/// What follows `name` in `path`, if the path starts with that whole name.
fn after<'p>(path: &'p str, name: &str) -> Option<&'p str> {
    path.strip_prefix(name).filter(|rest| rest.is_empty() || rest.starts_with(['.', '[']))
}

impl<'r> Named<'r> {
    /// The part at `path`, such as `lights.items[2].colour`. A run-time array also has a `length`.
    ///
    /// # Errors
    ///
    /// If the shader has no such part.
    pub fn find(reflection: &'r Reflection<'r>, path: &str) -> Result<Self, Error> {
        Self::find_among(reflection, roots::buffers(reflection).collect(), path)
    }

    /// As [`find`](Self::find), where the path may also start with an input or an output of `program`. That is a
    /// run-time array with an element for each invocation, laid out as [`Program::draw`] takes it. One with several
    /// locations, such as a matrix, is an array for each: `name.0`, `name.1` and so on.
    ///
    /// # Errors
    ///
    /// If the shader has no such part.
    pub fn find_in(reflection: &'r Reflection<'r>, program: &Program, path: &str) -> Result<Self, Error> {
        Self::find_among(
            reflection,
            roots::buffers(reflection).chain(roots::varyings(reflection, program)).collect(),
            path,
        )
    }

    fn find_among(reflection: &'r Reflection<'r>, roots: Vec<Root<'r>>, path: &str) -> Result<Self, Error> {
        let first = path.split(['.', '[']).next().unwrap_or_default();
        let by_name =
            roots.iter().flat_map(|root| root.names.iter().filter_map(move |it| Some((root, after(path, it)?))));
        let has_member = |root: &&Root| matches!(root.shape, Shape::Struct(members) if root.is_anonymous && members.iter().any(|it| it.name == first));
        let by_member = || roots.iter().find(has_member).filter(|_| !first.is_empty()).map(|root| (root, path));
        let Some((root, rest)) = by_name.min_by_key(|(_, rest)| rest.len()).or_else(by_member) else {
            let labels: Vec<_> = roots.iter().take(20).map(|root| quoted(&root.names[0])).collect();
            return Err(Error::Request(format!("the shader has no {}; it has [{}]", quoted(first), labels.join(", "))));
        };
        let steps = rest.strip_prefix(['.', '[']).unwrap_or(rest).split(['.', '[']).filter(|_| !rest.is_empty());
        let mut steps = steps.map(|step| step.trim_end_matches(']').trim()).peekable();
        let mut named = Self::whole(reflection, root, path.to_owned());
        if let (Slot::Descriptor { element, .. }, true) = (&mut named.slot, root.is_array) {
            *element = steps.next_if(|step| step.parse::<u32>().is_ok()).and_then(|it| it.parse().ok()).unwrap_or(0);
        }
        named.is_whole = steps.peek().is_none();
        named.part = steps.try_fold(named.part, |part, step| named.step(part, step)).map_err(|it| named.error(it))?;
        Ok(named)
    }

    /// The whole buffer at `slot`, if the shader declares one there.
    pub fn at(reflection: &'r Reflection<'r>, slot: Slot) -> Option<Self> {
        Self::among(reflection, roots::buffers(reflection), slot)
    }

    /// As [`at`](Self::at), where the slot may also be an input or an output of `program`.
    pub fn at_in(reflection: &'r Reflection<'r>, program: &Program, slot: Slot) -> Option<Self> {
        Self::among(reflection, roots::buffers(reflection).chain(roots::varyings(reflection, program)), slot)
    }

    fn among(reflection: &'r Reflection<'r>, mut roots: impl Iterator<Item = Root<'r>>, slot: Slot) -> Option<Self> {
        let (first, element) = match slot {
            Slot::Descriptor { set, binding, element } => ((set, binding).into(), element),
            other => (other, 0),
        };
        let root = roots.find(|root| root.slot == first && (root.is_array || element == 0))?;
        let path = if root.is_array { format!("{}[{element}]", root.names[0]) } else { root.names[0].clone() };
        Some(Self { slot, ..Self::whole(reflection, &root, path) })
    }

    fn whole(reflection: &'r Reflection<'r>, root: &Root<'r>, path: String) -> Self {
        let Root { slot, shape, least_bytes, .. } = *root;
        Self { reflection, path, slot, root: shape, least_bytes, part: Part { offset: 0, shape }, is_whole: true }
    }

    /// Its path.
    pub fn path(&self) -> &str {
        &self.path
    }

    /// Where its buffer is bound.
    pub fn slot(&self) -> Slot {
        self.slot
    }

    /// Whether it is all that is bound there.
    pub fn is_whole(&self) -> bool {
        self.is_whole
    }

    /// Its members, if it is a struct.
    pub fn members(&self) -> Vec<Self> {
        let Shape::Struct(members) = self.part.shape else { return Vec::new() };
        let member = |(member, index): (&spirvkit_reflect::Member<'_>, u64)| {
            let name = if member.name.is_empty() { index.to_string() } else { member.name.to_str().into_owned() };
            let part = self.child(self.part, index).ok()?;
            Some(Self { path: format!("{}.{name}", self.path), part, is_whole: false, ..self.clone() })
        };
        members.iter().zip(0..).filter_map(member).collect()
    }

    fn error(&self, problem: String) -> Error {
        Error::Binding { slot: self.slot, message: format!("in {}: {problem}", quoted(&self.path)) }
    }

    /// Lets `write` change `buffer`, which grows to the size of its block before, and after that to the end of the
    /// element of its run-time array that it ends in.
    fn growing(&self, buffer: &mut Vec<u8>, write: impl FnOnce(&mut Vec<u8>) -> Outcome<()>) -> Result<(), Error> {
        let before = buffer.len();
        grow(buffer, self.least_bytes).and_then(|()| write(buffer)).map_err(|it| self.error(it))?;
        let root = Part { offset: 0, shape: self.root };
        let last = if let Shape::Struct(members) = self.root {
            self.child(root, members.len().saturating_sub(1) as u64)
        } else {
            Ok(root)
        };
        match last {
            Ok(Part { offset, shape: Shape::Array(Array { most: None, stride, .. }) }) if buffer.len() > before => {
                let end = offset + (buffer.len() as u64).saturating_sub(offset).next_multiple_of(stride.into());
                grow(buffer, end).map_err(|it| self.error(it))
            }
            _ => Ok(()),
        }
    }
}

fn quoted(text: &str) -> String {
    Quoted(text.as_bytes()).to_string()
}

fn grow(buffer: &mut Vec<u8>, bytes: u64) -> Outcome<()> {
    if bytes > MAX_BYTES {
        return Err("the buffer would be larger than the limit of 1 GiB".to_owned());
    } else if let Some(more) = (bytes as usize).checked_sub(buffer.len()) {
        let reserved = buffer.try_reserve(more).or_else(|_| buffer.try_reserve_exact(more));
        reserved.map_err(|_| format!("the system has no {bytes} bytes left for the buffer"))?;
        buffer.resize(bytes as usize, 0);
    }
    Ok(())
}

/// The bytes of the scalar at `offset`.
fn scalar_bytes(buffer: &[u8], offset: u64, scalar: Shown) -> Outcome<&[u8]> {
    let rest = usize::try_from(offset).ok().and_then(|offset| buffer.get(offset..));
    let bytes = rest.and_then(|rest| rest.get(..scalar.format.width() as usize / 8));
    bytes.ok_or_else(|| format!("the buffer has only {} bytes", buffer.len()))
}
