// Reading Huffman symbols from a batch of scans. `entropy/batch.rs` in crates/gpu describes the
// records in `input` and `state`, and `entropy/mod.rs` the method.
//
// The host writes every offset and count. Only the bits of a scan are untrusted: reads of them are
// clamped, every symbol takes at least one bit, and a table has an entry for any bits. Each binding
// is a whole buffer, so its start is zero.

struct Scan {
    data: u32,
    last_word: u32,
    segments: u32,
    segment_count: u32,
    piece_shift: u32,
    piece_count: u32,
    pieces: u32,
    blocks: u32,
    tables: u32,
    components: u32,
    period: u32,
    mcu_blocks: u32,
    segment_blocks: u32,
    block_count: u32,
    run_in: u32,
    status: u32,
}

// The restart interval that holds a piece. Positions count bits from the start of the scan.
struct Segment {
    number: u32,
    start: u32,
    end: u32,
    first_piece: u32,
}

struct Bits {
    position: u32,
    // The word that holds `position`, the next, and the one after that still in memory order.
    high: u32,
    low: u32,
    ahead: u32,
}

// The scan that this invocation works on, and its place there.
var<private> scan: Scan;
var<private> bits: Bits;

fn read_scan(index: u32) {
    let at = 16 * index;
    scan = Scan(
        input[at], input[at + 1], input[at + 2], input[at + 3],
        input[at + 4], input[at + 5], input[at + 6], input[at + 7],
        input[at + 8], input[at + 9], input[at + 10], input[at + 11],
        input[at + 12], input[at + 13], input[at + 14], input[at + 15],
    );
}

fn find_segment(piece: u32) -> Segment {
    var low = 0u;
    var high = scan.segment_count;
    while high - low > 1 {
        let middle = (low + high) / 2;
        if input[scan.segments + 2 * middle + 1] <= piece {
            low = middle;
        } else {
            high = middle;
        }
    }
    let at = scan.segments + 2 * low;
    return Segment(low, input[at], input[at + 2], input[at + 1]);
}

fn piece_record(piece: u32) -> u32 {
    return scan.pieces + PIECE_WORDS * piece;
}

fn piece_start(segment: Segment, piece: u32) -> u32 {
    return segment.start + ((piece - segment.first_piece) << scan.piece_shift);
}

fn piece_end(segment: Segment, piece: u32) -> u32 {
    return min(piece_start(segment, piece + 1), segment.end);
}

fn data_word(index: u32) -> u32 {
    return input[scan.data + min(index, scan.last_word)];
}

fn swap_bytes(word: u32) -> u32 {
    let halves = (word << 16) | (word >> 16);
    return ((halves & 0x00FF00FFu) << 8) | ((halves >> 8) & 0x00FF00FFu);
}

fn open_bits(position: u32) {
    let word = position / 32;
    bits = Bits(position, swap_bytes(data_word(word)), swap_bytes(data_word(word + 1)),
        data_word(word + 2));
}

// The next 32 bits, which hold any code and its value.
fn peek() -> u32 {
    let used = bits.position % 32;
    return (bits.high << used) | ((bits.low >> 1) >> (31 - used));
}

fn skip(count: u32) {
    let position = bits.position + count;
    if (position ^ bits.position) >= 32 {
        bits.high = bits.low;
        bits.low = swap_bytes(bits.ahead);
        bits.ahead = data_word(position / 32 + 2);
    }
    bits.position = position;
}

fn component_at(phase: u32) -> u32 {
    return (scan.components >> (2 * phase)) & 3;
}

// The symbol at the top of `window`, for a coefficient at zigzag position `k` or later.
fn look_up(component: u32, k: u32, window: u32) -> u32 {
    let table = scan.tables + ((2 * component + min(k, 1u)) << FIRST_BITS);
    var symbol = input[table + (window >> (32 - FIRST_BITS))];
    if (symbol & SYMBOL_LINK) != 0 {
        symbol = input[scan.tables + (symbol ^ SYMBOL_LINK)
            + ((window << FIRST_BITS) >> (16 + FIRST_BITS))];
    }
    return symbol;
}

fn symbol_bits(symbol: u32) -> u32 {
    return symbol & 31;
}

fn symbol_size(symbol: u32) -> u32 {
    return (symbol >> 8) & 15;
}

fn symbol_advance(symbol: u32) -> u32 {
    return symbol >> 16;
}

// The signed value that follows a symbol's code, modulo 2^32.
fn symbol_value(symbol: u32, window: u32) -> u32 {
    let mask = (1u << symbol_size(symbol)) - 1;
    let value = (window >> (32 - symbol_bits(symbol))) & mask;
    return select(value - mask, value, value > mask / 2);
}

// Where a decoder stands at the border between two pieces, in one word.
fn pack_border(overshoot: u32, phase: u32, k: u32) -> u32 {
    return ((overshoot & 31) << 10) | (phase << 6) | k;
}

fn border_overshoot(border: u32) -> u32 {
    return (border >> 10) & 31;
}

fn border_phase(border: u32) -> u32 {
    return (border >> 6) & 15;
}

fn border_k(border: u32) -> u32 {
    return border & 63;
}
