// What the two exhaustive searches share. A block has PARTS winners: 1, or 9 for the partitions
// of a macroblock, in the order whole, top, bottom, left, right and the four quarters.

fn predictor_of(cell: vec2i) -> vec2i {
    return hint_at(p.window.predictors, block_center(p.window.blocks, cell))
        * p.window.predictor_sign;
}

// The middle of the window, in whole pixels.
fn window_center(predictor: vec2i) -> vec2i {
    return whole_pixels(predictor + 2);
}

// The penalty on one component of an offset from the window's centre.
fn offset_penalty(offset: i32, predictor: i32) -> u32 {
    return p.window.lambda * rate_bits(4 * (((predictor + 2) >> 2) + offset) - predictor);
}

// Among equal scores, the offset with the least of these wins.
fn tie_key(offset: vec2i) -> u32 {
    return (apart(offset, vec2(0)) << 18) | (u32(offset.y + 256) << 9) | u32(offset.x + 256);
}

fn tie_offset(key: u32) -> vec2i {
    return vec2i(vec2(key, key >> 9) & vec2u(511)) - 256;
}

// The cost of a partition, from those of the quarters.
fn part_cost(part: i32, q: vec4u) -> u32 {
    // A bit for each quarter that it covers.
    let covers = select(0x0a5c3fu >> u32(4 * part), 1u << u32(part - 5), part >= 5);
    let kept = select(vec4u(0), q, (vec4(covers) & vec4u(1, 2, 4, 8)) != vec4u(0));
    return kept.x + kept.y + (kept.z + kept.w);
}

// Where the winner of a part of the block in `cell` goes.
fn winner_index(cell: vec2i, part: i32) -> i32 {
    let columns = p.window.blocks.count.x;
    let outputs = p.window.outputs + fields_start;
    if part == 0 {
        return outputs[0] + cell.y * columns + cell.x;
    }
    if part < 3 {
        return outputs[1] + (2 * cell.y + part - 1) * columns + cell.x;
    }
    if part < 5 {
        return outputs[2] + 2 * (cell.y * columns + cell.x) + part - 3;
    }
    let quarter = part - 5;
    return outputs[3] + 2 * ((2 * cell.y + (quarter >> 1)) * columns + cell.x) + (quarter & 1);
}
