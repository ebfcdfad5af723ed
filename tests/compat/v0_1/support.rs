//! Input and engines for these programs. They use no helper from outside this folder.

use std::io::Write;
use std::sync::LazyLock;

use macroblock::{BackendKind, Engine, PlaneBuf};

/// 64-bit FNV-1a.
pub fn hash(bytes: impl IntoIterator<Item = u8>) -> u64 {
    let step = |hash: u64, byte| (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3);
    bytes.into_iter().fold(0xcbf2_9ce4_8422_2325, step)
}

/// 16 bits that look random.
pub fn noise(x: usize, y: usize) -> u32 {
    let mixed = (x as u32).wrapping_mul(0x9e37_79b1) ^ (y as u32).wrapping_mul(0x85eb_ca6b);
    (mixed ^ mixed >> 15).wrapping_mul(0x2c1b_3c6d) >> 16
}

/// A smooth landscape that never repeats.
pub fn landscape(x: usize, y: usize) -> u8 {
    let layer = |side: usize| {
        let corner = |right, down| noise(x / side + right, y / side + down + 99 * side) as usize;
        let (across, down) = (x % side, y % side);
        let row = |row| corner(0, row) * (side - across) + corner(1, row) * across;
        (row(0) * (side - down) + row(1) * down) / (side * side)
    };
    ((layer(4) + layer(16)) >> 9) as u8
}

/// The part of the landscape whose corner is at (`left`, `top`).
pub fn view(width: usize, height: usize, left: usize, top: usize) -> PlaneBuf {
    PlaneBuf::from_fn(width, height, |x, y| landscape(left + x, top + y)).unwrap()
}

pub fn skip(reason: &str) {
    assert!(std::env::var_os("MACROBLOCK_NO_SKIP").is_none(), "may not be skipped: {reason}");
    let _ = writeln!(std::io::stderr(), "SKIPPED a part of compat: {reason}");
}

/// An engine for each device that opens, software ones included.
pub fn engines() -> &'static [Engine] {
    static ENGINES: LazyLock<Vec<Engine>> = LazyLock::new(|| {
        let each = Engine::builder().build_each().into_iter();
        let engines: Vec<_> = each.filter_map(|(_, engine)| engine.ok()).collect();
        let has = |backend| engines.iter().any(|engine| engine.device().backend == backend);
        assert!(has(BackendKind::Scalar) && has(BackendKind::Cpu));
        for (backend, is_built) in [
            (BackendKind::OpenCl, cfg!(feature = "opencl")),
            (BackendKind::Wgpu, cfg!(feature = "wgpu")),
        ] {
            if is_built && !has(backend) {
                skip(&format!("no {backend} device opens"));
            }
        }
        engines
    });
    &ENGINES
}
