//! `NonSemantic.ClspvReflection`.

use super::metadata::{NUMBER_CONSTANT, gives_void, is_number, since, wrong_operand};
use crate::prelude::*;
use Operand::*;
use ext::clspv_reflection::Op as R;

rules! {
    /// The operands of clspv's reflection instructions are 32-bit unsigned constants for numbers, strings for names and
    /// data, and `Kernel` or `ArgumentInfo` instructions from the same import.
    OPERAND = "clspv.operand", fix "Check the order of the operands against the set's specification.";
    /// A `Kernel` instruction gives a function whose entry points are all `GLCompute`, and the name of one of them.
    KERNEL = "clspv.kernel", fix "Use the function and the name of the `OpEntryPoint`.";
}

// The words of operands in extended sets that the grammar crate does not name.
const KERNEL_NAME: usize = word::ExtInst::OPERANDS + 1;

#[derive(Clone, Copy)]
enum Operand {
    Function,
    Number,
    Text,
    Own(R),
}

const DECL: Operand = Own(R::Kernel);
const INFO: Operand = Own(R::ArgumentInfo);

#[rustfmt::skip]
fn operands(op: R) -> &'static [Operand] {
    match op {
        R::Kernel => &[Function, Text, Number, Number, Text],
        R::ArgumentInfo => &[Text, Text, Number, Number, Number],
        R::ArgumentStorageBuffer | R::ArgumentUniform | R::ArgumentSampledImage | R::ArgumentStorageImage
            | R::ArgumentSampler | R::ArgumentStorageTexelBuffer | R::ArgumentUniformTexelBuffer | R::ArgumentWorkgroup
            | R::ArgumentPodPushConstant | R::ArgumentPointerPushConstant => &[DECL, Number, Number, Number, INFO],
        R::ArgumentPodStorageBuffer | R::ArgumentPodUniform | R::ArgumentPointerUniform
            => &[DECL, Number, Number, Number, Number, Number, INFO],
        R::PropertyRequiredWorkgroupSize | R::ImageArgumentInfoChannelOrderPushConstant
            | R::ImageArgumentInfoChannelDataTypePushConstant => &[DECL, Number, Number, Number],
        R::ImageArgumentInfoChannelOrderUniform | R::ImageArgumentInfoChannelDataTypeUniform
            => &[DECL, Number, Number, Number, Number, Number],
        R::SpecConstantWorkDim | R::SpecConstantSubgroupMaxSize => &[Number],
        R::PushConstantGlobalOffset | R::PushConstantEnqueuedLocalSize | R::PushConstantGlobalSize
            | R::PushConstantRegionOffset | R::PushConstantNumWorkgroups | R::PushConstantRegionGroupOffset
            => &[Number; 2],
        R::SpecConstantWorkgroupSize | R::SpecConstantGlobalOffset | R::LiteralSampler | R::PrintfBufferStorageBuffer
            | R::PrintfBufferPointerPushConstant | R::ProgramScopeVariablePointerRelocation => &[Number; 3],
        R::ConstantDataStorageBuffer | R::ConstantDataUniform | R::ProgramScopeVariablesStorageBuffer
            | R::ConstantDataPointerPushConstant | R::ProgramScopeVariablePointerPushConstant
            => &[Number, Number, Text],
        R::PrintfInfo => &[Number, Text],
        _ => &[],
    }
}

/// The last instruction of each version of the set, from version 1 on.
const LAST_OF_VERSION: [R; 5] = [
    R::PropertyRequiredWorkgroupSize,
    R::SpecConstantSubgroupMaxSize,
    R::ImageArgumentInfoChannelDataTypeUniform,
    R::ArgumentUniformTexelBuffer,
    R::PrintfBufferPointerPushConstant,
];

pub(super) fn check(cx: &Context, inst: Inst) -> Check {
    gives_void(cx, inst)?;
    let op = R(inst.word(word::ExtInst::INSTRUCTION));
    if let Some((version, _)) = (1..).zip(LAST_OF_VERSION).find(|&(_, last)| op <= last) {
        since(cx, inst, word::ExtInst::INSTRUCTION, version)?;
    }
    let argument_sizes = std::iter::repeat(&Number).take_while(|_| op == R::PrintfInfo);
    for (word, &operand) in (word::ExtInst::OPERANDS..inst.word_count()).zip(operands(op).iter().chain(argument_sizes))
    {
        let (id, def) = (inst.id(word), cx.def(inst.id(word)));
        let wrong = |needed: &str| Err(wrong_operand(cx, &OPERAND, inst, word, &needed));
        match operand {
            Function if def.op() != Op::Function => return wrong("an `OpFunction`"),
            Number if !is_number(cx, id) => return wrong(NUMBER_CONSTANT),
            Text if def.op() != Op::String => return wrong("an `OpString`"),
            // With further operands, the optional one may be something else.
            Own(R::ArgumentInfo) if word + 1 < inst.word_count() => {}
            Own(own)
                if !(def.op().is_extended()
                    && def.id(word::ExtInst::SET) == inst.id(word::ExtInst::SET)
                    && R(def.word(word::ExtInst::INSTRUCTION)) == own) =>
            {
                return wrong(&format!("the result of `{own}` from the same import"));
            }
            _ => {}
        }
    }
    if op != R::Kernel {
        return Ok(());
    }
    // Each pair is checked once, since many short instructions can refer to one long name.
    if cx.state.sets.named_kernels.borrow_mut().insert((inst.id(word::ExtInst::OPERANDS), inst.id(KERNEL_NAME))) {
        kernel(cx, inst)?;
    }
    const ADDED_LATER: usize = word::ExtInst::OPERANDS + 2;
    if inst.word_count() > ADDED_LATER { since(cx, inst, ADDED_LATER, 5) } else { Ok(()) }
}

fn kernel(cx: &Context, inst: Inst) -> Check {
    let function = inst.id(word::ExtInst::OPERANDS);
    let name = cx.def(inst.id(KERNEL_NAME)).string(word::String::STRING);
    let key = |&index: &usize| {
        let entry = &cx.entry_points()[index];
        (entry.function, entry.model == ExecutionModel::GLCompute, entry.name(cx))
    };
    let sorted = cx.state.sets.kernels.get_or_init(|| {
        let mut sorted: Vec<usize> = (0..cx.entry_points().len()).collect();
        sorted.sort_unstable_by_key(key);
        sorted
    });
    // A function's entry points for other stages sort before its compute ones.
    let first = sorted.get(sorted.partition_point(|index| key(index).0 < function)).map(key);
    let is_compute = first.is_some_and(|(found, is_compute, _)| found == function && is_compute);
    ensure!(
        is_compute,
        KERNEL,
        inst.at(word::ExtInst::OPERANDS),
        "{function} must be an entry point, and only for `GLCompute`"
    );
    let is_named = sorted.binary_search_by_key(&(function, true, name), key).is_ok();
    ensure!(is_named, KERNEL, inst.at(KERNEL_NAME), "no entry point of {function} is named {}", Quoted(name));
    Ok(())
}
