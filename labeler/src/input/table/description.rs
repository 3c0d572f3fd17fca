//! What words such as `randread 4k` or `Sequential 70/30` say of a curve.

use itertools::Itertools;
use ssdwall_dataset::{Pattern, Workload};
use ssdwall_input::units::parse_size;

/// A larger size is a drive's or a file's.
pub(super) const MAX_REQUEST_BYTES: u64 = 64 << 20;

/// What is known so far of the curve that a value belongs to.
#[derive(Clone, Debug, Default)]
pub(super) struct Description {
    /// The words that name its drive.
    pub name: Vec<String>,
    pub pattern: Option<Pattern>,
    pub read_percent: Option<u8>,
    /// Whether it reads and writes, though the share of each may not be known.
    pub is_mix: bool,
    pub block_bytes: Option<u64>,
    /// Whether it discards blocks, and so has no wall of reads and writes.
    pub is_trim: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Term {
    Size(u64),
    Share(u8),
    Pattern(Pattern),
    /// With the share of reads that the word means alone.
    Direction(u8),
}

/// Longer spellings stand before those that they begin with.
const SPELLINGS: [(&[&str], Term); 5] = [
    (&["random", "rand", "rnd"], Term::Pattern(Pattern::Random)),
    (&["sequential", "seq"], Term::Pattern(Pattern::Sequential)),
    (&["mixed", "mix", "rw"], Term::Direction(50)),
    (&["reads", "read", "rd", "r"], Term::Direction(100)),
    (&["writes", "write", "wr", "w"], Term::Direction(0)),
];

/// fio's modes that discard. A plain `trim` may also be part of a drive's name.
const TRIM_MODES: [&str; 3] = ["randtrim", "trimwrite", "randtrimwrite"];

impl Description {
    /// Words that say nothing of a workload become the name, so that different curves are never merged.
    pub(super) fn of(text: &str) -> Self {
        let mut known = Self::default();
        let mut all = Vec::new();
        for word in words(text) {
            match terms(&word.to_lowercase(), &pair_in(text)) {
                Some(terms) => all.extend(terms),
                None => known.name.push(word),
            }
        }
        let (mut shares, mut directions) = (Vec::new(), Vec::new());
        let mut rest = &all[..];
        while let [term, after @ ..] = rest {
            rest = after;
            match (*term, after) {
                // Iometer's `0% random` is no share of reads, unlike that of `70% random read`.
                (Term::Share(share), [Term::Pattern(pattern), next @ ..])
                    if shares.len() >= directions.len()
                        && !matches!(next, [Term::Direction(_), ..]) =>
                {
                    rest = next;
                    match (share, pattern) {
                        (100, Pattern::Random) | (0, Pattern::Sequential) => {
                            known.pattern = Some(Pattern::Random)
                        }
                        (0 | 100, _) => known.pattern = Some(Pattern::Sequential),
                        _ => known.name.push(format!("{share}% {pattern}")),
                    }
                }
                (Term::Share(share), _) => shares.push(share),
                (Term::Size(bytes), _) => known.block_bytes = Some(bytes),
                (Term::Pattern(pattern), _) => known.pattern = Some(pattern),
                (Term::Direction(reads), _) => directions.push(reads),
            }
        }
        // The first share belongs to the first direction, on whichever side of it it stands.
        known.read_percent = match (shares.first(), directions.iter().find(|&&d| d != 50)) {
            (Some(share), Some(0)) => Some(100 - share),
            (Some(&share), _) => Some(share),
            (None, _) if directions.iter().all_equal() => {
                directions.first().copied().filter(|&reads| reads != 50)
            }
            (None, _) => None,
        };
        known.is_mix = known.read_percent.is_none() && !directions.is_empty();
        let name = known.name.join(" ").to_lowercase();
        known.is_trim = name.split(' ').any(|word| TRIM_MODES.contains(&word))
            || (name == "trim" && directions.is_empty());
        known
    }

    /// Takes in all that `other` says.
    pub(super) fn add(&mut self, other: Self) {
        self.name.extend(other.name);
        self.pattern = other.pattern.or(self.pattern);
        let still_holds = |percent: &u8| !other.is_mix || (1..100).contains(percent);
        self.read_percent = other.read_percent.or(self.read_percent.filter(still_holds));
        self.is_mix |= other.is_mix;
        self.is_trim |= other.is_trim;
        self.block_bytes = other.block_bytes.or(self.block_bytes);
    }

    /// Whether it says anything of reads and writes.
    pub(super) fn has_direction(&self) -> bool {
        self.is_mix || self.read_percent.is_some()
    }

    /// Its workload: random reads of no stated size, unless it says otherwise. A mix is even, as in fio.
    pub(super) fn workload(&self) -> Workload {
        Workload {
            pattern: self.pattern.unwrap_or_default(),
            read_percent: self
                .read_percent
                .unwrap_or(if self.is_mix { 50 } else { 100 }),
            block_bytes: self.block_bytes.unwrap_or(0),
        }
    }
}

/// The words of `text`. A number and its unit are one.
fn words(text: &str) -> impl Iterator<Item = String> {
    let words = text.split(|c: char| c.is_whitespace() || "_-,;:=/()".contains(c));
    let words = words.filter(|word| !word.is_empty()).map(str::to_owned);
    words.coalesce(|number, unit| match format!("{number}{unit}") {
        both if unit == "%"
            || block_size(&both).is_some() && !unit.starts_with(char::is_numeric) =>
        {
            Ok(both)
        }
        _ => Err((number, unit)),
    })
}

/// Neighbouring numbers that add up to 100 are shares even without a `%`.
fn pair_in(text: &str) -> Vec<u8> {
    let numbers = text
        .split(|c: char| !c.is_ascii_digit())
        .flat_map(str::parse::<u8>);
    let mut pairs = numbers.tuple_windows();
    pairs
        .find(|&(a, b)| a.checked_add(b) == Some(100))
        .map_or_default(|(a, b)| vec![a, b])
}

/// The terms that `word` is made of, if that is all of it.
fn terms(mut word: &str, pair: &[u8]) -> Option<Vec<Term>> {
    let mut terms = Vec::new();
    while !word.is_empty() {
        let after = word.trim_start_matches(|c: char| c.is_ascii_digit());
        let number = word[..word.len() - after.len()].parse::<u8>().ok();
        // elbencho calls a mix with 70% reads `RWMIX70`.
        let is_marked = after.starts_with('%') || terms.last() == Some(&Term::Direction(50));
        let share = number.filter(|n| *n <= 100 && (is_marked || pair.contains(n)));
        let spelt = |&(names, term): &(&[&str], Term)| {
            Some((term, names.iter().find_map(|name| word.strip_prefix(name))?))
        };
        let (term, rest) = (block_size(word).map(|size| (Term::Size(size), "")))
            .or(share.map(|share| (Term::Share(share), after.trim_start_matches('%'))))
            .or_else(|| SPELLINGS.iter().find_map(spelt))?;
        terms.push(term);
        word = rest;
    }
    Some(terms)
}

/// A size with a unit, if it is small enough to be a request's and not a drive's.
fn block_size(word: &str) -> Option<u64> {
    let size = word
        .ends_with(char::is_alphabetic)
        .then(|| parse_size(word))?;
    size.ok()
        .filter(|size| (512..=MAX_REQUEST_BYTES).contains(size))
}
