// Crops, resizes, turns and stores pictures, each by its own record. The host names the record's
// words. A table has, for each result, its first sample and then its weights.

const HALF = 1 << (WEIGHT_BITS - 1);

fn field(name: i32) -> u32 {
    return record[record_start + name];
}

fn table(at: u32) -> u32 {
    return tables[u32(tables_start) + at];
}

fn source_byte(at: u32) -> i32 {
    return i32((source[u32(source_start) + at / 4] >> (8 * (at % 4))) & 255);
}

fn spread(pixel: u32) -> vec4<i32> {
    return vec4<i32>((vec4(pixel) >> vec4(0u, 8u, 16u, 24u)) & vec4(255u));
}

fn to_pixel(sums: vec4<i32>) -> u32 {
    let levels = vec4<u32>(clamp(sums >> vec4<u32>(WEIGHT_BITS), vec4(0), vec4(255)));
    return levels.x | (levels.y << 8) | (levels.z << 16) | (levels.w << 24);
}

// Resizes along the upright rows. An invocation makes one pixel, which takes a word between the
// passes.
fn reshape_across(group: vec2u, lane: u32, item: vec2u) {
    if item.x >= field(MIDDLE_PITCH) || item.y >= field(LINES) {
        return;
    }
    let count = field(ACROSS_COUNT);
    let channels = field(CHANNELS);
    let taps = field(ACROSS_TABLE) + item.x * (count + 1);
    let tap_step = field(TAP_STEP);
    var at = field(SOURCE_START) + item.y * field(LINE_STEP) + table(taps) * tap_step;
    var sums = vec4<i32>(HALF);
    for (var k = 0u; k < count; k++) {
        // A pixel lies in one word or in two.
        let low = source[u32(source_start) + at / 4];
        let high = source[u32(source_start) + (at + channels - 1) / 4];
        let shift = 8 * (at % 4);
        let pixel = (low >> shift) | ((high << 1) << (31 - shift));
        sums += bitcast<i32>(table(taps + 1 + k)) * spread(pixel);
        at += tap_step;
    }
    let place = field(MIDDLE_START) + item.y * field(MIDDLE_PITCH) + item.x;
    output[u32(output_start) + place] = to_pixel(sums);
}

// A pixel of the output, with a channel in each byte.
fn pixel_at(pixel: vec2u) -> u32 {
    let x = pixel.x - field(PLACE_X);
    let y = pixel.y - field(PLACE_Y);
    if x >= field(PLACE_WIDTH) || y >= field(PLACE_HEIGHT) {
        return 0xFF000000u;
    }
    // Steps may be negative, and the sums wrap.
    let column = field(COLUMN) + x * field(COLUMN + 1) + y * field(COLUMN + 2);
    let row = field(ROW) + x * field(ROW + 1) + y * field(ROW + 2);
    let count = field(DOWN_COUNT);
    let pitch = field(MIDDLE_PITCH);
    let taps = field(DOWN_TABLE) + row * (count + 1);
    let first = u32(source_start) + field(MIDDLE_START) + table(taps) * pitch + column;
    var sums = vec4<i32>(HALF);
    for (var k = 0u; k < count; k++) {
        sums += bitcast<i32>(table(taps + 1 + k)) * spread(source[first + k * pitch]);
    }
    return to_pixel(sums);
}

// Resizes down the columns, and does the rest. An invocation makes one word of the output.
fn reshape_down(group: vec2u, lane: u32, item: vec2u) {
    if item.x * p.word_values >= p.row_values || item.y >= p.rows {
        return;
    }
    let channels = field(CHANNELS);
    let is_planar = p.is_planar != 0;
    var word = 0u;
    var pixel = 0u;
    for (var place = 0u; place < p.word_values; place++) {
        let at = min(item.x * p.word_values + place, p.row_values - 1);
        let channel = select(at % channels, item.y / p.height, is_planar);
        if place == 0 || channel == 0 || is_planar {
            pixel = pixel_at(vec2(select(at / channels, at, is_planar), item.y % p.height));
        }
        let level = (pixel >> (8 * channel)) & 255;
        if p.word_values == 1 {
            word = table(field(FLOATS) + 256 * channel + level);
        } else {
            word |= level << (8 * place);
        }
    }
    output[u32(output_start) + item.y * p.pitch + item.x] = word;
}

// Measures how rough the window is. Each invocation of one group adds up its share of the probes.
fn reshape_probe(group: vec2u, lane: u32, item: vec2u) {
    let channels = field(CHANNELS);
    let pitch = field(SOURCE_PITCH);
    var sum = 0u;
    for (var number = lane; number < field(PROBE_COUNT); number += GROUP) {
        let x = 1 + ((number * GOLDEN_STEP % 65536 * (field(WINDOW_WIDTH) - 2)) >> 16);
        let y = 1 + number * (field(WINDOW_HEIGHT) - 2) / PROBES;
        for (var channel = 0u; channel < min(channels, 3u); channel++) {
            let at = field(SOURCE_START) + y * pitch + x * channels + channel;
            let twice = 2 * source_byte(at);
            let across = twice - source_byte(at - channels) - source_byte(at + channels);
            let down = twice - source_byte(at - pitch) - source_byte(at + pitch);
            sum += u32(across * across + down * down);
        }
    }
    output[u32(output_start) + lane] = sum;
}
