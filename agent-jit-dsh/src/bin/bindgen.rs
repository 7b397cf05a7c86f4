//! Turns the compiled module into `bridge_bg.wasm` and `bridge.js`. Usage: `bindgen MODULE DIRECTORY`.
//!
//! It is built from the workspace's lock file, so its version always matches the module's.

use std::error::Error;
use std::path::PathBuf;

fn main() -> Result<(), Box<dyn Error>> {
    let paths: Vec<_> = std::env::args_os().skip(1).map(PathBuf::from).collect();
    let [module, directory] = paths.as_slice() else {
        return Err("usage: bindgen MODULE DIRECTORY".into());
    };
    let mut bindgen = wasm_bindgen_cli_support::Bindgen::new();
    bindgen.input_path(module).out_name("bridge").no_modules(true)?.remove_name_section(true);
    bindgen.generate(directory)?;
    // As a function, the glue gives a separate instance each time, which can be dropped after a trap.
    let glue = directory.join("bridge.js");
    let script = std::fs::read_to_string(&glue)?;
    let head = "export function instantiate(module, shim) {";
    let tail = "wasm_bindgen.initSync({ module });\nreturn wasm_bindgen;\n}";
    Ok(std::fs::write(glue, format!("{head}\n{script}\n{tail}\n"))?)
}
