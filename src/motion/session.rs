//! A plan opened on a backend: what the three levels of the API have in common.

use std::sync::Arc;

use macroblock_core::motion::{MotionOptions, Plan, Search, Searcher};
use macroblock_core::{Backend, FrameFormat, Result};

use crate::select::{Work, missing, work};
use crate::{Engine, Event};

pub(crate) struct Session {
    pub(super) backend: Arc<dyn Backend>,
    pub(crate) plan: Arc<Plan>,
    pub(crate) searcher: Box<dyn Searcher>,
    /// Which fields hold predictors that may not be zero.
    predicted: Vec<bool>,
    /// What clears them.
    zeros: Vec<u32>,
}

impl Session {
    pub(crate) fn open(
        backend: &Arc<dyn Backend>,
        plan: Plan,
        frames: usize,
        fields: usize,
    ) -> Result<Self> {
        let motion = backend.motion().ok_or_else(|| missing(&**backend, "motion estimation"))?;
        let plan = Arc::new(plan);
        let searcher = motion.searcher(Arc::clone(&plan), frames, fields)?;
        Ok(Self {
            backend: Arc::clone(backend),
            plan,
            searcher,
            predicted: vec![false; fields],
            zeros: Vec::new(),
        })
    }

    pub(super) fn fields(&self) -> usize {
        self.predicted.len()
    }

    /// Sets the packed predictors of a field; no words mean all zero.
    pub(super) fn set_predictors(&mut self, field: usize, words: &[u32]) -> Result<()> {
        let array = self.plan.predictors();
        let was_predicted = std::mem::replace(&mut self.predicted[field], !words.is_empty());
        match (words.is_empty(), was_predicted) {
            (false, _) => self.searcher.write(field, array.offset, words),
            (true, true) => {
                self.zeros.resize(array.grid.len(), 0);
                self.searcher.write(field, array.offset, &self.zeros)
            }
            (true, false) => Ok(()),
        }
    }
}

/// Plans a search for a backend, which matters only to hardware search.
pub(crate) fn plan_for(
    engine: &Engine,
    backend: &dyn Backend,
    format: FrameFormat,
    options: &MotionOptions,
) -> Result<Plan> {
    let plan = Plan::new(format, options, true)?;
    let refusal = match backend.motion().filter(|_| options.search() == Search::Hardware) {
        Some(motion) => motion.check_hardware_search(format).err().map(|error| error.to_string()),
        None => return Ok(plan),
    };
    let too_deep = || (format.bit_depth() > 8).then(|| "Intel VME takes 8-bit frames".to_owned());
    let Some(reason) = refusal.or_else(too_deep) else { return Ok(plan) };
    let device = backend.info().clone();
    engine.shared.selector.emit(Event::NoHardwareSearch { device, reason });
    Plan::new(format, options, false)
}

pub(super) fn search_work(format: FrameFormat, options: &MotionOptions) -> Work {
    let area = |width: usize, height: usize| (width as u64).saturating_mul(height as u64);
    let whole = area(format.width(), format.height());
    let samples =
        options.region().map_or(whole, |region| area(region.width, region.height).min(whole));
    let differences = samples.saturating_mul((2 * u64::from(options.range().min(128)) + 1).pow(2));
    match options.search() {
        Search::Exhaustive => Work::new(&work::EXHAUSTIVE_SEARCH, differences),
        Search::Hardware => Work::new(&work::HARDWARE_SEARCH, differences),
        _ => Work::new(&work::PYRAMID_SEARCH, samples),
    }
}
