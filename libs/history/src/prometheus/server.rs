//! Asks a Prometheus for node_exporter's disk counters.
//!
//! curl makes the requests, so the machine's own certificates, proxies and `~/.netrc` apply. It gets the
//! URL on its standard input, where no list of processes shows a password.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use itertools::Itertools;
use serde::de::DeserializeOwned;

use super::counters::{Disks, METRICS, SCRAPE_TIME};
use super::options::{QueryOptions, Steps};
use super::response::{Labels, NAME, RangeResult, RangeSeries, Response};
use crate::reports::{MAX_DEVICES, Reports};

/// Holds a bearer token, for a server that asks for one.
const TOKEN_VARIABLE: &str = "SSDWALL_PROMETHEUS_TOKEN";
/// Prometheus refuses a query of more than 11,000 steps.
const MOST_STEPS: i64 = 10_000;
const FEWEST_STEPS: i64 = 8;
/// An answer of about 50 MB, and a twenty-fifth of what Prometheus loads for one query by default.
const POINTS_PER_QUERY: usize = 2_000_000;

/// Whether an input is a server's address, and not a file's path.
pub fn is_url(input: &Path) -> bool {
    let text = input.to_string_lossy().to_lowercase();
    text.starts_with("http://") || text.starts_with("https://")
}

/// An input as it may be shown: a path as it is, and a URL without its credentials and its query.
pub fn shown(input: &Path) -> String {
    let text = input.to_string_lossy();
    let Some((scheme, rest)) = text.split_once("://").filter(|_| is_url(input)) else {
        return text.into_owned();
    };
    let address = match rest.rsplit_once('@') {
        // Either side may be the secret.
        Some((before, _)) if before.contains(['/', '?', '#']) => "...",
        Some((_, address)) => address,
        None => rest,
    };
    let address = address.split(['?', '#']).next().unwrap_or_default();
    format!("{scheme}://{address}")
}

pub(crate) struct Server {
    /// Its URL, as it may be shown.
    pub(crate) name: String,
    url: String,
    matchers: String,
    steps: Steps,
}

impl Server {
    pub(crate) fn new(input: &Path, options: &QueryOptions) -> Result<Self> {
        let (name, url) = (shown(input), input.to_string_lossy());
        ensure!(
            !name.ends_with("://..."),
            "the URL has an @ after a /, ? or #: in a password, write those three as %2F, %3F and %23"
        );
        ensure!(
            !url.contains(['?', '#']),
            "give only the server's address, such as {}, and choose its series with --selector, --from and --to",
            root(&name)
        );
        Ok(Self {
            url: root(&url).to_owned(),
            name,
            matchers: options.matchers().to_owned(),
            steps: options.steps()?,
        })
    }

    pub(crate) fn read_counters(self, reports: &mut Reports) -> Result<()> {
        let Steps { first, last, step } = self.steps;
        let reads = format!("{}{{{}}}", METRICS[0], self.matchers);
        let range = [("start", first.to_string()), ("end", last.to_string())];
        let found: Vec<Labels> = self.ask("series", ("match[]", &reads), &range)?;
        ensure!(
            !found.is_empty(),
            "it has no {reads} from --from to --to; it must scrape node_exporter"
        );
        ensure!(
            found.len() <= MAX_DEVICES,
            "it has more than the limit of {MAX_DEVICES} disks: choose some with --selector"
        );
        let steps_per_query = POINTS_PER_QUERY / (found.len() * METRICS.len());
        let span = step * (steps_per_query as i64).clamp(FEWEST_STEPS, MOST_STEPS);
        let counters = format!("{{{NAME}=~\"{}\",{}}}", METRICS.join("|"), self.matchers);
        let mut disks = Disks::new(found.into_iter(), None);
        for start in (first..=last).step_by(span as usize) {
            let end = last.min(start + span - step);
            let mut part = self.range(&counters, start, end)?;
            // A step gets the last scrape before it, so only the scrapes' own times give true rates.
            for mut times in self.range(&format!("timestamp({reads})"), start, end)? {
                times.metric.insert(NAME.to_owned(), SCRAPE_TIME.to_owned());
                part.push(times);
            }
            disks.read(part, reports)?;
        }
        reports.end_report()?;
        ensure!(
            reports.has_readings(),
            "no disk was scraped at two of the steps: give a shorter --step, or an earlier --from"
        );
        Ok(())
    }

    fn range(&self, query: &str, start: i64, end: i64) -> Result<Vec<RangeSeries>> {
        let range = [("start", start), ("end", end), ("step", self.steps.step)];
        let range = range.map(|(name, seconds)| (name, seconds.to_string()));
        let matrix: RangeResult = self.ask("query_range", ("query", query), &range)?;
        Ok(matrix.result)
    }

    fn ask<T: DeserializeOwned>(
        &self,
        endpoint: &str,
        question: (&str, &str),
        range: &[(&str, String)],
    ) -> Result<T> {
        let parameters = range.iter().map(|(name, value)| (*name, value.as_str()));
        let parameters = parameters.chain([question]);
        let token = std::env::var(TOKEN_VARIABLE).ok();
        let settings = parameters
            .map(|(name, value)| ("data-urlencode", format!("{name}={value}")))
            .chain([("url", format!("{}/api/v1/{endpoint}", self.url))])
            .chain(token.map(|token| ("header", format!("Authorization: Bearer {}", token.trim()))))
            .map(|(name, value)| format!("{name} = {}\n", quoted(&value)))
            .join("");
        let flags = "--silent --show-error --globoff --get --compressed --netrc-optional \
            --connect-timeout 20 --max-time 300 --write-out %{http_code} --config -";
        let curl = duct::cmd("curl", flags.split_whitespace()).stdin_bytes(settings);
        let answer = curl.stdout_capture().stderr_capture().unchecked().run();
        let answer = answer.context("reading a URL takes `curl`: install it")?;
        let said = String::from_utf8_lossy(&answer.stderr);
        ensure!(
            answer.status.success(),
            "{}",
            said.lines().next().unwrap_or("curl failed")
        );

        let (body, status) = answer
            .stdout
            .split_at(answer.stdout.len().saturating_sub(3));
        let (body, status) = (
            String::from_utf8_lossy(body),
            String::from_utf8_lossy(status),
        );
        match (serde_json::from_str::<Response<T>>(&body), &*status) {
            (_, "401" | "403") => bail!(
                "it refuses access (HTTP {status}): put USER:PASSWORD@ before the host, or a token in {TOKEN_VARIABLE}"
            ),
            (Ok(response), _) if response.is_answer() => response.into_data(),
            _ => bail!(
                "it does not answer as Prometheus does (HTTP {status}): give the address at which /api/v1 begins"
            ),
        }
    }
}

/// A URL without the page that a browser showed.
fn root(url: &str) -> &str {
    let url = url
        .split("/api/v1")
        .next()
        .unwrap_or(url)
        .trim_end_matches('/');
    let page = ["/graph", "/query"]
        .iter()
        .find_map(|page| url.strip_suffix(page));
    page.filter(|root| !root.ends_with('/')).unwrap_or(url)
}

/// A value in curl's settings, which stays one value whatever it holds.
fn quoted(value: &str) -> String {
    let escaped = value.replace('\\', r"\\").replace('"', "\\\"");
    format!("\"{}\"", escaped.replace('\n', r"\n").replace('\r', r"\r"))
}
