//! Which of Prometheus's disks the rules are for. Names stay text, whatever they hold.

use itertools::Itertools;
use ssdwall_limits::DiskSelector;

/// What may follow a host's name in an `instance` label: its domain, and a port.
const AFTER_HOST: &str = r"(\.[a-zA-Z][^:]*)?(:[0-9]+)?";

#[derive(Clone, Debug, clap::Args)]
pub(super) struct Scope {
    /// Only these devices; * stands for any text [default: all, or each that the histories name]
    #[arg(long = "device", value_name = "NAME", value_delimiter = ',')]
    devices: Vec<String>,
    /// Only these hosts, as in the label `instance`, with any domain and port; * stands for any text
    #[arg(long = "instance", value_name = "NAME", value_delimiter = ',')]
    instances: Vec<String>,
}

impl Scope {
    /// The disks that the flags choose.
    pub(super) fn selector(&self) -> DiskSelector {
        self.selector_of([])
    }

    /// Those of them that histories call by these `names`.
    pub(super) fn selector_of<'a>(&self, names: impl IntoIterator<Item = &'a str>) -> DiskSelector {
        let (hosts, devices): (Vec<_>, Vec<_>) = names.into_iter().map(host_and_device).unzip();
        let hosts: Option<Vec<_>> = hosts.into_iter().collect();
        let wild = |name: &str| name.split('*').map(escaped).join(".*");
        let given_devices = self
            .devices
            .iter()
            .map(|name| name.trim_start_matches("/dev/"));
        let matchers = [
            matcher("device", given_devices.map(wild), ""),
            matcher(
                "instance",
                self.instances.iter().map(|name| wild(name)),
                AFTER_HOST,
            ),
            matcher("device", devices.into_iter().map(escaped), ""),
            matcher(
                "instance",
                hosts.into_iter().flatten().map(escaped),
                AFTER_HOST,
            ),
        ];
        DiskSelector(matchers.into_iter().flatten().join(","))
    }

    pub(super) fn warning(&self) -> Option<String> {
        (self.devices.is_empty() && self.instances.is_empty()).then(|| {
            "warning: every disk that Prometheus knows gets these limits; --device and --instance pick those of that \
             kind.".to_owned()
        })
    }

    pub(super) fn warning_of<'a>(
        &self,
        mut names: impl Iterator<Item = &'a str>,
    ) -> Option<String> {
        let hostless = names.find(|name| host_and_device(name).0.is_none())?;
        self.instances.is_empty().then(|| {
            format!(
                "warning: {hostless} of every host gets these limits; --instance picks the host."
            )
        })
    }
}

/// The parts of `device`, `host:device`, `host:port:device` or `file:host:device`.
fn host_and_device(name: &str) -> (Option<&str>, &str) {
    let Some((place, device)) = name.rsplit_once(':') else {
        return (None, name);
    };
    let starts_host = |&(colon, _): &(usize, &str)| {
        let (before, after) = place.split_at(colon);
        let is_in_ipv6 = before.contains('[') && after.contains(']');
        !is_in_ipv6 && after[1..].parse::<u16>().is_err()
    };
    let start = place.rmatch_indices(':').find(starts_host);
    (
        Some(&place[start.map_or(0, |(colon, _)| colon + 1)..]),
        device,
    )
}

/// Matches a label that is any of the `patterns` and then `after`; `None` without patterns.
fn matcher(label: &str, patterns: impl Iterator<Item = String>, after: &str) -> Option<String> {
    let patterns = patterns.unique().collect_vec();
    let pattern = match (&patterns[..], after) {
        ([], _) => return None,
        // Prometheus looks a plain name up, where it would try a pattern on every name.
        ([only], "") if !only.contains(['\\', '*']) => return Some(format!("{label}=\"{only}\"")),
        (_, "") => patterns.join("|"),
        _ => format!("({}){after}", patterns.join("|")),
    };
    Some(format!("{label}=~`{pattern}`"))
}

/// The pattern that matches `text` alone. It holds no quote, and nothing but ASCII.
fn escaped(text: &str) -> String {
    let escape = |c: char| match c {
        _ if c.is_ascii_alphanumeric() || matches!(c, '-' | '_' | ':') => c.to_string(),
        '.' => r"\.".to_owned(),
        _ => format!(r"\x{{{:x}}}", u32::from(c)),
    };
    text.chars().map(escape).collect()
}
