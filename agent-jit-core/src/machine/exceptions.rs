//! Raising exceptions, finding their handlers, and reporting one that has none.

use super::frames::{Frame, Resume};
use super::{Cut, Event, Machine};
use crate::compile::{Address, Handler, HandlerKind, Register};
use crate::error::{ErrorKind, RunError};
use crate::ops;
use crate::value::{Exception, Fallible, Fault, Heap, Id, Object, Part, Value, class, raise};
use crate::wording::{did_you_mean, listing};

/// An effect happened, but something is wrong with its result.
pub(super) struct FaultyResult {
    problem: RunError,
    /// Each frame's code and address at the call.
    places: Vec<(u32, Address)>,
}

#[cold]
pub(super) fn unbound(frame: &Frame<'_>, register: Register) -> Fault {
    let named = frame.code.names.iter().find(|(variable, _)| *variable == register);
    let name = named.map_or("", |(_, name)| name);
    Fault::new(&class::UNBOUND_LOCAL_ERROR, format!("the variable '{name}' has no value here"))
}

/// `raise value`
pub(super) fn raise(heap: &mut Heap, value: Value) -> Fault {
    match value {
        Value::Exception(id) => Fault::Thrown(id),
        Value::Class(class) if class.is_subclass_of(&class::BASE_EXCEPTION) => {
            Exception { arguments: Some(Vec::new()), ..Exception::new(class, "") }.into()
        }
        Value::Unbound => Fault::unsupported("a bare `raise` must be inside an `except` block"),
        other => heap.mismatch(other, "an exception to raise"),
    }
}

pub(super) fn catches(heap: &mut Heap, exception: Value, classes: Value) -> Fallible<bool> {
    let raised = heap.class_of(exception);
    let classes = match classes {
        Value::Tuple(tuple) => heap.list(tuple)?,
        _ => std::slice::from_ref(&classes),
    };
    let mut is_caught = false;
    for class in classes {
        match class {
            Value::Class(class) if class.is_subclass_of(&class::BASE_EXCEPTION) => {
                is_caught |= raised.is_subclass_of(class);
            }
            _ => raise!(TYPE_ERROR, "`except` needs an exception class, or a tuple of them"),
        }
    }
    Ok(is_caught)
}

/// What a model is told of an exception: a tool's own words, or else the class and its message.
pub(super) fn error_text(heap: &mut Heap, exception: Value) -> Fallible<String> {
    let exception = heap.exception(exception.id().ok_or(Fault::Unknown)?)?.clone();
    if exception.origin.as_ref().is_some_and(|origin| origin.call().is_some()) {
        return Ok(exception.message);
    }
    let mut text = exception.class.name.to_owned();
    if !exception.message.is_empty() {
        text = format!("{text}: {}", exception.message);
    }
    if let (Some(Value::Dict(dict)), Some(&[key])) =
        (exception.searched, exception.arguments.as_deref())
    {
        text += &keys_present(heap, dict, key)?;
    }
    Ok(text)
}

fn keys_present(heap: &mut Heap, dict: Id, missing: Value) -> Fallible<String> {
    const KEYS_COMPARED: usize = 200;
    let iterator = heap.iterate(Value::View(Part::Keys, dict))?;
    let mut keys = Vec::new();
    while keys.len() < KEYS_COMPARED
        && let Some(key) = heap.next(iterator)?
    {
        keys.push(ops::str(heap, key)?);
    }
    let guess = match missing {
        Value::Str(name) => did_you_mean(heap.str_at(name), &keys),
        _ => String::new(),
    };
    keys.resize(heap.dict_len(dict)?, String::new());
    Ok(format!(" (fields: {}){guess}", listing(keys)))
}

/// Whether it is what `sys.exit()` or `sys.exit(0)` raises.
fn is_clean_exit(exception: &Exception) -> bool {
    *exception.class == class::SYSTEM_EXIT
        && matches!(exception.arguments.as_deref(), Some([] | [Value::None | Value::Int(0)]))
}

impl<'p> Machine<'p> {
    /// Says what is wrong with the result of the effect that the machine is at, if anything is.
    pub(crate) fn note_effect_result(&mut self, problem: Option<RunError>) {
        self.faulty_result = problem.map(|problem| {
            let places = self.frames.iter().map(|frame| (frame.code_number, frame.address));
            Box::new(FaultyResult { problem, places: places.collect() })
        });
    }

    /// A handler around an effect takes any exception for that effect's failure, and may make it again.
    /// So it does not get one that a faulty result may have caused.
    fn refuse_if_misleading(&mut self, handler: &Handler, exception: Id) -> Fallible<()> {
        let (Some(faulty), Some(frame)) = (&self.faulty_result, self.frames.last()) else {
            return Ok(());
        };
        let is_around_effect =
            faulty.places.get(self.frames.len() - 1).is_some_and(|&(code, address)| {
                code == frame.code_number
                    && frame.code.handlers_at(address).any(|other| std::ptr::eq(other, handler))
            });
        let origin = &self.heap.exception(exception)?.origin;
        if !is_around_effect || origin.as_ref().is_some_and(|origin| origin.call().is_some()) {
            return Ok(());
        }
        let problem = faulty.problem.clone();
        let raised = error_text(&mut self.heap, Value::Exception(exception))?;
        let message = format!("{}. The program then raised {raised}", problem.message());
        Err(problem.with_message(message).into())
    }

    /// Leaves frames until one has a handler for the exception.
    pub(super) fn throw(&mut self, id: Id) -> Fallible<Option<Event<'p>>> {
        self.heap.step(10)?;
        if self.heap.exception(id)?.origin.is_none() {
            let origin = self.located(RunError::data(""));
            if let Object::Exception(exception) = self.heap.object_mut(id)? {
                exception.origin = Some(origin);
            }
        }
        let has_handler =
            |frame: &Frame<'_>| frame.code.handlers_at(frame.address).next().is_some();
        let Some(catching) = self.frames.iter().rposition(has_handler) else {
            return self.uncaught(id).map(Some);
        };
        while self.frames.len() > catching + 1 {
            // Otherwise it could pass for the end of the generator's items.
            if matches!(self.pop_frame()?, Resume::Generator(_))
                && *self.heap.exception(id)?.class == class::STOP_ITERATION
            {
                raise!(RUNTIME_ERROR, "generator raised StopIteration");
            }
        }
        let frame = self.frame()?;
        let code = frame.code;
        let Some(handler) = code.handlers_at(frame.address).next() else { return Ok(None) };
        self.refuse_if_misleading(handler, id)?;
        let frame = self.frame()?;
        // A look-ahead that passed a doubtful operation cannot know which exception comes first.
        if !(handler.kind == HandlerKind::Attempt && frame.get(handler.exception).is_unknown()) {
            frame.set(handler.exception, Value::Exception(id));
        }
        frame.address = handler.target;
        self.heap.step(code.handlers.len() / 8)?;
        self.note_cut(if handler.kind == HandlerKind::Attempt { Cut::Scope } else { Cut::Caught });
        Ok(None)
    }

    fn uncaught(&mut self, id: Id) -> Fallible<Event<'p>> {
        let is_clean_exit = is_clean_exit(self.heap.exception(id)?);
        if self.look.is_some() && is_clean_exit {
            return Ok(self.reach_end_of_look());
        }
        // Only a rehearsal has a use for the error.
        if self.look.is_some() && self.rehearsal().is_none() {
            return Ok(Event::LookEnded);
        }
        if is_clean_exit {
            self.note_cut(Cut::Caught);
            return Ok(Event::Finished(self.heap.draft_of(Value::None)?));
        }
        let message = error_text(&mut self.heap, Value::Exception(id))?;
        let origin = self.heap.exception(id)?.origin.clone();
        let origin = origin.unwrap_or_else(|| RunError::new(ErrorKind::Data, ""));
        Ok(Event::Failed(self.with_items_left(origin.with_message(message))))
    }
}
