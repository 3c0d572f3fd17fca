//! A file or standard input, decompressed and decoded to UTF-8, with a look at its start.

use std::fs::File;
use std::io::{self, Chain, Cursor, Read};
use std::path::{Path, PathBuf};

use encoding_rs_io::DecodeReaderBytesBuilder;
use memmap2::Mmap;

/// The largest input that is read whole: about twenty million labelled samples.
pub const MAX_TEXT_BYTES: u64 = 2 << 30;
/// Enough to tell one kind of input from another.
const HEAD_BYTES: usize = 64 << 10;
/// Less than iostat prints when it starts, so a running one is not waited for.
const PIPE_HEAD_BYTES: usize = 64;
/// The longest signature of a compression format.
const SIGNATURE_BYTES: usize = 5;

/// Why an input could not be read.
#[derive(Debug, thiserror::Error)]
#[error("cannot read {name}")]
pub struct ReadError {
    name: String,
    source: io::Error,
}

type Bytes = Box<dyn Read + Send>;

/// An open input. gzip, bzip2, zstd and UTF-16 are recognised by their first bytes.
pub struct Source {
    /// What messages call it: its path, or `standard input`.
    pub name: String,
    /// The size of a file as it is stored; `None` for a pipe, which may still be running.
    pub stored_bytes: Option<u64>,
    path: PathBuf,
    bytes: Peeked,
}

impl Source {
    /// Opens the file at `path`, or standard input for `-`.
    pub fn open(path: &Path) -> Result<Self, ReadError> {
        let (name, stored): (_, io::Result<Bytes>) = match is_stdin(path) {
            true => ("standard input".to_owned(), Ok(Box::new(io::stdin()))),
            false => (
                path.display().to_string(),
                File::open(path).map(|file| Box::new(file) as _),
            ),
        };
        let file = path.metadata().ok().filter(|file| file.is_file());
        let stored_bytes = file.filter(|_| !is_stdin(path)).map(|file| file.len());
        let wanted = stored_bytes.map_or(PIPE_HEAD_BYTES, |_| HEAD_BYTES);
        match stored.and_then(|stored| Peeked::new(decode(stored)?, wanted)) {
            Ok(bytes) => Ok(Self {
                name,
                stored_bytes,
                path: path.to_owned(),
                bytes,
            }),
            Err(source) => Err(ReadError { name, source }),
        }
    }

    /// The first 64 KiB, or as much of them as a pipe has sent. Looking does not use them up.
    pub fn head(&self) -> &[u8] {
        self.bytes.head()
    }

    /// Waits until [`Self::head`] is full, or the input has ended.
    pub fn fill_head(&mut self) -> Result<(), ReadError> {
        let filled = self.bytes.fill(HEAD_BYTES);
        filled.map_err(|source| self.error(source))
    }

    /// Waits for more of [`Self::head`]. False if it is full, or the input has ended.
    pub fn extend_head(&mut self) -> Result<bool, ReadError> {
        let length = self.head().len();
        let filled = self.bytes.fill(HEAD_BYTES.min(length + 1));
        filled.map_err(|source| self.error(source))?;
        Ok(self.head().len() > length)
    }

    /// All of the input, unless it unpacks to more than [`MAX_TEXT_BYTES`].
    pub fn into_bytes(mut self) -> Result<Vec<u8>, ReadError> {
        let mut bytes = Vec::new();
        let mut length = self.stored_bytes.unwrap_or(0);
        if length <= MAX_TEXT_BYTES {
            bytes.reserve(length as usize);
            let read = self
                .by_ref()
                .take(MAX_TEXT_BYTES + 1)
                .read_to_end(&mut bytes);
            length = read.map_err(|source| self.error(source))? as u64;
        }
        if length > MAX_TEXT_BYTES {
            return Err(self.error(io::Error::other("it is larger than the limit of 2 GiB")));
        }
        Ok(bytes)
    }

    /// The input where it lies, for a reader that needs only parts of it. `None` if it is a pipe, has to be decoded, or
    /// is too large for [`Self::into_bytes`].
    pub fn mapped(&self) -> Option<Mmap> {
        self.stored_bytes.filter(|&bytes| bytes <= MAX_TEXT_BYTES)?;
        // SAFETY: it is only read. As with any mapped file, nobody may rewrite it meanwhile.
        let map = unsafe { Mmap::map(&File::open(&self.path).ok()?) }.ok()?;
        map.starts_with(self.head()).then_some(map)
    }

    /// As [`Self::into_bytes`], with U+FFFD for any byte that is not UTF-8.
    pub fn into_text(self) -> Result<String, ReadError> {
        let text = String::from_utf8(self.into_bytes()?);
        Ok(text.unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned()))
    }

    fn error(&self, source: io::Error) -> ReadError {
        let name = self.name.clone();
        ReadError { name, source }
    }
}

impl Read for Source {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.bytes.0.read(buffer)
    }
}

/// All the text of the file at `path`, or of standard input for `-`.
pub fn read_text(path: &Path) -> Result<String, ReadError> {
    Source::open(path)?.into_text()
}

/// A stream whose first bytes have been read, and will be read again.
struct Peeked(Chain<Cursor<Vec<u8>>, Bytes>);

impl Peeked {
    fn new(bytes: Bytes, wanted: usize) -> io::Result<Self> {
        let mut peeked = Self(Cursor::new(Vec::new()).chain(bytes));
        peeked.fill(wanted)?;
        Ok(peeked)
    }

    /// Waits for `wanted` bytes, and keeps any more that arrive with them.
    fn fill(&mut self, wanted: usize) -> io::Result<()> {
        let (head, rest) = self.0.get_mut();
        let (head, mut buffer) = (head.get_mut(), vec![0; HEAD_BYTES]);
        while head.len() < wanted
            && let count @ 1.. = rest.read(&mut buffer[head.len()..])?
        {
            head.extend_from_slice(&buffer[head.len()..][..count]);
        }
        Ok(())
    }

    fn head(&self) -> &[u8] {
        self.0.get_ref().0.get_ref()
    }
}

fn decode(stored: Bytes) -> io::Result<Bytes> {
    let stored = Peeked::new(stored, SIGNATURE_BYTES)?;
    let refuse = |cause| Err(io::Error::other(cause));
    let plain: Bytes = match stored.head() {
        [0x1f, 0x8b, ..] => Box::new(flate2::read::MultiGzDecoder::new(stored.0)),
        [b'B', b'Z', b'h', b'1'..=b'9', ..] => Box::new(bzip2::read::MultiBzDecoder::new(stored.0)),
        [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => {
            Box::new(zstd::Decoder::new(stored.0)?)
        }
        [0xfd, b'7', b'z', b'X', b'Z', ..] => {
            return refuse("it is compressed with xz; unpack it, or pipe it through xzcat");
        }
        [b'P', b'K', 3, 4, ..] => {
            return refuse(
                "it is a zip archive or a workbook; unpack it, or save the sheet as CSV",
            );
        }
        _ => Box::new(stored.0),
    };
    let mut decoder = DecodeReaderBytesBuilder::new();
    Ok(Box::new(
        decoder.strip_bom(true).utf8_passthru(true).build(plain),
    ))
}

fn is_stdin(path: &Path) -> bool {
    path == Path::new("-")
}

/// A file's name without its extension, or without both if it is compressed.
pub fn stem(path: &Path) -> String {
    let plain = match path.extension().and_then(|extension| extension.to_str()) {
        _ if is_stdin(path) => "stdin".into(),
        Some("gz" | "bz2" | "zst") => path.with_extension(""),
        _ => path.to_owned(),
    };
    let stem = plain.file_stem().unwrap_or_default();
    stem.to_string_lossy().into_owned()
}
