// Copies rows of bytes between any offsets and pitches, which wgpu's own copies cannot.
// An invocation owns one word of the target, and keeps the bytes of it that are in no row.

struct Parameters {
    width: u32,
    height: u32,
    source_offset: u32,
    source_pitch: u32,
    target_offset: u32,
    target_pitch: u32,
}

@group(0) @binding(0) var<uniform> p: Parameters;
@group(0) @binding(1) var<storage, read> source: array<u32>;
@group(0) @binding(2) var<storage, read_write> result: array<u32>;

@compute @workgroup_size(GROUP)
fn copy_rows(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) groups: vec3u) {
    let index = id.y * groups.x * GROUP + id.x;
    var word = 0u;
    var mask = 0u;
    for (var byte = 0u; byte < 4; byte++) {
        let at = 4 * index + byte - p.target_offset;
        let y = at / p.target_pitch;
        let x = at - y * p.target_pitch;
        if 4 * index + byte >= p.target_offset && x < p.width && y < p.height {
            let place = p.source_offset + y * p.source_pitch + x;
            word |= ((source[place / 4] >> (place % 4 * 8)) & 255) << (8 * byte);
            mask |= 255u << (8 * byte);
        }
    }
    if mask != 0 {
        result[index] = (result[index] & ~mask) | word;
    }
}
