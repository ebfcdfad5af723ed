//! Reports what moves in a video, ignoring shake, noise and changes of light.
//!
//! ```sh
//! ffmpeg -input_format mjpeg -i /dev/video0 -c copy -f mjpeg - | cargo run --release --features video --example watch
//! ```

use std::io::{self, Write};

use macroblock::Engine;
use macroblock::analysis::{AnalysisOptions, Analyzer};
use macroblock::video::Reader;

fn main() -> macroblock::Result<()> {
    let mut camera = Reader::open(std::env::args_os().nth(1).unwrap_or("-".into()))?;
    let mut analyzer = Analyzer::new(&Engine::new(), &AnalysisOptions::new().with_shots(false));
    while let Some(frame) = camera.next_frame()? {
        for pair in analyzer.push(frame)?.pairs {
            if let Some(largest) = pair.activity.boxes.first() {
                let (x, y) = (largest.x + largest.width / 2, largest.y + largest.height / 2);
                let percent = 100.0 * pair.activity.moving;
                writeln!(
                    io::stdout(),
                    "frame {}: {percent:.1}% moves, most around ({x}, {y})",
                    pair.frame
                )?;
            }
        }
    }
    Ok(())
}
