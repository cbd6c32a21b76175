//! What expectations accept, and what they say when they do not hold.

use crate::{RED, assert_breaks, assert_passes, run};

const RULE: &str = "amber.expectation";

#[test]
fn a_failure_shows_its_line_the_first_differences_and_their_count() {
    let run = run("BUFFER a DATA_TYPE int32 SIZE 100 SERIES_FROM -2 INC_BY 1\n\
                   BUFFER b DATA_TYPE int32 SIZE 100 FILL 0\n\
                   EXPECT a EQ_BUFFER b\n\
                   EXPECT a IDX 4 EQ -1 5");
    assert_breaks(&run, RULE, &["test.amber:4:1", "99 of 100", "at byte 0: expected 0, got -2"]);
    assert_breaks(&run, RULE, &["test.amber:5:1", "1 of 2", "at byte 8: expected 5, got 0"]);
}

#[test]
fn each_comparison_holds_only_when_it_should() {
    let buffers = "BUFFER a DATA_TYPE float DATA 1 100 END\nBUFFER b DATA_TYPE float DATA 2 101 END\n";
    let pairs = [
        ("IDX 0 EQ 1 100", "IDX 0 EQ 1 100.1"),
        ("IDX 0 NE 2", "IDX 0 NE 1"),
        ("IDX 0 LT 2", "IDX 0 LT 1"),
        ("IDX 0 LE 1", "IDX 0 LE 0.5"),
        ("IDX 4 GT 99", "IDX 4 GT 100"),
        ("IDX 4 GE 100", "IDX 4 GE 101"),
        ("IDX 4 TOLERANCE 2 EQ 101", "IDX 4 TOLERANCE 0.5 EQ 101"),
        ("IDX 4 TOLERANCE 2% EQ 101", "IDX 0 TOLERANCE 2% EQ 2"),
        ("RMSE_BUFFER b TOLERANCE 1.1", "RMSE_BUFFER b TOLERANCE 0.9"),
    ];
    for (holds, fails) in pairs {
        assert_passes(&format!("{buffers}EXPECT a {holds}"));
        assert_breaks(&run(&format!("{buffers}EXPECT a {fails}")), RULE, &[]);
    }
    assert_breaks(&run(&format!("{buffers}EXPECT a IDX 4 EQ 100 0")), "amber.command", &["up to byte 12"]);
}

#[test]
fn offsets_follow_the_layout_of_the_type() {
    assert_passes(
        "BUFFER loose DATA_TYPE float[] STD140 DATA 1 2 END\nEXPECT loose IDX 16 EQ 2\n\
         BUFFER threes DATA_TYPE vec3<int32> DATA 1 2 3 4 5 6 END\nEXPECT threes IDX 16 EQ 4 5 6\n\
         STRUCT pair\nuint8 small\nvec2<float> large\nEND\n\
         BUFFER pairs DATA_TYPE pair DATA 1 2 3 4 5 6 END\nEXPECT pairs IDX 16 EQ 4 5 6",
    );
}

#[test]
fn a_wrong_picture_comes_with_expected_got_and_difference() {
    let drawn =
        format!("{RED}CLEAR_COLOR drawing 0 0 255 255\nCLEAR drawing\nRUN drawing DRAW_RECT POS 0 0 SIZE 3 2\n");
    assert_passes(&format!("{drawn}EXPECT picture IDX 3 0 SIZE 1 2 EQ_RGBA 0 0 255 255"));

    let run = run(&format!("{drawn}EXPECT picture IDX 0 0 SIZE 4 2 EQ_RGB 255 0 0"));
    assert_breaks(&run, RULE, &["2 of 8 pixels", "at (3, 0): expected 255 0 0, got 0 0 255"]);
    let [mismatch] = &run.mismatches[..] else { panic!("there are {} mismatches", run.mismatches.len()) };
    assert_eq!((mismatch.line, mismatch.got.size), (29, [4, 2]));
    assert_eq!([mismatch.expected.pixels[3], mismatch.got.pixels[3]], [[255, 0, 0, 255], [0, 0, 255, 255]]);
    assert_eq!(mismatch.difference.pixels[0], mismatch.difference.pixels[6]);
    assert_ne!(mismatch.difference.pixels[0], mismatch.difference.pixels[3]);
}

#[test]
fn a_target_that_nothing_has_written_meets_no_expectation() {
    let expectation = "EXPECT picture IDX 0 0 SIZE 1 1 EQ_RGBA 0 0 0 0";
    assert_breaks(&run(&format!("{RED}{expectation}")), "amber.command", &["nothing has drawn to `picture`"]);
    assert_passes(&format!("{RED}CLEAR drawing\n{expectation}"));
    assert_passes(&format!(
        "{}{expectation}",
        RED.replace("FORMAT B8G8R8A8_UNORM", "DATA_TYPE B8G8R8A8_UNORM SIZE 8 FILL 0")
    ));
}
