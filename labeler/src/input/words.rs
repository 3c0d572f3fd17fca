//! Splits a workload's description into words, and brings the many spellings of a mix to a few.

use itertools::Itertools;

/// The words of `text`. A pair such as `70-30` or `read write` is one word, with a slash; a share
/// stands before its direction, which is spelt out: `W: 30%` becomes `30% write`.
pub(super) fn of(text: &str) -> Vec<String> {
    let has_share = text.contains('%');
    let is_gap =
        |c: char| c.is_whitespace() || "_-".contains(c) || has_share && ",;:=/()".contains(c);
    let words = text
        .split(is_gap)
        .flat_map(|word| word.split_inclusive('%'));
    let words = words.map(|word| {
        direction(word)
            .filter(|_| has_share)
            .unwrap_or(word)
            .to_owned()
    });
    let mut words = words.coalesce(joined).collect_vec();
    put_shares_first(&mut words);
    mend_randomness(&mut words);
    words
}

/// The reads' share in `70/30`, `70R/30W` or `30w:70r`.
pub(super) fn mix(word: &str, writes_first: bool) -> Option<u8> {
    let (first, second) = word.split_once(['/', ':'])?;
    let share = |part: &str| part.trim_matches(['%', 'r', 'w']).parse::<u8>().ok();
    let (first_share, second_share) = (share(first)?, share(second)?);
    let reads = if first.contains('w') || (writes_first && !first.contains('r')) {
        second_share
    } else {
        first_share
    };
    (first_share.checked_add(second_share) == Some(100)).then_some(reads)
}

/// `read` or `write`, for any of their spellings.
pub(super) fn direction(word: &str) -> Option<&'static str> {
    let is_any = |names: [&str; 4]| names.iter().any(|name| word.eq_ignore_ascii_case(name));
    let read = is_any(["r", "rd", "read", "reads"]).then_some("read");
    read.or(is_any(["w", "wr", "write", "writes"]).then_some("write"))
}

/// Whether `word` names one direction, perhaps after a pattern, as `randread` does.
fn is_directed(word: &str) -> bool {
    let word = word.to_lowercase();
    !word.contains('/') && (word.ends_with("read") || word.ends_with("write"))
}

fn is_share(word: &str) -> bool {
    word.strip_suffix('%')
        .is_some_and(|n| n.parse::<u8>().is_ok())
}

fn joined(first: String, second: String) -> Result<String, (String, String)> {
    let pair = || format!("{first}/{second}");
    match direction(&first).zip(direction(&second)) {
        Some((one, other)) if one != other => Ok(format!("{one}/{other}")),
        _ if second == "%" => Ok(first + &second),
        _ if mix(&pair().to_lowercase(), false).is_some() => Ok(pair()),
        _ => Err((first, second)),
    }
}

/// The first share shows on which side of their directions they all stand.
fn put_shares_first(words: &mut [String]) {
    let Some(first @ 1..) = words.iter().position(|word| is_share(word)) else {
        return;
    };
    let pairs = words[first - 1..].chunks_exact_mut(2);
    for pair in pairs.take_while(|pair| is_directed(&pair[0]) && is_share(&pair[1])) {
        pair.swap(0, 1);
    }
}

/// The share in Iometer's `0% random` is none of reads. One that means neither pattern is kept
/// with its word, for the curve's name.
fn mend_randomness(words: &mut Vec<String>) {
    let is_randomness = |&at: &usize| {
        let is_pattern = ["random", "sequential"]
            .iter()
            .any(|p| words[at].eq_ignore_ascii_case(p));
        is_share(&words[at - 1])
            && is_pattern
            && !words.get(at + 1).is_some_and(|next| is_directed(next))
    };
    if let Some(at) = (1..words.len()).find(is_randomness) {
        let pattern = words.remove(at).to_lowercase();
        words[at - 1] = match (words[at - 1].as_str(), pattern.as_str()) {
            ("100%", _) => pattern,
            ("0%", "random") => "sequential".to_owned(),
            ("0%", _) => "random".to_owned(),
            (share, _) => format!("{share} {pattern}"),
        };
    }
}
