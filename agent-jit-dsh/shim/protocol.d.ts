// What the bridge asks of the shim. `src/port.rs` has the same types for Rust.

export type Request =
  | { op: "names"; call: number }
  | { op: "definition"; call: number; name: string; known: number | null }
  | { op: "isParallel"; call: number; name: string; arguments: unknown }
  | { op: "start"; job: number; work: Work }
  | { op: "abort"; job: number }
  | { op: "reply"; call: number; result: Outcome }
  | { op: "watchDelivery"; call: number; run: string }
  | StoreRequest;

export type StoreRequest =
  | { op: "directory" }
  | { op: "open"; file: string }
  | { op: "query"; database: number; sql: string; parameters: string[] }
  | { op: "close"; database: number };

export type ToolWork = { kind: "tool"; call: number; name: string; arguments: unknown; isEffect: boolean };

export type ChildOptions = { toolFilter: { allow?: string[]; deny?: string[] } };

export type Work =
  | { kind: "sleep"; ms: number }
  | ToolWork
  | { kind: "question"; call: number; question: object }
  | { kind: "subAgent"; call: number; options: ChildOptions };

export type Outcome = { Ok: unknown } | { Err: string };

export interface Manifest {
  tools: { name: string; description: string; parameters: object; isReadOnly: boolean }[];
  systemPrompt: string | null;
  hasReminder: boolean;
  fault: string | null;
}
