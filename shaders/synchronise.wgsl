// Finds where the decoder stands at the start of each piece of a scan. A row of workgroups serves
// one scan. Follows huffman.wgsl.

struct Walk {
    border: u32,
    blocks: u32,
    symbols: u32,
}

// Decodes from `border`, which is at `start`, up to `end`, and keeps only the counts.
fn walk(border: u32, start: u32, end: u32) -> Walk {
    open_bits(start + border_overshoot(border));
    var phase = border_phase(border);
    var k = border_k(border);
    var blocks = 0u;
    var symbols = 0u;
    while bits.position < end {
        let symbol = look_up(component_at(phase), k, peek());
        skip(symbol_bits(symbol));
        k += symbol_advance(symbol);
        if k >= 64 {
            k = 0u;
            phase = select(phase + 1, 0u, phase + 1 == scan.period);
            blocks++;
        }
        symbols++;
    }
    return Walk(pack_border(bits.position - end, phase, k), blocks, symbols);
}

fn note_piece(piece: u32, entry: u32, done: Walk) {
    let record = piece_record(piece);
    state[record + PIECE_ENTRY] = entry;
    state[record + PIECE_EXIT] = done.border;
    state[record + PIECE_BLOCKS] = done.blocks;
}

// A guess is one long chain of look-ups, so it has tables of its own in workgroup memory, which pass
// several symbols at a time. For each component and the next FIRST_BITS, a word holds three steps:
// over all AC symbols whose codes are there, over the first alone, and over a DC symbol. A step is
// its advance above 5 bits of length, or 0 where only the scan's own tables can tell.
var<workgroup> steps: array<u32, 4 * (1 << FIRST_BITS)>;
const STEP_BITS = 12u;
// All but the last of several symbols advance no further than this.
const MOST_ADVANCE = 16u;

fn steps_of(dc_table: u32, next: u32) -> u32 {
    let ac_table = dc_table + (1u << FIRST_BITS);
    let dc = input[dc_table + next];
    var symbol = input[ac_table + next];
    var found = select(0u, (32 | symbol_bits(dc)) << (2 * STEP_BITS), symbol_advance(dc) == 1);
    if (symbol & SYMBOL_LINK) != 0 {
        return found;
    }
    var taken = symbol_bits(symbol);
    var advance = symbol_advance(symbol);
    found |= ((advance << 5) | taken) << STEP_BITS;
    while taken < FIRST_BITS && advance <= MOST_ADVANCE {
        symbol = input[ac_table + (next << taken) % (1u << FIRST_BITS)];
        let code_end = taken + symbol_bits(symbol) - symbol_size(symbol);
        if (symbol & SYMBOL_LINK) != 0 || code_end > FIRST_BITS {
            break;
        }
        taken += symbol_bits(symbol);
        advance += symbol_advance(symbol);
    }
    return found | (advance << 5) | taken;
}

// The same as `walk`, with no count of the symbols.
fn skim(border: u32, start: u32, end: u32) -> Walk {
    open_bits(start + border_overshoot(border));
    var phase = border_phase(border);
    var k = border_k(border);
    var component = component_at(phase);
    var blocks = 0u;
    while bits.position < end {
        let window = peek();
        let next_phase = select(phase + 1, 0u, phase + 1 == scan.period);
        let has_room = (k < 64 - MOST_ADVANCE) & (bits.position + FIRST_BITS <= end);
        let shift = select(select(STEP_BITS, 0u, has_room), 2 * STEP_BITS, k == 0);
        let own = steps[(component << FIRST_BITS) | (window >> (32 - FIRST_BITS))] >> shift;
        var taken = own & 31;
        var advance = (own >> 5) & 127;
        if taken == 0 {
            let symbol = look_up(component, k, window);
            taken = symbol_bits(symbol);
            advance = symbol_advance(symbol);
        }
        skip(taken);
        k += advance;
        let is_over = k >= 64;
        k = select(k, 0u, is_over);
        phase = select(phase, next_phase, is_over);
        component = select(component, component_at(next_phase), is_over);
        blocks += u32(is_over);
    }
    return Walk(pack_border(bits.position - end, phase, k), blocks, 0u);
}

// Guesses each piece's entry by decoding from some way before it. An invocation a piece.
fn jpeg_guess(group: vec2u, lane: u32, item: vec2u) {
    read_scan(item.y);
    let piece = item.x;
    let components = component_at(scan.mcu_blocks - 1) + 1;
    for (var at = lane; at < (components << FIRST_BITS); at += GROUP) {
        let table = scan.tables + ((at >> FIRST_BITS) << (FIRST_BITS + 1));
        steps[at] = steps_of(table, at % (1u << FIRST_BITS));
    }
    workgroupBarrier();
    if piece >= scan.piece_count {
        return;
    }
    if piece == 0 {
        state[scan.status + STATUS_UNSETTLED] = 0u;
        state[scan.status + STATUS_DAMAGED] = 0u;
    }

    let segment = find_segment(piece);
    let start = piece_start(segment, piece);
    var entry = u32(BORDER_CERTAIN);
    if piece != segment.first_piece {
        let run_in = min(scan.run_in, start - segment.start);
        entry = skim(0u, start - run_in, start).border;
    }
    note_piece(piece, entry, skim(entry, start, piece_end(segment, piece)));
}

// Joins runs of `step` pieces that agree within themselves: where a run's entry is not its left
// neighbour's exit, decodes on into it until the two decoders meet. An invocation takes `span`
// pieces, and gives up after `budget` symbols.
fn jpeg_mend(group: vec2u, lane: u32, item: vec2u) {
    if item.x >= p.items {
        return;
    }
    read_scan(item.y);
    var piece = p.first + item.x * p.stride;
    let end = min(piece + p.span, scan.piece_count);

    for (var symbols = 0u; symbols < p.budget; piece++) {
        var exit = 0u;
        for (; piece < end; piece = (piece | (p.step - 1)) + 1) {
            let entry = state[piece_record(piece) + PIECE_ENTRY];
            exit = state[piece_record(piece - 1) + PIECE_EXIT];
            if entry != BORDER_CERTAIN && entry != exit {
                break;
            }
        }
        if piece >= end {
            return;
        }
        let segment = find_segment(piece);
        let done = walk(exit, piece_start(segment, piece), piece_end(segment, piece));
        note_piece(piece, exit, done);
        symbols += done.symbols;
    }
}

// A field of eight pieces, whose loads are in flight together. Those from `end` on give 0.
fn eight_fields(piece: u32, end: u32, field: u32) -> array<u32, 8> {
    var own: array<u32, 8>;
    for (var k = 0; k < 8; k++) { // unrolled
        if piece + u32(k) < end {
            own[k] = state[piece_record(piece + u32(k)) + field];
        }
    }
    return own;
}

var<workgroup> totals: array<u32, GROUP>;

// Replaces a field of each piece by its sum over the pieces before. Workgroup n of a row takes
// field `p.summed + n`.
fn jpeg_sum(group: vec2u, lane: u32, item: vec2u) {
    read_scan(group.y);
    let field = p.summed + group.x;
    let share = (scan.piece_count + GROUP - 1) / GROUP;
    let first = lane * share;
    let end = min(first + share, scan.piece_count);

    var sum = 0u;
    for (var piece = first; piece < end; piece += 8) {
        let own = eight_fields(piece, end, field);
        sum += own[0] + own[1] + own[2] + own[3] + own[4] + own[5] + own[6] + own[7];
    }
    totals[lane] = sum;
    workgroupBarrier();

    sum = 0u;
    for (var other = 0u; other < lane; other++) {
        sum += totals[other];
    }
    for (var piece = first; piece < end; piece += 8) {
        let own = eight_fields(piece, end, field);
        for (var k = 0; k < 8; k++) { // unrolled
            if piece + u32(k) < end {
                state[piece_record(piece + u32(k)) + field] = sum;
            }
            sum += own[k];
        }
    }
}
