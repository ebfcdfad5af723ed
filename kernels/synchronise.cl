// Finds where the decoder stands at the start of each piece of a scan. A row of groups serves one
// scan. Follows huffman.cl.

typedef struct {
    uint border, blocks, symbols;
} Walk;

// Decodes from `border`, which is at `start`, up to `end`, and keeps only the counts.
static inline Walk walk(global const uint *input, const Scan *scan, uint border, uint start,
                        uint end)
{
    Bits bits = open_bits(input, scan, start + border_overshoot(border));
    uint phase = border_phase(border), k = border_k(border);
    Walk done = {0, 0, 0};
    while (bits.position < end) {
        uint symbol = look_up(input, scan, component_at(scan, phase), k, peek(&bits));
        skip(&bits, symbol_bits(symbol));
        k += symbol_advance(symbol);
        if (k >= 64) {
            k = 0;
            phase = phase + 1 == scan->period ? 0 : phase + 1;
            done.blocks++;
        }
        done.symbols++;
    }
    done.border = pack_border(bits.position - end, phase, k);
    return done;
}

// Fills a piece's record from `entry`, and returns the number of symbols in it.
static inline uint walk_piece(global const uint *input, global uint *state, const Scan *scan,
                              Segment segment, uint piece, uint entry)
{
    uint start = piece_start(scan, segment, piece);
    Walk done = walk(input, scan, entry, start, piece_end(scan, segment, piece));
    global uint *record = state + scan->pieces + PIECE_WORDS * piece;
    record[PIECE_ENTRY] = entry;
    record[PIECE_EXIT] = done.border;
    record[PIECE_BLOCKS] = done.blocks;
    return done.symbols;
}

// Guesses each piece's entry by decoding from some way before it. A work-item a piece.
kernel void jpeg_guess(uint4 unused, global const uchar *input_bytes, ulong input_offset,
                       global uchar *state_bytes, ulong state_offset)
{
    global const uint *input = (global const uint *)(input_bytes + input_offset);
    global uint *state = (global uint *)(state_bytes + state_offset);
    Scan scan = read_scan(input, get_global_id(1));
    uint piece = get_global_id(0);
    if (piece >= scan.piece_count)
        return;
    if (piece == 0) {
        // The scans of a frame share its flags.
        atomic_xchg(state + scan.status + STATUS_UNSETTLED, 0);
        atomic_xchg(state + scan.status + STATUS_DAMAGED, 0);
    }

    Segment segment = find_segment(input, &scan, piece);
    uint start = piece_start(&scan, segment, piece), entry = BORDER_CERTAIN;
    if (piece != segment.first_piece)
        entry =
            walk(input, &scan, 0, start - min(scan.run_in, start - segment.start), start).border;
    walk_piece(input, state, &scan, segment, piece, entry);
}

typedef struct {
    uint first, stride, span, step, items, budget, unused[2];
} MendArguments;

// Joins runs of `step` pieces that agree within themselves: where a run's entry is not its left
// neighbour's exit, decodes on into it until the two decoders meet. A work-item takes `span`
// pieces, and gives up after `budget` symbols.
kernel void jpeg_mend(MendArguments arguments, global const uchar *input_bytes, ulong input_offset,
                      global uchar *state_bytes, ulong state_offset)
{
    global const uint *input = (global const uint *)(input_bytes + input_offset);
    global uint *state = (global uint *)(state_bytes + state_offset);
    if (get_global_id(0) >= arguments.items)
        return;
    Scan scan = read_scan(input, get_global_id(1));
    uint piece = arguments.first + get_global_id(0) * arguments.stride;
    uint end = min(piece + arguments.span, scan.piece_count);

    for (uint symbols = 0; symbols < arguments.budget; piece++) {
        uint exit = 0;
        for (; piece < end; piece = (piece | (arguments.step - 1)) + 1) {
            global const uint *before = state + scan.pieces + PIECE_WORDS * (piece - 1);
            uint entry = before[PIECE_WORDS + PIECE_ENTRY];
            exit = before[PIECE_EXIT];
            if (entry != BORDER_CERTAIN && entry != exit)
                break;
        }
        if (piece >= end)
            return;
        symbols += walk_piece(input, state, &scan, find_segment(input, &scan, piece), piece, exit);
    }
}

// Replaces a field of each piece by its sum over the pieces before. Group n of a row takes field
// `arguments.x + n`.
kernel void jpeg_sum(uint4 arguments, global const uchar *input_bytes, ulong input_offset,
                     global uchar *state_bytes, ulong state_offset)
{
    local uint totals[GROUP_ITEMS];
    Scan scan = read_scan((global const uint *)(input_bytes + input_offset), get_global_id(1));
    global uint *field =
        (global uint *)(state_bytes + state_offset) + scan.pieces + arguments.x + get_group_id(0);
    uint item = get_local_id(0), share = (scan.piece_count + GROUP_ITEMS - 1) / GROUP_ITEMS;
    uint first = item * share, end = min(first + share, scan.piece_count);

    uint sum = 0;
    for (uint piece = first; piece < end; piece++)
        sum += field[PIECE_WORDS * piece];
    totals[item] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);

    sum = 0;
    for (uint other = 0; other < item; other++)
        sum += totals[other];
    for (uint piece = first; piece < end; piece++) {
        uint own = field[PIECE_WORDS * piece];
        field[PIECE_WORDS * piece] = sum;
        sum += own;
    }
}
