//! Matching a call's arguments to the parameters of a builtin or of a function.

use smallvec::SmallVec;

use super::frames::Frame;
use crate::compile::{CallSite, Code, Parameter};
use crate::ir::ParameterKind;
use crate::value::{
    Arguments, Builtin, DictKind, Fallible, Heap, Knowledge, NativeFunction, Value, raise,
};
use crate::wording::{clip, counted, listing};

const MAX_NAMED_KEYWORDS: usize = 16;

/// A call's arguments as it gives them.
#[derive(Default)]
pub(super) struct Given {
    pub(super) positional: SmallVec<[Value; 4]>,
    pub(super) keywords: Vec<(Value, Value)>,
}

impl Given {
    #[inline]
    pub(super) fn at(heap: &mut Heap, frame: &Frame<'_>, site: &CallSite) -> Fallible<Self> {
        let mut given = Self::default();
        for value in frame.values(site.positional) {
            given.positional.push(value);
        }
        for [name, value] in frame.code.operands(site.keywords).as_chunks().0 {
            given.keywords.push((frame.get(*name), frame.get(*value)));
        }
        if let Some(list) =
            site.spread.map(|list| frame.known(list)).transpose()?.and_then(Value::id)
        {
            heap.require(list, Knowledge::Partial)?;
            given.positional.extend_from_slice(heap.partial_list(list)?);
        }
        if let Some(dict) = site.spread_keywords
            && let Some(dict) = frame.known(dict)?.id()
        {
            given.keywords.extend(heap.partial_dict_entries(dict)?);
        }
        Ok(given)
    }

    pub(super) fn has_unknown(&self) -> bool {
        self.positional.iter().any(|value| value.is_unknown())
            || self.keywords.iter().any(|(_, value)| value.is_unknown())
    }

    #[inline]
    pub(super) fn pass_to(
        &self,
        heap: &mut Heap,
        builtin: &Builtin,
        function: NativeFunction,
    ) -> Fallible<Value> {
        let count = self.positional.len();
        let (named, rest) = self.positional.split_at(count.min(builtin.positional));
        if !rest.is_empty() && !builtin.takes_rest {
            let most = counted(builtin.positional, "positional argument");
            raise!(TYPE_ERROR, "{}() takes at most {most} ({count} given)", builtin.name);
        }
        if self.keywords.is_empty() && count >= builtin.required {
            return function(heap, Arguments { named, rest, keywords: &[] });
        }
        let mut named = SmallVec::<[Value; 8]>::from_slice(named);
        named.resize(builtin.named_parameters().count(), Value::Unbound);
        let keywords = self.place_keywords(heap, builtin, &mut named)?;
        function(heap, Arguments { named: &named, rest, keywords: &keywords })
    }

    /// Gives the keywords that no parameter is named for.
    fn place_keywords(
        &self,
        heap: &Heap,
        builtin: &Builtin,
        named: &mut [Value],
    ) -> Fallible<Vec<(Value, Value)>> {
        let mut others = Vec::new();
        for &(key, value) in &self.keywords {
            let name = heap.str(key)?;
            match builtin.position_of(name).and_then(|position| named.get_mut(position)) {
                Some(place @ Value::Unbound) => *place = value,
                _ if builtin.takes_any_keyword() => others.push((key, value)),
                Some(_) => raise!(
                    TYPE_ERROR,
                    "{}() got multiple values for argument '{name}'",
                    builtin.name
                ),
                None => return Err(unexpected_keyword(builtin.name, name)),
            }
        }
        for ((name, is_required), value) in builtin.named_parameters().zip(named) {
            if is_required && matches!(value, Value::Unbound) {
                raise!(TYPE_ERROR, "{}() is missing the argument '{name}'", builtin.name);
            }
        }
        Ok(others)
    }

    /// The same arguments under the names that the builtin's Python body knows.
    pub(super) fn without_aliases(&self, heap: &mut Heap, builtin: &Builtin) -> Fallible<Self> {
        let mut keywords = self.keywords.clone();
        for (key, _) in &mut keywords {
            if let Some(parameter) = builtin.aliased_by(heap.str(*key)?) {
                *key = heap.new_str(parameter)?;
            }
        }
        Ok(Self { positional: self.positional.clone(), keywords })
    }

    /// Fills the first registers of a new frame of `code`.
    pub(super) fn bind(
        &self,
        heap: &mut Heap,
        code: &Code,
        defaults: &[Value],
        registers: &mut [Value],
    ) -> Fallible<()> {
        let mut positional = self.positional.iter().copied();
        let mut others = None;
        for (parameter, register) in code.parameters.iter().zip(&mut *registers) {
            *register = match parameter.kind {
                ParameterKind::PositionalOnly | ParameterKind::Ordinary => {
                    positional.next().unwrap_or(Value::Unbound)
                }
                ParameterKind::Rest => heap.new_tuple(positional.by_ref().collect())?,
                ParameterKind::KeywordOnly => Value::Unbound,
                ParameterKind::Keywords => {
                    Value::Dict(*others.insert(heap.new_dict(DictKind::Plain, 0)?))
                }
            };
        }
        if positional.len() > 0 {
            let count = self.positional.len();
            let most = counted(count - positional.len(), "positional argument");
            raise!(TYPE_ERROR, "{}() takes {most} but {count} were given", code.name);
        }
        for &(key, value) in &self.keywords {
            heap.step(1 + code.parameters.len() / 8)?;
            let name = heap.str(key)?;
            let position =
                code.parameters.iter().position(|parameter| takes_keyword(parameter, name));
            let is_repeated =
                match (position.and_then(|position| registers.get_mut(position)), others) {
                    (Some(register), _) => {
                        !matches!(std::mem::replace(register, value), Value::Unbound)
                    }
                    (None, Some(others)) => !heap.dict_set(others, key, value)?,
                    (None, None) => return Err(unexpected_keyword(&code.name, name)),
                };
            if is_repeated {
                raise!(
                    TYPE_ERROR,
                    "{}() got multiple values for argument '{}'",
                    code.name,
                    heap.str(key)?
                );
            }
        }
        let mut missing = Vec::new();
        for (parameter, register) in code.parameters.iter().zip(registers) {
            if matches!(register, Value::Unbound) {
                match parameter.default.and_then(|position| defaults.get(position)) {
                    Some(default) => *register = *default,
                    None => missing.push(&parameter.name),
                }
            }
        }
        if !missing.is_empty() {
            let missing = listing(missing);
            let others = self.other_keywords(heap, code)?;
            raise!(TYPE_ERROR, "{}() is missing required arguments: {missing}{others}", code.name);
        }
        Ok(())
    }

    /// Names the keywords that went to `**fields`, since one may be a slip for a missing argument.
    fn other_keywords(&self, heap: &Heap, code: &Code) -> Fallible<String> {
        let mut others = Vec::new();
        for (key, _) in self.keywords.iter().take(MAX_NAMED_KEYWORDS) {
            let name = heap.str(*key)?;
            if !code.parameters.iter().any(|parameter| takes_keyword(parameter, name)) {
                others.push(format!("`{}`", clip(name, 60)));
            }
        }
        if others.is_empty() {
            return Ok(String::new());
        }
        Ok(format!("; it was given {}", listing(others)))
    }
}

fn takes_keyword(parameter: &Parameter, name: &str) -> bool {
    matches!(parameter.kind, ParameterKind::Ordinary | ParameterKind::KeywordOnly)
        && parameter.name == name
}

fn unexpected_keyword(function: &str, name: &str) -> crate::value::Fault {
    let message = format!("{function}() got an unexpected keyword argument '{}'", clip(name, 60));
    crate::value::Fault::new(&crate::value::class::TYPE_ERROR, message)
}
