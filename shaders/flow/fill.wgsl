// Vectors for the cells that are hidden, leave the frame or have no texture.

// A sample is its weight above two bytes for its place, and its vector.
var<private> samples: array<vec2u, 8 * RAY_LENGTH + 1>;
var<private> count: i32;
// The first of the heaviest.
var<private> heaviest: vec2u;

fn weight_of(sample: vec2u) -> i32 {
    return i32(sample.x >> 16);
}

fn place_of(sample: vec2u) -> vec2i {
    return down_by(vec2i(vec2(sample.x << 24, sample.x << 16)), 24);
}

fn add_sample(weight: i32, place: vec2i, vector: u32) {
    let sample = vec2((u32(weight) << 16) | u32(((place.y & 255) << 8) | (place.x & 255)), vector);
    samples[count] = sample;
    count++;
    heaviest = select(heaviest, sample, weight > weight_of(heaviest));
}

// The steps of a ray have six bits each in two numbers.
fn ray_step(step: u32) -> i32 {
    let five = select(i32(FAR_STEPS), i32(NEAR_STEPS), step < 5) >> (6 * (step % 5));
    return select(LAST_STEP, five & 63, step < 10);
}

// Lists the trusted cells along eight rays.
fn gather(cell: vec2i) {
    let verdicts = p.level.verdicts;
    let details = value_at(own, second_layer(verdicts), cell);
    if trust_of(details) > 0 {
        add_sample(RAY_WEIGHT / 2 + 1, vec2(0), work[own + index_of(verdicts, cell)]);
    }
    for (var ray = 0; ray < 8; ray++) {
        var left: i32 = RAY_WEIGHT;
        var brightness = brightness_of(details);
        for (var step = 0u; step < RAY_LENGTH; step++) {
            let place = neighbour(ray) * ray_step(step);
            // Beside the heaviest, a sample this light would get no weight.
            if !contains(verdicts, cell + place) | (128 * (left + 1) < weight_of(heaviest)) {
                break;
            }
            let index = own + index_of(verdicts, cell + place);
            let there = i32(work[index + area(verdicts)]);
            left = over(left * RAY_FADE, 256 + RAY_EDGE * abs(brightness_of(there) - brightness));
            brightness = brightness_of(there);
            if trust_of(there) >= select(2, 1, step < WEAK_STEPS) {
                let weight = ((left * trust_of(there)) >> 1) + 1;
                add_sample(weight, place, work[index]);
                left -= (weight * RAY_SHADOW) >> 8;
            }
        }
    }
}

// Weighted sums of places, of their products, and of vectors alone and times each coordinate.
struct Moments {
    total: i32,
    xx: i32,
    xy: i32,
    yy: i32,
    place: vec2i,
    vector: vec2i,
    along_x: vec2i,
    along_y: vec2i,
}

// An affine map, with six fraction bits.
struct Map {
    origin: vec2i,
    across: vec2i,
    down: vec2i,
}

fn fit(sums: Moments) -> Map {
    let middle = 64 * sums.place / sums.total;
    let level = 64 * sums.vector / sums.total;
    let xx = max(16 * sums.xx / sums.total - ((middle.x * middle.x) >> 8), 0) + FIT_DAMPING;
    let xy = 16 * sums.xy / sums.total - ((middle.x * middle.y) >> 8);
    let yy = 16 * sums.yy / sums.total - ((middle.y * middle.y) >> 8);
    let along_x = 4 * sums.along_x / sums.total - down_by(middle.x * level, 10);
    let along_y = 4 * sums.along_y / sums.total - down_by(middle.y * level, 10);
    let shear = clamp(256 * xy / xx, -4096, 4096);
    let down = limited((256 * along_y - shear * along_x) / (max(yy - ((shear * xy) >> 8), 0) + FIT_DAMPING), 2048);
    let across = limited((256 * along_x - xy * down) / xx, 2048);
    return Map(level - down_by(across * middle.x + down * middle.y, 6), across, down);
}

fn apply(map: Map, place: vec2i) -> vec2i {
    return map.origin + map.across * place.x + map.down * place.y;
}

// The second fit weighs the samples less the more the first one missed them.
fn estimate() -> vec2i {
    var map = Map();
    for (var round = 0; round < 2; round++) {
        var sums = Moments();
        for (var index = 0; index < count; index++) {
            let sample = samples[index];
            var weight = over(128 * weight_of(sample), weight_of(heaviest));
            let place = place_of(sample) - place_of(heaviest);
            let vector = limited(unpack(sample.y) - unpack(heaviest.y), 511);
            if (round == 1) & (weight > 0) {
                let miss = min(length_of(vector - down_by(apply(map, place), 6)), 1023);
                const TOLERANCE = FIT_TOLERANCE * FIT_TOLERANCE;
                weight = over(weight * TOLERANCE + miss * miss, TOLERANCE + miss * miss);
            }
            let weighted = weight * place;
            sums.total += weight;
            sums.place += weighted;
            sums.xx += weighted.x * place.x;
            sums.xy += weighted.x * place.y;
            sums.yy += weighted.y * place.y;
            sums.vector += weight * vector;
            sums.along_x += weighted.x * vector;
            sums.along_y += weighted.y * vector;
        }
        map = fit(sums);
    }
    return unpack(heaviest.y) + rounded_vector(apply(map, -place_of(heaviest)), 6);
}

// The cells that need a fit are listed first, so that invocations side by side all have one.
var<workgroup> waiting: atomic<u32>;
var<workgroup> cells: array<u32, GROUP>;

fn fill(group: vec2u, lane: u32, item: vec2u) {
    var cell = locate(group, item);
    if lane == 0 {
        atomicStore(&waiting, 0);
    }
    workgroupBarrier();
    if contains(p.level.filled, cell) {
        if trust_of(value_at(own, second_layer(p.level.verdicts), cell)) == 2 {
            put(p.level.filled, cell, pack(limited(vector_at(own, p.level.verdicts, cell), LONGEST_FIT)));
        } else {
            cells[atomicAdd(&waiting, 1)] = pack(cell);
        }
    }
    workgroupBarrier();
    if lane >= atomicLoad(&waiting) {
        return;
    }
    cell = unpack(cells[lane]);
    gather(cell);
    let matched = vector_at(own, p.level.verdicts, cell);
    var found = matched;
    if count > 0 {
        found = estimate();
    } else if p.has_parent != 0 {
        found = 2 * vector_at(own, p.related.filled, down_by(cell, 1));
    }
    let is_zero = all(matched == vec2(0)) & is_still(cell) & (length_of(found) <= STILL_FIT);
    put(p.level.filled, cell, select(pack(limited(found, LONGEST_FIT)), 0, is_zero));
}
