//! Keyword search over a catalog, ranked by BM25 with a tool's name counting most.

use std::sync::Arc;

use agent_jit_adapter::ToolContract;
use rust_stemmers::{Algorithm, Stemmer};
use serde_json::Value as Json;

const MAX_TERMS: usize = 16;
const NAME_WEIGHT: f64 = 4.0;
const FIELD_WEIGHT: f64 = 0.5;
/// The usual BM25 constants: how soon repeats stop counting, and how much length matters.
const SATURATION: f64 = 1.2;
const LENGTH_BIAS: f64 = 0.75;

/// The `count` tools that match `query` best, best first.
pub(super) fn best(
    tools: &[Arc<ToolContract>],
    query: &str,
    count: usize,
) -> Vec<Arc<ToolContract>> {
    let stemmer = Stemmer::create(Algorithm::English);
    let mut terms: Vec<_> =
        words(query).take(MAX_TERMS).map(|word| Term::new(&stemmer, word)).collect();
    terms.sort_by(|a, b| a.stem.cmp(&b.stem));
    terms.dedup_by(|a, b| a.stem == b.stem);

    let documents: Vec<_> =
        tools.iter().map(|tool| Document::new(tool, &terms, &stemmer)).collect();
    let total = documents.len() as f64;
    let mean_length = documents.iter().map(|document| document.length).sum::<f64>() / total;
    let rarity = |term| {
        let holders = documents
            .iter()
            .filter(|document| {
                document.frequencies.get(term).is_some_and(|frequency| *frequency > 0.0)
            })
            .count() as f64;
        (1.0 + (total - holders + 0.5) / (holders + 0.5)).ln()
    };
    let rarities: Vec<_> = (0..terms.len()).map(rarity).collect();
    let score = |document: &Document| {
        let damping =
            SATURATION * (1.0 - LENGTH_BIAS + LENGTH_BIAS * document.length / mean_length);
        document
            .frequencies
            .iter()
            .zip(&rarities)
            .map(|(frequency, rarity)| rarity * frequency / (frequency + damping))
            .sum::<f64>()
    };
    let mut ranked: Vec<_> =
        documents.iter().map(score).zip(tools).filter(|(score, _)| *score > 0.0).collect();
    ranked.sort_by(|(a, _), (b, _)| b.total_cmp(a));
    // Tools that share only a common word with the query would cost tokens and tell nothing.
    let floor = ranked.first().map_or(0.0, |(best, _)| best / 3.0);
    ranked
        .into_iter()
        .take(count)
        .filter(|(score, _)| *score >= floor)
        .map(|(_, tool)| tool.clone())
        .collect()
}

/// Splits at punctuation and at the humps of camel case. Scripts without spaces split by character.
fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric()).flat_map(|mut rest| {
        std::iter::from_fn(move || {
            let is_boundary = |(before, (_, c)): &(char, (usize, char))| {
                (before.is_lowercase() && c.is_uppercase())
                    || *before >= '\u{2e80}'
                    || *c >= '\u{2e80}'
            };
            let end = rest
                .chars()
                .zip(rest.char_indices().skip(1))
                .find(is_boundary)
                .map_or(rest.len(), |(_, (at, _))| at);
            let word;
            (word, rest) = rest.split_at(end);
            (!word.is_empty()).then_some(word)
        })
    })
}

struct Term {
    stem: String,
}

impl Term {
    fn new(stemmer: &Stemmer, word: &str) -> Self {
        Self { stem: stemmer.stem(&word.to_lowercase()).into_owned() }
    }

    /// How well `word` matches: wholly, or in part as `repo` does `repository`.
    fn strength(&self, stemmer: &Stemmer, word: &str) -> f64 {
        // Stemming is slow, and never changes how a word starts.
        if !self
            .stem
            .chars()
            .zip(word.chars().flat_map(char::to_lowercase))
            .take(2)
            .all(|(a, b)| a == b)
        {
            return 0.0;
        }
        let other = Self::new(stemmer, word).stem;
        let shares_start = self.stem.len().min(other.len()) >= 3
            && (other.starts_with(&self.stem) || self.stem.starts_with(&other));
        if other == self.stem {
            1.0
        } else if shares_start {
            0.4
        } else {
            0.0
        }
    }
}

struct Document {
    /// One for each term, weighted by where it occurs.
    frequencies: Vec<f64>,
    length: f64,
}

impl Document {
    fn new(tool: &ToolContract, terms: &[Term], stemmer: &Stemmer) -> Self {
        let schemas = [Some(&tool.input_schema), tool.output_schema.as_ref()].into_iter().flatten();
        let fields = schemas
            .filter_map(|schema| schema.get("items").unwrap_or(schema).get("properties"))
            .filter_map(Json::as_object)
            .flatten();
        let texts = [(tool.name.as_str(), NAME_WEIGHT), (&tool.description, 1.0)]
            .into_iter()
            .chain(fields.map(|(name, _)| (name.as_str(), FIELD_WEIGHT)));
        let mut document = Self { frequencies: vec![0.0; terms.len()], length: 1.0 };
        for (word, weight) in
            texts.flat_map(|(text, weight)| words(text).map(move |word| (word, weight)))
        {
            document.length += weight;
            document
                .frequencies
                .iter_mut()
                .zip(terms)
                .for_each(|(frequency, term)| *frequency += weight * term.strength(stemmer, word));
        }
        document
    }
}
