//! Functions and methods that the language provides, and the arguments that they get.

use std::fmt;

use super::{Fallible, Heap, Value};

pub(crate) type NativeFunction = fn(&mut Heap, Arguments<'_>) -> Fallible<Value>;

/// A function, a constructor or a method. A method's first parameter is its receiver.
pub(crate) struct Builtin {
    /// Without its module or class.
    pub(crate) name: &'static str,
    /// `"x"` is required and `"x?"` optional. Those after `"*"` or `"*rest"` are given only by
    /// keyword, and a last `"**fields"` takes any other keywords.
    pub(crate) parameters: &'static [&'static str],
    /// Another keyword that a call may use, and the parameter that it stands for.
    alias: Option<(&'static str, &'static str)>,
    pub(crate) body: Body,
    pub(crate) behavior: Behavior,
    pub(crate) role: Option<Role>,
    /// With this many positional arguments or more, and no keyword, none is missing.
    pub(crate) required: usize,
    /// How many named parameters can be given by position.
    pub(crate) positional: usize,
    pub(crate) takes_rest: bool,
}

/// A Rust function cannot call the program's functions or run its generators, because either may
/// have to wait for a tool. A builtin that needs to is written in Python, as one `def` that takes
/// the same arguments.
#[derive(Clone, Copy)]
pub(crate) enum Body {
    Native(NativeFunction),
    Python(&'static str),
    /// The Python runs in place of the Rust when that fails with [`Need::Python`](super::Need) or
    /// [`Need::Items`](super::Need).
    Both(NativeFunction, &'static str),
}

/// What a call may do besides giving a value, using up iterators and calling its arguments.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Behavior {
    Pure,
    /// It may change its first argument, as `list.sort` and `heapq.heappush` do.
    ChangesFirst,
    Sleeps,
}

/// Marks the builtins that can do their work on a list or dict that is only partly known.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    Append,
    /// `set.add`
    Add,
    Extend,
    Pop,
    PopLeft,
    Get,
    SetDefault,
    Length,
    ToList,
    /// It gives the list that a row builtin works on.
    Rows,
}

impl Builtin {
    pub(crate) const fn native(
        name: &'static str,
        parameters: &'static [&'static str],
        function: NativeFunction,
    ) -> Self {
        Self::new(name, parameters, Body::Native(function))
    }

    pub(crate) const fn python(
        name: &'static str,
        parameters: &'static [&'static str],
        source: &'static str,
    ) -> Self {
        Self::new(name, parameters, Body::Python(source))
    }

    /// Adds Python to a native builtin: see [`Body::Both`].
    pub(crate) const fn or_python(self, source: &'static str) -> Self {
        match self.body {
            Body::Native(function) => Self { body: Body::Both(function, source), ..self },
            _ => self,
        }
    }

    pub(crate) const fn changes_first(self) -> Self {
        Self { behavior: Behavior::ChangesFirst, ..self }
    }

    pub(crate) const fn sleeps(self) -> Self {
        Self { behavior: Behavior::Sleeps, ..self }
    }

    pub(crate) const fn role(self, role: Role) -> Self {
        Self { role: Some(role), ..self }
    }

    /// Lets a call write `keyword=` for a parameter that Python names otherwise.
    pub(crate) const fn alias(self, keyword: &'static str, parameter: &'static str) -> Self {
        Self { alias: Some((keyword, parameter)), ..self }
    }

    const fn new(name: &'static str, parameters: &'static [&'static str], body: Body) -> Self {
        let mut builtin = Self {
            name,
            parameters,
            alias: None,
            body,
            behavior: Behavior::Pure,
            role: None,
            required: 0,
            positional: 0,
            takes_rest: false,
        };
        let mut is_keyword_only = false;
        let mut left = parameters;
        while let [parameter, rest @ ..] = left {
            match parameter.as_bytes() {
                [b'*', b'*', ..] => {}
                [b'*', name @ ..] => {
                    is_keyword_only = true;
                    builtin.takes_rest = !name.is_empty();
                }
                [.., b'?'] if is_keyword_only => {}
                [.., b'?'] => builtin.positional += 1,
                _ if is_keyword_only => builtin.required = usize::MAX,
                _ => {
                    builtin.positional += 1;
                    builtin.required += 1;
                }
            }
            left = rest;
        }
        builtin
    }

    /// The parameters that have a place in [`Arguments`], each with whether it is required.
    pub(crate) fn named_parameters(&self) -> impl Iterator<Item = (&'static str, bool)> {
        self.parameters.iter().filter(|name| !name.starts_with('*')).map(|name| {
            match name.strip_suffix('?') {
                Some(name) => (name, false),
                None => (*name, true),
            }
        })
    }

    /// The parameter that this keyword is an alias of, if it is one.
    pub(crate) fn aliased_by(&self, keyword: &str) -> Option<&'static str> {
        let (alias, parameter) = self.alias?;
        (alias == keyword).then_some(parameter)
    }

    /// The place in [`Arguments`] that this keyword fills.
    pub(crate) fn position_of(&self, keyword: &str) -> Option<usize> {
        let wanted = self.aliased_by(keyword).unwrap_or(keyword);
        self.named_parameters().position(|(name, _)| name == wanted)
    }

    pub(crate) fn takes_any_keyword(&self) -> bool {
        self.parameters.last().is_some_and(|name| name.starts_with("**"))
    }
}

impl PartialEq for Builtin {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

impl fmt::Debug for Builtin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Builtin({})", self.name)
    }
}

/// A call's arguments, already matched to the parameters.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Arguments<'a> {
    /// One for each parameter without a star, in order. One that was left out is
    /// [`Value::Unbound`] or past the end.
    pub(crate) named: &'a [Value],
    /// What `*rest` took.
    pub(crate) rest: &'a [Value],
    /// What `**fields` took, each name being a string.
    pub(crate) keywords: &'a [(Value, Value)],
}

impl<'a> Arguments<'a> {
    /// For one builtin to call another's function.
    pub(crate) fn of(named: &'a [Value]) -> Self {
        Self { named, ..Self::default() }
    }

    /// The argument, or `None` if it was left out.
    #[inline]
    pub(crate) fn get(&self, position: usize) -> Value {
        self.given(position).unwrap_or_default()
    }

    /// The argument if it was given, even as `None`.
    #[inline]
    pub(crate) fn given(&self, position: usize) -> Option<Value> {
        self.named.get(position).copied().filter(|value| !matches!(value, Value::Unbound))
    }

    /// The argument if it was given and is not `None`.
    #[inline]
    pub(crate) fn optional(&self, position: usize) -> Option<Value> {
        self.given(position).filter(|value| !value.is_none())
    }
}
