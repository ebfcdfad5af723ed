//! The `cpu` backend's exhaustive search skips offsets, and must never skip the winner.

use macroblock::{
    BackendKind, BlockSize, Engine, MotionField, MotionOptions, MotionVector, PlaneBuf, Region,
    Search,
};

const BLOCKS: [BlockSize; 6] = [
    BlockSize::B8X8,
    BlockSize::B16X8,
    BlockSize::B8X16,
    BlockSize::B16X16,
    BlockSize::B32X32,
    BlockSize::B64X64,
];

fn noise(x: i32, y: i32, seed: i32) -> u8 {
    let mixed = (x * 7919 + y * 104_729 + seed * 15_485) as u32;
    let mixed = (mixed ^ mixed >> 7).wrapping_mul(0x9E37_79B1);
    ((mixed ^ mixed >> 15).wrapping_mul(0x85EB_CA6B) >> 24) as u8
}

fn engine(backend: BackendKind) -> Engine {
    Engine::builder().require(backend).threads(1).build().unwrap()
}

fn exhaustive(block: BlockSize, range: i32) -> MotionOptions {
    MotionOptions::new().with_search(Search::Exhaustive).with_block(block).with_range(range as u32)
}

fn search(engine: &Engine, frames: &[PlaneBuf; 2], options: &MotionOptions) -> MotionField {
    engine.estimate_motion(&frames[0].as_plane(), &frames[1].as_plane(), options).unwrap()
}

/// Windows are cut into patches of 32 offsets, and a last column or row joins the patch before it.
#[test]
fn a_match_is_found_on_each_side_of_every_seam_of_the_window() {
    let cpu = engine(BackendKind::Cpu);
    // A slope keeps the bounds sharp, so the search does not give up pruning as it does on noise.
    let texture = |x: i32, y: i32| (x / 2 + y / 2) as u8 + noise(x, y, 0) / 8;
    let frame = |dx: i32, dy: i32| {
        let moved = |at: usize, by: i32| (at as i32 + by).max(0);
        PlaneBuf::from_fn(168, 168, |x, y| texture(moved(x, dx), moved(y, dy))).unwrap()
    };
    for range in [16, 17, 32] {
        let seams = [-range, 31 - range, 32 - range, range - 1, range];
        for (dx, dy) in seams.into_iter().flat_map(|dx| seams.map(|dy| (dx, dy))) {
            let frames = [frame(dx, dy), frame(0, 0)];
            for block in BLOCKS {
                let options = exhaustive(block, range).with_region(Region::new(64, 64, 64, 16));
                for found in search(&cpu, &frames, &options).blocks() {
                    let wanted = MotionVector::new(4 * dx as i16, 4 * dy as i16);
                    assert_eq!((found.vector, found.cost), (wanted, 0), "{block}, range {range}");
                }
            }
        }
    }
}

/// Faint noise makes bounds equal costs, and many costs equal each other.
#[test]
fn ties_on_nearly_flat_frames_go_the_way_of_the_specification() {
    let (cpu, scalar) = (engine(BackendKind::Cpu), engine(BackendKind::Scalar));
    for (seed, block) in (0..).zip(BLOCKS.repeat(2)) {
        let frames = [0, 1].map(|time| {
            let speck = |x, y| u8::from(noise(x as i32, y as i32, 2 * seed + time) < 3);
            PlaneBuf::from_fn(72, 24, |x, y| (x / 24) as u8 + speck(x, y) + time as u8).unwrap()
        });
        let options = exhaustive(block, 16).with_lambda(u32::from(seed >= 6));
        assert_eq!(search(&cpu, &frames, &options), search(&scalar, &frames, &options), "{block}");
    }
}
