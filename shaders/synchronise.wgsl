// Finds where the decoder stands at the start of each piece of a scan. A row of workgroups serves
// one scan. Follows huffman.wgsl.

// Those of `jpeg_mend`. `jpeg_sum` uses only the first.
struct Arguments {
    first: u32,
    stride: u32,
    span: u32,
    step: u32,
    items: u32,
    budget: u32,
}

@group(0) @binding(0) var<uniform> arguments: Arguments;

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
@compute @workgroup_size(GROUP_ITEMS)
fn jpeg_guess(@builtin(global_invocation_id) id: vec3<u32>) {
    read_scan(id.y);
    let piece = id.x;
    if piece >= scan.piece_count {
        return;
    }
    if piece == 0 {
        state[scan.status + STATUS_UNSETTLED] = 0u;
        state[scan.status + STATUS_DAMAGED] = 0u;
    }

    let segment = find_segment(piece);
    let start = piece_start(segment, piece);
    var entry = BORDER_CERTAIN;
    if piece != segment.first_piece {
        entry = walk(0u, start - min(scan.run_in, start - segment.start), start).border;
    }
    walk_piece(segment, piece, entry);
}

// Joins runs of `step` pieces that agree within themselves: where a run's entry is not its left
// neighbour's exit, decodes on into it until the two decoders meet. An invocation takes `span`
// pieces, and gives up after `budget` symbols.
@compute @workgroup_size(GROUP_ITEMS)
fn jpeg_mend(@builtin(global_invocation_id) id: vec3<u32>) {
    if id.x >= arguments.items {
        return;
    }
    read_scan(id.y);
    var piece = arguments.first + id.x * arguments.stride;
    let end = min(piece + arguments.span, scan.piece_count);

    for (var symbols = 0u; symbols < arguments.budget; piece++) {
        var exit = 0u;
        for (; piece < end; piece = (piece | (arguments.step - 1)) + 1) {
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

var<workgroup> totals: array<u32, GROUP_ITEMS>;

// Replaces a field of each piece by its sum over the pieces before. Workgroup n of a row takes
// field `first + n`.
@compute @workgroup_size(GROUP_ITEMS)
fn jpeg_sum(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) item: u32) {
    read_scan(group.y);
    let field = arguments.first + group.x;
    let share = (scan.piece_count + GROUP_ITEMS - 1) / GROUP_ITEMS;
    let first = item * share;
    let end = min(first + share, scan.piece_count);

    var sum = 0u;
    for (var piece = first; piece < end; piece++) {
        sum += state[piece_record(piece) + field];
    }
    totals[item] = sum;
    workgroupBarrier();

    sum = 0u;
    for (var other = 0u; other < item; other++) {
        sum += totals[other];
    }
    for (var piece = first; piece < end; piece++) {
        let own = state[piece_record(piece) + field];
        state[piece_record(piece) + field] = sum;
        sum += own;
    }
}
