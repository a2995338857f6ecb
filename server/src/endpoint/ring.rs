//! A safe face on io_uring. An operation owns its descriptor and its buffer from submission to
//! completion, so the kernel never uses freed memory, or a descriptor number that was reused.
#![allow(unsafe_code)]

use std::io;
use std::net::{TcpListener, TcpStream};
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};
use std::sync::Arc;
use std::time::Duration;

use io_uring::types::{Fd, SubmitArgs, Timespec};
use io_uring::{IoUring, opcode, squeue};
use slab::Slab;

const SUBMISSIONS: u32 = 256;
/// Room for a read and a send on every connection at once.
const COMPLETIONS: u32 = 4_096;
/// The kernel takes lengths of 32 bits, and a send may be short in any case.
const SEND_BYTES_MAX: usize = 1 << 30;

pub enum Operation {
    Accept(Arc<TcpListener>),
    /// Fills the spare capacity of the buffer.
    Receive(Arc<TcpStream>, Vec<u8>),
    /// Sends some of the buffer, starting at the offset.
    Send(Arc<TcpStream>, Vec<u8>, usize),
    /// Waits for an eventfd, and resets it.
    AwaitEvent(Arc<OwnedFd>, Box<u64>),
}

pub enum Completion {
    Accepted(io::Result<TcpStream>),
    Received(io::Result<Vec<u8>>),
    Sent { buffer: Vec<u8>, offset: usize, bytes: io::Result<usize> },
    Event,
}

/// Each operation carries a `Tag`, which comes back with its completion.
pub struct Ring<Tag> {
    ring: IoUring,
    pending: Slab<(Tag, Operation)>,
}

impl<Tag> Ring<Tag> {
    pub fn new() -> io::Result<Self> {
        // With cooperative task running (Linux 5.19) a completion does not interrupt the thread.
        let mut builder = IoUring::builder();
        let ring = builder.setup_cqsize(COMPLETIONS).setup_coop_taskrun().build(SUBMISSIONS)?;
        Ok(Self { ring, pending: Slab::new() })
    }

    /// Queues an operation. The kernel sees it at the next [`Self::wait`], or sooner.
    pub fn start(&mut self, tag: Tag, mut operation: Operation) -> io::Result<()> {
        let entry = operation.entry().user_data(self.pending.vacant_key() as u64);
        // SAFETY: the entry refers only to a descriptor and to heap memory that `operation` owns.
        // Moving `operation` moves neither, and `pending` holds it untouched until it completes,
        // or leaks it if the ring is dropped first.
        while unsafe { self.ring.submission().push(&entry) }.is_err() {
            ignore_interruption(self.ring.submit())?;
        }
        self.pending.insert((tag, operation));
        Ok(())
    }

    /// Submits what is queued, and waits until something completes or `patience` runs out.
    pub fn wait(&mut self, patience: Option<Duration>) -> io::Result<()> {
        let timeout = patience.map(Timespec::from);
        let arguments = match &timeout {
            Some(timeout) => SubmitArgs::new().timespec(timeout),
            None => SubmitArgs::new(),
        };
        ignore_interruption(self.ring.submitter().submit_with_args(1, &arguments))
    }

    pub fn next_completion(&mut self) -> Option<(Tag, Completion)> {
        let entry = self.ring.completion().next()?;
        let (tag, operation) = self.pending.remove(entry.user_data() as usize);
        let code = entry.result();
        let outcome = usize::try_from(code).map_err(|_| io::Error::from_raw_os_error(-code));
        let completion = match operation {
            Operation::Accept(_) => Completion::Accepted(outcome.map(|_| {
                // SAFETY: a successful accept returns a new descriptor, which nothing else owns.
                unsafe { TcpStream::from_raw_fd(code) }
            })),
            Operation::Receive(_, mut buffer) => Completion::Received(outcome.map(|bytes| {
                // SAFETY: the kernel wrote `bytes` bytes at the start of the spare capacity.
                unsafe { buffer.set_len(buffer.len() + bytes) };
                buffer
            })),
            Operation::Send(_, buffer, offset) => {
                Completion::Sent { buffer, offset, bytes: outcome }
            }
            Operation::AwaitEvent(..) => Completion::Event,
        };
        Some((tag, completion))
    }
}

impl<Tag> Drop for Ring<Tag> {
    fn drop(&mut self) {
        // The kernel cancels what is pending in its own time, and may use the buffers until then.
        std::mem::forget(std::mem::take(&mut self.pending));
    }
}

impl Operation {
    fn entry(&mut self) -> squeue::Entry {
        match self {
            Self::Accept(listener) => {
                let (address, length) = (std::ptr::null_mut(), std::ptr::null_mut());
                let accept = opcode::Accept::new(Fd(listener.as_raw_fd()), address, length);
                accept.flags(libc::SOCK_CLOEXEC).build()
            }
            Self::Receive(stream, buffer) => {
                let spare = buffer.spare_capacity_mut();
                let (start, length) = (spare.as_mut_ptr().cast(), spare.len() as u32);
                opcode::Recv::new(Fd(stream.as_raw_fd()), start, length).build()
            }
            Self::Send(stream, buffer, offset) => {
                let unsent = &buffer[*offset..];
                let length = unsent.len().min(SEND_BYTES_MAX) as u32;
                let send = opcode::Send::new(Fd(stream.as_raw_fd()), unsent.as_ptr(), length);
                send.flags(libc::MSG_NOSIGNAL).build()
            }
            Self::AwaitEvent(event, counter) => {
                let start = std::ptr::from_mut::<u64>(counter).cast();
                opcode::Read::new(Fd(event.as_raw_fd()), start, size_of::<u64>() as u32).build()
            }
        }
    }
}

fn ignore_interruption(outcome: io::Result<usize>) -> io::Result<()> {
    /// The last two ask for completions to be taken first, which the driver does next.
    const PASSING: [i32; 4] = [libc::EINTR, libc::ETIME, libc::EBUSY, libc::EAGAIN];
    match outcome {
        Err(error) if !error.raw_os_error().is_some_and(|it| PASSING.contains(&it)) => Err(error),
        _ => Ok(()),
    }
}
