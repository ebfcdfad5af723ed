// What all motion shaders share: reading past a plane's edges. Each binds
// `currents` and `references`, and has their shape as the parameter `plane`.

const CURRENT = 0;
const REFERENCE = 1;
const MAX_U32 = 0xffffffffu;

// A word of the CURRENT or the REFERENCE buffer.
fn load(frame: i32, index: i32) -> u32 {
    if frame == CURRENT {
        return currents[index];
    }
    return references[index];
}

// Where the row nearest to `y` starts.
fn row_start(frame: i32, y: i32) -> i32 {
    return select(references_start, currents_start, frame == CURRENT)
        + clamp(y, 0, p.plane.height - 1) * p.plane.pitch;
}

// Whether `count` words from `index` on lie wholly inside a row of bytes.
fn is_inside(index: i32, count: i32) -> bool {
    return (index >= 0) & (index + count <= (p.plane.width >> 2));
}

// Word `index` of a row of bytes that repeats its ends.
fn edge_word(frame: i32, row: i32, index: i32) -> u32 {
    let last = p.plane.width - 1;
    let word = load(frame, row + clamp(index, 0, last >> 2));
    let kept = u32(select(clamp(p.plane.width - 4 * index, 0, 4), 0, index < 0));
    let mask = select((1u << (8 * (kept & 3))) - 1, MAX_U32, kept == 4);
    let edge = (word >> select(8 * u32(last & 3), 0u, index < 0)) & 255;
    return (word & mask) | ((edge * 0x01010101u) & ~mask);
}

// The sample nearest to `x` in a row of any depth.
fn sample_at(frame: i32, row: i32, x: i32) -> i32 {
    let deep = u32(p.plane.depth > 8);
    let byte = u32(clamp(x, 0, p.plane.width - 1)) << deep;
    let word = load(frame, row + i32(byte >> 2));
    return i32((word >> (8 * (byte & 3))) & (255 + deep * 0xff00));
}

fn four_samples(frame: i32, row: i32, x: i32) -> vec4i {
    return vec4(
        sample_at(frame, row, x),
        sample_at(frame, row, x + 1),
        sample_at(frame, row, x + 2),
        sample_at(frame, row, x + 3),
    );
}

// Each value is from 0 to 255.
fn pack_bytes(values: vec4i) -> u32 {
    let bytes = vec4u(values) << vec4u(0, 8, 16, 24);
    return bytes.x | bytes.y | bytes.z | bytes.w;
}
