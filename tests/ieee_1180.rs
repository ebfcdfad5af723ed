//! The IDCT's accuracy by the procedure of IEEE 1180-1990, against floating-point transforms.

use std::array::from_fn;
use std::f64::consts::PI;

use macroblock::{BackendKind, Coefficients, Engine, PlaneBuf};

const BLOCKS: usize = 10_000;

/// The standard's generator: a value from `-low` to `high`.
fn draw(state: &mut u32, low: i32, high: i32) -> i32 {
    *state = state.wrapping_mul(1_103_515_245).wrapping_add(12_345);
    (f64::from(*state & 0x7FFF_FFFE) / 2_147_483_647.0 * f64::from(low + high + 1)) as i32 - low
}

/// Applies `matrix` to the rows and the columns, rounds, and limits to `-limit..limit`.
fn transform(matrix: &[[f64; 8]; 8], block: &[i16; 64], limit: f64) -> [i16; 64] {
    let rows: [f64; 64] =
        from_fn(|i| (0..8).map(|k| matrix[i % 8][k] * f64::from(block[i / 8 * 8 + k])).sum());
    from_fn(|i| {
        let value: f64 = (0..8).map(|k| matrix[i / 8][k] * rows[8 * k + i % 8]).sum();
        value.round().clamp(-limit, limit - 1.0) as i16
    })
}

/// One block under the other, so that each is 64 consecutive values.
fn scalar_idct(coefficients: &[i16]) -> Vec<i16> {
    let engine = Engine::builder().require(BackendKind::Scalar).build().unwrap();
    let blocks = coefficients.chunks(64 * 1000).flat_map(|part| {
        let mut output = PlaneBuf::new(8, part.len() / 8).unwrap();
        let input = Coefficients::new(part, 1, part.len() / 64, &[1; 64]).unwrap();
        engine.idct_residuals(&input, &mut output.as_plane_mut()).unwrap();
        output.into_vec()
    });
    blocks.collect()
}

#[test]
fn the_generator_starts_as_published() {
    let mut state = 1;
    let first: [i32; 8] = from_fn(|_| draw(&mut state, 256, 255));
    assert_eq!(first, [7, -167, -98, 17, 229, -169, 103, -141]);
}

#[test]
fn zero_gives_zero() {
    assert_eq!(scalar_idct(&[0; 64]), [0; 64]);
}

#[test]
fn all_six_runs_are_inside_the_limits() {
    let forward: [[f64; 8]; 8] = from_fn(|k| {
        let scale = if k == 0 { 0.125_f64.sqrt() } else { 0.5 };
        from_fn(|n| scale * ((2 * n + 1) as f64 * k as f64 * PI / 16.0).cos())
    });
    let inverse = from_fn(|n| from_fn(|k| forward[k][n]));
    for ((low, high), sign) in
        [(256, 255), (5, 5), (300, 300)].into_iter().flat_map(|r| [(r, 1), (r, -1)])
    {
        let mut state = 1;
        let blocks: Vec<[i16; 64]> = (0..BLOCKS)
            .map(|_| {
                transform(&forward, &from_fn(|_| sign * draw(&mut state, low, high) as i16), 2048.0)
            })
            .collect();
        let (mut sums, mut squares) = ([0.0; 64], [0.0; 64]);
        for (block, found) in blocks.iter().zip(scalar_idct(blocks.as_flattened()).chunks(64)) {
            for (at, expected) in transform(&inverse, block, 256.0).into_iter().enumerate() {
                let error = f64::from(found[at].clamp(-256, 255) - expected);
                assert!(error.abs() <= 1.0, "peak error {error}");
                sums[at] += error / BLOCKS as f64;
                squares[at] += error * error / BLOCKS as f64;
            }
        }
        let run = format!("run {low}, {high}, sign {sign}");
        assert!(squares.iter().all(|&square| square <= 0.06), "{run}: {squares:?}");
        assert!(squares.iter().sum::<f64>() / 64.0 <= 0.02, "{run}: {squares:?}");
        assert!(sums.iter().all(|sum| sum.abs() <= 0.015), "{run}: {sums:?}");
        assert!((sums.iter().sum::<f64>() / 64.0).abs() <= 0.0015, "{run}: {sums:?}");
    }
}
