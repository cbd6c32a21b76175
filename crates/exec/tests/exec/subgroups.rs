use crate::{Random, Shader, assert_breaks};
use spirvkit_exec::Options;

const CAPABILITIES: &str = r#"OpCapability GroupNonUniformArithmetic; OpCapability GroupNonUniformBallot
    OpCapability GroupNonUniformShuffle; OpCapability GroupNonUniformShuffleRelative; OpCapability GroupNonUniformVote
    OpCapability GroupNonUniformClustered; OpCapability GroupNonUniformRotateKHR
    OpExtension "SPV_KHR_subgroup_rotate""#;

/// The active invocations of a subgroup with their values, and one of them.
type Model = fn(&[(usize, u32)], usize) -> u32;

fn sum(members: &[(usize, u32)], is_counted: impl Fn(usize) -> bool) -> u32 {
    members.iter().filter(|member| is_counted(member.0)).fold(0, |sum, member| sum.wrapping_add(member.1))
}

#[test]
fn operations_see_the_active_invocations_of_their_own_subgroup_at_every_size() {
    let ballot = "%big = OpUGreaterThan %bool %x %u2147483647; %votes = OpGroupNonUniformBallot %uint4 %u3 %big;";
    let cases: [(&str, &str, Model); 9] = [
        ("", "IAdd %uint %u3 Reduce %x", |members, _| sum(members, |_| true)),
        ("", "IAdd %uint %u3 ExclusiveScan %x", |members, own| sum(members, |lane| lane < own)),
        ("", "IAdd %uint %u3 ClusteredReduce %x %u4", |members, own| sum(members, |lane| lane / 4 == own / 4)),
        ("", "UMin %uint %u3 InclusiveScan %x", |all, own| {
            all.iter().filter(|it| it.0 <= own).map(|it| it.1).min().unwrap()
        }),
        ("", "BroadcastFirst %uint %u3 %x", |members, _| members[0].1),
        (ballot, "BallotBitCount %uint %u3 Reduce %votes", |members, _| members.iter().map(|it| it.1 >> 31).sum()),
        (ballot, "BallotBitCount %uint %u3 ExclusiveScan %votes", |members, own| {
            members.iter().filter(|it| it.0 < own).map(|it| it.1 >> 31).sum()
        }),
        ("%all = OpGroupNonUniformBallot %uint4 %u3 %runs;", "BallotFindMSB %uint %u3 %all", |members, _| {
            members[members.len() - 1].0 as u32
        }),
        (
            "%all = OpGroupNonUniformBallot %uint4 %u3 %runs; %top = OpGroupNonUniformBallotFindMSB %uint %u3 %all;",
            "Shuffle %uint %u3 %x %top",
            |members, _| members[members.len() - 1].1,
        ),
    ];
    const GROUP: usize = 150;
    let data = Random(3).words(3 * GROUP as u32);
    for (size, (before, instruction, model)) in
        [4, 8, 16, 32, 64, 128].into_iter().flat_map(|size| cases.map(|it| (size, it)))
    {
        let body = format!(
            "%low = OpBitwiseAnd %uint %x %u3; %runs = OpINotEqual %bool %low %u0
            OpSelectionMerge %end None; OpBranchConditional %runs %then %end; %then = OpLabel
            {before} %result = OpGroupNonUniform{instruction}; OpStore %own %result; OpBranch %end; %end = OpLabel"
        );
        let mut expected = data.clone();
        for subgroup in expected.chunks_mut(GROUP).flat_map(|group| group.chunks_mut(size)) {
            let members: Vec<_> = subgroup.iter().copied().enumerate().filter(|member| member.1 & 3 != 0).collect();
            members.iter().for_each(|&(lane, _)| subgroup[lane] = model(&members, lane));
        }
        for mut options in [Options::default(), Options::fast()] {
            options.subgroup_size = size as u32;
            let shader = Shader { capabilities: CAPABILITIES, ..Shader::new(GROUP as u32, &body) };
            assert_eq!(shader.run_with(&options, 3, data.clone()).unwrap(), expected, "{instruction} at size {size}");
        }
    }
}

#[test]
fn a_rotation_wraps_within_its_cluster() {
    let body = "%moved = OpGroupNonUniformRotateKHR %uint %u3 %i %u1 %u4; OpStore %own %moved";
    let shader = Shader { capabilities: CAPABILITIES, ..Shader::new(8, body) };
    assert_eq!(shader.run(1, vec![0; 8]), [1, 2, 3, 0, 5, 6, 7, 4]);
}

#[test]
fn a_value_from_outside_the_subgroup_is_undefined() {
    let body = "%next = OpGroupNonUniformShuffleDown %uint %u3 %x %u1; OpStore %own %next";
    let outcome =
        Shader { capabilities: CAPABILITIES, ..Shader::new(32, body) }.run_with(&Options::default(), 1, vec![0; 32]);
    assert_breaks(outcome, "run.undefined-value", &["invocation (31, 0, 0)", "invocation 32 of the subgroup"]);
}

#[test]
fn a_sum_of_longs_carries() {
    let capabilities = &format!("OpCapability Int64; {CAPABILITIES}");
    let body = "%wide = OpUConvert %long %x; %sum = OpGroupNonUniformIAdd %long %u3 InclusiveScan %wide
        %high = OpShiftRightLogical %long %sum %u32; %word = OpUConvert %uint %high; OpStore %own %word";
    let shader = Shader { capabilities, globals: "%long = OpTypeInt 64 0", ..Shader::new(4, body) };
    assert_eq!(shader.run(1, vec![u32::MAX; 4]), [0, 1, 2, 3]);
}
