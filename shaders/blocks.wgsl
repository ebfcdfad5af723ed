// From synchronised pieces to samples. Follows transform.wgsl and huffman.wgsl.

// Notes where each block starts, and its DC value relative to the start of its piece. An
// invocation a piece. This also checks each piece against the next, so a wrong guess never reaches
// a picture.
fn jpeg_index(group: vec2u, lane: u32, item: vec2u) {
    read_scan(item.y);
    let piece = item.x;
    if piece >= scan.piece_count {
        return;
    }

    let segment = find_segment(piece);
    let record = piece_record(piece);
    let first_block = segment.number * scan.segment_blocks;
    let end_block = min(first_block + scan.segment_blocks, scan.block_count);
    let rebase = first_block - state[piece_record(segment.first_piece) + PIECE_BLOCKS];
    let entry = state[record + PIECE_ENTRY];
    var block = state[record + PIECE_BLOCKS] + rebase;
    let has_blocks = block < end_block;
    var damaged = false;

    let end = piece_end(segment, piece);
    open_bits(piece_start(segment, piece) + border_overshoot(entry));
    var phase = block % scan.mcu_blocks;
    var k = border_k(entry);
    var dc = vec4(0u);
    while bits.position < end && block < end_block {
        let window = peek();
        let component = component_at(phase);
        let symbol = look_up(component, k, window);
        if k == 0 {
            let is_own = vec4(0u, 1u, 2u, 3u) == vec4(component);
            dc = select(dc, dc + symbol_value(symbol, window), is_own);
            let own = select(vec4(0u), dc, is_own);
            state[scan.blocks + 2 * block] = bits.position;
            state[scan.blocks + 2 * block + 1] =
                ((own.x | own.y | own.z | own.w) << 16) | symbol_bits(symbol);
        }
        skip(symbol_bits(symbol));
        k += symbol_advance(symbol);
        if k >= 64 {
            damaged |= k > 64 && symbol_size(symbol) != 0;
            k = 0u;
            phase = select(phase + 1, 0u, phase + 1 == scan.mcu_blocks);
            block++;
        }
    }
    state[record + PIECE_DC] = dc.x;
    state[record + PIECE_DC + 1] = dc.y;
    state[record + PIECE_DC + 2] = dc.z;
    state[record + PIECE_DC + 3] = dc.w;

    // Several invocations may set a flag, but all to the same value.
    let next = record + PIECE_WORDS;
    if block >= end_block {
        // Only the padding of the last byte may follow the last block.
        damaged |= has_blocks && segment.end - bits.position >= 8;
    } else if end == segment.end {
        damaged = true;
    } else if state[next + PIECE_ENTRY] != pack_border(bits.position - end, phase % scan.period, k)
        || state[next + PIECE_BLOCKS] + rebase != block {
        state[scan.status + STATUS_UNSETTLED] = 1u;
    }
    if damaged {
        state[scan.status + STATUS_DAMAGED] = 1u;
    }
}

// One component of a scan. 64 words follow it, each a quantiser above a position in natural order.
struct Part {
    scan: u32,
    component: u32,
    columns: u32,
    rows: u32,
    horizontal: u32,
    vertical: u32,
    mcu_columns: u32,
    first_phase: u32,
    samples: u32,
    pitch: u32,
    first_mcu: u32,
    side: u32,
    // Where the sampled blocks go, the host's `SampledMcus`, and the blocks in an MCU of the frame.
    sampled: u32,
    sampled_columns: u32,
    sampled_rows: u32,
    sampled_in_row: u32,
    frame_horizontal: u32,
    frame_vertical: u32,
    // Where those 64 words start.
    zigzag: u32,
}

// Two coefficients a word. Each invocation has a column, and so a memory bank, to itself.
var<workgroup> pairs: array<array<u32, GROUP>, 32>;

fn clear_row(lane: u32, row: u32) {
    pairs[4 * row][lane] = 0u;
    pairs[4 * row + 1][lane] = 0u;
    pairs[4 * row + 2][lane] = 0u;
    pairs[4 * row + 3][lane] = 0u;
}

fn pair_row(lane: u32, row: u32) -> vec4<u32> {
    return vec4(pairs[4 * row][lane], pairs[4 * row + 1][lane], pairs[4 * row + 2][lane],
        pairs[4 * row + 3][lane]);
}

fn store_rows(at: u32, pitch: u32, columns: Lines) {
    let rows = pack_samples(columns);
    samples[at] = rows[0];
    samples[at + pitch] = rows[1];
    samples[at + 2 * pitch] = rows[2];
    samples[at + 3 * pitch] = rows[3];
}

fn read_part(index: u32) -> Part {
    let at = p.parts + (PART_FIELDS + 64) * index;
    return Part(
        input[at], input[at + 1], input[at + 2], input[at + 3], input[at + 4],
        input[at + 5], input[at + 6], input[at + 7], input[at + 8], input[at + 9],
        input[at + 10], input[at + 11], input[at + 12], input[at + 13], input[at + 14],
        input[at + 15], input[at + 16], input[at + 17], at + PART_FIELDS,
    );
}

fn is_sound() -> bool {
    return (state[scan.status + STATUS_UNSETTLED] | state[scan.status + STATUS_DAMAGED]) == 0;
}

// Decodes block (x, y) of a part from `first_k` on, and its DC value, into `pairs`. They are
// dequantised unless they are to stay `raw`.
fn read_block(lane: u32, part: Part, x: u32, y: u32, first_k: u32, raw: bool) {
    let mcu = part.first_mcu + y / part.vertical * part.mcu_columns + x / part.horizontal;
    let block = mcu * scan.mcu_blocks + part.first_phase + y % part.vertical * part.horizontal
        + x % part.horizontal;
    let position = state[scan.blocks + 2 * block];
    let record = state[scan.blocks + 2 * block + 1];
    let segment = scan.segments + 2 * (block / scan.segment_blocks);
    let first_piece = input[segment + 1];
    let piece =
        min(first_piece + ((position - input[segment]) >> scan.piece_shift), scan.piece_count - 1);
    let sums = PIECE_DC + part.component;
    let dc = (record >> 16) + state[piece_record(piece) + sums]
        - state[piece_record(first_piece) + sums];

    for (var row = 0u; row < 8; row++) {
        clear_row(lane, row);
    }
    pairs[0][lane] = (dc * select(input[part.zigzag] >> 16, 1u, raw)) & 0xFFFF;
    open_bits(position + symbol_bits(record));
    for (var k = first_k; k < 64;) {
        let window = peek();
        let symbol = look_up(part.component, 1u, window);
        skip(symbol_bits(symbol));
        k += symbol_advance(symbol);
        // A symbol with no value adds zero.
        let place = input[part.zigzag + min(k, 64u) - 1];
        let value = (symbol_value(symbol, window) * select(place >> 16, 1u, raw)) & 0xFFFF;
        pairs[place / 2 % 32][lane] |= value << (place % 2 * 16);
    }
}

// Stores the coefficients of the sampled MCUs. An invocation a block, a row of workgroups a part.
fn jpeg_sample(group: vec2u, lane: u32, item: vec2u) {
    let part = read_part(item.y);
    read_scan(part.scan);
    let across = part.frame_horizontal;
    let width = part.sampled_in_row * across;
    if item.x >= width * part.sampled_rows * part.frame_vertical || !is_sound() {
        return;
    }
    let x = item.x % width;
    let y = item.x / width;
    let shift = (y / part.frame_vertical * GOLDEN_STEP % 65536 * part.sampled_columns) >> 16;
    let column = (x / across * part.sampled_columns + shift) / part.sampled_in_row;
    read_block(lane, part, column * across + x % across, y, 1u, true);
    for (var i = 0u; i < 32; i++) {
        state[part.sampled + 32 * item.x + i] = pairs[i][lane];
    }
}

// Decodes and transforms each block. An invocation a block, a row of workgroups a part.
fn jpeg_blocks(group: vec2u, lane: u32, item: vec2u) {
    let part = read_part(item.y);
    read_scan(part.scan);
    let x = item.x % part.columns;
    let y = item.x / part.columns;
    if y >= part.rows || !is_sound() {
        return;
    }
    read_block(lane, part, x, y, select(1u, 64u, REDUCED != 0 && part.side == 1), false);

    let rows = array(
        pair_row(lane, 0u), pair_row(lane, 1u), pair_row(lane, 2u), pair_row(lane, 3u),
        pair_row(lane, 4u), pair_row(lane, 5u), pair_row(lane, 6u), pair_row(lane, 7u),
    );
    let first = (part.samples + 8 * y * part.pitch) / 8 + x;
    if REDUCED != 0 && part.side < 8 {
        let reduced = reduce_block(unpack_block(rows), part.side);
        samples[first] = vec2(reduced.x, 0u);
        samples[first + part.pitch / 8] = vec2(reduced.y, 0u);
        samples[first + part.pitch / 4] = vec2(reduced.z, 0u);
        samples[first + 3 * part.pitch / 8] = vec2(reduced.w, 0u);
        return;
    }
    let halves = transform_block(unpack_block(rows), 128);
    store_rows(first, part.pitch / 8, halves[0]);
    store_rows(first + part.pitch / 2, part.pitch / 8, halves[1]);
}
