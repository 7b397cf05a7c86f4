//! Brings the fields that a loop is about to read into the processor's cache.

use crate::ir::{Form, Node, Slot};
use crate::value::{LONG_LIST, List, ROWS_AT_ONCE, Text};

pub(super) struct ReadAhead<'p> {
    body: &'p Node,
    item: Slot,
    fields: Option<Vec<&'p Text>>,
}

impl<'p> ReadAhead<'p> {
    pub(super) fn new(body: &'p Node, level: u8) -> Self {
        Self { body, item: Slot::item(level), fields: None }
    }

    /// `next` is the index of the item that is about to start.
    #[inline]
    pub(super) fn reach(&mut self, list: &List, next: usize) {
        if next.is_multiple_of(ROWS_AT_ONCE) && list.len() >= LONG_LIST {
            self.read(list, next);
        }
    }

    fn read(&mut self, list: &List, next: usize) {
        let fields = self.fields.get_or_insert_with(|| {
            let mut fields = Vec::new();
            find_fields(self.body, self.item, &mut fields);
            fields
        });
        for name in fields {
            list.touch(next..list.len().min(next + ROWS_AT_ONCE), name);
        }
    }
}

fn find_fields<'p>(node: &'p Node, item: Slot, fields: &mut Vec<&'p Text>) {
    const MAX_FIELDS: usize = 8;
    let is_of_item =
        matches!(node.children.first(), Some(Node { form: Form::Var(slot), .. }) if *slot == item);
    for name in node.fields_read().filter(|_| is_of_item).into_iter().flatten() {
        if fields.len() < MAX_FIELDS && !fields.contains(&name) {
            fields.push(name);
        }
    }
    node.children.iter().for_each(|child| find_fields(child, item, fields));
}
