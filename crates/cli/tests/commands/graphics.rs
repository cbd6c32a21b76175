use crate::{Folder, checked_in};

fn floats(bytes: &[u8]) -> Vec<f32> {
    bytes.chunks_exact(4).map(|word| f32::from_le_bytes(word.try_into().unwrap())).collect()
}

/// Seeded noise. For floats, each byte keeps any exponent that it is part of near zero.
fn texels(is_float: bool) -> Vec<u8> {
    let states = std::iter::successors(Some(1u32), |it| Some(it.wrapping_mul(1_664_525).wrapping_add(1_013_904_223)));
    let bytes = states.skip(1).map(|state| (state >> 24) as u8);
    bytes.map(|byte| if is_float { 0x3c | byte & 3 } else { byte }).take(8192).collect()
}

#[test]
fn sampling_gathering_and_fetching_agree_with_lavapipe() {
    let recorded = |name| checked_in(&format!("crates/cli/tests/lavapipe/{name}"));
    let (folder, cases) = (Folder::new(), String::from_utf8(recorded("cases.txt")).unwrap());
    let (cases, results): (Vec<_>, _) =
        (cases.lines().filter(|it| !it.starts_with('#')).collect(), recorded("results.bin"));
    assert_eq!(results.len(), cases.len() * 384);
    folder.write("shader.spv", recorded("images.comp.spv")).write("zeros.bin", [0; 384]);
    for (case, expected) in cases.iter().zip(results.chunks(384)) {
        let [kind, image, sampler] = case.split(' ').collect::<Vec<_>>()[..] else { panic!("{case}") };
        let run = folder.write("texels.bin", texels(image.contains("float"))).run(&format!(
            "run shader.spv --spec 0={kind} --bind 0.0=zeros.bin --dump 0.0=- --bind 0.1=texels.bin \
             --image 0.1={image} --sampler 0.1={sampler}"
        ));
        assert_eq!(run.ends(0, &[]).stdout.len(), expected.len());
        for (index, (ours, theirs)) in floats(&run.stdout).into_iter().zip(floats(expected)).enumerate() {
            // Lavapipe approximates the curve of sRGB, and the level of detail that gradients give.
            let has_gradients = index / 4 % 6 == 1 && ["0", "1", "3", "4"].contains(&kind);
            let tolerance = if has_gradients {
                0.04
            } else if image.contains("srgb") {
                0.002
            } else {
                0.0001
            };
            let is_near = (ours - theirs).abs() <= tolerance * theirs.abs().max(1.0);
            assert!(is_near || ours == theirs || ours.is_nan() && theirs.is_nan(), "{case}, {index}: {ours}, {theirs}");
        }
    }
}

/// The pixels of a PNG with four channels.
pub(crate) fn pixels(png: &[u8]) -> Vec<u8> {
    let mut reader = png::Decoder::new(std::io::Cursor::new(png)).read_info().unwrap();
    let mut pixels = vec![0; reader.output_buffer_size().unwrap()];
    reader.next_frame(&mut pixels).unwrap();
    pixels
}

#[test]
fn the_example_draws_the_picture_in_the_manual() {
    let folder = Folder::new();
    folder.write("dusk.spv", checked_in("examples/dusk.frag.spv"));
    folder.run("run dusk.spv --fast --size 176x72 -o dusk.png").ends(0, &[]);
    // At a fifth of the size, each pixel is the middle of five by five, and differs only on an edge.
    let (small, large) = (pixels(&folder.read("dusk.png")), pixels(&checked_in("docs/images/dusk.png")));
    let middles = large.chunks(880 * 4).skip(2).step_by(5).flat_map(|row| row.chunks(4).skip(2).step_by(5)).flatten();
    let far = small.iter().zip(middles).filter(|(small, large)| small.abs_diff(**large) > 2).count();
    assert!(small.len() == 176 * 72 * 4 && far < small.len() / 10, "{far} channels differ");
}

#[test]
fn a_png_goes_through_a_texture_unchanged() {
    let (folder, greys) = (Folder::new(), [0, 50, 100, 150, 200, 250, 1, 2, 3]);
    let encoder = png::Encoder::new(std::fs::File::create(folder.path("in.png")).unwrap(), 3, 3);
    encoder.write_header().unwrap().write_image_data(&greys).unwrap();
    folder.write("blur.spv", checked_in("examples/blur.frag.spv")).write("still.bin", [0; 12]);
    for formats in ["", "--image 0.0=rgba16_float", "--image 0.0=rgba8_srgb --image out.0=bgra8_srgb"] {
        let run = folder.run(&format!("run blur.spv --push still.bin --bind 0.0=in.png --size 3x3 -o - {formats}"));
        assert_eq!(pixels(&run.ends(0, &[]).stdout), greys.map(|grey| [grey, grey, grey, 255]).concat(), "{formats}");
    }
}

#[test]
fn a_png_keeps_its_16_bits() {
    let folder = Folder::new();
    let mut encoder = png::Encoder::new(std::fs::File::create(folder.path("in.png")).unwrap(), 2, 1);
    encoder.set_depth(png::BitDepth::Sixteen);
    encoder.write_header().unwrap().write_image_data(&[0x12, 0x34, 0xff, 0x01]).unwrap();
    folder.write("blur.spv", checked_in("examples/blur.frag.spv")).write("still.bin", [0; 12]);
    let run =
        folder.run("run blur.spv --push still.bin --bind 0.0=in.png --size 2x1 --image out.0=r16_unorm --dump out.0=-");
    assert_eq!(run.ends(0, &[]).stdout, [0x34, 0x12, 0x01, 0xff]);
}

#[test]
fn a_vertex_shader_gives_its_outputs() {
    let folder = Folder::new();
    folder.write("corners.spv", checked_in("examples/fullscreen.vert.spv")).write("view.bin", [0; 16]);
    let run = folder.run("run corners.spv --bind 0.1=view.bin --vertices 2 --dump out.Position=-");
    assert_eq!(floats(&run.ends(0, &[]).stdout), [-1.0, -1.0, 0.0, 1.0, -1.0, 3.0, 0.0, 1.0]);
}

#[test]
fn wrong_calls_say_what_is_wrong() {
    let folder = Folder::new();
    folder.write("blur.spv", checked_in("examples/blur.frag.spv")).write("zeros.bin", [0; 16]).write("bad.png", "text");
    folder.write("dusk.png", checked_in("docs/images/dusk.png"));
    for (flags, words) in [
        ("", "needs --size"),
        ("--size 0x4", "zero"),
        ("--size 60000x60000 -o a.png", "1 GiB"),
        ("--size 2x2 --bind 0.0=zeros.bin", "needs an image for binding 0.0 (\"picture\")"),
        ("--size 2x2 --bind 0.0=bad.png", "cannot use bad.png"),
        ("--size 2x2 --bind 0.0=dusk.png --image 0.0=4x4", "880x360 pixels do not make"),
        ("--size 2x2 --image 0.0=rgba9", "`rgba9` is no format"),
        ("--size 2x2 --image 0.0=r8_uint", "gives floats"),
        ("--size 2x2 --sampler 0.0=cubic", "`cubic`"),
        ("--size 2x2 --dump out.3=a.bin", "no output 3"),
    ] {
        folder.run(&format!("run blur.spv --push zeros.bin {flags}")).ends(2, &[words]);
    }
}

#[test]
fn a_picture_past_the_size_of_the_device_has_the_same_input() {
    let folder = Folder::new();
    folder.write("gradient.spv", checked_in("crates/device/shaders/gradient.frag.spv"));
    for width in [16_384, 16_385] {
        let run = folder.run(&format!("run gradient.spv --size {width}x1 --dump out.0=-"));
        let colours = floats(&run.ends(0, &[]).stdout);
        let is_right = |(x, colour): (usize, &[f32])| {
            (colour[0] - (x as f32 + 0.5) / width as f32).abs() < 1e-6 && colour[1..] == [0.5, 0.0, 1.0]
        };
        assert!(colours.len() == 4 * width && colours.chunks(4).enumerate().all(is_right));
    }
}

#[test]
fn a_huge_png_is_refused_from_its_header() {
    let (folder, mut png) = (Folder::new(), Vec::new());
    let mut writer = png::Encoder::new(&mut png, 16_000, 16_000).write_header().unwrap();
    writer.write_chunk(png::chunk::IDAT, &[]).unwrap();
    drop(writer);
    folder.write("huge.png", png).write("blur.spv", checked_in("examples/blur.frag.spv"));
    folder.run("run blur.spv --size 1x1 --bind 0.0=huge.png").ends(2, &["huge.png", "the limit is 1 GiB"]);
}
