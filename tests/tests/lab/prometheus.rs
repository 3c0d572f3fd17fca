//! A real Prometheus that scrapes a real node_exporter, both on loopback.

use std::net::TcpListener;
use std::time::{Duration, Instant};

use duct::{Handle, cmd};
use serde_json::Value;

use crate::support::Lab;

/// `s3cret/pw`, as a URL has it and as Prometheus stores it.
const PASSWORD: [&str; 2] = [
    "s3cret%2Fpw",
    "$2b$04$8jm3TgfeDL6IfkoVDOm5veNrKgbpn4.uMWMwYq0UQmYiaroeYJ./W",
];

struct Daemon(Handle);

impl Drop for Daemon {
    fn drop(&mut self) {
        self.0.kill().unwrap();
        self.0.wait().unwrap();
    }
}

pub(crate) struct Prometheus {
    /// With its user and password.
    pub(crate) url: String,
    _daemons: [Daemon; 2],
}

impl Prometheus {
    /// Scrapes twice a second, and evaluates `rules.yml` each second.
    pub(crate) fn start(lab: &Lab) -> Self {
        let [server, exporter] = [(); 2]
            .map(|()| TcpListener::bind("127.0.0.1:0").unwrap())
            .map(|listener| listener.local_addr().unwrap());
        lab.write(
            "web.yml",
            format!("basic_auth_users: {{lab: '{}'}}", PASSWORD[1]),
        );
        lab.write(
            "prometheus.yml",
            format!(
                "global: {{scrape_interval: 500ms, evaluation_interval: 1s}}\nrule_files: [rules.yml]\n\
                 scrape_configs: [{{job_name: node, static_configs: [{{targets: ['{exporter}']}}]}}]"
            ),
        );
        let start = |program: &str, flags: String| {
            let command = cmd(program, flags.split(' ')).dir(lab.path(""));
            Daemon(command.unchecked().start().unwrap())
        };
        let prometheus = Self {
            url: format!("http://lab:{}@{server}", PASSWORD[0]),
            _daemons: [
                start(
                    "prometheus-node-exporter",
                    // It leaves loop devices out by default.
                    format!(
                        "--web.listen-address={exporter} --log.level=error --collector.disable-defaults \
                         --collector.diskstats --collector.diskstats.device-exclude=^$"
                    ),
                ),
                start(
                    "prometheus",
                    format!(
                        "--web.listen-address={server} --log.level=error --web.enable-lifecycle \
                         --web.config.file=web.yml --config.file=prometheus.yml --storage.tsdb.path=tsdb"
                    ),
                ),
            ],
        };
        prometheus.wait_for("ssdwall:disk_requests:rate");
        prometheus
    }

    /// Has it read `rules.yml` again.
    pub(crate) fn reload(&self) {
        cmd!("curl", "-sSf", "-XPOST", format!("{}/-/reload", self.url))
            .run()
            .unwrap();
    }

    /// Prometheus's answer to an instant query, as JSON; empty until it is up.
    pub(crate) fn answer(&self, query: &str) -> String {
        let (url, query) = (
            format!("{}/api/v1/query", self.url),
            format!("query={query}"),
        );
        cmd!("curl", "-s", url, "--data-urlencode", query)
            .unchecked()
            .read()
            .unwrap()
    }

    /// The value of a query's first series, if it has any.
    pub(crate) fn value(&self, query: &str) -> Option<f64> {
        let answer: Value = serde_json::from_str(&self.answer(query)).ok()?;
        answer["data"]["result"][0]["value"][1]
            .as_str()?
            .parse()
            .ok()
    }

    pub(crate) fn wait_for(&self, query: &str) -> f64 {
        let deadline = Instant::now() + Duration::from_secs(60);
        loop {
            if let Some(value) = self.value(query) {
                return value;
            }
            assert!(Instant::now() < deadline, "{query}: {}", self.answer(query));
            std::thread::sleep(Duration::from_millis(100));
        }
    }
}
