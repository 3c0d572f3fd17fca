//! Short names for series, from their labels.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::response::Labels;

/// The host of each series. It is the `instance` without its port, unless it takes the port, or the other
/// labels too, to tell two series of one `device` apart.
pub(super) fn hosts(all: &[&Labels]) -> BTreeMap<Labels, String> {
    let value = |labels: &Labels, name: &str| labels.get(name).cloned().unwrap_or_default();
    let varying = all.iter().flat_map(|labels| labels.keys()).unique();
    let varying = varying
        .filter(|name| !matches!(name.as_str(), "instance" | "device"))
        .filter(|name| !all.iter().map(|labels| labels.get(*name)).all_equal())
        .collect_vec();
    let ways = |labels: &Labels| {
        let instance = value(labels, "instance");
        let others = varying.iter().filter_map(|name| labels.get(*name));
        let parts = std::iter::once(&instance).chain(others);
        let whole = parts.filter(|part| !part.is_empty()).join("/");
        [without_port(&instance).to_owned(), instance, whole]
    };
    let keys = |labels: &Labels| {
        let device = value(labels, "device");
        let ways = ways(labels).into_iter().enumerate();
        ways.map(move |(way, host)| (way, host, device.clone()))
    };
    let counts = all.iter().flat_map(|labels| keys(labels)).counts();
    let host = |labels: &Labels| {
        let unique = keys(labels).find_or_last(|key| counts[key] == 1);
        unique.map_or_default(|(_, host, _)| host)
    };
    all.iter()
        .map(|&labels| (labels.clone(), host(labels)))
        .collect()
}

fn without_port(instance: &str) -> &str {
    match instance.rsplit_once(':') {
        Some((host, port)) if port.parse::<u16>().is_ok() => host,
        _ => instance,
    }
}
