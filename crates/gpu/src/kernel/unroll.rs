//! Writes out marked loops of a shader. WGSL cannot ask for that, and a loop that a driver leaves
//! rolled keeps its arrays in memory instead of registers.

use std::fmt::Write;

use macroblock_core::{Error, Result};

/// `source` with each `for (var k = 0; k < BOUND; k++) { // unrolled` replaced by copies of its
/// body. A bound is numbers and `constants` between spaced `+`, `-`, `*` and `/`.
pub(super) fn unroll(source: &str, constants: &[(&str, i64)]) -> Result<String> {
    let (mut result, mut lines) = (String::new(), source.lines());
    while let Some(line) = lines.next() {
        let Some(header) = line.trim_start().strip_suffix("{ // unrolled") else {
            _ = writeln!(result, "{line}");
            continue;
        };
        let (variable, count) = parse_header(header, constants)
            .ok_or_else(|| Error::invalid(format!("cannot unroll `{header}`")))?;
        let end = format!("{}}}", &line[..line.len() - line.trim_start().len()]);
        let body: Vec<_> = lines.by_ref().take_while(|line| *line != end).collect();
        let body = unroll(&body.join("\n"), constants)?;
        for value in 0..count {
            _ = writeln!(result, "{{ let {variable} = {value};\n{body}}}");
        }
    }
    Ok(result)
}

fn parse_header<'a>(header: &'a str, constants: &[(&str, i64)]) -> Option<(&'a str, i64)> {
    let (variable, rest) = header.strip_prefix("for (var ")?.split_once(" = 0; ")?;
    let bound = rest.strip_prefix(&format!("{variable} < "))?;
    Some((variable, evaluate(bound.strip_suffix(&format!("; {variable}++) "))?, constants)?))
}

fn evaluate(bound: &str, constants: &[(&str, i64)]) -> Option<i64> {
    let value = |token: &str| {
        let named = constants.iter().find(|constant| constant.0 == token);
        named.map(|constant| constant.1).or_else(|| token.parse().ok())
    };
    let mut tokens = bound.split(' ');
    // Products bind more tightly, so the last term stays apart until the next one starts.
    let (mut sum, mut term) = (0, value(tokens.next()?)?);
    while let Some(operator) = tokens.next() {
        let operand = value(tokens.next()?)?;
        (sum, term) = match operator {
            "+" => (sum + term, operand),
            "-" => (sum + term, -operand),
            "*" => (sum, term * operand),
            "/" => (sum, term.checked_div(operand)?),
            _ => return None,
        };
    }
    Some(sum + term)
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
        assert_eq!(unroll(source, &[("N", 8)]).unwrap(), expected);
    }

    #[test]
    fn a_bound_has_the_value_that_wgsl_gives_it() {
        for (bound, value) in [("N + 2 * 3", 14), ("20 - N / 3 * 2", 16), ("1 + N - 2 - 3", 4)] {
            assert_eq!(evaluate(bound, &[("N", 8)]), Some(value), "{bound}");
        }
    }

    #[test]
    fn a_marked_loop_of_another_form_is_refused() {
        for header in ["k = 0; k < (N); k++", "k = 1; k < N; k++", "k = 0; k < N; k += 2"] {
            let source = format!("for (var {header}) {{ // unrolled\n}}");
            assert!(unroll(&source, &[("N", 8)]).is_err(), "{header}");
        }
    }
}
