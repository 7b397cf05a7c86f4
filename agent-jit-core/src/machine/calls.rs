//! Calling builtins, methods, classes and the program's own functions.

use smallvec::SmallVec;

use super::arguments::Given;
use super::execute::Transfer;
use super::frames::{Frame, Resume};
use super::{Machine, access, look_ahead, no_frame};
use crate::compile::{CallSite, Callee, Register};
use crate::value::{Body, Builtin, Fallible, Fault, Heap, Id, Need, Object, Value, class, raise};
use crate::{library, ops};

/// Makes the call if it is of a builtin that needs no frame. Otherwise gives what must happen.
#[inline]
pub(super) fn try_native<'p>(
    heap: &mut Heap,
    frame: &mut Frame<'p>,
    to: Register,
    site: &'p CallSite,
) -> Fallible<Option<Transfer<'p>>> {
    let builtin = match site.callee {
        Callee::Builtin(builtin) => Some(builtin),
        Callee::Method { methods: Some(methods), .. } => {
            let receiver = frame.values(site.positional).next().unwrap_or_default();
            methods.of(heap.class_of(receiver))
        }
        _ => None,
    };
    let Some(builtin) = builtin else { return Ok(Some(Transfer::Call { to, site })) };
    let given = Given::at(heap, frame, site)?;
    match call_native(heap, builtin, &given)? {
        Some(value) => frame.set(to, value),
        None => return Ok(Some(Transfer::CallPython { to, site, builtin })),
    }
    Ok(None)
}

/// Gives nothing if the builtin's Python must run instead.
#[inline]
fn call_native(
    heap: &mut Heap,
    builtin: &'static Builtin,
    given: &Given,
) -> Fallible<Option<Value>> {
    let (Body::Native(function) | Body::Both(function, _)) = builtin.body else { return Ok(None) };
    if heap.is_scratch() {
        if let Some(value) = look_ahead::call_on_partial(heap, builtin, given)? {
            return Ok(Some(value));
        }
        if given.has_unknown() {
            return Err(Fault::Unknown);
        }
    }
    heap.step(1)?;
    match given.pass_to(heap, builtin, function) {
        Err(Fault::Needs(Need::Python | Need::Items(_)))
            if matches!(builtin.body, Body::Both(..)) =>
        {
            Ok(None)
        }
        result => result.map(Some),
    }
}

pub(super) fn check_method(heap: &mut Heap, receiver: Value, name: Value) -> Fallible<()> {
    let methods = library::methods(heap.str(name)?);
    if receiver.is_unknown()
        || methods.and_then(|methods| methods.of(heap.class_of(receiver))).is_some()
    {
        return Ok(());
    }
    callable_attribute(heap, receiver, name).map(drop)
}

/// What `receiver.name(...)` calls where the receiver's class has no such method.
fn callable_attribute(heap: &mut Heap, receiver: Value, name: Value) -> Fallible<Value> {
    match receiver {
        Value::List(_) => Err(access::no_attribute(heap, receiver, name)),
        _ => access::attribute(heap, receiver, name, false),
    }
}

impl<'p> Machine<'p> {
    /// A call whose callee is a value.
    #[inline]
    pub(super) fn call(&mut self, to: Register, site: &CallSite) -> Fallible<()> {
        let frame = self.frames.last().ok_or_else(no_frame)?;
        let mut given = Given::at(&mut self.heap, frame, site)?;
        let callee = match site.callee {
            Callee::Value(callee) => frame.get(callee),
            Callee::Builtin(builtin) => Value::Builtin(builtin),
            Callee::Method { name, .. } if !given.positional.is_empty() => {
                callable_attribute(&mut self.heap, given.positional.remove(0), frame.get(name))?
            }
            Callee::Method { .. } => return Err(Fault::internal("a method has no receiver")),
        };
        let builtin = match callee {
            Value::Function(id) => match *self.heap.contents(id) {
                Object::Method { receiver, method } => {
                    given.positional.insert(0, receiver);
                    method
                }
                _ => return self.call_closure(id, &given, Resume::Store(to)),
            },
            Value::Builtin(builtin) => builtin,
            Value::Class(class) => match library::constructor(class) {
                Some(constructor) => constructor,
                None if given.has_unknown() => return Err(Fault::Unknown),
                None if class.is_subclass_of(&class::BASE_EXCEPTION)
                    && given.keywords.is_empty() =>
                {
                    let exception = ops::new_exception(&mut self.heap, class, &given.positional)?;
                    self.frame()?.finish(to, exception);
                    return Ok(());
                }
                None => {
                    return Err(Fault::unsupported(format!(
                        "{} cannot be called this way",
                        class.name
                    )));
                }
            },
            Value::Unknown(_) => return Err(Fault::Unknown),
            other => {
                raise!(TYPE_ERROR, "'{}' object is not callable", self.heap.class_of(other).name)
            }
        };
        match call_native(&mut self.heap, builtin, &given)? {
            Some(value) => self.frame()?.finish(to, value),
            None => self.call_python(builtin, &given, Resume::Store(to))?,
        }
        Ok(())
    }

    pub(super) fn call_python_at(
        &mut self,
        to: Register,
        site: &CallSite,
        builtin: &'static Builtin,
    ) -> Fallible<()> {
        let given = Given::at(&mut self.heap, self.frames.last().ok_or_else(no_frame)?, site)?;
        self.call_python(builtin, &given, Resume::Store(to))
    }

    #[inline]
    pub(super) fn call_closure(&mut self, id: Id, given: &Given, resume: Resume) -> Fallible<()> {
        let not_a_closure = || Fault::internal("a function is something else");
        let Object::Closure(closure) = self.heap.contents(id) else { return Err(not_a_closure()) };
        let number = closure.code;
        let code = self.loaded(number)?.code;
        let mut registers = self.new_registers(number)?;
        let Object::Closure(closure) = self.heap.contents(id) else { return Err(not_a_closure()) };
        let (cells, defaults) =
            closure.values.split_at_checked(code.captures).ok_or_else(not_a_closure)?;
        for (register, cell) in registers.iter_mut().skip(code.parameters.len()).zip(cells) {
            *register = *cell;
        }
        if code.has_plain_parameters
            && given.keywords.is_empty()
            && given.positional.len() == code.parameters.len()
        {
            for (register, argument) in registers.iter_mut().zip(&given.positional) {
                *register = *argument;
            }
        } else {
            let defaults = SmallVec::<[Value; 4]>::from_slice(defaults);
            given.bind(&mut self.heap, code, &defaults, &mut registers)?;
        }
        self.enter(number, registers, resume)
    }
}
