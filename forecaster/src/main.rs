//! `ssd-forecaster`.

fn main() -> std::process::ExitCode {
    ssdwall_cli::run(forecaster::run)
}
