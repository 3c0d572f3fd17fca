//! What the user is told of a table, in a few lines however many series it holds.

use std::fmt;

use itertools::Itertools;

/// The most names in a list.
const LISTED: usize = 6;

/// Sentences, each with the names that it is true of.
#[derive(Default)]
pub(super) struct Remarks(Vec<(String, Vec<String>)>);

impl Remarks {
    pub(super) fn add(&mut self, sentence: &str, name: &str) {
        match self.0.iter_mut().find(|(known, _)| known == sentence) {
            Some((_, names)) => names.push(name.to_owned()),
            None => self.0.push((sentence.to_owned(), vec![name.to_owned()])),
        }
    }
}

impl fmt::Display for Remarks {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut remarks = self.0.iter();
        remarks.try_for_each(|(sentence, names)| {
            writeln!(
                f,
                "{sentence}: {}.",
                list(names.iter().map(|name| quoted(name)))
            )
        })
    }
}

pub(super) fn quoted(name: &str) -> String {
    format!("`{name:.80}`")
}

/// The first few of `items`, and how many follow.
pub(super) fn list(mut items: impl Iterator<Item = impl fmt::Display>) -> String {
    let first = items.by_ref().take(LISTED).join(", ");
    match items.count() {
        0 => first,
        more => format!("{first} and {more} more"),
    }
}
