//! The filters, on frames in memory.

use macroblock::filter::{DenoiseOptions, Filter, InterpolateOptions, Job, StabilizeOptions};
use macroblock::frame::Ratio;
use macroblock::{ErrorKind, Frame, Preset, Result, StreamOptions};

use super::support::{clip, engine};

/// The frames that `job` makes of three, and their rate.
fn filtered(job: impl Into<Job>) -> Result<(Vec<Frame>, f64)> {
    let (frames, rate, mut made) = (clip(3), Ratio::new(25, 1).unwrap(), Vec::new());
    let mut filter: Filter =
        engine().filter(*frames[0].layout(), rate, job, &StreamOptions::new())?;
    for frame in &frames {
        filter.push(frame)?;
        while let Some(frame) = filter.pull()? {
            made.push(frame.clone());
        }
    }
    while let Some(frame) = filter.drain()? {
        made.push(frame.clone());
    }
    Ok((made, filter.frame_rate().to_f64()))
}

#[test]
fn denoising_at_no_strength_changes_nothing() -> Result<()> {
    let options = DenoiseOptions::new().with_sigma(20.0).with_radius(1).with_preset(Preset::Fast);
    assert_ne!(filtered(options.clone())?.0[1].luma::<u8>()?, clip(2)[1].luma()?);
    assert_eq!(
        filtered(options.clone().with_strength(0.0))?.0[1].luma::<u8>()?,
        clip(2)[1].luma()?
    );
    assert_eq!(options.with_sigma(-1.0).validate().unwrap_err().kind(), ErrorKind::InvalidArgument);
    Ok(())
}

#[test]
fn interpolation_keeps_the_frames_that_it_was_given() -> Result<()> {
    let options = InterpolateOptions::new().with_preset(Preset::Fast);
    for (options, times, rate) in [
        (options.clone(), 2, 50.0),
        (options.clone().with_factor(3.0), 3, 75.0),
        (options.clone().with_fps(Ratio::new(50, 1).unwrap()), 2, 50.0),
        (options.with_slow(2.0), 2, 25.0),
    ] {
        let (made, made_rate) = filtered(options)?;
        assert_eq!((made.len(), made_rate), (3 * times, rate));
        assert_eq!(made[times].luma::<u8>()?, clip(2)[1].luma()?);
    }
    Ok(())
}

#[test]
fn a_tripod_holds_the_view_still() -> Result<()> {
    let change = |frames: &[Frame]| {
        let [first, last] = [0, 2].map(|at| frames[at].luma::<u8>().unwrap().into_vec());
        first.iter().zip(last).map(|(first, last)| u32::from(first.abs_diff(last))).sum::<u32>()
    };
    let options = StabilizeOptions::new().with_smooth(0.5).with_max_zoom(1.5).with_tripod(true);
    assert!(change(&filtered(options)?.0) < change(&clip(3)) / 3);
    Ok(())
}
