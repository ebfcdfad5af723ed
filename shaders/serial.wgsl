// Ends a submission. The count stops for good at the first one that did not get this far.

fn count_submission(group: vec2u, lane: u32, item: vec2u) {
    if counter[counter_start] == p.number - 1 {
        counter[counter_start] = p.number;
    }
}
