//! Types as the model reads them: `list<{id: str, n?: num | null}>`.

use std::fmt;
use std::sync::Arc;

use indexmap::IndexSet;

use super::{Definition, ObjectType, Rest, Type};
use crate::wording::{preview, quoted_unless_identifier};

/// Writes types into one text, collecting the definitions and notes that they refer to.
pub(crate) struct Signature {
    text: String,
    /// Past this many bytes, whatever is left of each type is written as `…`.
    budget: usize,
    definitions: Vec<Arc<Definition>>,
    path: Vec<String>,
    notes: IndexSet<String>,
}

impl Signature {
    pub(crate) fn new(budget: usize) -> Self {
        Self {
            text: String::new(),
            budget,
            definitions: Vec::new(),
            path: Vec::new(),
            notes: IndexSet::new(),
        }
    }

    pub(crate) fn push(&mut self, text: &str) {
        self.text.push_str(text);
    }

    /// Writes a tool's result. Notes on its fields are marked as such.
    pub(crate) fn result(&mut self, ty: &Type) {
        self.path.push("->".to_owned());
        self.write(ty);
        self.path.pop();
    }

    /// Writes an object's fields without braces, as a parameter list has them.
    pub(crate) fn fields(&mut self, object: &ObjectType) {
        let possible = object
            .fields
            .iter()
            .filter(|(_, field)| !(field.optional && matches!(field.ty, Type::Never)));
        let written = self.separated(possible, ", ", |this, (name, field)| {
            let name = quoted_unless_identifier(name);
            this.push(&name);
            this.push(if field.optional { "?: " } else { ": " });
            this.path.push(name.into_owned());
            if let Some(note) = &field.note {
                this.notes
                    .insert(format!("{}: {note}", this.path.join(".").replacen("->.", "-> ", 1)));
            }
            this.write(&field.ty);
            this.path.pop();
        });
        if let Some(others) =
            object.other_fields().filter(|_| !matches!(object.rest, Rest::Unlisted))
        {
            self.push(if written > 0 { ", ..." } else { "..." });
            if !matches!(others, Type::Any) {
                self.push(": ");
                self.write(&others);
            }
        }
    }

    /// The text, then a line for each recursive definition; and the notes on the fields written.
    pub(crate) fn finish(mut self) -> (String, IndexSet<String>) {
        for index in 0.. {
            let Some(definition) =
                self.definitions.get(index).cloned().filter(|_| self.text.len() <= self.budget)
            else {
                break;
            };
            let name = self.name_of(&definition);
            self.push(&format!("\n  where {name} = "));
            self.path = vec![name];
            self.write(definition.body.get().unwrap_or(&Type::Any));
        }
        (self.text, self.notes)
    }

    /// Two definitions with one name are told apart by a number.
    fn name_of(&mut self, definition: &Arc<Definition>) -> String {
        if !self.definitions.iter().any(|known| Arc::ptr_eq(known, definition)) {
            self.definitions.push(definition.clone());
        }
        let earlier = self.definitions.iter().take_while(|known| !Arc::ptr_eq(known, definition));
        match earlier.filter(|known| known.name == definition.name).count() {
            0 => definition.name.clone(),
            namesakes => format!("{}{}", definition.name, namesakes + 1),
        }
    }

    fn separated<T>(
        &mut self,
        items: impl IntoIterator<Item = T>,
        separator: &str,
        mut write: impl FnMut(&mut Self, T),
    ) -> usize {
        let mut written = 0;
        for item in items {
            self.push(if written > 0 { separator } else { "" });
            written += 1;
            if self.text.len() > self.budget {
                self.push("…");
                break;
            }
            write(self, item);
        }
        written
    }

    fn enclosed(&mut self, open: &str, inside: impl FnOnce(&mut Self), close: &str) {
        self.push(open);
        inside(self);
        self.push(close);
    }

    fn write(&mut self, ty: &Type) {
        match ty {
            Type::Any => self.push("any"),
            Type::Never => self.push("never"),
            Type::Null => self.push("null"),
            Type::Bool => self.push("bool"),
            Type::Int => self.push("int"),
            Type::Num => self.push("num"),
            Type::Str => self.push("str"),
            Type::Literal(value) => self.push(&preview(&value.to_json(), 200)),
            Type::List(item) => self.enclosed("list<", |this| this.write(item), ">"),
            Type::Tuple(items) => {
                self.enclosed("[", |this| _ = this.separated(items.iter(), ", ", Self::write), "]")
            }
            Type::Union(choices) => _ = self.separated(choices.iter(), " | ", Self::write),
            Type::Object(object) => {
                match object.other_fields().filter(|_| object.fields.is_empty()) {
                    Some(value) => self.enclosed("dict<", |this| this.write(&value), ">"),
                    None => self.enclosed("{", |this| this.fields(object), "}"),
                }
            }
            Type::Recursive(name) => {
                let name =
                    name.upgrade().map_or("any".to_owned(), |definition| self.name_of(&definition));
                self.push(&name);
            }
        }
    }
}

impl fmt::Display for Type {
    /// Short enough for a message.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut signature = Signature::new(120);
        signature.write(self);
        f.write_str(&signature.text)
    }
}
