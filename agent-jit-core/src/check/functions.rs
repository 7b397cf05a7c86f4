//! The program's own functions.
//!
//! A call is checked with its own arguments. Recursive calls, deep ones and those past the budget
//! share one check of their function, which has the arguments of them all.

use foldhash::HashMap;

use super::calls::Arguments;
use super::dicts::DictClass;
use super::findings::{Fault, Guards};
use super::heap::{Cell, Site};
use super::record::{Field, Presence, Record};
use super::sequences::SequenceClass;
use super::shape::{Flags, Part, Shape};
use super::{Checker, Place, Reach};
use crate::diagnostic::Code;
use crate::ir::{Expr, Function, FunctionId, Module, Parameter, ParameterKind};
use crate::wording::{alternatives, counted};

/// Calls are followed while a pass has checked fewer expressions than this.
const MAX_STEPS: usize = 20_000;
/// Calls are followed while the checker is nested less deeply than this.
const MAX_DEPTH: usize = 96;

/// The function that is being checked.
pub(super) struct Frame<'m> {
    pub(super) function: FunctionId,
    /// Stands for the chain of calls that led here.
    pub(super) context: u32,
    pub(super) returned: Shape<'m>,
    pub(super) yielded: Shape<'m>,
    /// The code may not run with these arguments: it depends on a test that they do not settle, or
    /// on which of several functions was called.
    pub(super) has_branched: bool,
    pub(super) has_jumped: bool,
}

impl Frame<'_> {
    pub(super) fn new(function: FunctionId, context: u32) -> Self {
        Self {
            function,
            context,
            returned: Shape::never(),
            yielded: Shape::never(),
            has_branched: false,
            has_jumped: false,
        }
    }
}

#[derive(Clone, Copy, Default)]
struct Usage {
    is_running: bool,
    is_checked: bool,
    /// How often this pass has checked it in code that can run.
    runs: usize,
    /// This pass has made its shared check.
    is_shared: bool,
    /// Unknown code may call it.
    has_escaped: bool,
}

pub(super) struct Functions {
    /// Empty if the program has no function.
    usage: Vec<Usage>,
    contexts: HashMap<(Site, FunctionId), u32>,
    /// The functions whose shared check is needed.
    pending: Vec<FunctionId>,
}

impl Functions {
    pub(super) fn new(module: &Module) -> Self {
        let count = if module.functions.len() > 1 { module.functions.len() } else { 0 };
        Self {
            usage: vec![Usage::default(); count],
            contexts: HashMap::default(),
            pending: Vec::new(),
        }
    }

    pub(super) fn start_pass(&mut self) {
        for usage in &mut self.usage {
            *usage = Usage { has_escaped: usage.has_escaped, ..Usage::default() };
        }
    }

    pub(super) fn runs(&self, id: FunctionId) -> usize {
        self.get(id).runs
    }

    fn context(&mut self, caller: Site, id: FunctionId) -> u32 {
        let unused = self.contexts.len() as u32 + 1;
        *self.contexts.entry((caller, id)).or_insert(unused)
    }

    fn get(&self, id: FunctionId) -> Usage {
        self.usage.get(id.0 as usize).copied().unwrap_or_default()
    }

    fn change(&mut self, id: FunctionId, change: impl FnOnce(&mut Usage)) {
        if let Some(usage) = self.usage.get_mut(id.0 as usize) {
            change(usage);
        }
    }
}

impl<'m> Checker<'m> {
    pub(super) fn closure(&mut self, id: FunctionId, defaults: &'m [Expr]) -> Shape<'m> {
        let Some(function) = self.module.function(id) else { return Shape::any() };
        let with_default = function.parameters.iter().filter(|parameter| parameter.has_default);
        for (parameter, default) in with_default.zip(defaults) {
            let shape = self.expression(default);
            self.heap.write_cell(Cell::Default(parameter.variable), &shape);
        }
        Part::Function(id).into()
    }

    pub(super) fn call_function(
        &mut self,
        id: FunctionId,
        arguments: &Arguments<'m>,
        place: Place,
    ) -> Shape<'m> {
        let Some(function) = self.module.function(id) else { return Shape::any() };
        let values = self.bind(function, arguments, place);
        if !self.functions.get(id).is_running && self.steps < MAX_STEPS && self.depth < MAX_DEPTH {
            let mut frame = Frame::new(id, self.functions.context(place.site, id));
            frame.has_branched = self.frame.has_branched || arguments.is_ambiguous;
            return self.run(function, frame, values);
        }
        for (parameter, value) in function.parameters.iter().zip(&values) {
            self.heap.write_cell(Cell::Argument(parameter.variable), value);
        }
        self.functions.pending.push(id);
        self.heap.read_cell(Cell::Result(id))
    }

    /// Makes the shared checks, and checks the functions that nothing calls.
    pub(super) fn check_remaining_functions(&mut self) {
        for id in (1..self.functions.usage.len() as u32).map(FunctionId) {
            self.check_pending();
            let usage = self.functions.get(id);
            if usage.has_escaped || !usage.is_checked {
                self.check_shared(id);
            }
        }
        self.check_pending();
    }

    fn check_pending(&mut self) {
        loop {
            for id in std::mem::take(&mut self.heap.escaped_functions) {
                let usage = self.functions.get(id);
                self.heap.is_stale |= usage.is_shared && !usage.has_escaped;
                self.functions.change(id, |usage| usage.has_escaped = true);
                self.functions.pending.push(id);
            }
            let Some(id) = self.functions.pending.pop() else { return };
            self.check_shared(id);
        }
    }

    fn check_shared(&mut self, id: FunctionId) {
        let usage = self.functions.get(id);
        let Some(function) = self.module.function(id).filter(|_| !usage.is_shared) else { return };
        self.functions.change(id, |usage| usage.is_shared = true);
        let mut values = Vec::new();
        for parameter in &function.parameters {
            let mut value = self.heap.read_cell(Cell::Argument(parameter.variable));
            if usage.has_escaped || value.is_never() && !usage.is_checked {
                value.add_flags(Flags::ANY);
                value.join(&self.heap.read_cell(Cell::Default(parameter.variable)));
            }
            values.push(value);
        }
        self.reach = Reach::Live;
        self.guards = Guards { is_deferred: true, ..Guards::default() };
        let mut frame = Frame::new(id, self.functions.context(Site::new(function, 0), id));
        frame.has_branched = usage.is_checked;
        let result = self.run(function, frame, values);
        self.guards = Guards::default();
        self.heap.write_cell(Cell::Result(id), &result);
        if usage.has_escaped {
            self.heap.escape(&result);
        }
    }

    fn run(
        &mut self,
        function: &'m Function,
        frame: Frame<'m>,
        values: Vec<Shape<'m>>,
    ) -> Shape<'m> {
        let id = frame.function;
        // Counting a run whose argument has an error would hide that error in a recursive function.
        let is_live = self.reach == Reach::Live
            && values.iter().all(|value| !value.flags.meets(Flags::FAULTY));
        self.functions.change(id, |usage| {
            usage.is_running = true;
            usage.is_checked = true;
            usage.runs += usize::from(is_live);
        });
        let outer = std::mem::replace(&mut self.frame, frame);
        let outer_reach = self.reach;
        let outer_guards = self.guards;
        let outer_test = std::mem::take(&mut self.test);
        self.reach = self.reach.min(Reach::RuledOut);
        self.guards.is_deferred |= function.is_generator || function.is_coroutine;
        let start = self.variables.mark();

        for (parameter, value) in function.parameters.iter().zip(values) {
            self.write(parameter.variable, value);
        }
        self.block(&function.body);
        if self.reach != Reach::Ended {
            self.frame.returned.add_flags(Flags::NONE);
        }

        self.variables.discard(start);
        self.test = outer_test;
        self.guards = Guards { has_called_tool: self.guards.has_called_tool, ..outer_guards };
        self.reach = outer_reach;
        let frame = std::mem::replace(&mut self.frame, outer);
        self.functions.change(id, |usage| usage.is_running = false);
        if function.is_generator {
            return self.heap.iterator(Site::new(function, frame.context), &frame.yielded);
        }
        frame.returned
    }

    /// The value of each parameter.
    fn bind(
        &mut self,
        function: &'m Function,
        arguments: &Arguments<'m>,
        place: Place,
    ) -> Vec<Shape<'m>> {
        let is_valid = !arguments.is_exact() || self.check_arity(function, arguments, place);
        let mut values = Vec::with_capacity(function.parameters.len());
        for (position, parameter) in function.parameters.iter().enumerate() {
            values.push(match parameter.kind {
                _ if !is_valid => Shape::any(),
                ParameterKind::Rest => {
                    let items = arguments.from(position);
                    self.heap.sequence(place.site.inner(), SequenceClass::Tuple, &items)
                }
                ParameterKind::Keywords => self.other_keywords(function, arguments, place),
                _ => self.argument_for(parameter, position, arguments),
            });
        }
        values
    }

    fn argument_for(
        &mut self,
        parameter: &Parameter,
        position: usize,
        arguments: &Arguments<'m>,
    ) -> Shape<'m> {
        let is_positional = parameter.kind != ParameterKind::KeywordOnly;
        if is_positional && position < arguments.positional.len() {
            return arguments.at(position);
        }
        let name = self.keyword_of(parameter).unwrap_or_default();
        if let Some(shape) = arguments.keyword(name) {
            return shape;
        }
        let mut shape = arguments.rest.clone().filter(|_| is_positional).unwrap_or_default();
        for spread in &arguments.spreads {
            shape.join(&self.heap.lookup(spread, name).shape);
        }
        shape.or(self.heap.read_cell(Cell::Default(parameter.variable)))
    }

    /// The keyword that gives this parameter, if one does.
    fn keyword_of(&self, parameter: &Parameter) -> Option<&'m str> {
        match parameter.kind {
            ParameterKind::Ordinary | ParameterKind::KeywordOnly => {
                Some(&self.module.variable(parameter.variable)?.name)
            }
            _ => None,
        }
    }

    fn keywords_of(&self, function: &Function) -> Vec<&'m str> {
        function.parameters.iter().filter_map(|parameter| self.keyword_of(parameter)).collect()
    }

    /// What `**kwargs` takes.
    fn other_keywords(
        &mut self,
        function: &Function,
        arguments: &Arguments<'m>,
        place: Place,
    ) -> Shape<'m> {
        let mut record = Record::default();
        for spread in &arguments.spreads {
            record.overwrite(self.copy_contents(spread));
        }
        for (name, shape) in &arguments.keywords {
            let field = Field::new(shape.clone(), Presence::Always);
            record.fields.insert(&name.text, Field { keyword: Some(name.span), ..field });
        }
        for name in self.keywords_of(function) {
            record.fields.shift_remove(name);
        }
        if arguments.is_ambiguous {
            record.fields.values_mut().for_each(|field| field.presence = Presence::Possible);
        }
        self.new_dict(place.site.inner(), DictClass::Plain, record)
    }

    fn check_arity(
        &mut self,
        function: &'m Function,
        arguments: &Arguments<'m>,
        place: Place,
    ) -> bool {
        let has = |kind| function.parameters.iter().any(|parameter| parameter.kind == kind);
        let positional = (function.parameters.iter())
            .take_while(|p| {
                matches!(p.kind, ParameterKind::PositionalOnly | ParameterKind::Ordinary)
            })
            .count();
        let callee = &function.name;
        if arguments.positional.len() > positional && !has(ParameterKind::Rest) {
            let span = arguments.span(positional, place.span);
            self.report(Fault::Operation, Code::UnknownArgument, span, |_| {
                let given = arguments.positional.len();
                format!(
                    "{callee} takes {}, not {given}",
                    counted(positional, "positional argument")
                )
            });
            return false;
        }
        if !arguments.keywords.is_empty() && !has(ParameterKind::Keywords) {
            let names = self.keywords_of(function);
            let mut keywords = arguments.keywords.iter().map(|(name, _)| name);
            if let Some(name) = keywords.find(|name| !names.contains(&name.text.as_str())) {
                self.report(Fault::Operation, Code::UnknownArgument, name.span, |_| {
                    let advice = alternatives(&name.text, "it takes", &names);
                    format!("{callee} has no argument `{}`{advice}", name.text)
                });
                return false;
            }
        }
        for parameter in function.parameters.iter().skip(arguments.positional.len().min(positional))
        {
            if let Some(name) = self.keyword_of(parameter)
                && !parameter.has_default
                && arguments.keyword(name).is_none()
            {
                self.report(Fault::Operation, Code::MissingArgument, place.span, |_| {
                    format!("{callee} needs `{name}`")
                });
                return false;
            }
        }
        true
    }
}
