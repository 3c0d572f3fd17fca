//! An input's bytes, decompressed and decoded, with a look at their start.

use std::fs::File;
use std::io::{self, Chain, Cursor, Read};
use std::path::Path;

use anyhow::{Result, bail, ensure};
use encoding_rs_io::DecodeReaderBytesBuilder;

/// Enough to tell one kind of input from another.
const HEAD_BYTES: u64 = 16 << 10;

type Bytes = Box<dyn Read + Send>;

pub(super) struct Source {
    bytes: Chain<Cursor<Vec<u8>>, Bytes>,
    /// The file's size; 0 for a pipe.
    pub stored_bytes: u64,
}

impl Source {
    pub(super) fn open(path: &Path) -> Result<Self> {
        let (stored, stored_bytes): (Bytes, _) = if is_stdin(path) {
            (Box::new(io::stdin()), 0)
        } else {
            (Box::new(File::open(path)?), path.metadata()?.len())
        };
        let stored = Self::peeking(stored, stored_bytes)?;
        let plain: Bytes = match stored.head() {
            [0x1f, 0x8b, ..] => Box::new(flate2::read::MultiGzDecoder::new(stored)),
            [b'B', b'Z', b'h', b'1'..=b'9', ..] => {
                Box::new(bzip2::read::MultiBzDecoder::new(stored))
            }
            [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => {
                Box::new(zstd::Decoder::new(stored)?)
            }
            [0xfd, b'7', b'z', b'X', b'Z', ..] => {
                bail!("it is compressed with xz; pipe it through xzcat, and give - as the input")
            }
            [b'P', b'K', 3, 4, ..] => {
                bail!("it is a zip archive or a workbook; unpack it, or save the sheet as CSV")
            }
            _ => Box::new(stored),
        };
        let text = DecodeReaderBytesBuilder::new()
            .strip_bom(true)
            .utf8_passthru(true)
            .build(plain);
        let source = Self::peeking(Box::new(text), stored_bytes)?;
        ensure!(!source.head().trim_ascii().is_empty(), "it is empty");
        ensure!(
            source.head().starts_with(b"PAR1") || !source.head().contains(&0),
            "it is neither text nor Parquet; unpack a tar archive, and pass blktrace's own files through blkparse"
        );
        Ok(source)
    }

    fn peeking(mut bytes: Bytes, stored_bytes: u64) -> io::Result<Self> {
        let mut head = Vec::new();
        bytes.by_ref().take(HEAD_BYTES).read_to_end(&mut head)?;
        Ok(Self {
            bytes: Cursor::new(head).chain(bytes),
            stored_bytes,
        })
    }

    /// The first bytes. Looking does not use them up.
    pub(super) fn head(&self) -> &[u8] {
        self.bytes.get_ref().0.get_ref()
    }
}

impl Read for Source {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.bytes.read(buffer)
    }
}

fn is_stdin(path: &Path) -> bool {
    path == Path::new("-")
}

/// What messages call an input.
pub(super) fn place(path: &Path) -> String {
    if is_stdin(path) {
        "standard input".into()
    } else {
        path.display().to_string()
    }
}

/// A file's name without its extension, or without both if it is compressed.
pub(super) fn stem(path: &Path) -> String {
    let is_compressed = path
        .extension()
        .is_some_and(|extension| ["gz", "bz2", "zst"].map(AsRef::as_ref).contains(&extension));
    let plain = if is_compressed {
        path.with_extension("")
    } else {
        path.to_owned()
    };
    if is_stdin(path) {
        "stdin".into()
    } else {
        plain
            .file_stem()
            .unwrap_or_default()
            .to_string_lossy()
            .into_owned()
    }
}
