// Reading Huffman symbols from a batch of scans. `entropy/batch.rs` in crates/gpu describes the
// records in `input` and `state`, and `entropy/mod.rs` the method.
//
// The host writes every offset and count. Only the bits of a scan are untrusted: reads of them are
// clamped, every symbol takes at least one bit, and a table has an entry for any bits.

typedef struct {
    uint data, last_word, segments, segment_count, piece_shift, piece_count, pieces, blocks;
    uint tables, components, period, mcu_blocks, segment_blocks, block_count, run_in, status;
} Scan;

// The restart interval that holds a piece. Positions count bits from the start of the scan.
typedef struct {
    uint number, start, end, first_piece;
} Segment;

typedef struct {
    global const uint *words;
    uint last_word, position;
    // The word that holds `position`, the next, and the one after that still in memory order.
    uint high, low, ahead;
} Bits;

static inline Scan read_scan(global const uint *input, uint index)
{
    return ((global const Scan *)input)[index];
}

static inline Segment find_segment(global const uint *input, const Scan *scan, uint piece)
{
    global const uint *segments = input + scan->segments;
    uint low = 0, high = scan->segment_count;
    while (high - low > 1) {
        uint middle = (low + high) / 2;
        if (segments[2 * middle + 1] <= piece)
            low = middle;
        else
            high = middle;
    }
    Segment segment = {low, segments[2 * low], segments[2 * low + 2], segments[2 * low + 1]};
    return segment;
}

static inline uint piece_start(const Scan *scan, Segment segment, uint piece)
{
    return segment.start + ((piece - segment.first_piece) << scan->piece_shift);
}

static inline uint piece_end(const Scan *scan, Segment segment, uint piece)
{
    return min(piece_start(scan, segment, piece + 1), segment.end);
}

static inline uint swap_bytes(uint word)
{
    return as_uint(as_uchar4(word).wzyx);
}

static inline Bits open_bits(global const uint *input, const Scan *scan, uint position)
{
    Bits bits = {input + scan->data, scan->last_word, position, 0, 0, 0};
    bits.high = swap_bytes(bits.words[min(position / 32, bits.last_word)]);
    bits.low = swap_bytes(bits.words[min(position / 32 + 1, bits.last_word)]);
    bits.ahead = bits.words[min(position / 32 + 2, bits.last_word)];
    return bits;
}

// The next 32 bits, which hold any code and its value.
static inline uint peek(const Bits *bits)
{
    return upsample(bits->high, bits->low) << (bits->position % 32) >> 32;
}

static inline void skip(Bits *bits, uint count)
{
    uint from = bits->position;
    bits->position += count;
    if ((from ^ bits->position) >= 32) {
        bits->high = bits->low;
        bits->low = swap_bytes(bits->ahead);
        bits->ahead = bits->words[min(bits->position / 32 + 2, bits->last_word)];
    }
}

static inline uint component_at(const Scan *scan, uint phase)
{
    return (scan->components >> (2 * phase)) & 3;
}

// The symbol at the top of `window`, for a coefficient at zigzag position `k` or later.
static inline uint look_up(global const uint *input, const Scan *scan, uint component, uint k,
                           uint window)
{
    uint table = scan->tables + ((2 * component + min(k, 1u)) << FIRST_BITS);
    uint symbol = input[table + (window >> (32 - FIRST_BITS))];
    if (symbol & SYMBOL_LINK)
        symbol = input[scan->tables + (symbol ^ SYMBOL_LINK)
            + (window << FIRST_BITS >> (16 + FIRST_BITS))];
    return symbol;
}

static inline uint symbol_bits(uint symbol)
{
    return symbol & 31;
}

static inline uint symbol_size(uint symbol)
{
    return (symbol >> 8) & 15;
}

static inline uint symbol_advance(uint symbol)
{
    return symbol >> 16;
}

// The signed value that follows a symbol's code, modulo 2^32.
static inline uint symbol_value(uint symbol, uint window)
{
    uint mask = (1u << symbol_size(symbol)) - 1;
    uint value = (window >> (32 - symbol_bits(symbol))) & mask;
    return value > mask / 2 ? value : value - mask;
}

// Where a decoder stands at the border between two pieces, in one word.
static inline uint pack_border(uint overshoot, uint phase, uint k)
{
    return (overshoot & 31) << 10 | phase << 6 | k;
}

static inline uint border_overshoot(uint border)
{
    return (border >> 10) & 31;
}

static inline uint border_phase(uint border)
{
    return (border >> 6) & 15;
}

static inline uint border_k(uint border)
{
    return border & 63;
}
