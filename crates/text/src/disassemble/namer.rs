//! Chooses the friendly names, as `spirv-dis` does.
//!
//! Instructions are visited in order, and the first name that an id is offered stays, so `OpName` wins over a built-in
//! and over the shape of a type. A name that another id has gets a numeric suffix.

use super::names::{Names, SHORT, Span};
use super::short_string::ShortString;
use crate::append::Append;
use crate::is_name_byte;
use crate::number::{NumberType, parse_unsigned};
use hashbrown::{DefaultHashBuilder, HashMap, HashTable};
use spirvkit_core::grammar::{AccessQualifier, BuiltIn, Decoration, Op, StorageClass, word};
use spirvkit_core::{Id, Inst, Module};
use std::hash::{BuildHasher, Hasher};

/// An id whose name would be longer goes by its number.
const LONGEST: usize = 256;

pub(super) fn name_all(module: &Module<'_>) -> Names {
    let count = module.instruction_count() as usize;
    let globals = module.functions().first().map_or(count, |function| function.insts.start as usize);
    let mut namer = Namer {
        names: Names { arena: Vec::with_capacity(count * 4 + globals * 16 + 2 * SHORT), spans: module.id_map() },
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
    /// By the id that has a name, the next suffix to try for another id that wants the same.
    suffixes: HashMap<Id, u32>,
    hasher: DefaultHashBuilder,
    /// Whether any name in `taken` is a number. Until one is, an id can take its own number without a look-up.
    has_numeric_names: bool,
}

impl Namer {
    #[inline]
    fn visit(&mut self, module: &Module<'_>, inst: Inst<'_>) {
        use Part::{NameOf, Raw, Text};
        match inst.op() {
            Op::Name => self.name_with(inst.id(word::Name::TARGET), |namer| {
                match ShortString::at(module, inst, word::Name::NAME) {
                    Some(ShortString { bytes, length: length @ 1.. }) => {
                        namer.names.arena.put_prefix(&bytes.map(name_byte), length);
                    }
                    _ => namer.append(Raw(inst.string(word::Name::NAME))),
                }
            }),
            Op::Decorate if Decoration(inst.word(word::Decorate::DECORATION)) == Decoration::BuiltIn => {
                if let Some(parts) = built_in_name(BuiltIn(inst.word(word::Decorate::PARAMETERS))) {
                    self.name(inst.id(word::Decorate::TARGET), parts.map(Text));
                }
            }
            Op::ConstantTrue => self.name(inst.id(word::RESULT), [Text("true")]),
            Op::ConstantFalse => self.name(inst.id(word::RESULT), [Text("false")]),
            Op::Constant => self.name_with(inst.id(word::RESULT), |namer| {
                let ty = inst.id(word::RESULT_TYPE);
                namer.append(NameOf(ty));
                namer.append(Text("_"));
                namer.append(Part::Literal(NumberType::of(module.ty(ty)), inst.words_from(word::Constant::VALUE)));
            }),
            op if op.is_type() => self.name_type(module, inst),
            _ => inst.result().into_iter().for_each(|id| self.name_by_number(id)),
        }
    }

    /// Names a type after its shape.
    #[inline(never)]
    fn name_type(&mut self, module: &Module<'_>, inst: Inst<'_>) {
        use Part::{NameOf, Number, Raw, Text};
        let id = inst.id(word::RESULT_WITHOUT_TYPE);
        let name_at = |word| NameOf(inst.id(word));
        let number_at = |word| Number(inst.word(word));
        let storage = || enumerant(StorageClass(inst.word(word::TypePointer::STORAGE_CLASS)).entry());
        match inst.op() {
            Op::TypeInt => {
                let unsigned = inst.word(word::TypeInt::SIGNEDNESS) == 0;
                match inst.word(word::TypeInt::WIDTH) {
                    width @ (8 | 16 | 32 | 64) => {
                        let root = ["char", "short", "int", "long"][(width / 8).ilog2() as usize];
                        self.name(id, [Text(if unsigned { "u" } else { "" }), Text(root)]);
                    }
                    width => self.name(id, [Text(if unsigned { "u" } else { "i" }), Number(width)]),
                }
            }
            Op::TypeFloat => match NumberType::of(module.ty(id)) {
                NumberType::Float(format) => self.name(id, [Text(format.name)]),
                _ => self.name(id, [Text("fp"), number_at(word::TypeFloat::WIDTH)]),
            },
            Op::TypeVector => {
                use word::TypeVector::{COMPONENT_COUNT, COMPONENT_TYPE};
                self.name(id, [Text("v"), number_at(COMPONENT_COUNT), name_at(COMPONENT_TYPE)]);
            }
            Op::TypeMatrix => {
                use word::TypeMatrix::{COLUMN_COUNT, COLUMN_TYPE};
                self.name(id, [Text("mat"), number_at(COLUMN_COUNT), name_at(COLUMN_TYPE)]);
            }
            Op::TypeArray => {
                use word::TypeArray::{ELEMENT_TYPE, LENGTH};
                self.name(id, [Text("_arr_"), name_at(ELEMENT_TYPE), Text("_"), name_at(LENGTH)]);
            }
            Op::TypeRuntimeArray => {
                self.name(id, [Text("_runtimearr_"), name_at(word::TypeRuntimeArray::ELEMENT_TYPE)])
            }
            Op::TypeNodePayloadArrayAMDX => {
                self.name(id, [Text("_payloadarr_"), name_at(word::TypeNodePayloadArrayAMDX::PAYLOAD_TYPE)]);
            }
            Op::TypePointer => self.name(id, [Text("_ptr_"), storage(), Text("_"), name_at(word::TypePointer::TYPE)]),
            Op::TypeUntypedPointerKHR => self.name(id, [Text("_ptr_"), storage()]),
            Op::TypePipe => {
                let access = AccessQualifier(inst.word(word::TypePipe::QUALIFIER));
                self.name(id, [Text("Pipe"), enumerant(access.entry())]);
            }
            Op::TypeOpaque => self.name(id, [Text("Opaque_"), Raw(inst.string(word::TypeOpaque::NAME))]),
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

    #[inline]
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

    #[inline]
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

    /// Gives `id` the name that runs from `start` to the end of the arena, and that `owner` has, with
    /// the first of `_0`, `_1` and so on that makes it new.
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

    /// Gives `id` the name that runs from `start` to the end of the arena, or returns the id that has it already.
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
        let own_hash = hash(name);
        if let Some(&owner) = self.taken.find(own_hash, |owner| name_of(*owner) == name) {
            return Some(owner);
        }
        self.taken.insert_unique(own_hash, id, |owner| hash(name_of(*owner)));
        self.names.spans[id] = Span::new(start, self.names.arena.len());
        None
    }
}

#[inline]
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
