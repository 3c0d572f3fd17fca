//! The FUSE file: it holds its bytes in memory, and answers when the queue says.

use std::num::NonZeroU64;
use std::ops::Range;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::{Duration, Instant, UNIX_EPOCH};
use std::{io, thread};

use fuser::{
    FileAttr, FileHandle, FileType, Filesystem, INodeNo, KernelConfig, LockOwner, OpenFlags,
    ReplyAttr, ReplyData, ReplyWrite, WriteFlags,
};

use rustix::thread::set_current_timer_slack;

use crate::Settings;
use crate::queue::{Queue, Request};

enum Answer {
    Read(ReplyData, Range<usize>),
    Write(ReplyWrite, usize, Vec<u8>),
}

pub(crate) struct DriveFile {
    size: usize,
    requests: Sender<Request<Answer>>,
}

impl DriveFile {
    pub(crate) fn new(settings: &Settings) -> Self {
        let size = settings.size_mib << 20;
        let (requests, arrivals) = mpsc::channel();
        let queue = Queue::new(settings);
        thread::spawn(move || answer_on_time(&arrivals, queue, vec![0; size]));
        Self { size, requests }
    }

    fn submit(&self, offset: u64, bytes: usize, answer: Answer) {
        let request = Request {
            is_write: matches!(answer, Answer::Write(..)),
            offset,
            bytes: bytes as u64,
            answer,
        };
        (self.requests.send(request)).expect("the timer thread lives as long as the file");
    }
}

fn answer_on_time(
    arrivals: &Receiver<Request<Answer>>,
    mut queue: Queue<Answer>,
    mut disk: Vec<u8>,
) {
    // The default slack of 50 µs would be added to every request.
    set_current_timer_slack(NonZeroU64::new(1)).expect("any thread may set its slack");
    let start = Instant::now();
    let now = || start.elapsed().as_secs_f64();
    loop {
        let wait = queue.next_due().map_or(1.0, |due| (due - now()).max(0.0));
        match arrivals.recv_timeout(Duration::from_secs_f64(wait)) {
            Ok(request) => queue.submit(request, now()),
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => return,
        }
        while let Some(answer) = queue.pop_done(now()) {
            match answer {
                Answer::Read(reply, range) => reply.data(&disk[range]),
                Answer::Write(reply, offset, data) => {
                    disk[offset..][..data.len()].copy_from_slice(&data);
                    reply.written(data.len() as u32);
                }
            }
        }
    }
}

impl Filesystem for DriveFile {
    fn init(&mut self, _: &fuser::Request, config: &mut KernelConfig) -> io::Result<()> {
        // The defaults would hold back all but a few requests.
        let raised = (config.set_max_background(1024)).and(config.set_congestion_threshold(1024));
        raised
            .map(drop)
            .map_err(|_| io::ErrorKind::Unsupported.into())
    }

    fn getattr(&self, _: &fuser::Request, ino: INodeNo, _: Option<FileHandle>, reply: ReplyAttr) {
        let attributes = FileAttr {
            ino,
            size: self.size as u64,
            blocks: self.size as u64 / 512,
            atime: UNIX_EPOCH,
            mtime: UNIX_EPOCH,
            ctime: UNIX_EPOCH,
            crtime: UNIX_EPOCH,
            kind: FileType::RegularFile,
            perm: 0o600,
            nlink: 1,
            uid: 0,
            gid: 0,
            rdev: 0,
            blksize: 4096,
            flags: 0,
        };
        reply.attr(&Duration::from_secs(3600), &attributes);
    }

    fn read(
        &self,
        _: &fuser::Request,
        _: INodeNo,
        _: FileHandle,
        offset: u64,
        size: u32,
        _: OpenFlags,
        _: Option<LockOwner>,
        reply: ReplyData,
    ) {
        let [start, end] = [0, size].map(|part| self.size.min(offset as usize + part as usize));
        self.submit(offset, end - start, Answer::Read(reply, start..end));
    }

    fn write(
        &self,
        _: &fuser::Request,
        _: INodeNo,
        _: FileHandle,
        offset: u64,
        data: &[u8],
        _: WriteFlags,
        _: OpenFlags,
        _: Option<LockOwner>,
        reply: ReplyWrite,
    ) {
        let answer = Answer::Write(reply, offset as usize, data.to_vec());
        self.submit(offset, data.len(), answer);
    }
}
