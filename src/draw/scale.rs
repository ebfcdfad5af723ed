//! A scale that fits the values and does not flicker.

/// The share of values that should be within the scale.
const COVERED: f32 = 0.98;
/// The scale is at least this many times the median, so that a pan does not sit at its end.
const HEADROOM: f32 = 1.6;
/// The scale shrinks only after this many pictures in a row would fit a smaller one.
const PATIENCE: u32 = 12;

#[derive(Debug, Default)]
pub(super) struct AutoScale {
    scale: f32,
    /// The pictures in a row that needed less, and the most that they needed.
    calm: (u32, f32),
    values: Vec<f32>,
}

impl AutoScale {
    /// The scale for the next picture: a power of two or one and a half times one, and not under
    /// `least`. High values may reach `overshoot` times the scale.
    pub(super) fn follow(
        &mut self,
        values: impl Iterator<Item = f32>,
        least: f32,
        overshoot: f32,
    ) -> f32 {
        self.values.clear();
        self.values.extend(values.chain([0.0]));
        let mut quantile = |share: f32| {
            let rank = (share * (self.values.len() - 1) as f32).ceil() as usize;
            *self.values.select_nth_unstable_by(rank, f32::total_cmp).1
        };
        let wanted = (quantile(COVERED) / overshoot).max(HEADROOM * quantile(0.5)).max(least);
        let power = wanted.log2().ceil().exp2();
        let needed = if wanted <= 0.75 * power { 0.75 * power } else { power };
        self.calm = (self.calm.0 + 1, self.calm.1.max(needed));
        if needed >= self.scale || self.calm.0 >= PATIENCE {
            (self.scale, self.calm) = (self.calm.1, (0, 0.0));
        }
        self.scale
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn grows_at_once_and_shrinks_after_a_while() {
        let mut scale = AutoScale::default();
        let mut follow = |value: f32| scale.follow([value; 10].into_iter(), 2.0, 1.0);
        assert_eq!([0.0, 2.4, 19.0].map(&mut follow), [2.0, 4.0, 32.0]);
        assert!((1..PATIENCE).all(|_| follow(4.5) == 32.0));
        assert_eq!(follow(1.0), 8.0);
    }
}
