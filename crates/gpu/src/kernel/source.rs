//! Joins a kernel's hand-written body with what its declaration generates.

use std::fmt::Write;

use macroblock_core::Result;

use super::declaration::{Binding, Declaration, MAX_BINDINGS};
use super::parameters::{Parameter, Type};
use super::unroll::unroll;

/// What a device compiles.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    /// The kernel has the declared name. It takes a buffer for each binding, the [`Header`] and
    /// the parameters.
    OpenCl,
    /// The entry point is `main`. Binding 0 is a uniform with the [`Header`] and the parameters,
    /// and the declared bindings follow.
    Wgsl,
}

crate::parameters! {
    /// What every launch is told besides its parameters.
    pub struct Header {
        /// Where this part of the launch starts.
        first_group: [usize; 2],
        /// For each binding, the word at which the first slot starts.
        starts: [usize; MAX_BINDINGS],
        /// For each binding, the words from one slot to the next.
        strides: [usize; MAX_BINDINGS],
    }
}

/// A kernel with the choices that make one program of it.
#[derive(Clone, Copy, Debug)]
pub struct Variant<'a> {
    /// The kernel.
    pub kernel: &'static Declaration,
    /// Work-items across and down a group.
    pub group: [usize; 2],
    /// Constants besides the declared ones.
    pub constants: &'a [(&'static str, i64)],
}

impl Variant<'_> {
    /// The whole text of the program.
    ///
    /// # Errors
    /// A loop is marked to be unrolled, and cannot be.
    pub fn source(&self, language: Language) -> Result<String> {
        let [width, height] = self.group.map(|side| side as i64);
        let shape = [("GROUP_WIDTH", width), ("GROUP_HEIGHT", height), ("GROUP", width * height)];
        let constants = [&shape, self.kernel.constants, self.constants].concat();
        match language {
            Language::OpenCl => Ok(opencl(self.kernel, &constants)),
            Language::Wgsl => wgsl(self.kernel, &constants),
        }
    }
}

/// The text does not depend on the kernel's name, so kernels that differ in nothing else are
/// compiled together.
fn opencl(kernel: &Declaration, constants: &[(&str, i64)]) -> String {
    let mut text = String::new();
    for (name, value) in constants {
        _ = writeln!(text, "#define {name} {value}");
    }
    let mut arguments = String::new();
    for (index, Binding { name, writable, .. }) in kernel.bindings.iter().enumerate() {
        _ = writeln!(text, "#define {name}_binding {index}");
        let access = if *writable { "" } else { "const " };
        _ = write!(arguments, "global {access}uint *{name}_buffer, ");
    }
    let parameters = if kernel.has_tables { "constant Parameters *p" } else { "Parameters p" };
    _ = writeln!(text, "#define ARGUMENTS {arguments}Header header, {parameters}");
    text += macroblock_kernels::PRELUDE;
    let mut structs = Structs { language: Language::OpenCl, text, declared: Vec::new() };
    structs.declare("Header", fields(Header::TYPE));
    structs.declare("Parameters", fields(kernel.parameters));
    structs.text + &kernel.opencl.join("\n")
}

fn wgsl(kernel: &Declaration, constants: &[(&str, i64)]) -> Result<String> {
    // Declarations may come in any order, but a directive must be first.
    let text = unroll(&kernel.wgsl.concat(), constants)?;
    let mut structs = Structs { language: Language::Wgsl, text, declared: Vec::new() };
    structs
        .declare("Parameters", &[&[("header", Header::TYPE)], fields(kernel.parameters)].concat());
    let (mut text, mut starts) = (structs.text, String::new());
    for (name, value) in constants {
        _ = writeln!(text, "const {name} = {value};");
    }
    text += "@group(0) @binding(0) var<uniform> p: Parameters;\n";
    for (index, Binding { name, writable, element }) in kernel.bindings.iter().enumerate() {
        let (binding, access) = (index + 1, if *writable { "read_write" } else { "read" });
        let (element, words) = element.layout();
        _ = writeln!(
            text,
            "@group(0) @binding({binding}) var<storage, {access}> {name}: array<{element}>;\n\
             var<private> {name}_start: i32;"
        );
        let at = format!("[{}][{}]", index / 4, index % 4);
        _ = writeln!(
            starts,
            "{name}_start = i32((p.header.starts{at} + id.z * p.header.strides{at}) / {words});"
        );
    }
    _ = write!(
        text,
        "@compute @workgroup_size(GROUP_WIDTH, GROUP_HEIGHT)
        fn main(
            @builtin(workgroup_id) id: vec3u,
            @builtin(local_invocation_id) inner: vec3u,
            @builtin(local_invocation_index) lane: u32,
        ) {{
            {starts}
            let group = p.header.first_group + id.xy;
            {}(group, lane, group * vec2u(GROUP_WIDTH, GROUP_HEIGHT) + inner.xy);
        }}",
        kernel.name
    );
    Ok(text)
}

fn fields(parameters: Type) -> &'static [(&'static str, Type)] {
    if let Type::Struct(_, fields) = parameters { fields } else { &[] }
}

/// Declares structs, each after those that it holds.
struct Structs {
    language: Language,
    text: String,
    declared: Vec<&'static str>,
}

impl Structs {
    fn declare(&mut self, name: &'static str, fields: &[(&str, Type)]) {
        if self.declared.contains(&name) {
            return;
        }
        self.declared.push(name);
        let (mut body, mut words) = (String::new(), 0_usize);
        for field in fields.iter().map(Some).chain([None]) {
            // Padding is spelled out, so that no compiler's own rules matter.
            while !words.is_multiple_of(field.map_or(4, |field| field.1.alignment())) {
                body += &self.field(&format!("padding_{words}"), Type::Unsigned);
                words += 1;
            }
            if let Some(&(name, kind)) = field {
                body += &self.field(name, kind);
                words += kind.words();
            }
        }
        _ = match self.language {
            Language::OpenCl => writeln!(self.text, "typedef struct {{\n{body}}} {name};"),
            Language::Wgsl => writeln!(self.text, "struct {name} {{\n{body}}}"),
        };
    }

    fn field(&mut self, name: &str, kind: Type) -> String {
        let (element, count) = match kind {
            Type::Array(element, _) => (*element, Some(kind.words() / element.words())),
            _ => (kind, None),
        };
        let [opencl, wgsl] = match element {
            Type::Signed => ["int", "i32"],
            Type::Unsigned => ["uint", "u32"],
            Type::Struct(name, fields) => {
                self.declare(name, fields);
                [name; 2]
            }
            Type::Array(..) => panic!("the parameter {name} is an array of arrays"),
        };
        match (self.language, count, element.words()) {
            (Language::OpenCl, None, _) => format!("{opencl} {name};\n"),
            (Language::OpenCl, Some(2), 1) => format!("struct {{ {opencl} x, y; }} {name};\n"),
            (Language::OpenCl, Some(count), _) => format!("{opencl} {name}[{count}];\n"),
            (Language::Wgsl, None, _) => format!("{name}: {wgsl},\n"),
            (Language::Wgsl, Some(count @ (2 | 4)), 1) => format!("{name}: vec{count}<{wgsl}>,\n"),
            (Language::Wgsl, Some(count), 1) => {
                format!("{name}: array<vec4<{wgsl}>, {}>,\n", count / 4)
            }
            (Language::Wgsl, Some(count), _) => format!("{name}: array<{wgsl}, {count}>,\n"),
        }
    }
}
