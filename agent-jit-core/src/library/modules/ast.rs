//! `ast.literal_eval`

use crate::diagnostic::Code;
use crate::library::Module;
use crate::operator::Unary;
use crate::syntax::ast::{Element, Entry, Expr, ExprKind, SuffixKind};
use crate::value::{Arguments, Builtin, DictKind, Fallible, Fault, Heap, Value, class, raise};
use crate::{ops, syntax};

/// About what the tokens and the tree take for each byte of text.
const PARSER_BYTES: usize = 64;

pub(super) static MODULE: Module = Module {
    functions: &[Builtin::native("literal_eval", &["node_or_string"], literal_eval)],
    ..Module::named("ast")
};

fn malformed() -> Fault {
    Fault::new(&class::VALUE_ERROR, "malformed node or string: it is not a literal")
}

fn literal_eval(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    let source = match arguments.get(0) {
        Value::Str(id) => heap.str_at(id),
        Value::Unknown(_) => return Err(Fault::Unknown),
        _ => return Err(malformed()),
    };
    heap.step(source.len())?;
    heap.check_room(source.len().saturating_mul(PARSER_BYTES))?;
    if source.trim().is_empty() {
        raise!(SYNTAX_ERROR, "invalid syntax: the text is empty");
    }
    // The brackets let a tuple go without its own.
    let source = format!("({source}\n)");
    match syntax::parse_fragment(&source, 0, 0) {
        Ok(literal) => Literal { heap, source: &source }.value(&literal),
        Err(problem) if problem.code == Code::Limit => Err(Fault::too_deep()),
        Err(problem) => raise!(SYNTAX_ERROR, "{}", problem.message),
    }
}

struct Literal<'l> {
    heap: &'l mut Heap,
    source: &'l str,
}

impl Literal<'_> {
    fn value(&mut self, literal: &Expr) -> Fallible<Value> {
        match &literal.kind {
            // Our parser also takes `true`, `false` and `null`, which Python does not.
            ExprKind::None | ExprKind::Bool(_) if self.is_lower_case(literal) => Err(malformed()),
            ExprKind::None => Ok(Value::None),
            ExprKind::Bool(flag) => Ok(Value::Bool(*flag)),
            ExprKind::Int(integer) => Ok(Value::Int(*integer)),
            ExprKind::Big(integer) => self.heap.new_integer((**integer).clone()),
            ExprKind::Float(float) => Ok(Value::Float(*float)),
            ExprKind::Text(text) => self.heap.new_str(text),
            ExprKind::Bytes(bytes) => self.heap.new_bytes(bytes),
            ExprKind::Unary(sign @ (Unary::Negate | Unary::Plus), number)
                if matches!(
                    number.kind,
                    ExprKind::Int(_) | ExprKind::Big(_) | ExprKind::Float(_)
                ) =>
            {
                let number = self.value(number)?;
                ops::unary(self.heap, *sign, number)
            }
            ExprKind::List(elements) => {
                let items = self.items(elements)?;
                self.heap.new_list(items)
            }
            ExprKind::Tuple(elements) => {
                let items = self.items(elements)?;
                self.heap.new_tuple(items)
            }
            ExprKind::Set(elements) => self.set(elements),
            ExprKind::Dict(entries) => self.dict(entries),
            ExprKind::Postfix(callee, suffixes) => match (&callee.kind, suffixes.as_slice()) {
                (ExprKind::Name(name), [suffix]) if name == "set" => match &suffix.kind {
                    SuffixKind::Call(arguments) if arguments.is_empty() => self.set(&[]),
                    _ => Err(malformed()),
                },
                _ => Err(malformed()),
            },
            _ => Err(malformed()),
        }
    }

    fn is_lower_case(&self, word: &Expr) -> bool {
        let text = self.source.get(word.span.start as usize..).unwrap_or_default();
        text.trim_start_matches(['(', ' ', '\n']).starts_with(char::is_lowercase)
    }

    fn items(&mut self, elements: &[Element]) -> Fallible<Vec<Value>> {
        let mut items = Vec::with_capacity(elements.len());
        for element in elements {
            let Element::One(item) = element else { return Err(malformed()) };
            items.push(self.value(item)?);
        }
        Ok(items)
    }

    fn set(&mut self, elements: &[Element]) -> Fallible<Value> {
        let set = self.heap.new_set()?;
        for item in self.items(elements)? {
            self.heap.set_add(set, item)?;
        }
        Ok(Value::Set(set))
    }

    fn dict(&mut self, entries: &[Entry]) -> Fallible<Value> {
        let dict = self.heap.new_dict(DictKind::Plain, entries.len())?;
        for entry in entries {
            let Entry::Pair(key, value) = entry else { return Err(malformed()) };
            let key = self.value(key)?;
            let value = self.value(value)?;
            self.heap.dict_set(dict, key, value)?;
        }
        Ok(Value::Dict(dict))
    }
}
