//! What the comparisons share: libjpeg-turbo, and a way of timing that bears a busy machine.

pub mod turbo;

use std::time::{Duration, Instant};

/// Does the work on the item with this index.
pub type Contestant<'a> = (String, Box<dyn FnMut(usize) + 'a>);

/// Each contestant's seconds for an item: the least of `rounds` tries, averaged over the items.
/// The contestants take turns, so that all meet the same conditions.
pub fn race(contestants: &mut [Contestant<'_>], items: usize, rounds: usize) -> Vec<f64> {
    let mut least = vec![vec![f64::MAX; items]; contestants.len()];
    for item in (0..rounds).flat_map(|_| 0..items) {
        for ((_, work), least) in contestants.iter_mut().zip(&mut least) {
            let start = Instant::now();
            work(item);
            least[item] = least[item].min(start.elapsed().as_secs_f64());
        }
    }
    least.iter().map(|least| least.iter().sum::<f64>() / items as f64).collect()
}

/// Prints and records each rate, for items of `count` of `unit`, and how many times as fast the
/// first contestant is.
pub fn report(
    title: &str,
    contestants: &[Contestant<'_>],
    seconds: &[f64],
    (count, unit): (usize, &str),
) {
    println!("{title}");
    for ((name, _), time) in contestants.iter().zip(seconds) {
        let (rate, each) = (count as f64 / time, Duration::from_secs_f64(time / count as f64));
        println!("  {rate:12.1} {unit} a second {each:10.2?} {:5.2}x  {name}", time / seconds[0]);
        macroblock_testkit::record(title, name, (rate, unit), None);
    }
}
