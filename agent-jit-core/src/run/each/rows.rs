//! The checks on field names that untyped rows leave until run time.

use crate::error::{Fallible, RunError};
use crate::ir::{Each, Stage};
use crate::ops::key_path;
use crate::run::tasks::Key;
use crate::syntax::Span;
use crate::value::{Text, Value};
use crate::wording::{did_you_mean, variable_and_field};

/// The fields that no row has had so far.
pub(super) struct RowWatch<'p>(Vec<Unseen<'p>>);

struct Unseen<'p> {
    stage: usize,
    field: &'p (Text, Span),
    first_row: Option<(Key, Value)>,
}

impl<'p> RowWatch<'p> {
    pub(super) fn new(each: &'p Each) -> Self {
        let fields =
            each.stages.iter().enumerate().flat_map(|(stage, Stage { expected_fields, .. })| {
                expected_fields.iter().map(move |field| Unseen { stage, field, first_row: None })
            });
        Self(fields.collect())
    }

    #[inline]
    pub(super) fn see(
        &mut self,
        index: usize,
        stage: &Stage,
        key: &Key,
        row: &Value,
    ) -> Fallible<()> {
        if self.0.is_empty() && stage.shadowing_names.is_empty() {
            Ok(())
        } else {
            self.inspect(index, stage, key, row)
        }
    }

    fn inspect(&mut self, index: usize, stage: &Stage, key: &Key, row: &Value) -> Fallible<()> {
        self.0.retain(|unseen| unseen.stage != index || key_path(row, &unseen.field.0).is_none());
        for unseen in self.0.iter_mut().filter(|unseen| {
            unseen.stage == index && unseen.first_row.as_ref().is_none_or(|(first, _)| key < first)
        }) {
            unseen.first_row = Some((key.clone(), row.clone()));
        }
        match stage
            .shadowing_names
            .iter()
            .find(|(name, _)| row.as_object().is_some_and(|row| row.has(name)))
        {
            Some((name, span)) => Err(RunError::data(variable_and_field(name)).at(*span)),
            None => Ok(()),
        }
    }

    /// For a loop that has read its whole list.
    pub(super) fn require_expected_fields(&self) -> Fallible<()> {
        let Some(((name, span), (_, row))) =
            self.0.iter().find_map(|unseen| Some((unseen.field, unseen.first_row.as_ref()?)))
        else {
            return Ok(());
        };
        let guess = did_you_mean(
            name,
            row.as_object()
                .into_iter()
                .flat_map(|row| row.fields().take(200).map(|(name, _)| name)),
        );
        Err(RunError::data(format!(
            "no row has the field `{}`; the first is {}{guess}",
            &**name,
            row.shape()
        ))
        .at(*span))
    }
}
