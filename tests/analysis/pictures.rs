//! What the pictures of a field show.

use macroblock::analysis::CameraMotion;
use macroblock::draw::{PaintOptions, Painter, Picture, Style};
use macroblock::{Direction, PlaneBuf};

use crate::frames::{engine, field, map, moved, texture};

const STYLES: [Style; 4] = [Style::Arrows, Style::Color, Style::Cost, Style::Residual];

fn paint(current: &PlaneBuf, reference: &PlaneBuf, options: &PaintOptions) -> Picture {
    let mut painter = Painter::new(&engine(), options);
    painter
        .paint(&field(current, reference), &current.as_plane(), &reference.as_plane())
        .unwrap()
        .clone()
}

/// The frame after a shift, and the frame before it.
fn shifted(dx: f64, dy: f64) -> (PlaneBuf, PlaneBuf) {
    let source = texture(240, 200, 1);
    let frame = |dx, dy| moved(&source, &CameraMotion::new(dx, dy, 0.0, 1.0), 192, 160);
    (frame(dx, dy), frame(0.0, 0.0))
}

fn pixels(picture: &Picture, left: usize, top: usize, side: usize) -> Vec<[u8; 3]> {
    let rows = picture.pixels().chunks(picture.width()).skip(top).take(side);
    rows.flat_map(|row| &row[left..left + side]).copied().collect()
}

#[test]
fn colours_follow_the_flow_wheel_whichever_way_the_field_was_measured() {
    let options = PaintOptions::new().with_style(Style::Color).with_scale(4.0);
    for ((dx, dy), expected) in [
        ((4.0, 0.0), [255, 0, 0]),
        ((0.0, 4.0), [255, 230, 0]),
        ((-4.0, 0.0), [0, 200, 255]),
        ((0.0, -4.0), [88, 0, 255]),
        ((2.0, 0.0), [255, 128, 128]),
        ((0.0, 0.0), [255, 255, 255]),
    ] {
        let (after, before) = shifted(dx, dy);
        let forward = options.clone().with_direction(Direction::Forward);
        for picture in [paint(&after, &before, &options), paint(&before, &after, &forward)] {
            let found = pixels(&picture, 120, 56, 1)[0];
            assert!((0..3).all(|c| found[c].abs_diff(expected[c]) < 32), "({dx}, {dy}): {found:?}");
        }
    }
}

#[test]
fn arrows_are_outlined_and_fade_on_flat_blocks() {
    let (mut after, mut before) = shifted(4.0, 0.0);
    for frame in [&mut after, &mut before] {
        frame.data_mut()[..192 * 40].fill(128);
    }
    let picture = paint(&after, &before, &PaintOptions::new());
    let (flat, textured) = (pixels(&picture, 96, 0, 16), pixels(&picture, 96, 80, 16));
    assert!(textured.iter().any(|&[red, green, _]| red > 240 && green < 130));
    assert!(textured.iter().any(|pixel| pixel.iter().all(|&channel| channel < 25)));
    assert!(flat.as_flattened().iter().all(|channel| channel.abs_diff(flat[0][0]) < 32));
}

#[test]
fn cost_and_residual_light_up_only_where_the_frames_differ() {
    let (mut after, before) = shifted(0.0, 0.0);
    after.data_mut().chunks_mut(192).skip(32).take(16).for_each(|row| row[128..144].fill(255));
    let [cost, residual] = [Style::Cost, Style::Residual]
        .map(|style| paint(&after, &before, &PaintOptions::new().with_style(style)));
    assert!(pixels(&cost, 128, 32, 16).iter().all(|pixel| pixel[0] > 200));
    assert!(pixels(&cost, 0, 0, 64).iter().all(|pixel| pixel[0] < 64));
    assert!(pixels(&residual, 128, 32, 16).iter().all(|pixel| pixel[0] > 128));
    assert!(pixels(&residual, 0, 0, 64).iter().all(|&pixel| pixel == [128; 3]));
}

#[test]
fn every_style_has_a_legend_that_follows_the_scale() {
    let flat = map(&texture(320, 200, 0), |_| 200_u8);
    for style in STYLES {
        let [small, large] = [4.0, 25.0].map(|scale| {
            paint(&flat, &flat, &PaintOptions::new().with_style(style).with_scale(scale))
        });
        assert_ne!(pixels(&small, 0, 100, 100), pixels(&large, 0, 100, 100), "{style:?}");
        assert_eq!(pixels(&small, 220, 0, 100), pixels(&large, 220, 0, 100), "{style:?}");
    }
}

#[test]
fn any_size_is_painted_and_misuse_is_an_error() {
    for (width, height) in [(1, 1), (5, 300), (300, 5), (33, 17)] {
        let (current, reference) = (texture(width, height, 1), texture(width, height, 2));
        for style in STYLES {
            let picture = paint(&current, &reference, &PaintOptions::new().with_style(style));
            assert_eq!((picture.width(), picture.pixels().len()), (width, width * height));
        }
    }
    let (frame, other) = (texture(16, 16, 0), texture(17, 16, 0));
    let (field, plane) = (field(&frame, &frame), frame.as_plane());
    assert!(
        Painter::new(&engine(), &PaintOptions::new())
            .paint(&field, &plane, &other.as_plane())
            .is_err()
    );
    assert!(
        Painter::new(&engine(), &PaintOptions::new().with_scale(f32::NAN))
            .paint(&field, &plane, &plane)
            .is_err()
    );
}
