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
KERNEL(jpeg_guess)
{
    global const uint *input = SLOT(input);
    global uint *state = SLOT(state);
    Scan scan = read_scan(input, ITEM_Y);
    uint piece = ITEM_X;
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

// Joins runs of `step` pieces that agree within themselves: where a run's entry is not its left
// neighbour's exit, decodes on into it until the two decoders meet. A work-item takes `span`
// pieces, and gives up after `budget` symbols.
KERNEL(jpeg_mend)
{
    global const uint *input = SLOT(input);
    global uint *state = SLOT(state);
    if (ITEM_X >= p.items)
        return;
    Scan scan = read_scan(input, ITEM_Y);
    uint piece = p.first + ITEM_X * p.stride;
    uint end = min(piece + p.span, scan.piece_count);

    for (uint symbols = 0; symbols < p.budget; piece++) {
        uint exit = 0;
        for (; piece < end; piece = (piece | (p.step - 1)) + 1) {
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
// `p.summed + n`.
KERNEL(jpeg_sum)
{
    local uint totals[GROUP];
    Scan scan = read_scan(SLOT(input), ITEM_Y);
    global uint *field = SLOT(state) + scan.pieces + p.summed + GROUP_X;
    uint item = LANE, share = (scan.piece_count + GROUP - 1) / GROUP;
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
