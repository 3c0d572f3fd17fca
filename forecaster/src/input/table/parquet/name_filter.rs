//! `--series`, as a predicate for polars' decoder.

use std::sync::Mutex;

use foldhash::HashMap;
use polars_arrow::array::{Array, Utf8ViewArray};
use polars_arrow::bitmap::BitmapBuilder;
use polars_parquet::read::expr::{ParquetColumnExpr, SpecializedParquetColumnExpr};

use crate::input::table::layout::WantedNames;

/// Tells the decoder which names are wanted, and keeps each answer.
pub(super) struct NameFilter {
    wanted: WantedNames,
    answers: Mutex<Answers>,
}

#[derive(Default)]
struct Answers {
    is_wanted: HashMap<String, bool>,
    newly_turned_down: Vec<String>,
}

impl NameFilter {
    pub(super) fn new(wanted: WantedNames) -> Self {
        Self {
            wanted,
            answers: Mutex::default(),
        }
    }

    /// The unwanted names that it has first seen since the last call.
    pub(super) fn newly_turned_down(&self) -> Vec<String> {
        let mut answers = self.answers.lock().expect("no thread has panicked");
        std::mem::take(&mut answers.newly_turned_down)
    }
}

impl ParquetColumnExpr for NameFilter {
    fn evaluate_mut(&self, names: &dyn Array, rows: &mut BitmapBuilder) {
        let Some(names) = names.as_any().downcast_ref::<Utf8ViewArray>() else {
            return rows.extend_constant(names.len(), true);
        };
        let mut answers = self.answers.lock().expect("no thread has panicked");
        for name in names.values_iter() {
            let known = answers.is_wanted.get(name).copied();
            rows.push(known.unwrap_or_else(|| {
                let is_wanted = self.wanted.may_hold(name);
                answers.is_wanted.insert(name.to_owned(), is_wanted);
                (answers.newly_turned_down).extend((!is_wanted).then(|| name.to_owned()));
                is_wanted
            }));
        }
    }

    fn evaluate_null(&self) -> bool {
        true
    }

    fn as_specialized(&self) -> Option<&SpecializedParquetColumnExpr> {
        None
    }
}
