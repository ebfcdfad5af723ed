//! The feature `serde`.

use macroblock::analysis::{Findings, Transition};
use macroblock::filter::{DenoiseOptions, InterpolateOptions, StabilizeOptions};
use macroblock::frame::Ratio;
use macroblock::{BlockSize, FlowOptions, Metric, MotionOptions, Preset, Region, Search, Subpel};
use serde_json::{from_value, json, to_value};

use super::support::{engine, view};

/// The JSON gives the options, and so does what they are written as.
macro_rules! stored {
    ($json:tt, $options:expr) => {
        for text in [json!($json), to_value(&$options).unwrap()] {
            assert_eq!(Some($options), from_value(text).ok());
        }
    };
}

#[test]
fn options_have_the_names_of_the_flags() {
    stored!({}, MotionOptions::new());
    stored!(
        {"search": "exhaustive", "block": "16x8", "range": 4, "subpel": 2, "metric": "satd", "lambda": 3},
        MotionOptions::new()
            .with_search(Search::Exhaustive)
            .with_block(BlockSize::B16X8)
            .with_range(4)
            .with_subpel(Subpel::Half)
            .with_metric(Metric::Satd)
            .with_lambda(3)
    );
    stored!(
        {"region": [1, 2, 3, 4], "consistency": true},
        MotionOptions::new().with_region(Region::new(1, 2, 3, 4)).with_consistency_check(true)
    );
    stored!(
        {"preset": "fast", "both_directions": true},
        FlowOptions::new().with_preset(Preset::Fast).with_both_directions(true)
    );
    stored!(
        {"strength": 50, "sigma": 2.5, "radius": 1},
        DenoiseOptions::new().with_strength(50.0).with_sigma(2.5).with_radius(1)
    );
    stored!(
        {"smooth": 2, "max_zoom": 1.5, "tripod": true},
        StabilizeOptions::new().with_smooth(2.0).with_max_zoom(1.5).with_tripod(true)
    );
    stored!({}, InterpolateOptions::new());
    stored!({"fps": [120, 2]}, InterpolateOptions::new().with_fps(Ratio::new(60, 1).unwrap()));
    stored!({"factor": 3}, InterpolateOptions::new().with_factor(3.0));
    stored!({"slow": 4}, InterpolateOptions::new().with_slow(4.0));
}

#[test]
fn wrong_options_are_refused() {
    for wrong in [json!({"block": "7"}), json!({"subpel": 0}), json!({"blocks": "8"})] {
        assert!(from_value::<MotionOptions>(wrong).is_err());
    }
    for wrong in [json!({"fps": [60, 0]}), json!({"factor": 2, "slow": 2})] {
        assert!(from_value::<InterpolateOptions>(wrong).is_err());
    }
    let (far, frame) = (from_value(json!({"range": 4_000_000_000_u32})).unwrap(), view(0));
    assert!(engine().estimate_motion(&frame.as_plane(), &frame.as_plane(), &far).is_err());
}

#[test]
fn findings_are_stored() {
    let camera = json!({"dx": 1.5, "dy": 0.0, "rotation": 0.0, "scale": 1.0, "confidence": 0.5, "aspect": 1.0});
    let activity = json!({"moving": 0.25, "boxes": [[8, 0, 16, 32]]});
    let pair = json!({"frame": 1, "time": 0.04, "damaged": false, "cut": false, "camera": camera, "activity": activity});
    let shot = json!({"first": 30, "last": 75, "start": 1.2, "end": 3.04, "transition": "cut"});
    let found: Findings = from_value(json!({"pairs": [pair], "shots": [shot]})).unwrap();
    assert_eq!((found.pairs[0].camera.dx, found.pairs[0].activity.boxes[0].height), (1.5, 32));
    assert_eq!((found.shots[0].last, found.shots[0].transition), (75, Transition::Cut));
    assert_eq!(from_value::<Findings>(to_value(&found).unwrap()).unwrap(), found);
}
