//! Motion fields in device memory.

use std::sync::Arc;

use macroblock_core::Result;
use macroblock_core::motion::{Grid, Plan};

use crate::gpu::Gpu;
use crate::slots::{DeviceRows, Slots};

/// Numbered motion fields that any operation can bind. Clones are the same memory, and outlive the
/// search that fills it.
#[derive(Clone)]
pub struct Fields {
    /// The device.
    pub gpu: Gpu,
    /// It says where each array lies in a field's words.
    pub plan: Arc<Plan>,
    /// One for each field.
    pub slots: Slots,
}

impl Fields {
    /// Allocates `count` fields of zeros.
    pub fn new(gpu: &Gpu, plan: Arc<Plan>, count: usize) -> Result<Self> {
        Ok(Self { gpu: gpu.clone(), slots: gpu.slots(4 * plan.field_words(), count)?, plan })
    }

    /// The array that has a word for each block of `grid`, from word `first` of a field on.
    pub fn rows(&self, field: usize, first: usize, grid: Grid) -> DeviceRows<'_> {
        let view = self.slots.only(field).part(4 * first..4 * (first + grid.len()));
        DeviceRows { view, pitch: 4 * grid.columns, width: 4 * grid.columns, height: grid.rows }
    }
}
