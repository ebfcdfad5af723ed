// From synchronised pieces to samples. Follows transform.cl and huffman.cl.

// Notes where each block starts, and its DC value relative to the start of its piece. A work-item
// a piece. This also checks each piece against the next, so a wrong guess never reaches a picture.
KERNEL(jpeg_index)
{
    global const uint *input = SLOT(input);
    global uint *state = SLOT(state);
    Scan scan = read_scan(input, ITEM_Y);
    uint piece = ITEM_X;
    if (piece >= scan.piece_count)
        return;

    Segment segment = find_segment(input, &scan, piece);
    global uint *record = state + scan.pieces + PIECE_WORDS * piece;
    uint first_block = segment.number * scan.segment_blocks;
    uint end_block = min(first_block + scan.segment_blocks, scan.block_count);
    uint rebase =
        first_block - state[scan.pieces + PIECE_WORDS * segment.first_piece + PIECE_BLOCKS];
    uint block = record[PIECE_BLOCKS] + rebase, entry = record[PIECE_ENTRY];
    bool has_blocks = block < end_block, damaged = false;

    uint end = piece_end(&scan, segment, piece);
    Bits bits =
        open_bits(input, &scan, piece_start(&scan, segment, piece) + border_overshoot(entry));
    uint phase = block % scan.mcu_blocks, k = border_k(entry);
    uint4 dc = 0;
    while (bits.position < end && block < end_block) {
        uint window = peek(&bits), component = component_at(&scan, phase);
        uint symbol = look_up(input, &scan, component, k, window);
        if (k == 0) {
            uint4 own = as_uint4((uint4)(0, 1, 2, 3) == component);
            dc += own & symbol_value(symbol, window);
            own &= dc;
            uint value = (own.x | own.y | own.z | own.w) << 16 | symbol_bits(symbol);
            ((global uint2 *)(state + scan.blocks))[block] = (uint2)(bits.position, value);
        }
        skip(&bits, symbol_bits(symbol));
        k += symbol_advance(symbol);
        if (k >= 64) {
            damaged |= k > 64 && symbol_size(symbol) != 0;
            k = 0;
            phase = phase + 1 == scan.mcu_blocks ? 0 : phase + 1;
            block++;
        }
    }
    vstore4(dc, 0, record + PIECE_DC);

    if (block >= end_block) {
        // Only the padding of the last byte may follow the last block.
        damaged |= has_blocks && segment.end - bits.position >= 8;
    } else if (end == segment.end) {
        damaged = true;
    } else if (record[PIECE_WORDS + PIECE_ENTRY] !=
               pack_border(bits.position - end, phase % scan.period, k) ||
               record[PIECE_WORDS + PIECE_BLOCKS] + rebase != block) {
        atomic_or(state + scan.status + STATUS_UNSETTLED, 1);
    }
    if (damaged)
        atomic_or(state + scan.status + STATUS_DAMAGED, 1);
}

// One component of a scan. Each word of `zigzag` is a quantiser above a position in natural order.
typedef struct {
    uint scan, component, columns, rows, horizontal, vertical, mcu_columns, first_phase;
    uint samples, pitch, first_mcu, side;
    // Where the sampled blocks go, the host's `SampledMcus`, and the blocks in an MCU of the frame.
    uint sampled, sampled_columns, sampled_rows, sampled_in_row, frame_horizontal, frame_vertical;
    uint zigzag[64];
} Part;

static inline bool is_sound(global const uint *state, const Scan *scan)
{
    return !(state[scan->status + STATUS_UNSETTLED] | state[scan->status + STATUS_DAMAGED]);
}

// Decodes block (x, y) of a part from `first_k` on, and its DC value. `pairs` gets two coefficients
// a word, GROUP words apart, which are dequantised unless they are to stay `raw`.
INLINE void read_block(local uint *pairs, global const uint *input, global const uint *state,
                       const Scan *scan, global const Part *part, uint x, uint y, uint first_k,
                       bool raw)
{
    uint across = part->horizontal, down = part->vertical, component = part->component;
    uint block = (part->first_mcu + y / down * part->mcu_columns + x / across) * scan->mcu_blocks +
                 part->first_phase + y % down * across + x % across;
    uint2 record = ((global const uint2 *)(state + scan->blocks))[block];
    global const uint *segment = input + scan->segments + 2 * (block / scan->segment_blocks);
    uint piece =
        min(segment[1] + ((record.x - segment[0]) >> scan->piece_shift), scan->piece_count - 1);
    global const uint *sums = state + scan->pieces + PIECE_DC + component;
    uint dc = (record.y >> 16) + sums[PIECE_WORDS * piece] - sums[PIECE_WORDS * segment[1]];

    pairs[0] = (dc * (raw ? 1 : part->zigzag[0] >> 16)) & 0xFFFF;
#pragma unroll
    for (int i = 1; i < 32; i++)
        pairs[i * GROUP] = 0;
    Bits bits = open_bits(input, scan, record.x + symbol_bits(record.y));
    for (uint k = first_k; k < 64;) {
        uint window = peek(&bits), symbol = look_up(input, scan, component, 1, window);
        skip(&bits, symbol_bits(symbol));
        k += symbol_advance(symbol);
        // A symbol with no value adds zero.
        uint place = part->zigzag[min(k, 64u) - 1];
        uint value = (symbol_value(symbol, window) * (raw ? 1 : place >> 16)) & 0xFFFF;
        pairs[place / 2 % 32 * GROUP] |= value << (place % 2 * 16);
    }
}

// Decodes and transforms each block. A work-item a block, a row of groups a part.
KERNEL(jpeg_blocks)
{
    // Each work-item has a column, and so a memory bank, to itself.
    local uint pairs[32 * GROUP];
    global const uint *input = SLOT(input);
    global const Part *part = (global const Part *)(input + p.parts) + ITEM_Y;
    Scan scan = read_scan(input, part->scan);
    uint index = ITEM_X, x = index % part->columns, y = index / part->columns;
    if (y >= part->rows || !is_sound(SLOT(state), &scan))
        return;
    local uint *own = pairs + LANE;
    uint first_k = REDUCED && part->side == 1 ? 64 : 1;
    read_block(own, input, SLOT(state), &scan, part, x, y, first_k, false);

    int values[64];
#pragma unroll
    for (int i = 0; i < 32; i++) {
        values[2 * i] = as_int(own[i * GROUP] << 16) >> 16;
        values[2 * i + 1] = as_int(own[i * GROUP]) >> 16;
    }
    global uchar *samples = (global uchar *)SLOT(samples) + part->samples + 8 * y * part->pitch;
    if (REDUCED && part->side < 8)
        store_reduced(values, part->side, (global uint2 *)samples + x, part->pitch / 8);
    else
        store_samples(values, (global uint2 *)samples + x, part->pitch / 8, 8);
}

// Stores the coefficients of the sampled MCUs. A work-item a block, a row of groups a part.
KERNEL(jpeg_sample)
{
    local uint pairs[32 * GROUP];
    global const uint *input = SLOT(input);
    global uint *state = SLOT(state);
    global const Part *part = (global const Part *)(input + p.parts) + ITEM_Y;
    Scan scan = read_scan(input, part->scan);
    uint index = ITEM_X, across = part->frame_horizontal, width = part->sampled_in_row * across;
    if (index >= width * part->sampled_rows * part->frame_vertical || !is_sound(state, &scan))
        return;
    uint x = index % width, y = index / width, columns = part->sampled_columns;
    uint shift = (y / part->frame_vertical * GOLDEN_STEP % 65536 * columns) >> 16;
    uint column = (x / across * columns + shift) / part->sampled_in_row;
    local uint *own = pairs + LANE;
    read_block(own, input, state, &scan, part, column * across + x % across, y, 1, true);
    for (uint i = 0; i < 32; i++)
        state[part->sampled + 32 * index + i] = own[i * GROUP];
}
