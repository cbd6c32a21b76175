//! The properties of the device's draws and transfers. Their input is no file but a series of choices.

mod choices;
mod scene;
mod state;

use crate::Comparison;
use choices::Choices;
use scene::{Mode, Scene};
use spirvkit::device::{Aspect, Buffer, BufferPitch, ClearValue, Device, ResolveMode, Result, TexelBox, TextureView};
use spirvkit::exec::{Filter, Image, TexelFormat};

/// Any state, geometry and formats are drawn or refused. A draw changes no pixel outside its scissor. Without a fault,
/// it gives the same pixels unchecked on two threads, and in two halves with a scissor each.
pub fn draw(bytes: &[u8]) -> Vec<Comparison> {
    let new_scene = || Scene::new(&mut Choices::new(bytes));
    let texels = |scene: &Scene| Vec::from_iter(scene.views().map(TextureView::to_vec::<u8>));
    let (Ok(whole), Ok(fast), Ok(mut halves)) = (new_scene(), new_scene(), new_scene()) else { return vec![] };
    let before = texels(&whole);
    let (outcome, fast_outcome) = (whole.draw(Mode::CheckedOnOneThread), fast.draw(Mode::FastOnTwoThreads));
    let after = texels(&whole);
    assert_eq!(outcome.is_ok(), fast_outcome.is_ok(), "the mode decides whether a draw is refused");
    let (Ok(outcome), Ok(fast_outcome)) = (outcome, fast_outcome) else {
        assert!(after == before, "a draw that is refused changes its targets");
        return vec![];
    };
    for (view, (before, after)) in whole.views().zip(before.iter().zip(&after)) {
        assert_unchanged_outside(&whole, view.image(), before, after);
    }
    if !outcome.incidents.is_empty() || !whole.fragment.is_pure() {
        return vec![];
    }
    assert_eq!(fast_outcome.samples_passed, outcome.samples_passed);
    assert!(texels(&fast) == after, "the mode changes the pixels");

    let scissor = whole.state.scissor;
    let axis = bytes.len() % 2;
    let first_half = scissor.size[axis].min(40) / 2;
    halves.state.scissor.size[axis] = first_half;
    let samples_of = |half: &Scene| half.draw(Mode::FastOnTwoThreads).expect("any scissor is taken").samples_passed;
    let in_first_half = samples_of(&halves);
    halves.state.scissor.offset[axis] = scissor.offset[axis].saturating_add_unsigned(first_half);
    halves.state.scissor.size[axis] = scissor.size[axis] - first_half;
    assert_eq!(in_first_half + samples_of(&halves), outcome.samples_passed);
    assert!(texels(&halves) == after, "the scissor changes the pixels inside it");
    Vec::from_iter((after != before).then_some(Comparison::SamePixels))
}

fn assert_unchanged_outside(scene: &Scene, image: &Image, before: &[u8], after: &[u8]) {
    let (scissor, pixel_bytes) = (scene.state.scissor, (image.format.bytes() * image.samples) as usize);
    let [width, height, _] = image.size.map(i64::from);
    for (index, (old, new)) in (0i64..).zip(before.chunks(pixel_bytes).zip(after.chunks(pixel_bytes))) {
        let pixel = [index % width, index / width % height];
        let is_within =
            |axis: usize| (0..i64::from(scissor.size[axis])).contains(&(pixel[axis] - i64::from(scissor.offset[axis])));
        assert!(old == new || is_within(0) && is_within(1), "the pixel {pixel:?} is outside {scissor:?}");
    }
}

/// Any clear, blit, resolve or copy is done or refused, and a refused one changes nothing. A box that is copied to a
/// buffer and back stays as it is.
pub fn transfer(bytes: &[u8]) -> Vec<Comparison> {
    try_transfer(&mut Choices::new(bytes)).unwrap_or_default()
}

fn try_transfer(choices: &mut Choices<'_>) -> Result<Vec<Comparison>> {
    let (device, format) = (Device::new(), choices.any(TexelFormat::ALL));
    let new_view = |it: &mut Choices<'_>| {
        let own_format = it.sometimes(4, |it| it.any(TexelFormat::ALL)).unwrap_or(format);
        let mut image = Image::new(own_format, [1 + it.below(20), 1 + it.below(20), it.any(&[1, 1, 3])]);
        image.samples = it.any(&[1, 1, 1, 4]);
        let (texture, aspect) = (it.texture(image)?, it.any(&[Aspect::First, Aspect::Stencil]));
        it.view(&texture, aspect).or_else(|_| Ok(texture.whole()))
    };
    let (from, other): (Result<TextureView>, _) = (new_view(choices), new_view(choices));
    let from = from?;
    let to = if choices.one_in(8) { from.clone() } else { other? };
    let mut box_in = |view| TexelBox {
        offset: choices.several(|it| it.near(0)),
        size: TexelBox::all_of(view).size.map(|extent| choices.near(extent)),
    };
    let (area, to_area, before) = (box_in(&from), box_in(&to), to.to_vec::<u8>());
    let done = match choices.below(5) {
        0 => device.clear(&to, to_area, ClearValue(choices.several(|it| it.float().to_bits()))),
        1 => {
            let mut corners = |area: TexelBox| {
                let mut corners = [area.offset, area.size].map(|corner| corner.map(u32::cast_signed));
                corners.rotate_left(choices.below(2) as usize);
                corners
            };
            let (source, destination) = ((&from, corners(area)), (&to, corners(to_area)));
            device.blit(source, destination, choices.any(&[Filter::Nearest, Filter::Linear]))
        }
        2 => {
            let modes = [ResolveMode::Average, ResolveMode::SampleZero, ResolveMode::Min, ResolveMode::Max];
            device.resolve((&from, area), (&to, to_area.offset), choices.any(&modes))
        }
        3 => device.copy_texture((&from, area), (&to, to_area.offset)),
        _ => {
            let range = Buffer::new(1 << 16)?.range(choices.near(0).into(), u64::MAX);
            let pitch = BufferPitch { row_length: choices.near(0), image_height: choices.near(0) };
            device.copy_texture_to_buffer((&to, to_area), (&range, pitch))?;
            device.copy_buffer_to_texture((&range, pitch), (&to, to_area)).expect("what can be read can be written");
            assert!(to.to_vec::<u8>() == before, "a copy there and back changes the texels");
            return Ok(vec![Comparison::CopyRoundTrip]);
        }
    };
    assert!(done.is_ok() || to.to_vec::<u8>() == before, "a transfer that is refused changes its destination");
    Ok(vec![])
}
