//! Chooses the views of some frames to come: the steadiest that stay inside the frames.
//!
//! The cost is the size of the output's acceleration, not its square, plus the zoom. So a steady pan
//! is free, the start of a pan costs the same however it is taken, and zoom is spent only on motion
//! that soon turns back, whether that is large or small.
//!
//! The problem is convex. An interior-point method solves it, so no view ever leaves its frame, and
//! it takes a fixed number of steps in plain arithmetic, so every platform gets the same bits.

use std::array::from_fn;

use super::banded::Equations;
use super::view::{LIMITS, Limit, Motion, View, ZOOM};

/// The number of earlier frames that a frame's cost depends on.
pub(super) const MEMORY: usize = 3;

/// The price of zoom, in a clip whose frames are a smoothing time apart.
const ZOOM_PRICE: f64 = 4.0;
/// The same for the square of the zoom's speed, which keeps it from pumping.
const ZOOM_SPEED_PRICE: f64 = 100.0;
/// The price of turning at all, which unlike a pan is seldom meant.
const ROLL_PRICE: f64 = 4.0;
/// A change of speed is spread over about this share of the smoothing time.
const ROUNDING: f64 = 0.1;
/// Under this acceleration the cost is quadratic, and so smooth.
const GENTLE: f64 = 0.02;
/// The price of a view's squared distance from the centre. It settles what nothing else does.
const CENTRING: f64 = 10.0;
/// On a tripod, the other prices and the gentle speed are this small, and zooming in is this much
/// cheaper than letting the view slide.
const TRIPOD: (f64, f64) = (1e-3, 0.1);

const STEPS: usize = 12;
/// The weight of the barrier in the first step, as a share of the zoom's price, and the factor by
/// which it falls.
const BARRIER: (f64, f64) = (0.03, 0.3);
/// A step goes at most this share of the way to a limit.
const NEAREST: f64 = 0.99;

/// A frame of a shot.
#[derive(Clone, Copy, Debug)]
pub(super) struct Knot {
    /// The motion since the frame before, and the number of usual intervals that it took.
    pub(super) motion: Motion,
    pub(super) intervals: f64,
    pub(super) view: View,
}

/// The weights of the cost, for times in frames.
#[derive(Clone, Copy, Debug)]
pub(super) struct Prices {
    /// The squared weights of speed, acceleration and jerk, for each part of a view.
    gains: [View; MEMORY],
    gentle: f64,
    zoom: f64,
    zoom_speed: f64,
    centring: f64,
}

impl Prices {
    /// For motion that turns back within about `time` frames to be removed.
    pub(super) fn smooth(time: f64) -> Self {
        let (per_square, jerk) = (1.0 / (time * time), ROUNDING * time);
        Self {
            gains: [
                [0.0, 0.0, ROLL_PRICE * ROLL_PRICE * per_square, 0.0],
                [1.0; 4],
                [jerk * jerk; 4],
            ],
            gentle: GENTLE * per_square,
            zoom: ZOOM_PRICE * per_square,
            zoom_speed: ZOOM_SPEED_PRICE,
            centring: CENTRING * per_square,
        }
    }

    /// For all motion to be removed.
    pub(super) fn tripod(time: f64) -> Self {
        let (usual, (small, cheap)) = (Self::smooth(time), TRIPOD);
        let speed = [1.0, 1.0, 1.0, cheap * cheap].map(|gain| gain * 100.0 / (time * time));
        Self {
            gains: [speed, usual.gains[1], usual.gains[2]],
            gentle: small * usual.gentle,
            zoom: small * usual.zoom,
            zoom_speed: small * usual.zoom_speed,
            centring: small * usual.centring,
        }
    }
}

/// The speed, acceleration or jerk of the output at one frame.
#[derive(Clone, Copy, Default)]
struct Difference {
    value: View,
    /// How that changes with the frame's view, and with each of those before it.
    slopes: [f64; MEMORY + 1],
}

impl Difference {
    fn speed(earlier: &Knot, knot: &Knot) -> Self {
        let (carried, rate) = (knot.motion.carry(&knot.view), 1.0 / knot.intervals);
        let value = from_fn(|part| (carried[part] - earlier.view[part]) * rate);
        Self { value, slopes: [rate, -rate, 0.0, 0.0] }
    }

    fn since(&self, earlier: &Self) -> Self {
        let [a, b, c, _] = earlier.slopes;
        let slopes = from_fn(|back| self.slopes[back] - [0.0, a, b, c][back]);
        Self { value: from_fn(|part| self.value[part] - earlier.value[part]), slopes }
    }
}

/// Working memory.
#[derive(Clone, Default)]
pub(super) struct Planner {
    equations: Equations,
    /// For each limit of each free frame, how hard it pushes, and one over the room that it leaves.
    forces: Vec<[f64; LIMITS]>,
    closeness: Vec<[f64; LIMITS]>,
}

impl Planner {
    /// Chooses the views of all but the first `fixed` knots. They start strictly within `limits`.
    pub(super) fn plan(
        &mut self,
        knots: &mut [Knot],
        fixed: usize,
        prices: &Prices,
        limits: &[Limit; LIMITS],
    ) {
        let mut barrier = BARRIER.0 * prices.zoom;
        self.find_closeness(&knots[fixed..], limits);
        self.forces.clear();
        self.forces.extend(self.closeness.iter().map(|all| all.map(|close| barrier * close)));
        for _ in 0..STEPS {
            self.equations.clear(4 * (knots.len() - fixed));
            self.add_motion(knots, fixed, prices);
            self.add_views(&knots[fixed..], prices, limits, barrier);
            self.step(&mut knots[fixed..], limits, barrier);
            self.find_closeness(&knots[fixed..], limits);
            barrier *= BARRIER.1;
        }
    }

    fn find_closeness(&mut self, knots: &[Knot], limits: &[Limit; LIMITS]) {
        let of =
            |knot: &Knot| limits.map(|(factors, most)| 1.0 / (most - dot(&factors, &knot.view)));
        self.closeness.clear();
        self.closeness.extend(knots.iter().map(of));
    }

    /// Adds the cost of the output's motion, as the parabola that touches it at the present views.
    fn add_motion(&mut self, knots: &[Knot], fixed: usize, prices: &Prices) {
        let mut orders = [Difference::default(); MEMORY];
        for index in 1..knots.len() {
            let speed = Difference::speed(&knots[index - 1], &knots[index]);
            let acceleration = speed.since(&orders[0]);
            orders = [speed, acceleration, acceleration.since(&orders[1])];
            let Some(own) = index.checked_sub(fixed) else { continue };
            let known = || orders.iter().zip(&prices.gains).take(index);
            let square = |(order, gains): (&Difference, &View)| {
                dot(gains, &order.value.map(|value| value * value))
            };
            let squares: f64 = known().map(square).sum();
            let weight = 1.0 / (squares + prices.gentle * prices.gentle).sqrt();
            for (rank, (Difference { value, slopes }, gains)) in known().enumerate() {
                let mut weights = gains.map(|gain| gain * weight);
                weights[ZOOM] += if rank == 0 { prices.zoom_speed } else { 0.0 };
                for back in 0..=own.min(rank + 1) {
                    for part in 0..4 {
                        let (row, pull) = (4 * (own - back) + part, weights[part] * slopes[back]);
                        self.equations.values[row] -= pull * value[part];
                        for later in 0..=back {
                            self.equations.add(row, 4 * later, pull * slopes[back - later]);
                        }
                    }
                }
            }
        }
    }

    /// Adds what each view costs by itself, and the push of its limits.
    fn add_views(&mut self, knots: &[Knot], prices: &Prices, limits: &[Limit], barrier: f64) {
        for (index, knot) in knots.iter().enumerate() {
            let mut slope = knot.view.map(|part| prices.centring * part);
            let mut curve: [View; 4] =
                from_fn(|a| from_fn(|b| prices.centring * f64::from(a == b)));
            slope[ZOOM] += prices.zoom;
            let states = self.forces[index].iter().zip(&self.closeness[index]);
            for ((factors, _), (force, close)) in limits.iter().zip(states) {
                for (part, row) in curve.iter_mut().enumerate() {
                    slope[part] += barrier * close * factors[part];
                    *row = from_fn(|other| {
                        row[other] + force * close * factors[part] * factors[other]
                    });
                }
            }
            for (part, row) in curve.iter().enumerate() {
                self.equations.values[4 * index + part] -= slope[part];
                for (offset, &entry) in row[part..].iter().enumerate() {
                    self.equations.add(4 * index + part, offset, entry);
                }
            }
        }
    }

    /// Takes as much of Newton's step as leaves all room and all forces positive.
    fn step(&mut self, knots: &mut [Knot], limits: &[Limit], barrier: f64) {
        let (changes, mut furthest) = (self.equations.solve().as_chunks().0, NEAREST);
        for ((change, forces), closeness) in
            changes.iter().zip(&mut self.forces).zip(&self.closeness)
        {
            for (((factors, _), force), close) in limits.iter().zip(forces).zip(closeness) {
                let used = dot(factors, change) * close;
                furthest = furthest.max(used);
                *force = (barrier * close + *force * used).max((1.0 - NEAREST) * *force);
            }
        }
        if changes.as_flattened().iter().all(|change| change.is_finite()) {
            for (knot, change) in knots.iter_mut().zip(changes) {
                knot.view = from_fn(|part| knot.view[part] + change[part] * (NEAREST / furthest));
            }
        }
    }
}

#[inline]
fn dot(a: &View, b: &View) -> f64 {
    (a[0] * b[0] + a[1] * b[1]) + (a[2] * b[2] + a[3] * b[3])
}
