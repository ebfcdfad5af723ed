//! Dense flow and warping, at the three levels.

use macroblock::draw::{PaintOptions, Painter};
use macroblock::{
    DeviceWarp, Direction, Flow, FlowOptions, FlowSearch, FlowStream, Pair, PairFlow, PlaneBuf,
    Preset, Result, StreamOptions, Subsampling, Warp,
};

use super::support::{clip, engine, view};

fn middle(flow: &Flow) -> (f32, f32) {
    let (right, down) = flow.get(48, 32).unwrap();
    (right.round(), down.round())
}

#[test]
fn flow_leads_from_the_first_frame_to_the_second() -> Result<()> {
    let (engine, first, second) = (engine(), view(0), view(1));
    let options = FlowOptions::new().with_preset(Preset::Accurate).with_both_directions(true);
    let flow = engine.flow(&first.as_plane(), &second.as_plane(), &options)?;
    assert_eq!((flow.width(), flow.height()), (96, 64));
    assert_eq!((middle(&flow), middle(flow.reverse().unwrap())), ((4.0, 0.0), (-4.0, 0.0)));
    let at = 32 * 96 + 48;
    let units = flow.vectors()[at].map(|units| f32::from(units) / Flow::UNITS as f32);
    assert_eq!(flow.pixels().nth(at), Some(units));
    assert_eq!(flow.confidences().nth(at), Some(f32::from(flow.confidence_levels()[at]) / 255.0));
    assert_eq!([at, at + 47].map(|at| flow.occlusion().unwrap()[at]), [0, 255]);

    let mut again = Flow::default();
    engine.flow_into(&first.as_plane(), &second.as_plane(), &options, &mut again)?;
    assert_eq!(again, flow);
    let mut painter =
        Painter::new(&engine, &PaintOptions::new().with_direction(Direction::Forward));
    assert_eq!(painter.paint_flow(&flow, &first.as_plane())?.width(), 96);
    Ok(())
}

#[test]
fn a_stream_looks_forward_unless_it_is_told() -> Result<()> {
    let (frames, backward) = (clip(2), StreamOptions::new().with_direction(Direction::Backward));
    for (options, numbers, right) in [(StreamOptions::new(), (0, 1), 4.0), (backward, (1, 0), -4.0)]
    {
        let options = options.with_expected_frames(2);
        let mut stream: FlowStream =
            engine().flow_stream(frames[0].format(), &FlowOptions::new(), &options)?;
        frames.iter().try_for_each(|frame| stream.push_frame(frame))?;
        let window = stream.drain_window()?.unwrap();
        let PairFlow { current, reference, flow, .. } = window.result;
        assert_eq!(((*current, *reference), middle(flow)), (numbers, (right, 0.0)));
        assert_eq!((window.frames(), window.details(1).unwrap().time), (0..2, 0.04));
        assert_eq!(window.plane::<u8>(1, 0)?.row(9), view(1).as_plane().row(9));
        assert!(stream.pull_window()?.is_none());
    }
    Ok(())
}

#[test]
fn a_warp_says_where_each_pixel_comes_from() -> Result<()> {
    let (engine, frames) = (engine(), clip(2));
    let flow = Flow::from_fn(96, 64, |_, _| (4.0, 0.0))?;
    for warp in [Warp::Flow(&flow), Warp::Matrix([[1.0, 0.0, 4.0], [0.0, 1.0, 0.0]])] {
        let (mut plane, mut frame) = (PlaneBuf::new(96, 64)?, frames[1].clone());
        engine.warp(&view(1).as_plane(), warp, &mut plane.as_plane_mut())?;
        assert_eq!(plane.data()[..92], view(0).data()[..92]);
        engine.warp_frame(&frames[1], warp, &mut frame)?;
        assert_eq!(frame.luma()?, plane);
    }
    Ok(())
}

#[test]
fn flow_and_warping_stay_on_the_device() -> Result<()> {
    let (engine, first, second) = (engine(), view(0), view(1));
    let (mut frames, mut warped) =
        (engine.device_planes(96, 64, 2)?, engine.device_planes(96, 64, 1)?);
    frames.upload(0, &first.as_plane())?;
    frames.upload(1, &second.as_plane())?;
    let mut search: FlowSearch =
        engine.flow_search(first.as_plane().format()?, &FlowOptions::new(), 1)?;
    search.run(&frames, &[Pair::new(0, 1, 0)])?;
    let by_flow = DeviceWarp::Flow((search.vectors(), 0), Subsampling::Full);
    engine.warp_resident((&frames, 1), 8, by_flow, (&mut warped, 0))?;

    let flow = engine.flow(&first.as_plane(), &second.as_plane(), &FlowOptions::new())?;
    let (mut found, mut expected) = (PlaneBuf::new(96, 64)?, PlaneBuf::new(96, 64)?);
    warped.download(0, &mut found.as_plane_mut())?;
    engine.warp(&second.as_plane(), Warp::Flow(&flow), &mut expected.as_plane_mut())?;
    assert_eq!((search.flow(0)?, found), (flow, expected));
    Ok(())
}
