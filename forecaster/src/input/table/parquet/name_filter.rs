//! `--series`, as a predicate for polars' decoder.

use std::sync::Mutex;

use foldhash::HashMap;
use itertools::Itertools;
use polars_arrow::array::{Array, Utf8ViewArray};
use polars_arrow::bitmap::BitmapBuilder;
use polars_parquet::read::expr::{ParquetColumnExpr, SpecializedParquetColumnExpr};

use crate::input::table::layout::WantedNames;

/// Tells the decoder which names are wanted, and keeps each answer.
pub(super) struct NameFilter {
    wanted: WantedNames,
    answers: Mutex<HashMap<String, bool>>,
}

impl NameFilter {
    pub(super) fn new(wanted: WantedNames) -> Self {
        Self {
            wanted,
            answers: Mutex::default(),
        }
    }

    /// The names that it was asked about and that are not wanted.
    pub(super) fn turned_down(&self) -> Vec<String> {
        let answers = self.answers.lock().expect("no thread has panicked");
        let unwanted = answers.iter().filter(|(_, is_wanted)| !**is_wanted);
        unwanted.map(|(name, _)| name.clone()).sorted().collect()
    }
}

impl ParquetColumnExpr for NameFilter {
    fn evaluate_mut(&self, names: &dyn Array, rows: &mut BitmapBuilder) {
        let Some(names) = names.as_any().downcast_ref::<Utf8ViewArray>() else {
            return rows.extend_constant(names.len(), true);
        };
        let mut answers = self.answers.lock().expect("no thread has panicked");
        for name in names.values_iter() {
            rows.push(match answers.get(name) {
                Some(&is_wanted) => is_wanted,
                None => *answers
                    .entry(name.to_owned())
                    .or_insert(self.wanted.may_hold(name)),
            });
        }
    }

    fn evaluate_null(&self) -> bool {
        true
    }

    fn as_specialized(&self) -> Option<&SpecializedParquetColumnExpr> {
        None
    }
}
