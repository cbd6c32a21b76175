//! The friendly name of each id.

use super::short_string::ShortString;
use crate::append::Append;
use crate::is_name_byte;
use crate::number::{NumberType, parse_unsigned};
use hashbrown::hash_table::{Entry, HashTable};
use hashbrown::{DefaultHashBuilder, HashMap};
use spirvkit_core::grammar::{AccessQualifier, BuiltIn, Decoration, Op, StorageClass};
use spirvkit_core::{Id, IdMap, Inst, Module};
use std::hash::{BuildHasher, Hasher};

/// A longer name gives way to the id's number.
const LONGEST: usize = 256;
/// The size of the fixed copy that prints most names. The arena ends with as much padding.
const SHORT: usize = 32;

/// The names that the disassembler gives a module's ids: from `OpName`, from built-ins, and for types and constants
/// from their shape. They are distinct, and have only ASCII letters, digits and underscores.
///
/// ```
/// use spirvkit_core::{Id, Module};
///
/// let words = spirvkit_text::assemble("%1 = OpTypeFloat 32  %2 = OpTypeVector %1 4", &Default::default())?;
/// let names = spirvkit_text::Names::new(&Module::from_words(words)?);
/// assert_eq!(names.get(Id(2)), Some("v4float"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Names {
    arena: Vec<u8>,
    spans: IdMap<Span>,
}

/// Where a name is in the arena: its start, shifted over its length. The default is that of an id without a name.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
struct Span(u64);

impl Span {
    const NONE: Self = Self(0);

    #[inline]
    fn new(start: usize, end: usize) -> Self {
        Self((start as u64) << 16 | (end - start) as u64)
    }

    #[inline]
    fn start_and_length(self) -> (usize, usize) {
        ((self.0 >> 16) as usize, self.0 as u16 as usize)
    }
}

impl Names {
    /// Names every id of `module`.
    pub fn new(module: &Module<'_>) -> Self {
        let count = module.instruction_count() as usize;
        let globals = module.functions().first().map_or(count, |function| function.insts.start as usize);
        let mut namer = Namer {
            names: Self { arena: Vec::with_capacity(count * 4 + globals * 16 + 2 * SHORT), spans: module.id_map() },
            taken: HashTable::with_capacity(globals),
            suffixes: HashMap::new(),
            hasher: DefaultHashBuilder::default(),
            has_numeric_names: false,
        };
        for inst in module.instructions().filter(|inst| module.is_decoded(*inst)) {
            namer.visit(module, inst);
        }
        namer.names.arena.extend_from_slice(&[0; SHORT]);
        namer.names
    }

    /// The name of `id` without its `%`, which may be its number. An id that is neither defined nor named has none.
    pub fn get(&self, id: Id) -> Option<&str> {
        str::from_utf8(self.text(self.spans[id])).ok().filter(|name| !name.is_empty())
    }

    #[inline]
    fn text(&self, span: Span) -> &[u8] {
        let (start, length) = span.start_and_length();
        &self.arena[start..start + length]
    }

    #[inline]
    pub(super) fn length(&self, id: Id) -> usize {
        match self.spans[id].start_and_length() {
            (_, 0) => decimal_length(id),
            (_, length) => length,
        }
    }

    #[inline(always)]
    pub(super) fn print(&self, id: Id, out: &mut Vec<u8>) {
        let (start, length) = self.spans[id].start_and_length();
        match self.arena[start..].first_chunk::<SHORT>() {
            Some(bytes) if (1..=SHORT).contains(&length) => out.put_prefix(bytes, length),
            _ => self.print_unusual(id, out),
        }
    }

    #[inline(never)]
    fn print_unusual(&self, id: Id, out: &mut Vec<u8>) {
        match self.text(self.spans[id]) {
            [] => out.put_decimal(id.0.into()),
            name => out.extend_from_slice(name),
        }
    }
}

#[inline]
pub(super) fn decimal_length(id: Id) -> usize {
    id.0.checked_ilog10().unwrap_or(0) as usize + 1
}

/// A piece of a name.
#[derive(Clone, Copy)]
enum Part<'a> {
    Text(&'a str),
    /// A string from the module.
    Raw(&'a [u8]),
    Number(u32),
    NameOf(Id),
    /// A constant's value.
    Literal(NumberType, &'a [u32]),
}

/// Composes each name at the end of the arena, where it stays if no other id has it.
struct Namer {
    names: Names,
    /// The ids that have names, by those names. Most ids that go by their own number are left out.
    taken: HashTable<Id>,
    /// The suffix to try when an id's name is wanted again.
    suffixes: HashMap<Id, u32>,
    hasher: DefaultHashBuilder,
    /// Whether any of those is a number, so that an id's own may not be free.
    has_numeric_names: bool,
}

impl Namer {
    #[inline]
    fn visit(&mut self, module: &Module<'_>, inst: Inst<'_>) {
        use Part::{NameOf, Number, Raw, Text};
        let id = inst.id(1);
        match inst.op() {
            Op::Name => self.name_with(id, |namer| match ShortString::at(module, inst, 2) {
                Some(ShortString { bytes, length: length @ 1.. }) => {
                    namer.names.arena.put_prefix(&bytes.map(name_byte), length);
                }
                _ => namer.append(Raw(inst.string(2))),
            }),
            Op::Decorate if Decoration(inst.word(2)) == Decoration::BuiltIn => {
                if let Some(parts) = built_in_name(BuiltIn(inst.word(3))) {
                    self.name(id, parts.map(Text));
                }
            }
            Op::ConstantTrue => self.name(inst.id(2), [Text("true")]),
            Op::ConstantFalse => self.name(inst.id(2), [Text("false")]),
            Op::Constant => {
                self.name_with(inst.id(2), |namer| {
                    namer.append(NameOf(id));
                    namer.append(Text("_"));
                    namer.append(Part::Literal(NumberType::of(module.ty(id)), inst.words_from(3)));
                });
            }
            Op::TypeInt => {
                let unsigned = inst.word(3) == 0;
                match inst.word(2) {
                    width @ (8 | 16 | 32 | 64) => {
                        let root = ["char", "short", "int", "long"][width.ilog2() as usize - 3];
                        self.name(id, [Text(if unsigned { "u" } else { "" }), Text(root)]);
                    }
                    width => self.name(id, [Text(if unsigned { "u" } else { "i" }), Number(width)]),
                }
            }
            Op::TypeFloat => match NumberType::of(module.ty(id)) {
                NumberType::Float(format) => self.name(id, [Text(format.name)]),
                _ => self.name(id, [Text("fp"), Number(inst.word(2))]),
            },
            Op::TypeVector => self.name(id, [Text("v"), Number(inst.word(3)), NameOf(inst.id(2))]),
            Op::TypeMatrix => self.name(id, [Text("mat"), Number(inst.word(3)), NameOf(inst.id(2))]),
            Op::TypeArray => self.name(id, [Text("_arr_"), NameOf(inst.id(2)), Text("_"), NameOf(inst.id(3))]),
            Op::TypeRuntimeArray => self.name(id, [Text("_runtimearr_"), NameOf(inst.id(2))]),
            Op::TypeNodePayloadArrayAMDX => self.name(id, [Text("_payloadarr_"), NameOf(inst.id(2))]),
            Op::TypePointer => {
                let storage = enumerant(StorageClass(inst.word(2)).entry());
                self.name(id, [Text("_ptr_"), storage, Text("_"), NameOf(inst.id(3))]);
            }
            Op::TypeUntypedPointerKHR => self.name(id, [Text("_ptr_"), enumerant(StorageClass(inst.word(2)).entry())]),
            Op::TypePipe => self.name(id, [Text("Pipe"), enumerant(AccessQualifier(inst.word(2)).entry())]),
            Op::TypeOpaque => self.name(id, [Text("Opaque_"), Raw(inst.string(2))]),
            Op::TypeStruct => self.name(id, [Text("_struct_"), Number(id.0)]),
            Op::TypeVoid => self.name(id, [Text("void")]),
            Op::TypeBool => self.name(id, [Text("bool")]),
            Op::TypeEvent => self.name(id, [Text("Event")]),
            Op::TypeDeviceEvent => self.name(id, [Text("DeviceEvent")]),
            Op::TypeReserveId => self.name(id, [Text("ReserveId")]),
            Op::TypeQueue => self.name(id, [Text("Queue")]),
            Op::TypePipeStorage => self.name(id, [Text("PipeStorage")]),
            Op::TypeNamedBarrier => self.name(id, [Text("NamedBarrier")]),
            _ => inst.result().into_iter().for_each(|id| self.name_by_number(id)),
        }
    }

    #[inline(always)]
    fn name_by_number(&mut self, id: Id) {
        if self.has_numeric_names {
            return self.name_from(id, &[Part::Number(id.0)]);
        }
        let (span, start) = (&mut self.names.spans[id], self.names.arena.len());
        if *span == Span::NONE {
            self.names.arena.put_decimal(id.0.into());
            *span = Span::new(start, self.names.arena.len());
        }
    }

    #[inline(always)]
    fn name<const N: usize>(&mut self, id: Id, parts: [Part<'_>; N]) {
        self.name_from(id, &parts);
    }

    #[inline(never)]
    fn name_from(&mut self, id: Id, parts: &[Part<'_>]) {
        self.name_with(id, |namer| parts.iter().for_each(|part| namer.append(*part)));
    }

    /// Gives `id`, unless it has a name, the one that `write` appends to the arena.
    #[inline(always)]
    fn name_with(&mut self, id: Id, write: impl FnOnce(&mut Self)) {
        if self.names.spans[id] != Span::NONE {
            return;
        }
        let start = self.names.arena.len();
        write(self);
        if self.names.arena.len() - start > LONGEST {
            self.names.arena.truncate(start);
            self.append(Part::Number(id.0));
        }
        if let Some(owner) = self.claim(id, start) {
            self.add_suffix(id, start, owner);
        }
    }

    #[inline(always)]
    fn append(&mut self, part: Part<'_>) {
        let arena = &mut self.names.arena;
        let start = arena.len();
        match part {
            Part::Text(text) => arena.put(text),
            Part::Raw([]) => arena.push(b'_'),
            Part::Raw(bytes) => arena.extend(bytes.iter().copied().map(name_byte)),
            Part::Number(number) => arena.put_decimal(number.into()),
            Part::NameOf(id) => match self.names.spans[id].start_and_length() {
                (_, 0) => arena.put_decimal(id.0.into()),
                (start, length) => arena.extend_from_within(start..start + length),
            },
            Part::Literal(ty, words) => {
                ty.print(words, arena);
                for byte in &mut arena[start..] {
                    *byte = match *byte {
                        b'-' => b'n',
                        b'.' | b'+' => b'_',
                        other => other,
                    };
                }
            }
        }
    }

    /// Gives `id` the name from `start` with the first of `_0`, `_1` and so on that makes it new.
    #[inline(never)]
    fn add_suffix(&mut self, id: Id, start: usize, owner: Id) {
        let (end, mut suffix) = (self.names.arena.len(), self.suffixes.get(&owner).copied().unwrap_or(0));
        loop {
            self.names.arena.truncate(end);
            self.names.arena.push(b'_');
            self.names.arena.put_decimal(suffix.into());
            suffix += 1;
            if self.claim(id, start).is_none() {
                break;
            }
        }
        self.suffixes.insert(owner, suffix);
    }

    /// Gives `id` the name from `start`, or returns the id that has it.
    #[inline(always)]
    fn claim(&mut self, id: Id, start: usize) -> Option<Id> {
        let names = &self.names;
        let (name, name_of) = (&names.arena[start..], |id: Id| names.text(names.spans[id]));
        if name.iter().all(u8::is_ascii_digit) {
            self.has_numeric_names = true;
            if let Some(owner) = parse_unsigned(name, 32).map(Id).filter(|owner| name_of(*owner) == name) {
                return Some(owner);
            }
        }
        let hash = |name| {
            let mut hasher = self.hasher.build_hasher();
            hasher.write(name);
            hasher.finish()
        };
        match self.taken.entry(hash(name), |owner| name_of(*owner) == name, |owner| hash(name_of(*owner))) {
            Entry::Occupied(owner) => return Some(*owner.get()),
            Entry::Vacant(free) => free.insert(id),
        };
        self.names.spans[id] = Span::new(start, self.names.arena.len());
        None
    }
}

#[inline(always)]
fn name_byte(byte: u8) -> u8 {
    if is_name_byte(byte) { byte } else { b'_' }
}

fn enumerant(entry: Option<&spirvkit_core::grammar::Entry>) -> Part<'static> {
    Part::Text(entry.map_or("", |entry| entry.name()))
}

/// The built-ins of SPIR-V 1.0 go by their names in GLSL or, if they are OpenCL's, by their own.
#[rustfmt::skip]
fn built_in_name(built_in: BuiltIn) -> Option<[&'static str; 3]> {
    use BuiltIn as B;
    let name = built_in.entry()?.name();
    Some(match built_in {
        B::Position | B::PointSize | B::ClipDistance | B::CullDistance | B::Layer | B::ViewportIndex | B::TessLevelOuter
        | B::TessLevelInner | B::TessCoord | B::PatchVertices | B::FragCoord | B::PointCoord | B::FrontFacing
        | B::SamplePosition | B::SampleMask | B::FragDepth | B::HelperInvocation | B::LocalInvocationIndex
        | B::VertexIndex | B::InstanceIndex | B::BaseInstance => ["gl_", name, ""],
        B::VertexId | B::InstanceId | B::PrimitiveId | B::InvocationId | B::SampleId | B::LocalInvocationId
        | B::GlobalInvocationId => ["gl_", name.strip_suffix("Id")?, "ID"],
        B::NumWorkgroups => ["gl_", "NumWorkGroups", ""],
        B::WorkgroupSize => ["gl_", "WorkGroupSize", ""],
        B::WorkgroupId => ["gl_", "WorkGroupID", ""],
        B::WorkDim | B::GlobalSize | B::EnqueuedWorkgroupSize | B::GlobalOffset | B::GlobalLinearId | B::SubgroupSize
        | B::SubgroupMaxSize | B::NumSubgroups | B::NumEnqueuedSubgroups | B::SubgroupId
        | B::SubgroupLocalInvocationId => ["", name, ""],
        B::SubgroupEqMask | B::SubgroupGeMask | B::SubgroupGtMask | B::SubgroupLeMask
        | B::SubgroupLtMask => ["", name, "KHR"],
        _ => return None,
    })
}
