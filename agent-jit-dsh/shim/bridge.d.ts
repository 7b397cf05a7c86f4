// `bridge.js` is generated from `src/wasm.rs` by pack.sh.

export interface Bridge {
  manifest(): string;
  invoke(call: number, caller: string, tool: string, input: string): void;
  delivered(caller: string, run: string): void;
  cancel(call: number): void;
  settle(job: number, result: string): void;
  poll(): boolean;
  reminder(tool: string, result: string): string | undefined;
}

export interface Shim {
  request(json: string): string;
  unixMs(): number;
  elapsedMs(call: number): number;
}

export function instantiate(
  module: WebAssembly.Module,
  shim: Shim,
): { Bridge: new (plugin: string, config: string) => Bridge };
