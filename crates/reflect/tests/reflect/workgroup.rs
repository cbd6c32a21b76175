//! Workgroup memory is the most that any order of the variables takes.

use crate::{function, module, variable};
use spirvkit_reflect::Reflect;

const DECLARATIONS: &str = "%byte = OpTypeInt 8 0  %half = OpTypeFloat 16  %half3 = OpTypeVector %half 3
    %dvec3 = OpTypeVector %double 3  %floats = OpTypeArray %float %three  %mixed = OpTypeStruct %float %double\n";

/// Each type with its size and alignment.
const TYPES: [(&str, u64, u64); 11] = [
    ("byte", 1, 1),
    ("half", 2, 2),
    ("half3", 6, 8),
    ("bool", 4, 4),
    ("double", 8, 8),
    ("vec2", 8, 8),
    ("vec3", 12, 16),
    ("vec4", 16, 16),
    ("dvec3", 24, 32),
    ("floats", 12, 4),
    ("mixed", 16, 8),
];

fn reflected(types: &[(&str, u64, u64)]) -> u64 {
    let (mut text, mut body) = (format!("OpEntryPoint GLCompute %main \"main\"\n{DECLARATIONS}"), String::new());
    for (index, (ty, ..)) in types.iter().enumerate() {
        text += &variable(&format!("v{index}"), "Workgroup", ty, "");
        body += &format!("%l{index} = OpLoad %{ty} %v{index}\n");
    }
    module(&(text + &function("main", &body))).reflect().unwrap().entry_points()[0].workgroup_memory.unwrap()
}

fn by_trying_every_order(offset: u64, left: &[(&str, u64, u64)]) -> u64 {
    let ends = left.iter().enumerate().map(|(index, &(_, size, alignment))| {
        by_trying_every_order(offset.next_multiple_of(alignment) + size, &[&left[..index], &left[index + 1..]].concat())
    });
    ends.max().unwrap_or(offset)
}

#[test]
fn it_is_the_largest_over_all_orders() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..300 {
        let types = Vec::from_iter((0..random.usize(..7)).map(|_| TYPES[random.usize(..TYPES.len())]));
        assert_eq!(reflected(&types), by_trying_every_order(0, &types), "{types:?}");
    }
}

#[test]
fn past_the_limit_of_the_search_it_is_still_a_bound() {
    let each_with_most_padding: u64 = TYPES.iter().map(|(_, size, alignment)| size + alignment - 1).sum();
    assert_eq!(reflected(&TYPES.repeat(20)), 20 * each_with_most_padding);
}
