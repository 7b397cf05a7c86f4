//! Finding the chain of loops behind a list, and fusing it.

use smol_str::SmolStr;

use super::facts::Facts;
use super::walk::{self, Part};
use super::{Block, Pass, Site};
use crate::ir::{
    Argument, Bounds, Clause, Collect, Constant, Expr, ExprKind, FunctionId, Output, Rows,
    Statement, StatementKind, Target, TargetKind, Variable, VariableId,
};
use crate::library::rows;
use crate::lower::comprehensions::keep_deciding_item;
use crate::lower::{additions, build, globals};
use crate::source::Span;

/// This bounds the depth of the fused loop.
const MAX_CLAUSES: usize = 32;
/// How far back a variable's assignment is looked for, in statements.
const MAX_DISTANCE: usize = 32;

/// How much of a list its user needs.
enum Need {
    Count(Expr),
    /// The first item with this truth.
    Truth(bool),
}

/// One loop of a chain, taken off its source.
struct Stage {
    collect: Box<Collect>,
    /// The check on the list that this stage gives to the next.
    check: Option<Box<Rows>>,
}

pub(super) fn assigned_variable(statement: &Statement) -> Option<VariableId> {
    match &statement.kind {
        StatementKind::Assign { targets, .. } => match targets.as_slice() {
            [Target { kind: TargetKind::Variable(variable), .. }] => Some(*variable),
            _ => None,
        },
        _ => None,
    }
}

/// Where the iterable is that `expr` reads and then drops.
pub(super) fn iterator_used_up(expr: &Expr) -> Option<Span> {
    match &expr.kind {
        ExprKind::Collect(collect) => match collect.clauses.first()? {
            Clause::For { source, .. } => Some(source.span),
            _ => None,
        },
        ExprKind::Rows(rows) => Some(rows.source.span),
        ExprKind::Call { callee, arguments } => {
            match (globals::path_of(callee), arguments.first()?) {
                ("next" | "list" | "dict" | "sorted", Argument::Positional(items)) => {
                    Some(items.span)
                }
                _ => None,
            }
        }
        _ => None,
    }
}

/// The list that `expr` needs only the start of.
fn consumer(expr: &mut Expr) -> Option<(&mut Expr, Need)> {
    match &mut expr.kind {
        ExprKind::Slice { base, bounds } => {
            let Bounds { start, stop: Some(stop), step: None } = &**bounds else { return None };
            if start
                .as_ref()
                .is_some_and(|start| !matches!(start.kind, ExprKind::Constant(Constant::Int(0))))
            {
                return None;
            }
            let count = additions::repeat_count(stop)?;
            let count = match count.kind {
                ExprKind::Constant(Constant::Int(0..)) => count,
                _ => build::call_builtin(count.span, &rows::ENOUGH, [count]),
            };
            Some((base, Need::Count(count)))
        }
        ExprKind::Call { callee, arguments } => {
            let Some(Argument::Positional(items)) = arguments.first_mut() else { return None };
            match globals::path_of(callee) {
                "any" => Some((items, Need::Truth(true))),
                "all" => Some((items, Need::Truth(false))),
                "next" => {
                    let ExprKind::Call { callee, arguments } = &mut items.kind else { return None };
                    let [Argument::Positional(items)] = arguments.as_mut_slice() else {
                        return None;
                    };
                    let one = build::integer(items.span, 1);
                    (globals::path_of(callee) == "iter").then_some((items, Need::Count(one)))
                }
                _ => None,
            }
        }
        _ => None,
    }
}

/// The list inside a check on it, or `expr` itself.
fn unchecked(expr: &mut Expr) -> &mut Expr {
    match expr {
        Expr { kind: ExprKind::Rows(rows), .. } => &mut rows.source,
        _ => expr,
    }
}

fn first_source(collect: &mut Collect) -> Option<&mut Expr> {
    match collect.clauses.first_mut()? {
        Clause::For { source, .. } => Some(source),
        _ => None,
    }
}

/// What has been learnt of a chain, from its end backwards.
#[derive(Default)]
struct Survey {
    count: usize,
    clauses: usize,
    /// Of the statements that the stages would move past.
    passed: Facts,
    /// How many stages there are up to the last that calls a tool.
    worthwhile: usize,
}

impl Pass<'_> {
    /// Fuses the loops that feed `expr`, if it needs only their first results.
    pub(super) fn stop_early(&mut self, expr: &mut Expr, site: &mut Site<'_>) {
        let Some((list, need)) = consumer(expr) else { return };
        if self.attempts_left == 0 {
            return;
        }
        self.attempts_left -= 1;
        let mut survey = Survey::default();
        self.survey(list, site.earlier.reborrow(), site.facts, site.replaces, &mut survey);
        if survey.worthwhile == 0 {
            return;
        }
        let mut stages = Vec::with_capacity(survey.worthwhile);
        detach(list, site.earlier.statements, survey.worthwhile, &mut stages, &mut None);
        let source = std::mem::replace(list, build::none(list.span));
        *list = self.fuse(source, stages, need);
    }

    /// Counts the stages behind `list`, which is in a statement with these `facts` after `earlier`.
    fn survey(
        &self,
        list: &mut Expr,
        earlier: Block<'_>,
        facts: &Facts,
        replaces: Option<VariableId>,
        survey: &mut Survey,
    ) {
        match &mut unchecked(list).kind {
            ExprKind::Collect(collect) => {
                if self.add_stage(collect, survey)
                    && let Some(source) = first_source(collect)
                {
                    self.survey(source, earlier, facts, replaces, survey);
                }
            }
            ExprKind::Variable(variable) if survey.clauses <= MAX_CLAUSES => {
                let variable = *variable;
                let is_dead_after = replaces == Some(variable)
                    || !(self.is_read_later(variable) || survey.passed.count_reads(variable) > 0);
                let is_captured =
                    self.variables.get(variable.0 as usize).is_none_or(|v| v.is_captured);
                if is_dead_after && !is_captured && facts.count_reads(variable) == 1 {
                    survey.passed.reads.extend_from_slice(&facts.reads);
                    survey.clauses += 1;
                    self.survey_variable(variable, earlier, survey);
                }
            }
            _ => {}
        }
    }

    fn survey_variable(&self, variable: VariableId, mut earlier: Block<'_>, survey: &mut Survey) {
        for _ in 0..MAX_DISTANCE {
            let Some((statement, facts)) = earlier.pop() else { return };
            survey.passed.writes.extend_from_slice(&facts.writes);
            if assigned_variable(statement) == Some(variable)
                && let StatementKind::Assign { value, .. } = &mut statement.kind
            {
                // A stage before this statement would move past whatever else it does.
                let before = if facts.is_inert() { earlier } else { Block::default() };
                return self.survey(value, before, facts, Some(variable), survey);
            }
            if !facts.is_inert()
                || facts.count_reads(variable) > 0
                || facts.writes.contains(&variable)
            {
                return;
            }
            survey.passed.reads.extend_from_slice(&facts.reads);
        }
    }

    /// False if the loop cannot be a stage.
    fn add_stage(&self, collect: &mut Collect, survey: &mut Survey) -> bool {
        survey.clauses += collect.clauses.len();
        let is_plain = matches!(collect.output, Output::List(_)) && collect.enough.is_none();
        if !is_plain || survey.clauses > MAX_CLAUSES {
            return false;
        }
        let mut facts = Facts::default();
        let mut add = |part: Part<'_>| facts.add(self.context, part);
        for clause in collect.clauses.iter_mut().skip(1) {
            walk::of_clause(clause, &mut add);
        }
        walk::of_output(&mut collect.output, &mut add);
        let can_move = facts.is_inert()
            && facts.writes.iter().all(|write| collect.variables.contains(write))
            && !facts.reads.iter().any(|read| survey.passed.writes.contains(read));
        if can_move {
            survey.count += 1;
            if facts.has_read {
                survey.worthwhile = survey.count;
            }
        }
        can_move
    }

    fn temporary(&mut self) -> VariableId {
        self.variables.push(Variable {
            name: SmolStr::default(),
            owner: FunctionId(0),
            is_captured: false,
        });
        VariableId(self.variables.len() as u32 - 1)
    }

    /// One loop over `source` with all the `stages`, which are last first.
    fn fuse(&mut self, source: Expr, mut stages: Vec<Stage>, need: Need) -> Expr {
        let span = source.span;
        let Some(Stage { collect: mut fused, mut check }) = stages.pop() else { return source };
        if let Some(first) = first_source(&mut fused) {
            *first = source;
        }
        while let Some(Stage { collect: next, check: next_check }) = stages.pop() {
            let Output::List(item) = std::mem::replace(&mut fused.output, next.output) else {
                continue;
            };
            let mut clauses = next.clauses.into_iter();
            let Some(Clause::For { target, .. }) = clauses.next() else { continue };
            fused.clauses.push(match check {
                Some(mut rows) if !rows.expected.is_empty() => {
                    rows.source = item;
                    Clause::Row { target, rows }
                }
                _ => Clause::Let { target, value: item },
            });
            fused.clauses.extend(clauses);
            fused.variables.extend(next.variables);
            fused.concurrency = fused.concurrency.into_iter().chain(next.concurrency).min();
            check = next_check;
        }
        match need {
            Need::Count(count) => fused.enough = Some(count),
            Need::Truth(truth) => keep_deciding_item(&mut fused, truth, self.temporary()),
        }
        Expr::new(span, ExprKind::Collect(fused))
    }
}

/// Takes `count` loops off `list`, last first, and leaves what the first of them read.
/// `check` is the one that stood between `list` and the stage that was taken last.
fn detach(
    list: &mut Expr,
    earlier: &mut [Statement],
    count: usize,
    stages: &mut Vec<Stage>,
    check: &mut Option<Box<Rows>>,
) {
    while stages.len() < count {
        let nothing = build::none(list.span);
        match std::mem::replace(&mut list.kind, ExprKind::SpelledNone) {
            ExprKind::Rows(mut rows) => {
                *list = std::mem::replace(&mut rows.source, nothing);
                *check = Some(rows);
            }
            ExprKind::Collect(mut collect) => {
                let Some(source) = first_source(&mut collect) else { return };
                *list = std::mem::replace(source, nothing);
                stages.push(Stage { collect, check: check.take() });
            }
            other => {
                list.kind = other;
                let ExprKind::Variable(variable) = list.kind else { return };
                let assigns =
                    |statement: &Statement| assigned_variable(statement) == Some(variable);
                let Some(index) = earlier.iter().rposition(assigns) else { return };
                if let (before, [Statement { kind: StatementKind::Assign { value, .. }, .. }, ..]) =
                    earlier.split_at_mut(index)
                {
                    detach(value, before, count, stages, check);
                }
                return;
            }
        }
    }
}
