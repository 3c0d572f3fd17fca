//! What words such as `randread 4k` or `Sequential write` say of a curve.

use ssdwall_dataset::{Pattern, Workload};
use ssdwall_input::units::parse_size;

use super::words::{self, mix};

/// What is known so far of the curve that a value belongs to.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Description {
    /// The words that name its drive.
    pub name: Vec<String>,
    pub pattern: Option<Pattern>,
    pub read_percent: Option<u8>,
    pub block_bytes: Option<u64>,
}

impl Description {
    /// Takes in the workload that `text` describes. Words that say nothing of one join the name,
    /// so that different curves are never merged.
    pub(super) fn learn(&mut self, text: &str) {
        let words = words::of(text);
        let has = |part| words.iter().any(|word| word.to_lowercase().contains(part));
        let writes_first = has("w/r") || has("write/read");
        let mut words = words.iter().peekable();
        while let Some(word) = words.next() {
            let with_next = words.peek().map(|next| format!("{word}{next}"));
            if let Some(size) = with_next.as_deref().and_then(block_size) {
                self.block_bytes = Some(size);
                words.next();
            } else if !self.learn_word(
                word.to_lowercase()
                    .trim_matches(['.', ',', ';', ':', '(', ')']),
                writes_first,
            ) {
                self.name.push(word.clone());
            }
        }
    }

    /// This row's curve in the column whose heading has the words `label`.
    pub(super) fn under(&self, label: &str, is_lone: bool) -> Self {
        let mut both = self.clone();
        both.learn(label);
        if is_lone {
            // A lone column's heading may say what was run, but names no drive.
            both.name.truncate(self.name.len());
            both.read_percent = self.read_percent.or(both.read_percent);
        } else {
            let mut column = Self::default();
            column.learn(label);
            let direction = column
                .read_percent
                .filter(|percent| matches!(percent, 0 | 100));
            both.read_percent = direction.or(both.read_percent);
        }
        both
    }

    fn learn_word(&mut self, word: &str, writes_first: bool) -> bool {
        let prefixes = [
            ("random", Pattern::Random),
            ("rand", Pattern::Random),
            ("rnd", Pattern::Random),
            ("sequential", Pattern::Sequential),
            ("seq", Pattern::Sequential),
        ];
        let split = prefixes
            .iter()
            .find_map(|&(p, pattern)| Some((word.strip_prefix(p)?, Some(pattern))));
        let (rest, pattern) = split.unwrap_or((word, None));
        let percent = rest
            .strip_suffix('%')
            .and_then(|n| n.parse().ok())
            .filter(|&n| n <= 100);
        match rest {
            "" => {}
            "read" | "reads" => self.read_percent = self.read_percent.or(Some(100)),
            // After a share, as in `30% write`, it is the share of writes.
            "write" | "writes" => {
                self.read_percent = Some(self.read_percent.map_or(0, |n| 100 - n))
            }
            "rw" | "r/w" | "readwrite" | "read/write" | "w/r" | "write/read" | "mix" | "mixed" => {
                self.read_percent = self.read_percent.or(Some(50))
            }
            _ if let Some(reads) = mix(rest, writes_first) => self.read_percent = Some(reads),
            _ if percent.is_some() => self.read_percent = percent,
            _ if block_size(rest).is_some() => self.block_bytes = block_size(rest),
            _ => return false,
        }
        self.pattern = pattern.or(self.pattern);
        true
    }

    /// Its workload: random reads of no stated size, unless it says otherwise.
    pub(super) fn workload(&self) -> Workload {
        Workload {
            pattern: self.pattern.unwrap_or_default(),
            read_percent: self.read_percent.unwrap_or(100),
            block_bytes: self.block_bytes.unwrap_or(0),
        }
    }
}

/// A size with a unit, if it is small enough to be a request's and not a drive's.
fn block_size(word: &str) -> Option<u64> {
    let has_unit = word.ends_with(char::is_alphabetic);
    parse_size(word)
        .ok()
        .filter(|size| has_unit && (512..=64 << 20).contains(size))
}
