//! `NonSemantic.Shader.DebugInfo` and `OpenCL.DebugInfo.100`, which number their common instructions alike.

use super::metadata::{NUMBER_CONSTANT, gives_void, is_number, since, wrong_operand};
use super::{set_version, source_lines};
use crate::prelude::*;
use crate::topics::false_alarms;
use Operand::*;
use ext::shader_debug_info::{DebugBaseTypeAttributeEncoding as Encoding, DebugCompositeType, Op as D};

rules! {
    /// Each operand of a debug information instruction comes from the kind of instruction that its set names: a string
    /// for a name, a debug type for a type, a lexical scope for a parent. In `NonSemantic.Shader.DebugInfo`, numbers
    /// and flags are 32-bit unsigned constants.
    OPERAND = "debug-info.operand",
        fix "Check the order of the operands. After optimisation, the cause is often a pass that replaced one.";
    /// `DebugFunctionDefinition` is in the first block of the function that it names.
    DEFINITION = "debug-info.function-definition", fix "Emit it in the entry block, and do not copy it when inlining.";
}

/// The newest version of the shader set that the tables describe.
const KNOWN_VERSION: u32 = 101;

/// What an operand must be.
#[derive(Clone, Copy)]
enum Operand {
    Unchecked,
    /// A literal in the OpenCL set, and a constant in the shader set.
    Number,
    /// The result of one of these core instructions.
    Core(&'static [Op]),
    /// The result of one of these debug instructions.
    Debug(&'static [D]),
    DebugType,
    /// What the text describes and the function tests, given the instruction and the word.
    Test(&'static str, fn(&Context, Inst, usize) -> bool),
    Either(&'static Operand, &'static Operand),
    /// The last operand, which may be absent.
    Optional(&'static Operand),
    /// The remaining operands, which repeat this sequence. An incomplete last repeat is ignored.
    Rest(&'static [Operand]),
}

const TEXT: Operand = Core(&[Op::String]);
const CONSTANT: Operand = Core(&[Op::Constant]);
const FUNCTION: Operand = Core(&[Op::Function]);
const NONE: Operand = Debug(&[D::DebugInfoNone]);
const CONSTANT_OR_NONE: Operand = Either(&CONSTANT, &NONE);
const SOURCE: Operand = Debug(&[D::DebugSource]);
const BASIC: Operand = Debug(&[D::DebugTypeBasic]);
const SCOPE: Operand = Debug(&[D::DebugCompilationUnit, D::DebugFunction, D::DebugLexicalBlock, D::DebugTypeComposite]);
const PROTOTYPE: Operand = Debug(&[D::DebugTypeFunction]);
const DECLARATION: Operand = Optional(&Debug(&[D::DebugFunctionDeclaration]));
const INLINED: Operand = Optional(&Debug(&[D::DebugInlinedAt]));
const LOCAL: Operand = Debug(&[D::DebugLocalVariable]);
const EXPRESSION: Operand = Debug(&[D::DebugExpression]);
const PARAMETER: Operand = Debug(&[D::DebugTypeTemplateParameter, D::DebugTypeTemplateTemplateParameter]);
const TYPE_OR_PARAMETER: Operand = Either(&DebugType, &PARAMETER);
const MEMBER: Operand = Debug(&[D::DebugTypeMember, D::DebugFunction, D::DebugTypeInheritance]);
#[rustfmt::skip]
const GLOBAL: Operand = Test("a variable or a constant", |cx, inst, word| matches!(
    cx.op_of(inst.id(word)),
    Op::Variable | Op::Constant | Op::ConstantTrue | Op::ConstantFalse | Op::ConstantComposite | Op::ConstantSampler
        | Op::ConstantNull | Op::SpecConstant | Op::SpecConstantTrue | Op::SpecConstantFalse
        | Op::SpecConstantComposite | Op::SpecConstantOp
));
const SPECIALISABLE: Operand = Test("a 32-bit unsigned constant", |cx, inst, word| {
    let op = cx.op_of(inst.id(word));
    (op == Op::Constant || op.is_spec_constant()) && cx.type_at(inst, word).is(UINT32)
});
const UP_TO_FOUR: Operand =
    Test("a number from 1 to 4", |cx, inst, word| matches!(number(cx, inst, word), Some(1..=4)));
const ENUM_SIZE: Operand = Test("an integer `OpConstant` other than zero", |cx, inst, word| {
    is_integer_constant(cx, inst.id(word)) && cx.def(inst.id(word)).word(word::Constant::VALUE) != 0
});
const CLASS: Operand = Test("the `DebugTypeComposite` of a class or a structure", |cx, inst, word| {
    let tag =
        number(cx, cx.def(inst.id(word)), word::shader_debug_info::DebugTypeComposite::TAG).map(DebugCompositeType);
    debug_op(cx, inst.id(word)) == Some(D::DebugTypeComposite)
        && matches!(tag, Some(DebugCompositeType::Class | DebugCompositeType::Structure))
});
const INTEGER: Operand = Test("an integer scalar", |cx, inst, word| cx.type_at(inst, word).is(INT));
const INDEX: Operand = Test("an integer constant or debug variable", |cx, inst, word| {
    let id = inst.id(word);
    is_integer_constant(cx, id) || matches!(variable_type(cx, id), Some((Encoding::Signed | Encoding::Unsigned, _)))
});
const LENGTH: Operand = Test("a positive 32- or 64-bit constant or an unsigned debug variable", |cx, inst, word| {
    let id = inst.id(word);
    let is_shader = is_shader_set(cx, inst);
    let is_wide = cx.type_of(id).is(INT32.or(INT.bits(64)));
    match cx.op_of(id) {
        // The shader set gives a run-time array the length zero.
        Op::Constant => is_wide && (is_shader || cx.def(id).word(word::Constant::VALUE) != 0),
        op if op.is_spec_constant() => is_wide && is_shader,
        _ => matches!(variable_type(cx, id), Some((Encoding::Unsigned, Some(32 | 64)))),
    }
});

#[rustfmt::skip]
fn operands(op: D, is_shader: bool) -> &'static [Operand] {
    match op {
        D::DebugCompilationUnit => &[Number, Number, SOURCE, Number],
        D::DebugSource => &[TEXT, Optional(&TEXT)],
        D::DebugSourceContinued | D::DebugStoragePath => &[TEXT],
        D::DebugBuildIdentifier => &[TEXT, Number],
        D::DebugEntryPoint => &[Debug(&[D::DebugFunction]), Debug(&[D::DebugCompilationUnit]), TEXT, TEXT],

        D::DebugTypeBasic => &[TEXT, CONSTANT, Number, Number, Optional(&Number)],
        D::DebugTypePointer => &[DebugType, Number, Number],
        D::DebugTypeQualifier => &[DebugType, Number],
        D::DebugTypeArray => &[DebugType, Rest(&[LENGTH])],
        D::DebugTypeVector => &[BASIC, UP_TO_FOUR],
        D::DebugTypeMatrix => &[Debug(&[D::DebugTypeVector]), UP_TO_FOUR],
        D::DebugTypeVectorIdEXT => &[BASIC, SPECIALISABLE],
        D::DebugTypeCooperativeMatrixKHR => &[BASIC, SPECIALISABLE, SPECIALISABLE, SPECIALISABLE, SPECIALISABLE],
        D::DebugTypedef => &[TEXT, BASIC, SOURCE, Number, Number, SCOPE],
        D::DebugTypeFunction
            => &[Number, Either(&TYPE_OR_PARAMETER, &Core(&[Op::TypeVoid])), Rest(&[TYPE_OR_PARAMETER])],
        D::DebugTypeEnum
            => &[TEXT, DebugType, SOURCE, Number, Number, SCOPE, ENUM_SIZE, Number, Rest(&[CONSTANT, TEXT])],
        D::DebugTypeComposite
            => &[TEXT, Unchecked, SOURCE, Number, Number, SCOPE, TEXT, CONSTANT_OR_NONE, Number, Rest(&[MEMBER])],
        D::DebugTypeMember if is_shader
            => &[TEXT, TYPE_OR_PARAMETER, SOURCE, Number, Number, CONSTANT, CONSTANT, Number, Optional(&CONSTANT)],
        D::DebugTypeMember => &[
            TEXT, TYPE_OR_PARAMETER, SOURCE, Number, Number, Debug(&[D::DebugTypeComposite]), CONSTANT, CONSTANT,
            Number, Optional(&CONSTANT),
        ],
        D::DebugTypeInheritance if is_shader => &[CLASS, CONSTANT, CONSTANT, Number],
        D::DebugTypeInheritance => &[CLASS, CLASS, CONSTANT, CONSTANT],
        D::DebugTypeTemplate => &[Debug(&[D::DebugTypeComposite, D::DebugFunction]), Rest(&[PARAMETER])],
        D::DebugTypeTemplateParameter => &[TEXT, DebugType, CONSTANT_OR_NONE, SOURCE, Number, Number],

        D::DebugGlobalVariable => &[
            TEXT, DebugType, SOURCE, Number, Number, SCOPE, TEXT, Either(&GLOBAL, &NONE), Unchecked,
            Optional(&Debug(&[D::DebugTypeMember])),
        ],
        D::DebugFunctionDeclaration => &[TEXT, PROTOTYPE, SOURCE, Number, Number, SCOPE, TEXT, Number],
        D::DebugFunction if is_shader
            => &[TEXT, PROTOTYPE, SOURCE, Number, Number, SCOPE, TEXT, Number, Number, DECLARATION],
        D::DebugFunction => &[
            TEXT, PROTOTYPE, SOURCE, Number, Number, SCOPE, TEXT, Number, Number, Either(&FUNCTION, &NONE), DECLARATION,
        ],
        D::DebugFunctionDefinition => &[Debug(&[D::DebugFunction]), FUNCTION],
        D::DebugLexicalBlock => &[SOURCE, Number, Number, SCOPE, Optional(&TEXT)],
        D::DebugScope => &[SCOPE, INLINED],
        D::DebugInlinedAt => &[Number, SCOPE, INLINED],
        D::DebugLine => &[SOURCE, Number, Number, Number, Number],

        D::DebugLocalVariable => &[TEXT, TYPE_OR_PARAMETER, SOURCE, Number, Number, SCOPE, Number, Optional(&Number)],
        D::DebugDeclare => &[LOCAL, Core(&[Op::Variable, Op::FunctionParameter]), EXPRESSION, Rest(&[INTEGER])],
        D::DebugValue => &[LOCAL, Unchecked, EXPRESSION, Rest(&[INDEX])],
        D::DebugOperation => &[Rest(&[Number])],
        D::DebugExpression => &[Rest(&[Debug(&[D::DebugOperation])])],
        _ => &[],
    }
}

pub(super) fn check(cx: &Context, inst: Inst) -> Check {
    gives_void(cx, inst)?;
    let op = D(inst.word(word::ExtInst::INSTRUCTION));
    let is_shader = is_shader_set(cx, inst);
    let require = |word, operand: &Operand| match operand.admits(cx, inst, word, is_shader) {
        true => Ok(()),
        false => Err(wrong_operand(cx, &OPERAND, inst, word, operand)),
    };
    for (word, operand) in (word::ExtInst::OPERANDS..inst.word_count()).zip(operands(op, is_shader)) {
        match operand {
            Rest(turns) => {
                let end = inst.word_count() - (inst.word_count() - word) % turns.len();
                (word..end).zip(turns.iter().cycle()).try_for_each(|(at, turn)| require(at, turn))?
            }
            // With more operands than this version defines, the optional one may be something else.
            Optional(_) if inst.word_count() > word + 1 && set_version(cx, inst) <= KNOWN_VERSION => {}
            _ => require(word, operand)?,
        }
    }
    match op {
        D::DebugLine => source_lines::range(cx, inst),
        D::DebugSource | D::DebugSourceContinued => {
            source_lines::record(cx, inst, op == D::DebugSourceContinued);
            Ok(())
        }
        D::DebugLexicalBlock => source_lines::position(cx, inst, word::shader_debug_info::DebugLexicalBlock::SOURCE),
        D::DebugTypeTemplateParameter => {
            source_lines::position(cx, inst, word::shader_debug_info::DebugTypeTemplateParameter::SOURCE)
        }
        D::DebugTypedef
        | D::DebugTypeEnum
        | D::DebugTypeComposite
        | D::DebugTypeMember
        | D::DebugGlobalVariable
        | D::DebugLocalVariable
        | D::DebugFunctionDeclaration
        | D::DebugFunction => source_lines::position(cx, inst, word::shader_debug_info::DebugTypedef::SOURCE),
        D::DebugTypeVectorIdEXT | D::DebugTypeCooperativeMatrixKHR => {
            since(cx, inst, word::ExtInst::INSTRUCTION, KNOWN_VERSION)
        }
        D::DebugFunctionDefinition => definition(cx, inst),
        D::DebugTypeInheritance if is_shader => {
            false_alarms::raise(cx, inst.into(), "this `DebugTypeInheritance`");
            Ok(())
        }
        _ => Ok(()),
    }
}

fn definition(cx: &Context, inst: Inst) -> Check {
    let Some(function) = cx.function.map(|function| &cx.functions()[function]) else { return Ok(()) };
    let named = inst.id(word::shader_debug_info::DebugFunctionDefinition::DEFINITION);
    let own = function.id;
    ensure!(
        named == own,
        DEFINITION,
        inst.at(word::shader_debug_info::DebugFunctionDefinition::DEFINITION),
        "`DebugFunctionDefinition` names {named}, but is in {own}"
    );
    let is_first = cx.block == Some(function.blocks.start as usize);
    ensure!(is_first, DEFINITION, inst, "`DebugFunctionDefinition` is not in the first block of {own}");
    Ok(())
}

impl Operand {
    fn admits(&self, cx: &Context, inst: Inst, word: usize, is_shader: bool) -> bool {
        let id = inst.id(word);
        match *self {
            Unchecked | Rest(_) => true,
            Number => !is_shader || is_number(cx, id),
            Core(ops) => ops.contains(&cx.op_of(id)),
            Debug(ops) => debug_op(cx, id).is_some_and(|op| ops.contains(&op)),
            DebugType => debug_op(cx, id).is_some_and(|op| match op {
                D::DebugTypeMatrix => is_shader,
                D::DebugTypeVectorIdEXT | D::DebugTypeCooperativeMatrixKHR => set_version(cx, inst) >= KNOWN_VERSION,
                _ => op == D::DebugInfoNone || (D::DebugTypeBasic..=D::DebugTypeTemplate).contains(&op),
            }),
            Test(_, holds) => holds(cx, inst, word),
            Either(a, b) => a.admits(cx, inst, word, is_shader) || b.admits(cx, inst, word, is_shader),
            Optional(operand) => operand.admits(cx, inst, word, is_shader),
        }
    }
}

impl std::fmt::Display for Operand {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match *self {
            Unchecked | Rest(_) => f.write_str("anything"),
            Number => f.write_str(NUMBER_CONSTANT),
            Core(ops) => write!(f, "an {}", one_of(ops)),
            Debug(ops) => write!(f, "a {}", one_of(ops)),
            DebugType => f.write_str("a debug type"),
            Test(description, _) => f.write_str(description),
            Either(a, b) => write!(f, "{a} or {b}"),
            Optional(operand) => operand.fmt(f),
        }
    }
}

#[inline]
fn is_shader_set(cx: &Context, inst: Inst) -> bool {
    cx.ext_set(inst.id(word::ExtInst::SET)) == Some(ExtSet::ShaderDebugInfo)
}

/// The debug instruction that defines `id`, if one does.
#[inline]
fn debug_op(cx: &Context, id: Id) -> Option<D> {
    let def = cx.def(id);
    matches!(cx.ext_set_of(def), Some(ExtSet::ShaderDebugInfo | ExtSet::OpenClDebugInfo))
        .then(|| D(def.word(word::ExtInst::INSTRUCTION)))
}

/// The value of the [`Number`] at `word`, if it is one.
#[inline]
pub(super) fn number(cx: &Context, inst: Inst, word: usize) -> Option<u32> {
    let id = inst.id(word);
    if is_shader_set(cx, inst) {
        is_number(cx, id).then(|| cx.def(id).word(word::Constant::VALUE))
    } else {
        inst.get(word)
    }
}

fn is_integer_constant(cx: &Context, id: Id) -> bool {
    cx.op_of(id) == Op::Constant && cx.type_of(id).is(INT)
}

/// The encoding and size of `id`, if it is a debug variable of a basic type.
fn variable_type(cx: &Context, id: Id) -> Option<(Encoding, Option<u64>)> {
    debug_op(cx, id).filter(|op| matches!(*op, D::DebugLocalVariable | D::DebugGlobalVariable))?;
    let ty = cx.def(id).id(word::shader_debug_info::DebugLocalVariable::TYPE);
    debug_op(cx, ty).filter(|&op| op == D::DebugTypeBasic)?;
    Some((
        Encoding(number(cx, cx.def(ty), word::shader_debug_info::DebugTypeBasic::ENCODING)?),
        cx.constant_u64(cx.def(ty).id(word::shader_debug_info::DebugTypeBasic::SIZE)),
    ))
}
