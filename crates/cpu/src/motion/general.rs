//! Costs at any depth and in any metric, in arrays that the compiler vectorises.

use macroblock_core::Element;
use macroblock_core::motion::{BlockSize, Metric};

use super::rows::Rows;

/// Columns that are worked on at a time: two 4x4 transforms, and one vector of AVX2.
const COLUMNS: usize = 8;
type Row = [i32; COLUMNS];

#[inline(always)]
fn widened<T: Element>(rows: Rows<'_, T>, x: usize, y: usize) -> Row {
    let (samples, mut row) = (rows.array::<COLUMNS>(x, y), [0; COLUMNS]);
    for column in 0..COLUMNS {
        row[column] = samples[column].into();
    }
    row
}

/// `a * a_weight + b * b_weight`.
#[inline(always)]
fn mix(mut a: Row, a_weight: i32, b: Row, b_weight: i32) -> Row {
    for column in 0..COLUMNS {
        a[column] = a[column].wrapping_mul(a_weight).wrapping_add(b[column].wrapping_mul(b_weight));
    }
    a
}

/// Two 4x4 Hadamard transforms, side by side.
#[inline(always)]
fn hadamard([a, b, c, d]: [Row; 4]) -> [Row; 4] {
    let [e, f, g, h] = [mix(a, 1, b, 1), mix(a, 1, b, -1), mix(c, 1, d, 1), mix(c, 1, d, -1)];
    let mut rows = [mix(e, 1, g, 1), mix(e, 1, g, -1), mix(f, 1, h, 1), mix(f, 1, h, -1)];
    for row in &mut rows {
        for bit in [1, 2] {
            let before = *row;
            for column in 0..COLUMNS {
                let own =
                    if column & bit == 0 { before[column] } else { before[column].wrapping_neg() };
                row[column] = before[column ^ bit].wrapping_add(own);
            }
        }
    }
    rows
}

/// The cost of `current` against `other` moved by `fraction`, which is zero if `WHOLE`.
#[inline(always)]
pub(super) fn general_cost<T: Element, const WHOLE: bool>(
    [current, other]: [Rows<'_, T>; 2],
    size: BlockSize,
    metric: Metric,
    fraction: u8,
) -> u32 {
    let (right, below) = (i32::from(fraction & 3), i32::from(fraction >> 2));
    let mut sums = [0_u32; COLUMNS];
    for x in (0..size.width()).step_by(COLUMNS) {
        let mut upper = mix(widened(other, x, 0), 4 - right, widened(other, x + 1, 0), right);
        for top in (0..size.height()).step_by(4) {
            let mut rows = [[0; COLUMNS]; 4];
            for (y, row) in (top..).zip(&mut rows) {
                let mut predicted = widened(other, x, y + usize::from(!WHOLE));
                if !WHOLE {
                    let lower = mix(predicted, 4 - right, widened(other, x + 1, y + 1), right);
                    predicted = mix(upper, 4 - below, lower, below);
                    for value in &mut predicted {
                        *value = value.wrapping_add(8) >> 4;
                    }
                    upper = lower;
                }
                *row = mix(widened(current, x, y), 1, predicted, -1);
            }
            for row in if metric == Metric::Satd { hadamard(rows) } else { rows } {
                for column in 0..COLUMNS {
                    sums[column] = sums[column].wrapping_add(row[column].unsigned_abs());
                }
            }
        }
    }
    let left: u32 = sums[..4].iter().sum();
    let right: u32 = if size.width() > 4 { sums[4..].iter().sum() } else { 0 };
    (left + right) >> u32::from(metric == Metric::Satd)
}
