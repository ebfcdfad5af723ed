//! Writes out marked loops of a shader. WGSL cannot ask for that, and a loop that a driver leaves
//! rolled keeps its arrays in memory instead of registers.

use std::fmt::Write;

/// `source` with each `for (var k = 0; k < BOUND; k++) { // unrolled` replaced by copies of its
/// body. A bound is numbers and `constants` between spaced operators, which apply left to right.
pub(crate) fn unroll(source: &str, constants: &[(&str, i64)]) -> String {
    let (mut result, mut lines) = (String::new(), source.lines());
    while let Some(line) = lines.next() {
        let Some((variable, count)) = marked_loop(line, constants) else {
            let _ = writeln!(result, "{line}");
            continue;
        };
        let end = format!("{}}}", &line[..line.len() - line.trim_start().len()]);
        let body: Vec<_> = lines.by_ref().take_while(|line| *line != end).collect();
        let body = unroll(&body.join("\n"), constants);
        for value in 0..count {
            let _ = writeln!(result, "{{ let {variable} = {value};\n{body}}}");
        }
    }
    result
}

fn marked_loop<'a>(line: &'a str, constants: &[(&str, i64)]) -> Option<(&'a str, i64)> {
    let header = line.trim_start().strip_prefix("for (var ")?.strip_suffix("++) { // unrolled")?;
    let (variable, rest) = header.split_once(" = 0; ")?;
    let mut tokens = rest.split_once(" < ")?.1.split_once(';')?.0.split(' ');
    let value = |token: &str| {
        let named = constants.iter().find(|constant| constant.0 == token);
        named.map(|constant| constant.1).or_else(|| token.parse().ok())
    };
    let mut count = value(tokens.next()?)?;
    while let Some(operator) = tokens.next() {
        let operand = value(tokens.next()?)?;
        count = match operator {
            "+" => count + operand,
            "-" => count - operand,
            "*" => count * operand,
            "/" => count.checked_div(operand)?,
            _ => return None,
        };
    }
    Some((variable, count))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn marked_loops_nest_and_others_stay() {
        let source = "for (var i = 0; i < N / 4; i++) { // unrolled\n  \
                      for (var j = 0; j < 2 * N - 15; j++) { // unrolled\n    f(i, j);\n  }\n}\n\
                      for (var k = 0; k < N; k++) {\n}";
        let copy = |i| format!("{{ let i = {i};\n{{ let j = 0;\n    f(i, j);\n}}\n}}\n");
        let expected = copy(0) + &copy(1) + "for (var k = 0; k < N; k++) {\n}\n";
        assert_eq!(unroll(source, &[("N", 8)]), expected);
    }
}
