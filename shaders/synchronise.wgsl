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

// Fills a piece's record from `entry`, and returns the number of symbols in it.
fn walk_piece(segment: Segment, piece: u32, entry: u32) -> u32 {
    let done = walk(entry, piece_start(segment, piece), piece_end(segment, piece));
    let record = piece_record(piece);
    state[record + PIECE_ENTRY] = entry;
    state[record + PIECE_EXIT] = done.border;
    state[record + PIECE_BLOCKS] = done.blocks;
    return done.symbols;
}

// Guesses each piece's entry by decoding from some way before it. An invocation a piece.
fn jpeg_guess(group: vec2u, lane: u32, item: vec2u) {
    read_scan(item.y);
    let piece = item.x;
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
        entry = walk(0u, start - min(scan.run_in, start - segment.start), start).border;
    }
    walk_piece(segment, piece, entry);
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
        symbols += walk_piece(find_segment(piece), piece, exit);
    }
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
    for (var piece = first; piece < end; piece++) {
        sum += state[piece_record(piece) + field];
    }
    totals[lane] = sum;
    workgroupBarrier();

    sum = 0u;
    for (var other = 0u; other < lane; other++) {
        sum += totals[other];
    }
    for (var piece = first; piece < end; piece++) {
        let own = state[piece_record(piece) + field];
        state[piece_record(piece) + field] = sum;
        sum += own;
    }
}
