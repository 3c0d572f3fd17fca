//! A file of Prometheus rules.

use itertools::Itertools;
use ssdwall_limits::Formula;

/// Users' text is only ever in an `expr`, escaped, on one line.
pub(super) enum Rule {
    Record(Formula),
    Alert {
        name: &'static str,
        expr: String,
        lasting: &'static str,
        severity: &'static str,
        summary: &'static str,
    },
}

/// The `rules` as one group, so that each sees the results of those before it.
pub(super) fn file(notes: &[String], rules: &[Rule]) -> String {
    let comment = |note: &String| {
        let is_break =
            |c: char| c.is_control() || (c.is_whitespace() && c != ' ') || c >= '\u{fffe}';
        format!("# {}\n", note.replace(is_break, " "))
    };
    format!(
        "# Written by `ssd-classifier rules`. List this file under rule_files.\n{}groups:\n  - name: \
         ssdwall-disks\n    rules:\n{}",
        notes.iter().map(comment).join(""),
        rules.iter().map(rule).join("")
    )
}

fn rule(rule: &Rule) -> String {
    let (head, expr, tail) = match rule {
        Rule::Record(formula) => {
            let labels = [("limits", formula.limits), ("anchor", formula.anchor)];
            let labels = labels
                .iter()
                .filter_map(|(name, number)| Some(format!("{name}: \"{}\"", (*number)?)));
            let labels = labels.collect_vec();
            let tail = (!labels.is_empty()).then(|| format!("labels: {{{}}}", labels.join(", ")));
            (
                format!("record: {}", formula.record),
                &formula.expr,
                Vec::from_iter(tail),
            )
        }
        Rule::Alert {
            name,
            expr,
            lasting,
            severity,
            summary,
        } => {
            let tail = vec![
                format!("for: {lasting}"),
                format!("labels: {{severity: {severity}}}"),
                format!("annotations: {{summary: \"{summary}\"}}"),
            ];
            (format!("alert: {name}"), expr, tail)
        }
    };
    let tail = tail.iter().map(|line| format!("        {line}\n")).join("");
    format!("      - {head}\n        expr: |-\n          {expr}\n{tail}")
}
