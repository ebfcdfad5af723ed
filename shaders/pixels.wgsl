// Component samples to pixels: upsample, convert, pack. An invocation makes four columns of
// PIXEL_ROWS rows, and a layer of workgroups makes one picture.

// Row y of the component starts at byte `origin + y * pitch`. The sum may wrap, since a band holds
// only some of the rows.
struct Component {
    origin: u32,
    pitch: u32,
    width: u32,
    height: u32,
    x_ratio: u32,
    y_ratio: u32,
    upsampling: u32,
    unused: u32,
}

struct Arguments {
    width: u32,
    first_row: u32,
    end_row: u32,
    transform: u32,
    format: u32,
    samples_stride: u32,
    output_origin: u32,
    output_pitch: u32,
    output_stride: u32,
    @align(16) components: array<Component, 4>,
}

@group(0) @binding(0) var<uniform> arguments: Arguments;
@group(0) @binding(1) var<storage, read> samples: array<u32>;
@group(0) @binding(2) var<storage, read_write> output: array<u32>;

// The first word of a row. `picture` is the offset of the picture's samples, in bytes.
fn sample_row(picture: u32, c: Component, y: u32) -> u32 {
    return (picture + c.origin + y * c.pitch) / 4;
}

fn aligned_samples(row: u32, x: u32) -> vec4<i32> {
    return vec4<i32>((vec4(samples[row + x / 4]) >> vec4(0u, 8u, 16u, 24u)) & vec4(255u));
}

// Four samples in ascending order, which lie in two neighbouring words at most.
fn gathered_samples(row: u32, x: vec4<u32>) -> vec4<i32> {
    let words =
        select(vec4(samples[row + x.w / 4]), vec4(samples[row + x.x / 4]), x / 4 == vec4(x.x / 4));
    return vec4<i32>((words >> (x % 4 * 8)) & vec4(255u));
}

// The component at pixels x to x + 3 of row y.
fn upsampled(picture: u32, c: Component, x: u32, y: u32) -> vec4<i32> {
    let last = vec4(c.width - 1);
    if c.upsampling == UPSAMPLING_NEAREST {
        if c.x_ratio == 1 && c.y_ratio == 1 {
            return aligned_samples(sample_row(picture, c, y), x);
        }
        let columns = min((x + vec4(0u, 1u, 2u, 3u)) / c.x_ratio, last);
        return gathered_samples(sample_row(picture, c, y / c.y_ratio), columns);
    }
    // The two samples under the pixels, and one on each side.
    let columns = min(vec4(max(x / 2, 1u) - 1, x / 2, x / 2 + 1, x / 2 + 2), last);
    if c.upsampling == UPSAMPLING_HORIZONTAL {
        let near = gathered_samples(sample_row(picture, c, y), columns);
        return (3 * near.yyzz + near.xzyw + vec4(1, 2, 1, 2)) >> vec4(2u);
    }
    let near = sample_row(picture, c, y / 2);
    let far = sample_row(picture, c,
        select(max(y / 2, 1u) - 1, min(y / 2 + 1, c.height - 1), y % 2 == 1));
    if c.upsampling == UPSAMPLING_VERTICAL {
        return (3 * aligned_samples(near, x) + aligned_samples(far, x) + i32(1 + y % 2))
            >> vec4(2u);
    }
    let sums = 3 * gathered_samples(near, columns) + gathered_samples(far, columns);
    return (3 * sums.yyzz + sums.xzyw + vec4(8, 7, 8, 7)) >> vec4(4u);
}

fn descaled(values: vec4<i32>) -> vec4<i32> {
    return clamp(values >> vec4(16u), vec4(0), vec4(255));
}

fn inked(color: vec4<i32>, black: vec4<i32>) -> vec4<i32> {
    let ink = select(color, 255 - color, arguments.transform == TRANSFORM_YCCK);
    return vec4<i32>(vec4<u32>(ink * black + 127) / 255);
}

fn pack_bytes(a: i32, b: i32, c: i32, d: i32) -> u32 {
    return u32(a) | (u32(b) << 8) | (u32(c) << 16) | (u32(d) << 24);
}

// Writes four pixels, or the words that hold those of them that the row has.
fn store_pixels(row: u32, x: u32, r: vec4<i32>, g: vec4<i32>, b: vec4<i32>) {
    if arguments.format == FORMAT_GRAY {
        let gray = (19595 * r + 38470 * g + 7471 * b + 32768) >> vec4(16u);
        output[row + x / 4] = pack_bytes(gray.x, gray.y, gray.z, gray.w);
    } else if arguments.format == FORMAT_RGBA {
        output[row + x] = pack_bytes(r.x, g.x, b.x, 255);
        output[row + x + 1] = pack_bytes(r.y, g.y, b.y, 255);
        output[row + x + 2] = pack_bytes(r.z, g.z, b.z, 255);
        output[row + x + 3] = pack_bytes(r.w, g.w, b.w, 255);
    } else {
        let first = select(r, b, arguments.format == FORMAT_BGR);
        let last = select(b, r, arguments.format == FORMAT_BGR);
        let at = row + x / 4 * 3;
        output[at] = pack_bytes(first.x, g.x, last.x, first.y);
        if x + 1 < arguments.width { output[at + 1] = pack_bytes(g.y, last.y, first.z, g.z); }
        if x + 2 < arguments.width { output[at + 2] = pack_bytes(last.z, first.w, g.w, last.w); }
    }
}

@compute @workgroup_size(GROUP_ITEMS)
fn jpeg_pixels(@builtin(global_invocation_id) id: vec3<u32>) {
    let x = 4 * id.x;
    if x >= arguments.width {
        return;
    }
    let top = arguments.first_row + PIXEL_ROWS * id.y;
    let picture = id.z * arguments.samples_stride;
    let origin = arguments.output_origin + id.z * arguments.output_stride;
    let transform = arguments.transform;

    for (var y = top; y < min(top + PIXEL_ROWS, arguments.end_row); y++) {
        var r = upsampled(picture, arguments.components[0], x, y);
        var g = r;
        var b = r;
        if transform != TRANSFORM_GRAY {
            g = upsampled(picture, arguments.components[1], x, y);
            b = upsampled(picture, arguments.components[2], x, y);
        }
        if transform == TRANSFORM_YCBCR || transform == TRANSFORM_YCCK {
            let luma = 65536 * r + 32768;
            let cb = g - 128;
            let cr = b - 128;
            r = descaled(luma + 91881 * cr);
            g = descaled(luma - 22554 * cb - 46802 * cr);
            b = descaled(luma + 116130 * cb);
        }
        if transform == TRANSFORM_CMYK || transform == TRANSFORM_YCCK {
            let black = upsampled(picture, arguments.components[3], x, y);
            r = inked(r, black);
            g = inked(g, black);
            b = inked(b, black);
        }
        let row = origin + (y - arguments.first_row) * arguments.output_pitch;
        store_pixels(row / 4, x, r, g, b);
    }
}
