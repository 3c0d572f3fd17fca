//! A scratch folder to run the programs in, and devices to aim them at.

use std::ffi::OsString;
use std::fs::{self, File};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use duct::{Expression, cmd};
use model_drive::LoopDevice;
use ssdwall_dataset::{Dataset, WALLS_FILE, Wall};
use tempfile::TempDir;

/// Flags for one short curve of reads.
pub(crate) const ONE_CURVE: &str = "--block-sizes 4k --read-percents 100 --hold 0s --no-train";

pub(crate) struct Lab(TempDir);

/// What a program printed, on stdout and stderr together.
pub(crate) struct Transcript {
    pub(crate) code: Option<i32>,
    pub(crate) text: String,
}

impl Transcript {
    pub(crate) fn of(output: &std::process::Output) -> Self {
        Self {
            code: output.status.code(),
            text: String::from_utf8_lossy(&output.stdout).into_owned(),
        }
    }

    #[track_caller]
    pub(crate) fn succeeded(&self) -> &Self {
        assert_eq!(self.code, Some(0), "{}", self.text);
        self
    }

    #[track_caller]
    pub(crate) fn failed(&self) -> &Self {
        assert_eq!(self.code, Some(1), "{}", self.text);
        self
    }

    #[track_caller]
    pub(crate) fn saying(&self, words: &str) -> &Self {
        assert!(self.text.contains(words), "no `{words}` in:\n{}", self.text);
        self
    }
}

pub(crate) fn run(command: &Expression) -> Transcript {
    Transcript::of(&command.run().unwrap())
}

impl Lab {
    pub(crate) fn new() -> Self {
        Self(tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap())
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// One of the workspace's programs, which cargo has built beside the tests.
    pub(crate) fn program(
        &self,
        name: &str,
        arguments: impl IntoIterator<Item = impl Into<OsString>>,
    ) -> Expression {
        let program = Path::new(env!("CARGO_BIN_EXE_model-drive")).with_file_name(name);
        let mut search_path = self.path("bin:").into_os_string();
        search_path.push(std::env::var_os("PATH").unwrap());
        (cmd(program, arguments).dir(self.0.path()))
            .env("PATH", search_path)
            .stderr_to_stdout()
            .stdout_capture()
            .unchecked()
    }

    /// `ssd-harness` into `out`, with `flags` in which `{}` stands for the target.
    pub(crate) fn harness(&self, target: &Path, flags: &str) -> Expression {
        let words = ["--out", "out", "--target", "{}"]
            .into_iter()
            .chain(flags.split_whitespace());
        let fill_in = |word: &str| {
            if word == "{}" {
                target.into()
            } else {
                OsString::from(word)
            }
        };
        self.program("ssd-harness", words.map(fill_in))
    }

    pub(crate) fn sweep(&self, target: &Path, flags: &str) -> Transcript {
        run(&self.harness(target, flags))
    }

    pub(crate) fn dataset(&self) -> Dataset {
        Dataset::read(&self.path("out")).unwrap()
    }

    pub(crate) fn walls(&self) -> Vec<Wall> {
        ssdwall_table::read(&self.path("out").join(WALLS_FILE)).unwrap()
    }

    pub(crate) fn report(&self) -> String {
        fs::read_to_string(self.path("out/report.html")).unwrap()
    }

    pub(crate) fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> PathBuf {
        fs::write(self.path(name), contents).unwrap();
        self.path(name)
    }

    /// Has each point run these shell lines before the real fio, which is `$FIO`. They may change its
    /// job file `$JOB` with `option NAME VALUE`.
    pub(crate) fn before_each_point(&self, lines: &str) {
        let real = cmd!("sh", "-c", "command -v fio").read().unwrap();
        let script = format!(
            r#"#!/bin/bash
FIO={real}
[ "$1" = --version ] && exec $FIO "$@"
JOB=$(cat)
option() {{ JOB=$(sed "/^$1=/d" <<< "$JOB"; echo "$1=$2"); }}
if [[ $JOB = *'[point]'* ]]; then
{lines}
fi
exec $FIO "$@" <<< "$JOB"
"#
        );
        fs::create_dir_all(self.path("bin")).unwrap();
        let wrapper = self.write("bin/fio", script);
        fs::set_permissions(wrapper, fs::Permissions::from_mode(0o755)).unwrap();
    }

    /// A plain loop device of zeros, over the file `name`.
    pub(crate) fn loop_device(&self, name: &str, mib: u64) -> LoopDevice {
        File::create(self.path(name))
            .unwrap()
            .set_len(mib << 20)
            .unwrap();
        LoopDevice::over(&self.path(name)).unwrap()
    }

    /// Mounts `source` on the new folder `name`.
    pub(crate) fn mount(&self, name: &str, options: &str, source: impl AsRef<Path>) -> Mounted {
        let point = self.path(name);
        fs::create_dir(&point).unwrap();
        let options = options.split_whitespace().map(PathBuf::from);
        cmd(
            "mount",
            options.chain([source.as_ref().into(), point.clone()]),
        )
        .run()
        .unwrap();
        Mounted(point)
    }

    /// Makes a filesystem on `device`, with nothing left for it to write in the background.
    pub(crate) fn ext4_on(&self, device: &Path) -> Mounted {
        cmd!(
            "mkfs.ext4",
            "-q",
            "-E",
            "lazy_itable_init=0,lazy_journal_init=0",
            device
        )
        .run()
        .unwrap();
        self.mount("ext4", "", device)
    }
}

pub(crate) struct Mounted(pub(crate) PathBuf);

impl Drop for Mounted {
    fn drop(&mut self) {
        cmd!("umount", &self.0).run().unwrap();
    }
}

/// Bytes that are not blank and carry no signature.
pub(crate) fn data(mib: usize) -> Vec<u8> {
    b"ssdwall test data, 32 bytes long".repeat(mib << 15)
}
