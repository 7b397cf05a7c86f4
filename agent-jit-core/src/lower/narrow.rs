//! Finding tool results of which the program only ever reads a few named fields.
//!
//! In `details = [get(id=i) for i in ids]`, followed by loops that read `d["stars"]`, the rest of each
//! result can be freed as soon as it is checked. Many thousands of calls then stay in the cache.

use foldhash::HashMap;
use smol_str::SmolStr;

use super::early_stop::walk::Part;
use super::globals::path_of;
use crate::ir::{
    Argument, Clause, Expr, ExprKind, FunctionId, Module, Output, Statement, StatementKind, Target,
    TargetKind, ToolCall, VariableId,
};

/// How the program uses one variable.
#[derive(Default)]
struct Uses {
    reads: usize,
    /// Those of the reads that are listed below, or that take its length.
    understood: usize,
    fields: Vec<SmolStr>,
    /// The variables of loops over it.
    items: Vec<VariableId>,
    /// The generator expressions over it.
    generators: Vec<FunctionId>,
}

#[derive(Default)]
struct Survey(HashMap<VariableId, Uses>);

pub(super) fn narrow(module: &mut Module) {
    let mut statements = module.functions.iter_mut().flat_map(|function| &mut function.body);
    if !statements.any(|statement| collected_call(statement).is_some()) {
        return;
    }
    let mut survey = Survey::default();
    let mut parameters = Vec::new();
    for function in &mut module.functions {
        survey.add(Part::Block(&mut function.body));
        parameters.push(function.parameters.first().map(|parameter| parameter.variable));
    }
    for statement in module.functions.iter_mut().flat_map(|function| &mut function.body) {
        if let Some((list, call)) = collected_call(statement) {
            call.kept_fields = survey.fields_of_items(list, &parameters).unwrap_or_default();
        }
    }
}

/// The variable and the call in `variable = [call for ...]`.
fn collected_call(statement: &mut Statement) -> Option<(VariableId, &mut ToolCall)> {
    if let StatementKind::Assign { targets, value } = &mut statement.kind
        && let [Target { kind: TargetKind::Variable(list), .. }] = targets.as_slice()
        && let ExprKind::Collect(collect) = &mut value.kind
        && let Output::List(Expr { kind: ExprKind::Tool(call), .. }) = &mut collect.output
    {
        return Some((*list, call));
    }
    None
}

/// The one argument of a call of this builtin.
fn argument_of<'e>(expr: &'e Expr, builtin: &str) -> Option<&'e Expr> {
    match &expr.kind {
        ExprKind::Call { callee, arguments } if path_of(callee) == builtin => {
            match &arguments[..] {
                [Argument::Positional(only)] => Some(only),
                _ => None,
            }
        }
        _ => None,
    }
}

impl Survey {
    /// All fields that are read of this list's items, if nothing else is done with it or them.
    fn fields_of_items(
        &self,
        list: VariableId,
        parameters: &[Option<VariableId>],
    ) -> Option<Vec<SmolStr>> {
        let understood =
            |variable| self.0.get(&variable).filter(|uses| uses.reads == uses.understood);
        let uses = understood(list)?;
        let mut fields = uses.fields.clone();
        let mut items = uses.items.clone();
        for generator in &uses.generators {
            items.extend(&understood((*parameters.get(generator.0 as usize)?)?)?.items);
        }
        for item in items {
            let uses = understood(item)?;
            if uses.reads > uses.fields.len() {
                return None;
            }
            fields.extend(uses.fields.iter().cloned());
        }
        fields.sort_unstable();
        fields.dedup();
        Some(fields)
    }

    fn add(&mut self, part: Part<'_>) {
        match &part {
            Part::Expr(expr) => self.note_expression(expr),
            Part::Target(_) => {}
            Part::Block(block) => {
                for statement in block.iter() {
                    match &statement.kind {
                        StatementKind::For { target, source, .. } => self.note_loop(target, source),
                        StatementKind::Update { target, .. } => {
                            if let TargetKind::Variable(variable) = target.kind {
                                self.0.entry(variable).or_default().reads += 1;
                            }
                        }
                        _ => {}
                    }
                }
            }
        }
        part.children(&mut |child| self.add(child));
    }

    /// Counts a read of this variable as understood, if it is a variable.
    fn understand(&mut self, expr: &Expr) -> Option<&mut Uses> {
        let ExprKind::Variable(variable) = expr.kind else { return None };
        let uses = self.0.entry(variable).or_default();
        uses.understood += 1;
        Some(uses)
    }

    fn note_field(&mut self, base: &Expr, name: Option<&SmolStr>) {
        if let Some(name) = name
            && let Some(uses) = self.understand(base)
        {
            uses.fields.push(name.clone());
        }
    }

    fn note_loop(&mut self, target: &Target, source: &Expr) {
        let source = match &source.kind {
            ExprKind::Rows(rows)
                if rows.expected.iter().all(|(name, _)| !name.text.contains('.')) =>
            {
                &rows.source
            }
            _ => source,
        };
        if let TargetKind::Variable(item) = target.kind
            && let Some(uses) = self.understand(source)
        {
            uses.items.push(item);
        }
    }

    fn note_expression(&mut self, expr: &Expr) {
        match &expr.kind {
            ExprKind::Variable(variable) => self.0.entry(*variable).or_default().reads += 1,
            ExprKind::FieldOrVariable(name) => self.0.entry(name.variable).or_default().reads += 1,
            ExprKind::Attribute { base, name, .. } | ExprKind::RowField { row: base, name } => {
                self.note_field(base, Some(&name.text));
            }
            ExprKind::Index { base, index } => self.note_field(base, index.as_text()),
            ExprKind::Method(call) if call.name.text == "get" => {
                if let Some(Argument::Positional(key)) = call.arguments.first() {
                    self.note_field(&call.receiver, key.as_text());
                }
            }
            ExprKind::Collect(collect) => {
                for clause in &collect.clauses {
                    if let Clause::For { target, source } = clause {
                        self.note_loop(target, source);
                    }
                }
            }
            ExprKind::Call { callee, arguments } => {
                if let Some(list) = argument_of(expr, "len") {
                    self.understand(list);
                } else if let ExprKind::Function { function, .. } = callee.kind
                    && let [Argument::Positional(iterator)] = &arguments[..]
                    && let Some(uses) =
                        argument_of(iterator, "iter").and_then(|list| self.understand(list))
                {
                    uses.generators.push(function);
                }
            }
            _ => {}
        }
    }
}
