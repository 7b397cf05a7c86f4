//! A tool's schemas in the forms that checking and running need, and the cache that keeps them.

mod outline;

use std::sync::{Arc, PoisonError, RwLock};

use agent_jit_adapter::ToolContract;
use foldhash::HashMap;
use jsonschema::error::ValidationErrorKind;
use jsonschema::{Draft, ValidationError, Validator};
use outline::Outline;
use serde_json::Value as Json;

use crate::json::{Size, dismantle, measure, measure_as};
use crate::limits::MAX_VALUE_DEPTH;
use crate::types::{Field, Kinds, ObjectType, Purpose, Rest, SchemaType};
use crate::wording::{clip, preview};

#[derive(Debug)]
pub(crate) struct CompiledTool {
    pub(crate) contract: Arc<ToolContract>,
    /// Every argument that any alternative of the input schema declares.
    pub(crate) parameters: ObjectType,
    pub(crate) result: SchemaType,
    _arguments: SchemaType,
    input: Schema,
    output: Option<Schema>,
}

#[derive(Debug)]
struct Schema {
    outline: Outline,
    validator: Validator,
}

/// JSON from outside that is within the nesting limit.
pub(crate) struct Arrival {
    pub(crate) json: Arc<Json>,
    pub(crate) size: Size,
    is_known_valid: bool,
}

impl Arrival {
    /// Nothing if it nests too deeply.
    pub(crate) fn new(json: Arc<Json>) -> Option<Self> {
        let Some(size) = measure(&json) else {
            dismantle(json);
            return None;
        };
        Some(Self { json, size, is_known_valid: false })
    }
}

impl Schema {
    fn new(which: &str, schema: &Json) -> Result<Self, String> {
        validator(which, schema).map(|validator| Self { outline: Outline::new(schema), validator })
    }

    fn accepts(&self, value: &Json) -> bool {
        measure_as(&self.outline, value).is_some() || self.validator.is_valid(value)
    }

    fn fault(&self, value: &Json) -> String {
        self.validator.validate(value).err().map(|error| explain(&error)).unwrap_or_default()
    }
}

impl CompiledTool {
    fn new(contract: Arc<ToolContract>) -> Result<Self, String> {
        let input = Schema::new("input", &contract.input_schema)?;
        let output = contract
            .output_schema
            .as_ref()
            .map(|schema| Schema::new("output", schema))
            .transpose()?;
        let draft = input.validator.draft();
        let arguments =
            SchemaType::in_draft(&contract.input_schema, draft, Purpose::CheckArguments);
        let result = match (&contract.output_schema, &output) {
            (Some(schema), Some(output)) => {
                SchemaType::in_draft(schema, output.validator.draft(), Purpose::CheckResult)
            }
            _ => SchemaType::default(),
        };
        let parameters = arguments.ty.as_parameters();
        Ok(Self { contract, parameters, result, _arguments: arguments, input, output })
    }

    pub(crate) fn name(&self) -> &str {
        &self.contract.name
    }

    pub(crate) fn is_for(&self, contract: &Arc<ToolContract>) -> bool {
        Arc::ptr_eq(&self.contract, contract) || self.contract == *contract
    }

    /// The parameter with this name, if the tool takes it.
    pub(crate) fn parameter(&self, name: &str) -> Option<Field> {
        self.parameters.fields.get(name).cloned().or_else(|| match &self.parameters.rest {
            Rest::Closed | Rest::Unlisted => None,
            _ => self.parameters.other_fields().map(Field::optional),
        })
    }

    /// Whether a null for this parameter means leaving it out.
    pub(crate) fn omits_null(&self, name: &str) -> bool {
        self.parameter(name)
            .is_some_and(|parameter| parameter.optional && !parameter.ty.may_be(Kinds::NULL))
    }

    pub(crate) fn check_arguments(&self, arguments: &Json) -> Result<(), String> {
        if self.input.accepts(arguments) {
            return Ok(());
        }
        Err(format!("the arguments break the tool's schema: {}", self.input.fault(arguments)))
    }

    /// Takes in a result. Most are found valid on the way, and are not read a second time.
    pub(crate) fn receive(&self, json: Arc<Json>) -> Option<Arrival> {
        match self.output.as_ref().and_then(|output| measure_as(&output.outline, &json)) {
            Some(size) => Some(Arrival { json, size, is_known_valid: true }),
            None => Arrival::new(json),
        }
    }

    pub(crate) fn check_result(&self, result: &Arrival) -> Result<(), String> {
        match &self.output {
            Some(output) if !result.is_known_valid && !output.validator.is_valid(&result.json) => {
                Err(format!(
                    "the tool answered, but its result breaks its own schema: {}",
                    output.fault(&result.json)
                ))
            }
            _ => Ok(()),
        }
    }

    /// The faults in some of a call's arguments, each with the argument that it concerns. If there are
    /// other arguments, only faults that those could not mend are given.
    pub(crate) fn faults(&self, known: &Json, is_complete: bool) -> Vec<(Option<String>, String)> {
        if self.input.accepts(known) {
            return Vec::new();
        }
        let is_certain = |error: &ValidationError<'_>| {
            is_complete || error.evaluation_path().as_str().starts_with("/properties/")
        };
        let argument = |error: &ValidationError<'_>| {
            error.instance_path().as_str().split('/').nth(1).map(str::to_owned)
        };
        self.input
            .validator
            .iter_errors(known)
            .filter(is_certain)
            .take(8)
            .map(|error| (argument(&error), explain(&error)))
            .collect()
    }
}

fn validator(which: &str, schema: &Json) -> Result<Validator, String> {
    if measure(schema).is_none() {
        return Err(format!("its {which} schema nests deeper than {MAX_VALUE_DEPTH}"));
    }
    // `offline` holds even if another crate in the build turns on the library's resolvers.
    let options = || jsonschema::options().offline().should_validate_formats(false);
    options().build(schema).or_else(|error| {
        // Many servers write an older draft without naming it.
        let mut older =
            [Draft::Draft7, Draft::Draft4].into_iter().filter(|_| schema.get("$schema").is_none());
        older
            .find_map(|draft| options().with_draft(draft).build(schema).ok())
            .ok_or_else(|| format!("its {which} schema is not valid: {}", explain(&error)))
    })
}

fn explain(error: &ValidationError<'_>) -> String {
    // "Matches none of the alternatives" helps nobody; the one that got furthest is the one that was meant.
    if let ValidationErrorKind::AnyOf { context } | ValidationErrorKind::OneOfNotValid { context } =
        error.kind()
    {
        let progress = |errors: &&Vec<ValidationError<'_>>| {
            let is_wrong_type = errors.iter().any(|inner| {
                matches!(inner.kind(), ValidationErrorKind::Type { .. })
                    && inner.instance_path() == error.instance_path()
            });
            (is_wrong_type, errors.len())
        };
        if let Some(inner) = context.iter().min_by_key(progress).and_then(|errors| errors.first()) {
            return explain(inner);
        }
    }
    let reason = error.masked_with(preview(error.instance(), 80)).to_string();
    match error.instance_path().as_str().strip_prefix('/') {
        Some(path) => format!("{}: {}", clip(path, 100), clip(&reason, 300)),
        None => clip(&reason, 300).into_owned(),
    }
}

/// Compiled tools by name. An entry is used only for a contract equal to the one it came from.
#[derive(Default)]
pub(crate) struct SchemaCache(RwLock<HashMap<String, Arc<CompiledTool>>>);

impl SchemaCache {
    const CAPACITY: usize = 4096;

    /// The compiled tool, or why its schema cannot be used.
    pub(crate) fn compile(&self, contract: Arc<ToolContract>) -> Result<Arc<CompiledTool>, String> {
        if let Some(known) =
            self.0.read().unwrap_or_else(PoisonError::into_inner).get(&contract.name)
            && known.is_for(&contract)
        {
            return Ok(known.clone());
        }
        let compiled = Arc::new(CompiledTool::new(contract)?);
        let mut entries = self.0.write().unwrap_or_else(PoisonError::into_inner);
        if entries.len() >= Self::CAPACITY {
            entries.clear();
        }
        entries.insert(compiled.name().to_owned(), compiled.clone());
        Ok(compiled)
    }
}
