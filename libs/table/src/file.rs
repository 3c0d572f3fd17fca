//! Whole files in and out.

use std::fs::Permissions;
use std::io::{BufWriter, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde::Serialize;
use serde::de::DeserializeOwned;

/// Reads a JSON file whose `format_version` must not be newer than `newest_version`.
pub fn read_json<T: DeserializeOwned>(path: &Path, newest_version: u32) -> Result<T> {
    #[derive(serde::Deserialize)]
    struct Versioned {
        format_version: u32,
    }
    let text = ssdwall_input::read_text(path)?;
    let parse = || {
        let Versioned { format_version } = serde_json::from_str(&text)?;
        ensure!(
            format_version <= newest_version,
            "it has format version {format_version}, and this ssdwall reads up to \
             {newest_version}: upgrade ssdwall"
        );
        Ok(serde_json::from_str(&text)?)
    };
    parse().with_context(|| format!("cannot read {}", path.display()))
}

/// Replaces `path` with `value` as indented JSON.
pub fn write_json(path: &Path, value: &impl Serialize) -> Result<()> {
    write_atomically(path, |out| {
        serde_json::to_writer_pretty(&mut *out, value)?;
        Ok(writeln!(out)?)
    })
}

/// Replaces `path` with what `fill` writes, making its folder if need be. After a crash or on a
/// full disk, the old file is still whole.
pub fn write_atomically(
    path: &Path,
    fill: impl FnOnce(&mut dyn Write) -> Result<()>,
) -> Result<()> {
    let write = || -> Result<()> {
        let folder = path.parent().unwrap_or(Path::new(""));
        std::fs::create_dir_all(folder)?;
        let draft = tempfile::Builder::new()
            .permissions(Permissions::from_mode(0o666))
            .tempfile_in(folder)?;
        let mut out = BufWriter::new(draft);
        fill(&mut out)?;
        let draft = out.into_inner().map_err(|error| error.into_error())?;
        draft.as_file().sync_data()?;
        draft.persist(path)?;
        Ok(())
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}
