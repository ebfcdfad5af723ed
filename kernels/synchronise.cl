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

static inline void note_piece(global uint *state, const Scan *scan, uint piece, uint entry, Walk done)
{
    global uint *record = state + scan->pieces + PIECE_WORDS * piece;
    record[PIECE_ENTRY] = entry;
    record[PIECE_EXIT] = done.border;
    record[PIECE_BLOCKS] = done.blocks;
}

// A guess is one long chain of look-ups, so it has tables of its own in local memory, which pass
// several symbols at a time. For each component and the next FIRST_BITS, a word holds three steps:
// over all AC symbols whose codes are there, over the first alone, and over a DC symbol. A step is
// its advance above 5 bits of length, or 0 where only the scan's own tables can tell.
#define STEP_BITS 12
// All but the last of several symbols advance no further than this.
#define MOST_ADVANCE 16

static inline uint steps_of(global const uint *dc_table, uint next)
{
    global const uint *ac_table = dc_table + (1 << FIRST_BITS);
    uint dc = dc_table[next], symbol = ac_table[next];
    uint steps = symbol_advance(dc) == 1 ? (32 | symbol_bits(dc)) << (2 * STEP_BITS) : 0;
    if (symbol & SYMBOL_LINK)
        return steps;
    uint length = symbol_bits(symbol), advance = symbol_advance(symbol);
    steps |= (advance << 5 | length) << STEP_BITS;
    while (length < FIRST_BITS && advance <= MOST_ADVANCE) {
        symbol = ac_table[(next << length) % (1 << FIRST_BITS)];
        if ((symbol & SYMBOL_LINK) || length + symbol_bits(symbol) - symbol_size(symbol) > FIRST_BITS)
            break;
        length += symbol_bits(symbol);
        advance += symbol_advance(symbol);
    }
    return steps | advance << 5 | length;
}

// The same as `walk`, with no count of the symbols.
static inline Walk skim(global const uint *input, local const uint *steps, const Scan *scan,
                        uint border, uint start, uint end)
{
    Bits bits = open_bits(input, scan, start + border_overshoot(border));
    uint phase = border_phase(border), k = border_k(border), component = component_at(scan, phase);
    Walk done = {0, 0, 0};
    while (bits.position < end) {
        uint window = peek(&bits), next_phase = phase + 1 == scan->period ? 0 : phase + 1;
        uint next_component = component_at(scan, next_phase);
        bool has_room = k < 64 - MOST_ADVANCE && bits.position + FIRST_BITS <= end;
        uint shift = k == 0 ? 2 * STEP_BITS : has_room ? 0 : STEP_BITS;
        uint step = steps[component << FIRST_BITS | window >> (32 - FIRST_BITS)] >> shift;
        uint length = step % 32, advance = step / 32 % 128;
        if (length == 0) {
            uint symbol = look_up(input, scan, component, k, window);
            length = symbol_bits(symbol), advance = symbol_advance(symbol);
        }
        skip(&bits, length);
        k += advance;
        bool is_over = k >= 64;
        k = is_over ? 0 : k;
        phase = is_over ? next_phase : phase;
        component = is_over ? next_component : component;
        done.blocks += is_over;
    }
    done.border = pack_border(bits.position - end, phase, k);
    return done;
}

// Guesses each piece's entry by decoding from some way before it. A work-item a piece.
KERNEL(jpeg_guess)
{
    local uint steps[4 << FIRST_BITS];
    global const uint *input = SLOT(input);
    global uint *state = SLOT(state);
    Scan scan = read_scan(input, ITEM_Y);
    uint piece = ITEM_X, components = component_at(&scan, scan.mcu_blocks - 1) + 1;
    for (uint at = LANE; at < components << FIRST_BITS; at += GROUP) {
        uint table = scan.tables + (at >> FIRST_BITS << (FIRST_BITS + 1));
        steps[at] = steps_of(input + table, at % (1 << FIRST_BITS));
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (piece >= scan.piece_count)
        return;
    if (piece == 0) {
        // The scans of a frame share its flags.
        atomic_xchg(state + scan.status + STATUS_UNSETTLED, 0);
        atomic_xchg(state + scan.status + STATUS_DAMAGED, 0);
    }

    Segment segment = find_segment(input, &scan, piece);
    uint start = piece_start(&scan, segment, piece), entry = BORDER_CERTAIN;
    if (piece != segment.first_piece) {
        uint run_in = min(scan.run_in, start - segment.start);
        entry = skim(input, steps, &scan, 0, start - run_in, start).border;
    }
    Walk done = skim(input, steps, &scan, entry, start, piece_end(&scan, segment, piece));
    note_piece(state, &scan, piece, entry, done);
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
        Segment segment = find_segment(input, &scan, piece);
        uint start = piece_start(&scan, segment, piece);
        Walk done = walk(input, &scan, exit, start, piece_end(&scan, segment, piece));
        note_piece(state, &scan, piece, exit, done);
        symbols += done.symbols;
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
    // The loads of eight pieces are in flight together.
    for (uint piece = first; piece < end; piece += 8) {
        uint own[8];
#pragma unroll
        for (uint k = 0; k < 8; k++)
            own[k] = piece + k < end ? field[PIECE_WORDS * (piece + k)] : 0;
#pragma unroll
        for (uint k = 0; k < 8; k++) {
            if (piece + k < end)
                field[PIECE_WORDS * (piece + k)] = sum;
            sum += own[k];
        }
    }
}
