// The equations of a refinement. A group warps a square and its rim, and then gives each pixel of
// the square three words: three shares as bytes; `follow` in 10, 10 and 12 bits; and `alone`.

const SQUARE = 32;
const PITCH = SQUARE + 2;

// A pixel holds the sum of its warped and its own sample, and their difference.
var<workgroup> pixels: array<u32, PITCH * PITCH>;
var<workgroup> flows: array<vec2i, PITCH * PITCH>;

// The pixel whose equation is being made, and its weight (xx, xy, yy) and force so far.
var<private> pixel: i32;
var<private> matrix: vec3i;
var<private> force: vec2i;

fn source_word(index: i32) -> u32 {
    return work[index];
}

fn sum(x: i32, y: i32) -> i32 {
    return i32(pixels[pixel + y * PITCH + x] & 0xffff);
}

fn change(x: i32, y: i32) -> i32 {
    return i32(pixels[pixel + y * PITCH + x]) >> 16;
}

fn constrain(gradient: vec2i, difference: i32, weight: i32, least: i32) {
    let strength = length_of(gradient) + least;
    let scale = over(1 << 22, strength);
    let normal = down_by(gradient * scale, 12);
    let residual = (clamp(difference, -8 * strength, 8 * strength) * scale) >> 12;
    let weighted = down_by(normal * over(1024 * weight, abs(residual) + RESIDUAL_KNEE), 10);
    matrix += weighted.xxy * normal.xyy;
    force -= weighted * residual;
}

fn add_data_terms(noise: i32) {
    let slope = vec2(sum(1, 0) - sum(-1, 0), sum(0, 1) - sum(0, -1));
    let bend = 2 * vec2(sum(1, 0) + sum(-1, 0), sum(0, 1) + sum(0, -1)) - 4 * sum(0, 0);
    let twist = (sum(1, 1) + sum(-1, -1) - sum(1, -1) - sum(-1, 1)) >> 1;
    constrain(slope, 4 * change(0, 0), p.brightness, BRIGHTNESS_FLOOR + noise);
    constrain(vec2(bend.x, twist), 2 * (change(1, 0) - change(-1, 0)), GRADIENT_WEIGHT, GRADIENT_FLOOR + noise);
    constrain(vec2(twist, bend.y), 2 * (change(0, 1) - change(0, -1)), GRADIENT_WEIGHT, GRADIENT_FLOOR + noise);
    matrix >>= vec3(10);
    force >>= vec2(2);
}

fn equation(at: vec2i, noise: i32) -> vec3u {
    let flow = flows[pixel];
    matrix = vec3(0);
    force = vec2(0);
    if is_within(at * 256 + flow + 128, 256 * p.level.dense.size) {
        add_data_terms(noise);
    }
    if length_of(flow) < STILL_FLOW {
        let pull = over(256 * min(noise, STILL_NOISE), length_of(flow) + LINK_KNEE);
        matrix += vec3(pull, 0, pull);
        force -= flow * pull;
    }
    var links = vec4(0);
    for (var index = 0; index < 4; index++) { // unrolled
        let next = neighbour(index);
        let apart = flows[pixel + next.y * PITCH + next.x] - flow;
        let edge = 128 + (abs(sum(next.x, next.y) - change(next.x, next.y) - sum(0, 0) + change(0, 0)) >> 1);
        let link = over(256 * LINK_WEIGHT, ((min(length_of(apart), 8191) + LINK_KNEE) * edge) >> 7) + 1;
        links[index] = select(1, link, contains(p.level.dense, at + next));
        force += limited(apart, 2048) * links[index];
    }
    let held = links.x + links.y + links.z + links.w;
    let shares = over(255 * links.x, held) | (over(255 * links.y, held) << 8) | (over(255 * links.z, held) << 16);

    let scale = over(1 << 23, held + matrix.x + matrix.z);
    let hold = max((held * scale) >> 11, 1);
    let scaled = (matrix * scale) >> vec3(11);
    let gain = over(RELAXATION * hold, hold + (max(scaled.x * scaled.z - scaled.y * scaled.y, 0) >> 12));
    let follow = (gain * (vec3(4096, 0, 4096) - scaled) + 2048) >> vec3(12);
    let push = limited(4 * force / held, 65536);
    let alone = limited(rounded_vector(follow.xy * push.x + follow.yz * push.y, 9), 16384);
    return vec3(u32(shares), u32(follow.x | (follow.z << 10)) | (u32(follow.y) << 20), pack(alone));
}

fn pose(group: vec2u, lane: u32, item: vec2u) {
    _ = locate(group, item);
    let samples = p.level.samples;
    let plane = Image(samples.size.x, samples.size.y, samples.size.x, 32);
    for (var index = lane; index < PITCH * PITCH; index += GROUP) {
        let at = nearest(samples, tile * SQUARE + vec2i(vec2(index % PITCH, index / PITCH)) - 1);
        let flow = flow_in(p.level.dense, at);
        let warped = bicubic(other + samples.offset, plane, at * 64 + rounded_vector(flow, 2), 4095);
        let mine = i32(work[own + index_of(samples, at)]);
        flows[index] = flow;
        pixels[index] = pack(vec2(warped + mine, warped - mine));
    }
    workgroupBarrier();
    for (var inside = lane_xy; inside.y < SQUARE; inside.y += GROUP_HEIGHT) {
        let at = tile * SQUARE + inside;
        if !contains(samples, at) {
            break;
        }
        pixel = (inside.y + 1) * PITCH + inside.x + 1;
        let noise = work[own + index_of(second_layer(p.related.chosen), down_by(at, p.cell_shift))];
        let words = equation(at, i32(noise));
        let first = equations_start + 3 * side * area(samples) + at.y * samples.size.x + at.x;
        for (var k = 0; k < 3; k++) { // unrolled
            equations[first + k * area(samples)] = words[k];
        }
    }
}
