//! Symmetric, positive definite equations in which each unknown meets only its near neighbours.

/// How far an entry may be from the diagonal.
pub(super) const BAND: usize = 12;

#[derive(Clone, Default)]
pub(super) struct Equations {
    /// The entries of each row from the diagonal on.
    rows: Vec<[f64; BAND + 1]>,
    /// The right-hand sides, which become the solution.
    pub(super) values: Vec<f64>,
}

impl Equations {
    /// Starts again with zeros.
    pub(super) fn clear(&mut self, unknowns: usize) {
        self.rows.clear();
        self.values.clear();
        // With spare rows, the last unknowns need no shorter loops.
        self.rows.resize(unknowns + BAND, [0.0; BAND + 1]);
        self.values.resize(unknowns + BAND, 0.0);
    }

    /// Adds to the entry that is `offset` right of the diagonal, and to its mirror image.
    #[inline]
    pub(super) fn add(&mut self, row: usize, offset: usize, value: f64) {
        self.rows[row][offset] += value;
    }

    /// Gaussian elimination, which needs no pivoting here. It uses up the equations.
    pub(super) fn solve(&mut self) -> &[f64] {
        let unknowns = self.rows.len() - BAND;
        for index in 0..unknowns {
            let (pivot, value) = (self.rows[index], self.values[index]);
            let inverse = 1.0 / pivot[0];
            let rows = &mut self.rows[index..][..=BAND];
            let values = &mut self.values[index..][..=BAND];
            for below in 1..=BAND {
                let factor = pivot[below] * inverse;
                for offset in 0..=BAND - below {
                    rows[below][offset] -= factor * pivot[below + offset];
                }
                values[below] -= factor * value;
            }
            rows[0][0] = inverse;
        }
        for index in (0..unknowns).rev() {
            let (row, values) = (&self.rows[index], &mut self.values[index..][..=BAND]);
            let known: f64 = (1..=BAND).rev().map(|offset| row[offset] * values[offset]).sum();
            values[0] = (values[0] - known) * row[0];
        }
        &self.values[..unknowns]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_solution_is_found() {
        for unknowns in [1, BAND, 3 * BAND + 1] {
            let entry = |a: usize, b: usize| match a.abs_diff(b) {
                0 => 30.0 + a as f64,
                1..=BAND => ((a + b) % 3) as f64 - 1.0,
                _ => 0.0,
            };
            let (mut equations, wanted) = (Equations::default(), |index| index as f64 - 4.0);
            equations.clear(unknowns);
            for row in 0..unknowns {
                let columns = row..unknowns.min(row + BAND + 1);
                columns.for_each(|column| equations.add(row, column - row, entry(row, column)));
                equations.values[row] = (0..unknowns).map(|at| entry(row, at) * wanted(at)).sum();
            }
            for (index, found) in equations.solve().iter().enumerate() {
                assert!((found - wanted(index)).abs() < 1e-12);
            }
        }
    }
}
