//! Calls of functions, methods and tools.

use smol_str::SmolStr;

use super::expressions::is_plain;
use super::{CallSite, Callee, Compiler, Instruction, Register, Registers, ToolSite};
use crate::ir::{Argument, Decision, Expr, ExprKind, MethodCall, Rows, ToolArgument, ToolCall};
use crate::library::{self, Member};
use crate::source::Span;
use crate::value::{Class, Value};

impl Compiler<'_> {
    pub(super) fn call(
        &mut self,
        callee: &Expr,
        arguments: &[Argument],
        to: Register,
    ) -> Instruction {
        let callee = match callee.kind {
            ExprKind::Builtin(builtin) => Callee::Builtin(builtin),
            ExprKind::Class(class) => self.constructor(class),
            _ => Callee::Value(self.value(callee)),
        };
        self.finish_call(callee, Registers::new(), arguments, to)
    }

    fn constructor(&mut self, class: &'static Class) -> Callee {
        match library::constructor(class) {
            Some(constructor) => Callee::Builtin(constructor),
            None => Callee::Value(self.fixed(Value::Class(class))),
        }
    }

    /// `class(argument)`
    pub(super) fn construct(
        &mut self,
        class: &'static Class,
        argument: Register,
        to: Register,
    ) -> Instruction {
        let callee = self.constructor(class);
        self.finish_call(callee, Registers::from_slice(&[argument]), &[], to)
    }

    /// Whether the run must look for some of the expected fields.
    pub(super) fn has_untyped_fields(&self, rows: &Rows) -> bool {
        rows.expected.iter().any(|(_, decision)| self.decision(*decision) == Decision::Untyped)
    }

    /// `len(list)`
    pub(super) fn length(&mut self, list: Register) -> Register {
        let to = self.temporary();
        if let Some(Member::Function(len)) = library::find("len") {
            let call =
                self.finish_call(Callee::Builtin(len), Registers::from_slice(&[list]), &[], to);
            self.emit(call);
        }
        to
    }

    pub(super) fn rows(&mut self, source: Register, rows: &Rows, to: Register) -> Instruction {
        let mut arguments = Registers::new();
        arguments.push(source);
        arguments.push(self.text(SmolStr::new_static(rows.builtin)));
        for (name, decision) in &rows.expected {
            if self.decision(*decision) == Decision::Untyped {
                arguments.push(self.text(name.text.clone()));
            }
        }
        self.finish_call(Callee::Builtin(&library::rows::ROWS), arguments, &[], to)
    }

    pub(super) fn method_call(&mut self, call: &MethodCall, to: Register) -> Instruction {
        let receiver = self.value(&call.receiver);
        let name = self.text(call.name.text.clone());
        let may_call = |argument| !is_plain(value_of(argument));
        if self.has_effects && call.arguments.iter().any(may_call) {
            self.span = call.name.span;
            self.emit(Instruction::CheckMethod { receiver, name });
        }
        let callee = Callee::Method { name, methods: call.methods };
        self.finish_call(callee, Registers::from_slice(&[receiver]), &call.arguments, to)
    }

    /// Python works out all positional arguments first, even a `*items` that follows a keyword.
    fn finish_call(
        &mut self,
        callee: Callee,
        mut positional: Registers,
        arguments: &[Argument],
        to: Register,
    ) -> Instruction {
        let mut spread = None;
        for argument in arguments {
            match (argument, spread) {
                (Argument::Positional(value), None) => positional.push(self.value(value)),
                (Argument::Positional(value), Some(container)) => {
                    let item = self.value(value);
                    self.emit(Instruction::Add { container, item });
                }
                (Argument::Spread(items), _) => {
                    let container = spread.unwrap_or_else(|| self.empty_list());
                    let from = self.value(items);
                    self.emit(Instruction::Spread { container, from });
                    spread = Some(container);
                }
                _ => {}
            }
        }
        let mut keywords = Registers::new();
        let mut spread_keywords = None;
        for argument in arguments {
            let from = match (argument, spread_keywords) {
                (Argument::Keyword(name, value), None) => {
                    keywords.extend([self.text(name.text.clone()), self.value(value)]);
                    continue;
                }
                (Argument::Keyword(name, value), Some(_)) => {
                    let entry = [self.text(name.text.clone()), self.value(value)];
                    self.new_dict(&entry)
                }
                (Argument::SpreadKeywords(fields), _) => self.value(fields),
                _ => continue,
            };
            let dict = spread_keywords.unwrap_or_else(|| self.new_dict(&[]));
            self.emit(Instruction::Merge { dict, from, is_keywords: true });
            spread_keywords = Some(dict);
        }
        let positional = self.operands(&positional);
        let keywords = self.operands(&keywords);
        self.code.calls.push(CallSite { callee, positional, keywords, spread, spread_keywords });
        Instruction::Call { to, site: (self.code.calls.len() - 1) as u32 }
    }

    pub(super) fn empty_list(&mut self) -> Register {
        let to = self.temporary();
        let items = self.operands(&[]);
        self.emit(Instruction::List { to, items });
        to
    }

    fn new_dict(&mut self, entries: &[Register]) -> Register {
        let to = self.temporary();
        let entries = self.operands(entries);
        self.emit(Instruction::Dict { to, entries });
        to
    }

    pub(super) fn tool_call(&mut self, call: &ToolCall, span: Span, to: Register) -> Instruction {
        let mut arguments = Vec::with_capacity(call.arguments.len());
        for (index, argument) in call.arguments.iter().enumerate() {
            arguments.push(match argument {
                ToolArgument::Named(name, value) => (Some(name.text.clone()), self.value(value)),
                ToolArgument::Spread(fields) if index + 1 == call.arguments.len() => {
                    (None, self.value(fields))
                }
                // A later argument may change the dict.
                ToolArgument::Spread(fields) => {
                    let from = self.value(fields);
                    let copy = self.temporary();
                    self.emit(Instruction::CopyDict { to: copy, from });
                    (None, copy)
                }
            });
        }
        let tool = self.module.tools.get(call.tool);
        let may_be_effect = !tool.is_some_and(|tool| tool.contract.behavior.read_only);
        let names: Registers =
            call.kept_fields.iter().map(|name| self.text(name.clone())).collect();
        let kept_fields = self.operands(&names);
        self.code.tool_calls.push(ToolSite {
            tool: call.tool,
            may_be_effect,
            arguments,
            kept_fields,
            span,
        });
        Instruction::CallTool { to, site: (self.code.tool_calls.len() - 1) as u32 }
    }
}

fn value_of(argument: &Argument) -> &Expr {
    match argument {
        Argument::Positional(value)
        | Argument::Spread(value)
        | Argument::Keyword(_, value)
        | Argument::SpreadKeywords(value) => value,
    }
}
