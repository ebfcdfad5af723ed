//! What the comparisons share: libjpeg-turbo, and a way of timing that bears a busy machine.

pub mod turbo;

use std::time::Instant;

/// The arguments of `cjpeg` for the usual benchmark frames.
pub const USUAL: &[&str] = &["-quality", "85", "-sample", "2x2"];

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

/// Prints each time in `unit`s, and how many times as fast the first contestant is.
pub fn print(title: &str, contestants: &[Contestant<'_>], seconds: &[f64], unit: (&str, f64)) {
    println!("{title}");
    for ((name, _), time) in contestants.iter().zip(seconds) {
        println!("  {:8.3} {}  {:5.2}x  {name}", time / unit.1, unit.0, time / seconds[0]);
    }
}
