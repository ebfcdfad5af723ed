//! zoomvtools: `Super` at quarter pixels with the Wiener filter, then `Analyse` with its defaults.

use std::num::{NonZeroU8, NonZeroUsize};

use macroblock::{MotionVector, PlaneBuf};
use zoomvtools::{
    Analyse, AnalyseOptions, ColorFamily, FakeGroupOfPlanes, FramePlanes, FramePlanesMut,
    FrameView, PlaneRef, ReduceFilter, Resolution, SampleType, Subpel, SubpelMethod, Super,
    SuperOptions, VideoFormat, VideoInfo,
};

use crate::Result;

/// A search of luma frames of one size.
pub struct Zoom {
    pyramid: Super,
    analyse: Analyse,
    /// The last two frames, as `Super` made them; the newer is first.
    frames: [Vec<u8>; 2],
    pitch: NonZeroUsize,
}

fn view(data: &[u8], pitch: NonZeroUsize) -> FrameView<'_, u8> {
    FrameView::new(FramePlanes::new([Some(PlaneRef::new(data)), None, None]), (pitch, None, None))
}

impl Zoom {
    /// Gets ready for frames like `frame`, whose sides must be multiples of `block`.
    pub fn new(frame: &PlaneBuf, block: usize, truemotion: bool) -> Result<Self> {
        let format = VideoFormat {
            color_family: ColorFamily::Gray,
            sample_type: SampleType::Integer,
            bits_per_sample: NonZeroU8::try_from(8)?,
            bytes_per_sample: NonZeroU8::MIN,
            sub_sampling_w: 0,
            sub_sampling_h: 0,
        };
        let resolution = Resolution { width: frame.width(), height: frame.height() };
        let info = VideoInfo { format, resolution, num_frames: 2 };
        let pyramid = Super::new(
            info,
            SuperOptions {
                hpad: 16,
                vpad: 16,
                pel: Subpel::Quarter,
                levels: 0,
                chroma: false,
                sharp: SubpelMethod::Wiener,
                rfilter: ReduceFilter::Bilinear,
            },
        )?;
        let resolution = pyramid.output_resolution();
        let options = AnalyseOptions {
            blk_size_x: Some(block),
            chroma: Some(false),
            truemotion,
            ..AnalyseOptions::default()
        };
        let analyse =
            Analyse::new(VideoInfo { resolution, ..info }, pyramid.super_info(), options)?;
        let pitch = NonZeroUsize::try_from(resolution.width.next_multiple_of(64))?;
        let frames = [(); 2].map(|()| vec![0; pitch.get() * resolution.height]);
        Ok(Self { pyramid, analyse, frames, pitch })
    }

    /// Builds the pyramid of the next frame.
    pub fn push(&mut self, frame: &PlaneBuf) -> Result<()> {
        self.frames.swap(0, 1);
        let source = view(frame.data(), frame.width().try_into()?);
        let mut target = FramePlanesMut::new([Some(&mut self.frames[0][..]), None, None]);
        Ok(self.pyramid.render_frame(&source, None, &mut target, (self.pitch, None, None))?)
    }

    /// Matches the newest frame against the one before it.
    pub fn search(&self) -> Result<Vec<MotionVector>> {
        let [current, reference] = self.frames.each_ref().map(|frame| view(frame, self.pitch));
        let found = self.analyse.analyse_frame(1, &current, Some(&reference), None, None)?;
        let mut levels = FakeGroupOfPlanes::new(&found.analysis_data);
        levels.update(&found.vectors.block_data)?;
        let blocks = found.analysis_data.blk_x.get() * found.analysis_data.blk_y.get();
        let vectors = (0..blocks).map(|block| levels.get_block(0, block).vector);
        Ok(vectors.map(|vector| MotionVector::new(vector.x as i16, vector.y as i16)).collect())
    }
}
