//! Specialisation, whose tests are here because they need the assembler.

use spirvkit_core::specialization::{Assignment, Constant, SpecError, SpecValues, Specialization};
use spirvkit_core::{Id, Module};
use spirvkit_reflect::Reflect;

/// The module, and the constant `%it` in it.
fn with_it(text: &str) -> (Module<'static>, Id) {
    let module = crate::module(&format!("OpName %it \"it\"\n{text}"));
    let it = module.inst(module.instructions().position(|inst| inst.string(2) == b"it").unwrap() as u32).id(1);
    (module, it)
}

fn parts(text: &str) -> Vec<Constant> {
    let (module, it) = with_it(text);
    let constants = Specialization::defaults(&module);
    let count = constants.length(module.type_of(it).id).unwrap() as u32;
    (0..count).map(|index| constants.part(constants.value(it), index)).collect()
}

#[test]
fn text_is_read_as_the_type_of_its_constant() {
    let table: &[(&str, &str, Option<u64>)] = &[
        ("OpTypeInt 8 1", "-128", Some(0x80)),
        ("OpTypeInt 8 1", "128", None),
        ("OpTypeInt 8 1", "0xff", Some(0xff)),
        ("OpTypeInt 8 1", "0x100", None),
        ("OpTypeInt 16 0", " 65535 ", Some(0xffff)),
        ("OpTypeInt 16 0", "-1", None),
        ("OpTypeInt 16 0", "1.5", None),
        ("OpTypeInt 16 0", "true", None),
        ("OpTypeInt 64 0", "18446744073709551615", Some(u64::MAX)),
        ("OpTypeFloat 16", "-2", Some(0xc000)),
        ("OpTypeFloat 16", "70000", None),
        ("OpTypeFloat 32", "0.1", Some(0.1f32.to_bits() as u64)),
        ("OpTypeFloat 32", "1e39", None),
        ("OpTypeFloat 32", "inf", Some(0x7f80_0000)),
        ("OpTypeFloat 64", "0.1", Some(0.1f64.to_bits())),
        ("OpTypeFloat 16 BFloat16KHR", "1", None),
        ("OpTypeFloat 16 BFloat16KHR", "0x3f80", Some(0x3f80)),
        ("OpTypeBool", "true", Some(1)),
        ("OpTypeBool", "0", Some(0)),
        ("OpTypeBool", "2", None),
        ("OpTypeBool", "", None),
    ];
    for &(ty, text, expected) in table {
        let constant = if ty == "OpTypeBool" { "OpSpecConstantTrue %t" } else { "OpSpecConstant %t 1" };
        let (module, it) = with_it(&format!("OpDecorate %it SpecId 4\n%t = {ty}\n%it = {constant}"));
        let values = [format!("4={text}").parse::<Assignment>().unwrap()].into_iter().collect();
        let bits = Specialization::new(&module, &values).map(|constants| constants.bits(it).unwrap());
        assert_eq!(bits.ok(), expected, "{text} as {ty}");
    }
}

#[test]
fn wrong_values_are_explained() {
    let (module, _) = with_it("OpDecorate %it SpecId 4\n%it = OpSpecConstant %uint 1");
    let message = |values| Specialization::new(&module, &values).unwrap_err().to_string();
    assert_eq!(message(SpecValues::new().with(5, 1)), "no specialisation constant has the id 5; there are: 4");
    assert_eq!(
        message(SpecValues::new().with(4, -1)),
        "specialisation constant 4 is a 32-bit unsigned integer, which cannot be -1"
    );
    assert_eq!(SpecValues::new().with(4, 1).with(5, 1).known_to(&module), SpecValues::new().with(4, 1));
    assert!(matches!("SIZE=4".parse::<Assignment>(), Err(SpecError::Syntax(_))));
}

#[test]
fn operations_work_on_vectors() {
    use Constant::{Scalar, Undefined};
    let vectors = "%uvec2 = OpTypeVector %uint 2
        %a = OpSpecConstantComposite %uvec2 %three %two
        %b = OpConstantComposite %uvec2 %two %zero\n";
    let result = |text: &str| parts(&format!("{vectors}{text}"));
    assert_eq!(result("%it = OpSpecConstantOp %uvec2 IMul %a %b"), [Scalar(6), Scalar(0)]);
    assert_eq!(result("%it = OpSpecConstantOp %uvec2 UDiv %a %b"), [Scalar(1), Undefined]);
    assert_eq!(result("%it = OpSpecConstantOp %uvec2 VectorShuffle %a %b 3 0xffffffff"), [Scalar(0), Undefined]);
    assert_eq!(result("%it = OpSpecConstantOp %uvec2 Select %true %a %b"), [Scalar(3), Scalar(2)]);
    let chosen = "%bvec2 = OpTypeVector %bool 2
        %less = OpSpecConstantOp %bvec2 ULessThan %b %a
        %long = OpTypeInt 64 0
        %joined = OpSpecConstantOp %long Bitcast %a
        %back = OpSpecConstantOp %uvec2 Bitcast %joined
        %it = OpSpecConstantOp %uvec2 Select %less %back %b";
    assert_eq!(result(chosen), [Scalar(3), Scalar(2)]);
}

#[test]
fn inserts_into_a_huge_composite_leave_each_version_intact() {
    let mut random = fastrand::Rng::with_seed(1);
    let indices: Vec<u32> = (0..300).map(|_| random.u32(..40) << random.u32(..26)).collect();
    let inserts = indices.iter().enumerate().map(|(step, index)| {
        let next = step + 1;
        format!(
            "%k{step} = OpConstant %uint {step}
             %v{next} = OpSpecConstantOp %rows CompositeInsert %k{step} %v{step} {index} 1\n"
        )
    });
    let module = crate::module(&format!(
        "%most = OpConstant %uint 0xffffffff\n%row = OpTypeArray %uint %most\n%rows = OpTypeArray %row %most\n\
         %threes = OpConstantCompositeReplicateEXT %row %three
         %v0 = OpConstantCompositeReplicateEXT %rows %threes
         {}",
        inserts.collect::<String>()
    ));
    let constants = Specialization::defaults(&module);
    let versions = module.instructions().filter(|inst| inst.op() == spirvkit_core::grammar::Op::SpecConstantOp);
    for (step, version) in versions.enumerate() {
        for &index in &indices {
            let row = constants.part(constants.value(version.id(2)), index);
            let expected = indices[..=step].iter().rposition(|&other| other == index).unwrap_or(3);
            assert_eq!([0, 1].map(|column| constants.part(row, column).bits()), [Some(3), Some(expected as u64)]);
        }
    }
}

#[test]
fn defaults_are_shown_in_their_types() {
    let module = crate::module(
        "OpDecorate %a SpecId 3\nOpDecorate %b SpecId 2\nOpDecorate %c SpecId 1\nOpDecorate %d SpecId 0
         %a = OpSpecConstant %int -5
         %b = OpSpecConstant %float 0.1
         %c = OpSpecConstantFalse %bool
         %d = OpSpecConstant %float 0x1p+128",
    );
    let json = module.reflect().unwrap().to_json();
    let defaults = json["spec_constants"].as_array().unwrap().iter().map(|constant| constant["default"].to_string());
    assert_eq!(defaults.collect::<Vec<_>>(), ["\"inf\"", "false", "0.1", "-5"]);
}
