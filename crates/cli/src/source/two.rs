//! Two frames as a clip: from two files, or picked out of one.

use macroblock::y4m::Header;
use macroblock::{ElementType, PlaneBuf, PlaneMut};

use super::FrameSource;
use crate::failure::{Failure, Outcome};

pub struct TwoFrames {
    header: Header,
    frames: std::array::IntoIter<Frame, 2>,
    numbers: [u64; 2],
}

#[derive(Clone)]
enum Frame {
    Shallow(Vec<PlaneBuf<u8>>),
    Deep(Vec<PlaneBuf<u16>>),
}

impl Frame {
    fn new(header: &Header) -> Outcome<Self> {
        Ok(match header.format().element() {
            ElementType::U8 => Self::Shallow(header.new_frame()?),
            _ => Self::Deep(header.new_frame()?),
        })
    }

    fn read(&mut self, source: &mut dyn FrameSource) -> Outcome<bool> {
        match self {
            Self::Shallow(planes) => super::read_frame(source, planes),
            Self::Deep(planes) => super::read_frame(source, planes),
        }
    }
}

impl TwoFrames {
    /// Joins two images, each given with its name. Chroma is kept if wanted and laid out alike.
    pub fn join(mut images: [(Box<dyn FrameSource>, String); 2], chroma: bool) -> Outcome<Self> {
        let [(first, first_name), (second, second_name)] = &images;
        let (first, second) = (first.header(), second.header());
        if first.format() != second.format() {
            return Err(Failure::new(format!(
                "{first_name} is {}, but {second_name} is {}",
                first.format(),
                second.format()
            )));
        }
        let header = header_for(first, chroma && first.chroma() == second.chroma())?;
        let (mut frames, mut spare) =
            ([Frame::new(&header)?, Frame::new(&header)?], Frame::new(&header)?);
        for (frame, (image, name)) in frames.iter_mut().zip(&mut images) {
            if !frame.read(&mut **image)? {
                return Err(Failure::new("it has no frame").about(name));
            }
            if spare.read(&mut **image)? {
                let message = "it has several frames: give one clip, or two still images";
                return Err(Failure::new(message).about(name));
            }
        }
        Ok(Self { header, frames: frames.into_iter(), numbers: [0, 1] })
    }

    /// Picks the frames with these numbers, in either order.
    pub fn pick(
        clip: &mut dyn FrameSource,
        name: &str,
        numbers: [u64; 2],
        chroma: bool,
    ) -> Outcome<Self> {
        let header = header_for(clip.header(), chroma)?;
        let (mut frames, mut frame) =
            ([Frame::new(&header)?, Frame::new(&header)?], Frame::new(&header)?);
        let last = numbers[0].max(numbers[1]);
        let (mut earlier, mut next) = (0, 0);
        while next <= last {
            if !frame.read(clip)? {
                let message = format!("there is no frame {last}: it has {next}, counted from 0");
                return Err(Failure::new(message).about(name));
            }
            let number = clip.number(earlier);
            if let Some(lost) = numbers.iter().find(|wanted| (next..number).contains(wanted)) {
                return Err(Failure::new(format!("frame {lost} cannot be decoded")).about(name));
            }
            (earlier, next) = (earlier + 1, number + 1);
            for (picked, _) in
                frames.iter_mut().zip(numbers).filter(|&(_, wanted)| wanted == number)
            {
                picked.clone_from(&frame);
            }
        }
        Ok(Self { header, frames: frames.into_iter(), numbers })
    }
}

fn header_for(header: &Header, chroma: bool) -> Outcome<Header> {
    Ok(if chroma { header.clone() } else { Header::new(header.format(), None)? })
}

impl FrameSource for TwoFrames {
    fn header(&self) -> &Header {
        &self.header
    }

    fn read(&mut self, planes: &mut [PlaneMut<'_, u8>]) -> Outcome<bool> {
        let Some(frame) = self.frames.next() else { return Ok(false) };
        for (index, target) in planes.iter_mut().enumerate() {
            target.copy_from(&match &frame {
                Frame::Shallow(planes) => planes[index].as_plane(),
                Frame::Deep(planes) => planes[index].as_plane().as_bytes(),
            })?;
        }
        Ok(true)
    }

    fn number(&self, earlier: u64) -> u64 {
        self.numbers[earlier as usize]
    }

    fn is_live(&self) -> bool {
        false
    }

    fn expected_frames(&self) -> Option<u64> {
        Some(2)
    }
}
