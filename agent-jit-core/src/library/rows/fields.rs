//! The list that a row builtin is given, and the fields that it names.

use crate::value::{Arguments, Builtin, Fallible, Fault, Heap, Value, class, raise};
use crate::wording::{did_you_mean, listing};

/// The items of `source` as a list. Some row must have each of `fields`.
pub(crate) static ROWS: Builtin = Builtin::native("_rows", &["source", "builtin", "*fields"], rows)
    .role(crate::value::Role::Rows);

/// The row's field with exactly this name, or else the end of the dotted path, or else `None`.
/// With no path it is the row, as for `key=None`.
pub(crate) static FIELD: Builtin =
    Builtin::native("_field", &["row", "path"], |heap, arguments| {
        let Some(path) = arguments.optional(1) else { return Ok(arguments.get(0)) };
        Ok(FieldPath::new(heap, path)?.find(heap, arguments.get(0))?.unwrap_or_default())
    });

/// A field's name, which may be a dotted path.
pub(super) struct FieldPath {
    name: Value,
    /// Empty if the name has no dot.
    steps: Vec<Value>,
}

impl FieldPath {
    pub(super) fn new(heap: &mut Heap, name: Value) -> Fallible<Self> {
        let mut steps = Vec::new();
        if heap.str(name)?.contains('.') {
            let text = heap.text(name)?;
            steps = text.split('.').map(|step| heap.new_str(step)).collect::<Fallible<_>>()?;
        }
        Ok(Self { name, steps })
    }

    /// Nothing if the row lacks it. A path that meets `None` ends there.
    pub(super) fn find(&self, heap: &mut Heap, row: Value) -> Fallible<Option<Value>> {
        heap.step(1 + self.steps.len())?;
        let exact = field(heap, row, self.name)?;
        if exact.is_some() || self.steps.is_empty() || row.is_none() {
            return Ok(exact);
        }
        let mut holder = row;
        for step in &self.steps {
            match field(heap, holder, *step)? {
                Some(Value::None) => return Ok(Some(Value::None)),
                Some(value) => holder = value,
                None => return Ok(None),
            }
        }
        Ok(Some(holder))
    }

    /// Fails if there are rows and none has the field.
    pub(super) fn require_in(&self, heap: &mut Heap, rows: crate::value::Id) -> Fallible<()> {
        let mut index = 0;
        while let Some(&row) = heap.partial_list(rows)?.get(index) {
            // A row that is not known yet may have it, and reading an attribute has its own error.
            let is_exempt = row.is_unknown() || matches!(row, Value::Tuple(_) | Value::Native(_));
            if is_exempt || self.find(heap, row)?.is_some() {
                return Ok(());
            }
            index += 1;
        }
        match heap.partial_list(rows)?.first() {
            Some(&first) => Err(self.absence(heap, first)?),
            None => Ok(()),
        }
    }

    #[cold]
    fn absence(&self, heap: &mut Heap, first_row: Value) -> Fallible<Fault> {
        let entries =
            if let Value::Dict(id) = first_row { heap.dict_entries(id)? } else { Vec::new() };
        let names: Vec<_> =
            entries.iter().filter_map(|(key, _)| heap.str(*key).ok()).take(200).collect();
        let name = heap.str(self.name)?;
        let first = match first_row {
            Value::Dict(_) => format!("has {}{}", listing(&names), did_you_mean(name, &names)),
            other => format!("is {}", heap.describe(other)),
        };
        let message = format!("no row has the field `{name}`; the first {first}");
        Ok(Fault::new(&class::LOOKUP_ERROR, message))
    }
}

fn field(heap: &mut Heap, row: Value, name: Value) -> Fallible<Option<Value>> {
    match row {
        Value::Dict(id) => heap.dict_get(id, name),
        Value::Unknown(_) | Value::Gap => Err(Fault::Unknown),
        _ => Ok(None),
    }
}

fn rows(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    let source = arguments.get(0);
    let list = match source {
        Value::List(_) => source,
        _ => as_list(heap, source, arguments.get(1))?,
    };
    if let Value::List(id) = list {
        for name in arguments.rest {
            FieldPath::new(heap, *name)?.require_in(heap, id)?;
        }
    }
    Ok(list)
}

fn as_list(heap: &mut Heap, source: Value, builtin: Value) -> Fallible<Value> {
    let builtin = heap.str(builtin)?;
    let advice = match source {
        Value::Dict(_) if matches!(builtin, "sort" | "unique") => None,
        Value::Dict(_) => Some("; pass the list inside it, or its .values() or .items()"),
        Value::Str(_) => Some("; write json.loads(text) or text.splitlines()"),
        Value::None | Value::Bool(_) | Value::Int(_) | Value::Float(_) => Some(""),
        _ => None,
    };
    if let Some(advice) = advice {
        raise!(TYPE_ERROR, "{builtin} needs a list, not {}{advice}", heap.describe(source));
    }
    let items = heap.items(source)?;
    heap.new_list(items)
}
