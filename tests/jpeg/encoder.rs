//! Files that `cjpeg` makes with seeded settings, against `djpeg`.

use std::fmt::Write;

use macroblock::jpeg::Output;

use crate::support::{CPU, Random, assert_equals_djpeg, cjpeg, djpeg, markers, place, splice, to};

const SAMPLINGS: [&str; 16] = [
    "1x1",
    "2x1",
    "1x2",
    "2x2",
    "4x1",
    "1x4",
    "4x2",
    "2x4",
    "3x1",
    "1x3",
    "3x2",
    "2x2,2x1,1x2",
    "1x1,2x2,2x1",
    "4x1,2x1,1x1",
    "2x1,1x2,1x1",
    "2x2,1x1,2x2",
];

/// Scans that give every bit of every coefficient, in a random order that the standard allows.
fn scan_script(random: &mut Random, components: usize) -> String {
    let mut script = String::new();
    if random.below(3) == 0 {
        let orders = ["0;1;2;", "2;0;1;", "1 2;0;", "0 2;1;"];
        return if components == 1 { "0;" } else { random.pick(&orders) }.to_owned();
    }
    // Each band is the components, its first and last index, and the bits that it still lacks.
    let mut bands = Vec::new();
    let together = components == 3 && random.below(2) == 0;
    let names: Vec<_> = (0..components).map(|component| component.to_string()).collect();
    for name in if together { vec![names.join(" ")] } else { names.clone() } {
        let shift = random.below(3);
        writeln!(script, "{name}: 0 0 0 {shift};").unwrap();
        bands.push((name, 0, 0, Some(shift)));
    }
    for name in names {
        let mut first = 1;
        while first < 64 {
            let last = (first + random.below(50)).min(63);
            bands.push((name.clone(), first, last, None));
            first = last + 1;
        }
    }
    loop {
        bands.retain(|band| band.3 != Some(0));
        if bands.is_empty() {
            return script;
        }
        let chosen = random.below(bands.len());
        let (name, first, last, lacking) = &mut bands[chosen];
        let shift = lacking.map_or_else(|| random.below(3), |bits| bits - 1);
        writeln!(script, "{name}: {first} {last} {} {shift};", lacking.unwrap_or(0)).unwrap();
        *lacking = Some(shift);
    }
}

#[test]
fn seeded_settings_equal_djpeg() {
    let folder = tempfile::tempdir().unwrap();
    let script = folder.path().join("scans");
    for seed in 0..250 {
        let mut random = Random(seed);
        let size = [(); 2].map(|()| {
            let most = random.pick(&[6, 40, 150]);
            1 + random.below(most)
        });
        // Low qualities make 16-bit quantisers.
        let any_quality = 1 + random.below(100);
        let quality = random.pick(&[1, 100, any_quality, any_quality]).to_string();
        let restart = random.pick(&["0", "0", "1", "1B", "3B", "11B"]);
        let color = random.pick(&["-grayscale", "-rgb", "-verbose", "-verbose", "-verbose"]);
        let mut arguments = vec!["-quality", &quality, "-restart", restart, color];
        arguments.extend(["-sample", random.pick(&SAMPLINGS)]);
        arguments.extend(random.pick(&[None, Some("-optimize"), Some("-arithmetic")]));
        if random.below(3) > 0 {
            let components = if color == "-grayscale" { 1 } else { 3 };
            std::fs::write(&script, scan_script(&mut random, components)).unwrap();
            arguments.extend(["-scans", script.to_str().unwrap()]);
        }
        let Some(file) = cjpeg(size.into(), seed, &arguments) else { return };
        let name = format!("seed {seed}, {size:?}, {arguments:?}");
        let Some(warnings) = assert_equals_djpeg(&file, &name) else { return };
        assert_eq!(warnings, [], "{name}");
        let gray = CPU.decode_jpeg(&file, &to(Output::Gray)).unwrap();
        assert!(gray.data() == djpeg(&file, &["-grayscale"]).unwrap(), "{name} in grey");
    }
}

#[test]
fn tables_and_restart_intervals_may_change_between_scans() {
    let folder = tempfile::tempdir().unwrap();
    let script = folder.path().join("scans");
    std::fs::write(&script, "1;0;2;").unwrap();
    // An interval of one row is a different number of MCUs for luma and for chroma.
    let arguments = ["-scans", script.to_str().unwrap(), "-optimize", "-restart", "1"];
    let Some(file) = cjpeg((70, 50), 1, &arguments) else { return };
    let count = |code| markers(&file).iter().filter(|(found, _)| *found == code).count();
    assert!(count(0xDD) == 3 && count(0xC4) >= 4);
    let plain = djpeg(&file, &[]);

    // Cb keeps the chroma quantisers that it started with, and Cr gets these.
    let last_scan = markers(&file).into_iter().rfind(|(code, _)| *code == 0xDA).unwrap().1.start;
    let mut table = file[place(&file, 0xDB)].to_vec();
    table[4] = 1;
    table[5..].fill(3);
    let file = splice(&file, last_scan..last_scan, &table);
    assert!(assert_equals_djpeg(&file, "redefined tables").is_none_or(|found| found.is_empty()));
    assert!(plain.is_none() || djpeg(&file, &[]) != plain);
}
