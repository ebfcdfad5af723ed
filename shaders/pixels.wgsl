// Component samples to pixels: upsample, convert, pack. An invocation makes four columns of
// PIXEL_ROWS rows.

// A reduced block lies in the top left corner of the place of a whole one. These are the places
// of some rows or columns.
fn spread(c: Component, at: vec4<u32>) -> vec4<u32> {
    if REDUCED == 0 {
        return at;
    }
    return ((at >> vec4(c.side_bits)) << vec4(3u)) | (at & vec4((1u << c.side_bits) - 1));
}

// The first word of a row.
fn sample_row(c: Component, y: u32) -> u32 {
    return u32(samples_start) + (c.origin + spread(c, vec4(y)).x * c.pitch) / 4;
}

fn aligned_samples(row: u32, c: Component, x: u32) -> vec4<i32> {
    if REDUCED != 0 {
        return gathered_samples(row, c, min(x + vec4(0u, 1u, 2u, 3u), vec4(c.width - 1)));
    }
    return vec4<i32>((vec4(samples[row + x / 4]) >> vec4(0u, 8u, 16u, 24u)) & vec4(255u));
}

// Four samples in ascending order, which at full scale lie in two neighbouring words at most.
fn gathered_samples(row: u32, c: Component, columns: vec4<u32>) -> vec4<i32> {
    let x = spread(c, columns);
    var words =
        select(vec4(samples[row + x.w / 4]), vec4(samples[row + x.x / 4]), x / 4 == vec4(x.x / 4));
    if REDUCED != 0 {
        words.y = samples[row + x.y / 4];
        words.z = samples[row + x.z / 4];
    }
    return vec4<i32>((words >> (x % 4 * 8)) & vec4(255u));
}

// The component at pixels x to x + 3 of row y.
fn upsampled(c: Component, x: u32, y: u32) -> vec4<i32> {
    let last = vec4(c.width - 1);
    if c.upsampling == UPSAMPLING_NEAREST {
        if c.x_ratio == 1 && c.y_ratio == 1 {
            return aligned_samples(sample_row(c, y), c, x);
        }
        let columns = min((x + vec4(0u, 1u, 2u, 3u)) / c.x_ratio, last);
        return gathered_samples(sample_row(c, y / c.y_ratio), c, columns);
    }
    // The two samples under the pixels, and one on each side.
    let columns = min(vec4(max(x / 2, 1u) - 1, x / 2, x / 2 + 1, x / 2 + 2), last);
    if c.upsampling == UPSAMPLING_HORIZONTAL {
        let near = gathered_samples(sample_row(c, y), c, columns);
        return (3 * near.yyzz + near.xzyw + vec4(1, 2, 1, 2)) >> vec4(2u);
    }
    let near = sample_row(c, y / 2);
    let far = sample_row(c,
        select(max(y / 2, 1u) - 1, min(y / 2 + 1, c.height - 1), y % 2 == 1));
    if c.upsampling == UPSAMPLING_VERTICAL {
        return (3 * aligned_samples(near, c, x) + aligned_samples(far, c, x) + i32(1 + y % 2))
            >> vec4(2u);
    }
    let sums = 3 * gathered_samples(near, c, columns) + gathered_samples(far, c, columns);
    return (3 * sums.yyzz + sums.xzyw + vec4(8, 7, 8, 7)) >> vec4(4u);
}

fn descaled(values: vec4<i32>) -> vec4<i32> {
    return clamp(values >> vec4(16u), vec4(0), vec4(255));
}

fn inked(color: vec4<i32>, black: vec4<i32>) -> vec4<i32> {
    let ink = select(color, 255 - color, p.transform == TRANSFORM_YCCK);
    return vec4<i32>(vec4<u32>(ink * black + 127) / 255);
}

fn pack_bytes(a: i32, b: i32, c: i32, d: i32) -> u32 {
    return u32(a) | (u32(b) << 8) | (u32(c) << 16) | (u32(d) << 24);
}

// Writes four pixels, or the words that hold those of them that the row has.
fn store_pixels(row: u32, x: u32, r: vec4<i32>, g: vec4<i32>, b: vec4<i32>) {
    if p.format == FORMAT_GRAY {
        let gray = (19595 * r + 38470 * g + 7471 * b + 32768) >> vec4(16u);
        output[row + x / 4] = pack_bytes(gray.x, gray.y, gray.z, gray.w);
    } else if p.format == FORMAT_RGBA {
        output[row + x] = pack_bytes(r.x, g.x, b.x, 255);
        output[row + x + 1] = pack_bytes(r.y, g.y, b.y, 255);
        output[row + x + 2] = pack_bytes(r.z, g.z, b.z, 255);
        output[row + x + 3] = pack_bytes(r.w, g.w, b.w, 255);
    } else {
        let first = select(r, b, p.format == FORMAT_BGR);
        let last = select(b, r, p.format == FORMAT_BGR);
        let at = row + x / 4 * 3;
        output[at] = pack_bytes(first.x, g.x, last.x, first.y);
        if x + 1 < p.width { output[at + 1] = pack_bytes(g.y, last.y, first.z, g.z); }
        if x + 2 < p.width { output[at + 2] = pack_bytes(last.z, first.w, g.w, last.w); }
    }
}

fn jpeg_pixels(group: vec2u, lane: u32, item: vec2u) {
    let x = 4 * item.x;
    if x >= p.width {
        return;
    }
    let top = p.first_row + PIXEL_ROWS * item.y;
    let origin = 4 * u32(output_start) + p.output_origin;
    let transform = p.transform;

    for (var y = top; y < min(top + PIXEL_ROWS, p.end_row); y++) {
        var r = upsampled(p.components[0], x, y);
        var g = r;
        var b = r;
        if transform != TRANSFORM_GRAY {
            g = upsampled(p.components[1], x, y);
            b = upsampled(p.components[2], x, y);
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
            let black = upsampled(p.components[3], x, y);
            r = inked(r, black);
            g = inked(g, black);
            b = inked(b, black);
        }
        let row = origin + (y - p.first_row) * p.output_pitch;
        store_pixels(row / 4, x, r, g, b);
    }
}
