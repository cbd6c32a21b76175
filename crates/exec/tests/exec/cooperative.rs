use crate::{Random, assert_breaks, compiled};
use spirvkit_core::arithmetic::Format;
use spirvkit_core::specialization::SpecValues;
use spirvkit_exec::{Bindings, Error, Options};

/// What a case of `matrices.comp` makes of `c`, given the rows of A and the columns of B.
fn run(
    mut options: Options,
    size: u32,
    [m, k, n, case]: [u32; 4],
    [a, b]: [&[u8]; 2],
    mut c: Vec<u32>,
) -> Result<Vec<u32>, Error> {
    options.constants = SpecValues::new().with(0, size).with(1, m).with(2, k).with(3, n).with(4, case);
    let mut bindings = Bindings::new().read((0, 0), a).read((0, 1), b).write((0, 2), &mut c);
    compiled("matrices.comp", &options)?.dispatch([1; 3], &mut bindings)?;
    Ok(c)
}

fn with_subgroups(size: u32) -> impl Iterator<Item = Options> {
    [Options::default(), Options::fast()].into_iter().map(move |mut options| {
        options.subgroup_size = size;
        options
    })
}

#[test]
fn a_product_of_halves_is_right_for_any_shape_and_subgroup_size() {
    let mut random = Random(1);
    for (size, [m, k, n]) in [(32, [16, 16, 16]), (8, [8, 16, 4]), (128, [8, 8, 8]), (32, [5, 6, 7])] {
        let [a, b, c] =
            [m * k, n * k, m * n].map(|count| Vec::from_iter((0..count).map(|_| random.below(17) as f32 - 8.0)));
        let halves = |floats: &[f32]| {
            floats
                .iter()
                .flat_map(|&it| (Format::Float(16).float_bits(it.into()) as u16).to_le_bytes())
                .collect::<Vec<u8>>()
        };
        let dot = |row: u32, column: u32| {
            (0..k).map(|it| a[(row * k + it) as usize] * b[(column * k + it) as usize]).sum::<f32>()
        };
        let expected =
            Vec::from_iter((0..m * n).map(|it| (2.0 * (dot(it / n, it % n) + c[it as usize]) + 1.0).to_bits()));
        for options in with_subgroups(size) {
            let results =
                run(options, size, [m, k, n, 0], [&halves(&a), &halves(&b)], bytemuck::cast_slice(&c).to_vec());
            assert_eq!(results.unwrap(), expected, "{m} by {k} by {n} in subgroups of {size}");
        }
    }
}

#[test]
fn a_product_of_bytes_follows_their_signs_and_saturates() {
    let mut random = Random(2);
    let [a, b] = [(); 2].map(|()| bytemuck::cast_slice::<u32, u8>(&random.words(128)).to_vec());
    let c = Vec::from_iter((0..256).map(|it| [0, i32::MAX - 9, i32::MIN + 9][it % 3]));
    let dot = |row: usize, column: usize| {
        (0..32).map(|it| i32::from(a[row * 32 + it] as i8) * i32::from(b[column * 32 + it])).sum()
    };
    let expected = Vec::from_iter((0..256).map(|it| c[it].saturating_add(dot(it / 16, it % 16)) as u32));
    for options in with_subgroups(32) {
        assert_eq!(run(options, 32, [16, 32, 16, 1], [&a, &b], bytemuck::cast_slice(&c).to_vec()).unwrap(), expected);
    }
}

#[test]
fn halves_that_a_matrix_has_stored_in_workgroup_memory_are_defined() {
    let a = Vec::from_iter((0..256).map(|it| Format::Float(16).float_bits(it.into()) as u16));
    let by_columns = Vec::from_iter((0..32).map(|it| it % 16 * 16 + it / 16));
    for options in with_subgroups(32) {
        let results = run(options, 32, [16, 16, 16, 5], [bytemuck::cast_slice(&a); 2], vec![0; 32]);
        assert_eq!(results.unwrap(), by_columns);
    }
}

#[test]
fn faults_in_matrices_are_reported() {
    let faulty = |size, case, words| run(Options::default(), size, [16, 16, 16, case], [&[0; 512]; 2], vec![0; words]);
    assert_breaks(faulty(16, 0, 256), "run.partial-subgroup", &["only 16 of the 32"]);
    assert_breaks(faulty(32, 0, 255), "run.out-of-bounds", &[r#"element 255 of "c""#]);
    assert_breaks(faulty(32, 3, 256), "run.out-of-bounds", &["\"tile\" with the index 256"]);
    assert_breaks(faulty(32, 4, 256), "run.undefined-value", &[r#"reads "sum" before"#]);
    assert!(faulty(32, 2, 256).unwrap_err().to_string().contains("run.data-race"));
}

#[test]
fn a_matrix_past_the_limit_is_refused() {
    let outcome = run(Options::fast(), 32, [1025, 16, 16, 0], [&[0; 512]; 2], vec![0; 256]);
    assert_breaks(outcome, "run.unsupported", &["over 1,024 rows"]);
}
