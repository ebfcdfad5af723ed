//! Writes a module with its JavaScript and types: `bindgen MODULE.wasm FOLDER [--names]`.
//!
//! `--names` keeps the names of functions, for a profiler.

use std::error::Error;

use wasm_bindgen_cli_support::Bindgen;

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [module, folder, flags @ ..] = &arguments[..] else {
        return Err("usage: bindgen MODULE.wasm FOLDER [--names]".into());
    };
    let mut bindgen = Bindgen::new();
    bindgen.input_path(module).out_name("macroblock").web(true)?.typescript(true);
    bindgen.omit_default_module_path(true).remove_producers_section(true);
    Ok(bindgen.remove_name_section(flags != ["--names"]).generate(folder)?)
}
