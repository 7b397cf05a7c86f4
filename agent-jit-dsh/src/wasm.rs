//! The WebAssembly module's imports and exports.

use std::sync::Arc;

use wasm_bindgen::prelude::wasm_bindgen;

use crate::{Bridge, Plugin, Shim};

// `shim` is the parameter of the function that `bindgen` wraps the glue in.
#[wasm_bindgen(js_namespace = shim)]
extern "C" {
    fn request(json: &str) -> String;
    #[wasm_bindgen(js_name = unixMs)]
    fn unix_ms() -> f64;
    #[wasm_bindgen(js_name = elapsedMs)]
    fn elapsed_ms(call: u32) -> f64;
}

struct JavaScript;

impl Shim for JavaScript {
    fn request(&self, json: &str) -> String {
        request(json)
    }

    fn unix_ms(&self) -> f64 {
        unix_ms()
    }

    fn elapsed_ms(&self, call: u32) -> f64 {
        elapsed_ms(call)
    }
}

#[wasm_bindgen(js_name = Bridge)]
pub struct Exported(Bridge);

#[wasm_bindgen(js_class = Bridge)]
impl Exported {
    #[wasm_bindgen(constructor)]
    pub fn new(plugin: &str, config: &str) -> Self {
        let plugin = if plugin == "jimu-orchestrator" { Plugin::Jimu } else { Plugin::AgentJit };
        Self(Bridge::open(Arc::new(JavaScript), plugin, config))
    }

    pub fn manifest(&self) -> String {
        self.0.manifest().to_string()
    }

    pub fn invoke(&mut self, call: u32, caller: &str, tool: &str, input: &str) {
        self.0.invoke(call, caller, tool, input);
    }

    pub fn delivered(&mut self, caller: &str, run: &str) {
        self.0.delivered(caller, run);
    }

    pub fn cancel(&self, call: u32) {
        self.0.cancel(call);
    }

    pub fn settle(&self, job: u32, result: String) {
        self.0.settle(job, result);
    }

    pub fn poll(&mut self) -> bool {
        self.0.poll()
    }

    pub fn reminder(&self, tool: &str, result: &str) -> Option<String> {
        self.0.reminder(tool, result)
    }
}
