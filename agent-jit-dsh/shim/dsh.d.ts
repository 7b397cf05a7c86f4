// The parts of DSH that the shim uses, as in 0.1.0-rc.8.

export interface Block {
  type: string;
  text?: string;
}

export interface Session {
  id: string;
  header: { parentSession?: string };
  append(type: string, data: object): void;
}

export interface Agent {
  id: string;
  session: Session;
  ctx: Context;
}

export interface Execution {
  name: string;
  callId: string;
  rootCallId: string;
  token: unknown;
  parent?: unknown;
  agent?: Agent;
  signal: AbortSignal;
  deferContext(message: object): void;
  concludeTurn(): void;
}

export interface Result {
  isError: boolean;
  value?: unknown;
  error?: { message: string; info?: { code: string } };
  content: Block[];
  additionalContexts?: object[];
  concludesTurn?: boolean;
}

export interface Definition {
  description: string;
  parameters: object;
  output?: { schema: object };
}

export interface Decision {
  kind: string;
  additionalContexts?: object[];
}

interface Events {
  "agent/created": (created: { agent: Agent }) => void;
  "session/event": (session: Session, event: { type: string }) => void;
  "tools/change": () => void;
  "tools/execute": (execution: Execution, next: () => Promise<Result>) => Promise<Result>;
  "tools/post-execute": (execution: Execution, result: Result, next: () => Promise<Decision>) => Promise<Decision>;
  "tools/result": (execution: Execution, result: Result) => void;
  "agent/pre-step": (step: { agent: Agent; messages: { source: { kind: string } }[] }, next: () => unknown) => unknown;
}

interface Services {
  dshHomePath: (...segments: string[]) => string;
  jimuState: { directory(): string };
  userQuestions: { ask(request: object): Promise<unknown> };
  subagents: {
    start(
      provider: string,
      request: object,
    ): Promise<{ result: Promise<unknown>; localAgent: Agent; dispose(): unknown }>;
    drainContinuableDescendants?(agents: Agent[]): Promise<unknown>;
  };
}

export interface Context {
  tools: {
    register(definition: object): unknown;
    presentAs(mode: "native"): unknown;
    schemas(agent?: Agent): { name: string }[];
    get(name: string, agent?: Agent): Definition | undefined;
    executionMode(input: object): { kind: string };
    execute(input: object): Promise<Result>;
  };
  systemPrompt: { section(section: { name: string; order: number; text: string }): unknown };
  get<Name extends keyof Services>(name: Name): Services[Name] | undefined;
  provide<Name extends keyof Services>(name: Name, service: Services[Name]): unknown;
  on<Name extends keyof Events>(name: Name, listener: Events[Name]): () => unknown;
  effect(setUp: () => () => unknown): unknown;
}
