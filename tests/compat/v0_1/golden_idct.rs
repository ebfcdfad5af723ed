//! The IDCT's results are fixed for good.

use std::array::from_fn;

use macroblock::{Coefficients, PlaneBuf};

use super::naive;
use super::support::{engines, hash, noise};

#[derive(Clone, Copy, Debug)]
enum Content {
    /// Few and small, as in a picture; some blocks have only a DC value.
    Sparse,
    /// Every coefficient in use, inside the range of a picture.
    Dense,
    /// Products that wrap, and passes that saturate.
    Extreme,
}

/// The content, the plane's size, and the hashes of its samples and of its residuals.
const GOLDEN: [(Content, (usize, usize), [u64; 2]); 6] = [
    (Content::Dense, (1, 1), [0xaf64474c8602a25d, 0x08548407b5084f87]),
    (Content::Sparse, (63, 17), [0x370886753618c71e, 0x2553a5ca79e50cae]),
    (Content::Sparse, (521, 9), [0x18dd2d98548e7d40, 0x1d8fcfedcb22be35]),
    (Content::Dense, (64, 16), [0xa106df51c42a7680, 0x85bb920669327d5d]),
    (Content::Extreme, (65, 15), [0x8d48f87e732f2286, 0x44e972af3168590d]),
    (Content::Extreme, (8, 264), [0xc7c831f8d3b11fbc, 0x74fa8a0b517411cc]),
];

fn input(content: Content, (width, height): (usize, usize)) -> (Vec<i16>, [u16; 64]) {
    let value = |index: usize| {
        let (bits, (block, at)) = (noise(index, 1) as i32, (index / 64, index % 64));
        match content {
            Content::Sparse if at > block % 5 * 7 => 0,
            Content::Sparse => (bits % 41 - 20) as i16,
            Content::Dense => (bits % 9 - 4) as i16,
            Content::Extreme => [i16::MIN, i16::MAX, bits as i16][block % 3],
        }
    };
    let table = from_fn(|at| match content {
        Content::Extreme => noise(at, 2) as u16 | 1,
        _ => 3 + at as u16 / 4,
    });
    ((0..64 * width.div_ceil(8) * height.div_ceil(8)).map(value).collect(), table)
}

fn hashes(samples: &[u8], residuals: &[i16]) -> [u64; 2] {
    [hash(samples.iter().copied()), hash(residuals.iter().flat_map(|value| value.to_le_bytes()))]
}

#[test]
fn the_contract_gives_the_hashes() {
    let found = GOLDEN.map(|(content, (width, height), _)| {
        let (blocks, table) = input(content, (width, height));
        let residual = |x: usize, y: usize| {
            naive::idct(&blocks[64 * (y / 8 * width.div_ceil(8) + x / 8)..], &table, x % 8, y % 8)
        };
        let residuals: Vec<_> =
            (0..width * height).map(|i| residual(i % width, i / width)).collect();
        let samples: Vec<_> =
            residuals.iter().map(|r| (r.clamp(&-128, &127) + 128) as u8).collect();
        hashes(&samples, &residuals)
    });
    assert!(found == GOLDEN.map(|case| case.2), "{found:#x?}");
}

#[test]
fn every_backend_gives_the_hashes() -> macroblock::Result<()> {
    for (content, (width, height), expected) in GOLDEN {
        let (blocks, table) = input(content, (width, height));
        let input = Coefficients::new(&blocks, width.div_ceil(8), height.div_ceil(8), &table)?;
        for engine in engines() {
            let (mut samples, mut residuals) =
                (PlaneBuf::new(width, height)?, PlaneBuf::new(width, height)?);
            engine.idct(&input, &mut samples.as_plane_mut())?;
            engine.idct_residuals(&input, &mut residuals.as_plane_mut())?;
            let found = hashes(samples.data(), residuals.data());
            assert_eq!(found, expected, "{content:?} {width}x{height} on {}", engine.device());
        }
    }
    Ok(())
}
