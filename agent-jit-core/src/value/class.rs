//! Python's types. Programs cannot define any, so each is a static.

use super::{DictKind, Heap, Part, Value};

/// Two classes are the same if they have the same address.
#[derive(Debug)]
pub(crate) struct Class {
    /// Its `__name__`.
    pub(crate) name: &'static str,
    base: Option<&'static Class>,
    /// An exception's other base, from which it takes no methods.
    second_base: Option<&'static Class>,
}

impl Class {
    pub(crate) const fn new(name: &'static str) -> Self {
        Self { name, base: None, second_base: None }
    }

    pub(crate) const fn extends(self, base: &'static Self) -> Self {
        Self { base: Some(base), ..self }
    }

    pub(crate) const fn also_extends(self, base: &'static Self) -> Self {
        Self { second_base: Some(base), ..self }
    }

    pub(crate) fn base(&self) -> Option<&'static Self> {
        self.base
    }

    /// Whether it is `other` or extends it.
    pub(crate) fn is_subclass_of(&self, other: &Self) -> bool {
        self == other
            || *other == OBJECT
            || self.base.is_some_and(|base| base.is_subclass_of(other))
            || self.second_base.is_some_and(|base| base.is_subclass_of(other))
    }
}

impl PartialEq for Class {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

impl Heap {
    /// What `type()` gives.
    #[inline]
    pub(crate) fn class_of(&self, value: Value) -> &'static Class {
        match value {
            Value::None => &NONE_TYPE,
            Value::Bool(_) => &BOOL,
            Value::Int(_) | Value::Big(_) => &INT,
            Value::Float(_) => &FLOAT,
            Value::Str(_) => &STR,
            Value::Bytes(_) => &BYTES,
            Value::List(_) => &LIST,
            Value::Tuple(_) => &TUPLE,
            Value::Deque(_) => &DEQUE,
            Value::Dict(id) => match self.dict_kind(id) {
                DictKind::Plain => &DICT,
                DictKind::Ordered => &ORDERED_DICT,
                DictKind::Counter => &COUNTER,
                DictKind::Default(_) => &DEFAULT_DICT,
            },
            Value::Set(_) => &SET,
            Value::FrozenSet(_) => &FROZEN_SET,
            Value::View(Part::Keys, _) => &DICT_KEYS,
            Value::View(Part::Values, _) => &DICT_VALUES,
            Value::View(Part::Items, _) => &DICT_ITEMS,
            Value::Range(_) => &RANGE,
            Value::Iterator(_) => &ITERATOR,
            Value::Function(_) | Value::Builtin(_) => &FUNCTION,
            Value::Class(_) => &TYPE,
            Value::Exception(id) | Value::Native(id) => self.contents(id).class(),
            Value::Cell(_) | Value::Unbound | Value::Unknown(_) | Value::Gap => &OBJECT,
        }
    }
}

pub(crate) static NONE_TYPE: Class = Class::new("NoneType");
pub(crate) static INT: Class = Class::new("int");
pub(crate) static BOOL: Class = Class::new("bool").extends(&INT);
pub(crate) static FLOAT: Class = Class::new("float");
pub(crate) static STR: Class = Class::new("str");
pub(crate) static BYTES: Class = Class::new("bytes");
pub(crate) static LIST: Class = Class::new("list");
pub(crate) static TUPLE: Class = Class::new("tuple");
pub(crate) static DEQUE: Class = Class::new("deque");
pub(crate) static DICT: Class = Class::new("dict");
pub(crate) static ORDERED_DICT: Class = Class::new("OrderedDict").extends(&DICT);
pub(crate) static COUNTER: Class = Class::new("Counter").extends(&DICT);
pub(crate) static DEFAULT_DICT: Class = Class::new("defaultdict").extends(&DICT);
pub(crate) static SET: Class = Class::new("set");
pub(crate) static FROZEN_SET: Class = Class::new("frozenset");
pub(crate) static DICT_KEYS: Class = Class::new("dict_keys");
pub(crate) static DICT_VALUES: Class = Class::new("dict_values");
pub(crate) static DICT_ITEMS: Class = Class::new("dict_items");
pub(crate) static RANGE: Class = Class::new("range");
pub(crate) static ITERATOR: Class = Class::new("iterator");
pub(crate) static FUNCTION: Class = Class::new("function");
pub(crate) static TYPE: Class = Class::new("type");
pub(crate) static OBJECT: Class = Class::new("object");

pub(crate) static BASE_EXCEPTION: Class = Class::new("BaseException");
pub(crate) static EXCEPTION: Class = Class::new("Exception").extends(&BASE_EXCEPTION);
pub(crate) static KEYBOARD_INTERRUPT: Class =
    Class::new("KeyboardInterrupt").extends(&BASE_EXCEPTION);
pub(crate) static SYSTEM_EXIT: Class = Class::new("SystemExit").extends(&BASE_EXCEPTION);
pub(crate) static ARITHMETIC_ERROR: Class = Class::new("ArithmeticError").extends(&EXCEPTION);
pub(crate) static OVERFLOW_ERROR: Class = Class::new("OverflowError").extends(&ARITHMETIC_ERROR);
pub(crate) static ZERO_DIVISION_ERROR: Class =
    Class::new("ZeroDivisionError").extends(&ARITHMETIC_ERROR);
pub(crate) static ASSERTION_ERROR: Class = Class::new("AssertionError").extends(&EXCEPTION);
pub(crate) static ATTRIBUTE_ERROR: Class = Class::new("AttributeError").extends(&EXCEPTION);
pub(crate) static EOF_ERROR: Class = Class::new("EOFError").extends(&EXCEPTION);
pub(crate) static IMPORT_ERROR: Class = Class::new("ImportError").extends(&EXCEPTION);
pub(crate) static MODULE_NOT_FOUND_ERROR: Class =
    Class::new("ModuleNotFoundError").extends(&IMPORT_ERROR);
pub(crate) static LOOKUP_ERROR: Class = Class::new("LookupError").extends(&EXCEPTION);
pub(crate) static INDEX_ERROR: Class = Class::new("IndexError").extends(&LOOKUP_ERROR);
pub(crate) static KEY_ERROR: Class = Class::new("KeyError").extends(&LOOKUP_ERROR);
pub(crate) static MEMORY_ERROR: Class = Class::new("MemoryError").extends(&EXCEPTION);
pub(crate) static NAME_ERROR: Class = Class::new("NameError").extends(&EXCEPTION);
pub(crate) static UNBOUND_LOCAL_ERROR: Class = Class::new("UnboundLocalError").extends(&NAME_ERROR);
pub(crate) static OS_ERROR: Class = Class::new("OSError").extends(&EXCEPTION);
pub(crate) static CONNECTION_ERROR: Class = Class::new("ConnectionError").extends(&OS_ERROR);
pub(crate) static FILE_EXISTS_ERROR: Class = Class::new("FileExistsError").extends(&OS_ERROR);
pub(crate) static FILE_NOT_FOUND_ERROR: Class = Class::new("FileNotFoundError").extends(&OS_ERROR);
pub(crate) static IS_A_DIRECTORY_ERROR: Class = Class::new("IsADirectoryError").extends(&OS_ERROR);
pub(crate) static NOT_A_DIRECTORY_ERROR: Class =
    Class::new("NotADirectoryError").extends(&OS_ERROR);
pub(crate) static PERMISSION_ERROR: Class = Class::new("PermissionError").extends(&OS_ERROR);
pub(crate) static TIMEOUT_ERROR: Class = Class::new("TimeoutError").extends(&OS_ERROR);
pub(crate) static RUNTIME_ERROR: Class = Class::new("RuntimeError").extends(&EXCEPTION);
pub(crate) static NOT_IMPLEMENTED_ERROR: Class =
    Class::new("NotImplementedError").extends(&RUNTIME_ERROR);
pub(crate) static RECURSION_ERROR: Class = Class::new("RecursionError").extends(&RUNTIME_ERROR);
pub(crate) static STOP_ITERATION: Class = Class::new("StopIteration").extends(&EXCEPTION);
pub(crate) static SYNTAX_ERROR: Class = Class::new("SyntaxError").extends(&EXCEPTION);
pub(crate) static TYPE_ERROR: Class = Class::new("TypeError").extends(&EXCEPTION);
pub(crate) static VALUE_ERROR: Class = Class::new("ValueError").extends(&EXCEPTION);
pub(crate) static UNICODE_ERROR: Class = Class::new("UnicodeError").extends(&VALUE_ERROR);
pub(crate) static UNICODE_DECODE_ERROR: Class =
    Class::new("UnicodeDecodeError").extends(&UNICODE_ERROR);
pub(crate) static UNICODE_ENCODE_ERROR: Class =
    Class::new("UnicodeEncodeError").extends(&UNICODE_ERROR);

/// The exceptions that need no import.
pub(crate) static EXCEPTIONS: &[&Class] = &[
    &BASE_EXCEPTION,
    &EXCEPTION,
    &KEYBOARD_INTERRUPT,
    &SYSTEM_EXIT,
    &ARITHMETIC_ERROR,
    &OVERFLOW_ERROR,
    &ZERO_DIVISION_ERROR,
    &ASSERTION_ERROR,
    &ATTRIBUTE_ERROR,
    &EOF_ERROR,
    &IMPORT_ERROR,
    &MODULE_NOT_FOUND_ERROR,
    &LOOKUP_ERROR,
    &INDEX_ERROR,
    &KEY_ERROR,
    &MEMORY_ERROR,
    &NAME_ERROR,
    &UNBOUND_LOCAL_ERROR,
    &OS_ERROR,
    &CONNECTION_ERROR,
    &FILE_EXISTS_ERROR,
    &FILE_NOT_FOUND_ERROR,
    &IS_A_DIRECTORY_ERROR,
    &NOT_A_DIRECTORY_ERROR,
    &PERMISSION_ERROR,
    &TIMEOUT_ERROR,
    &RUNTIME_ERROR,
    &NOT_IMPLEMENTED_ERROR,
    &RECURSION_ERROR,
    &STOP_ITERATION,
    &SYNTAX_ERROR,
    &TYPE_ERROR,
    &VALUE_ERROR,
    &UNICODE_ERROR,
    &UNICODE_DECODE_ERROR,
    &UNICODE_ENCODE_ERROR,
];
