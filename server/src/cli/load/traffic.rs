//! Sends and receives on every connection from one thread.

use std::collections::VecDeque;
use std::io::{self, ErrorKind, Read, Write};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use mio::net::TcpStream;
use mio::{Events, Interest, Poll, Token};
use rustix::event::{PollFd, PollFlags, Timespec};

use super::pace::Pace;
use super::tally::{Outcome, Tally};
use super::workload::Workload;

const READ_BYTES: usize = 64 << 10;
/// A connection with this much to send is given no more. Its share then waits, and is late.
const UNSENT_BYTES_MAX: usize = 256 << 10;
/// Of the requests that are due together, each connection in turn is given this many.
const SHARE_MAX: usize = 64;
/// How long replies are awaited once the sending has ended, unless the timeout is shorter.
const GRACE_TIME: Duration = Duration::from_secs(2);
/// How soon a signal is heeded.
const WAIT_TIME_MAX: Duration = Duration::from_millis(100);

pub struct Plan<'a> {
    pub pace: Pace,
    pub duration: Duration,
    pub interrupted: &'a AtomicBool,
}

struct Traffic<'a> {
    connections: Vec<Connection>,
    workload: &'a mut Workload,
    start: Instant,
    /// No request is due from then on.
    end: Instant,
    /// How many of the schedule's have been sent, and on which connection the next will be.
    scheduled: u64,
    turn: usize,
}

struct Connection {
    stream: TcpStream,
    unsent: Vec<u8>,
    /// The start of a reply whose end has not come.
    partial: Vec<u8>,
    /// When each request that is not answered was due, and the place of its method.
    awaited: VecDeque<(Instant, usize)>,
    /// The depth of the last round, and when that began.
    round: Option<(usize, Instant)>,
}

/// Returns how long it took, the wait for the last replies included.
pub fn drive(
    streams: Vec<std::net::TcpStream>,
    workload: &mut Workload,
    plan: &Plan,
    tally: &mut Tally,
) -> Result<Duration> {
    let mut poll = Poll::new()?;
    let connections =
        streams.into_iter().enumerate().map(|(index, it)| Connection::new(it, &poll, index));
    let connections = connections.collect::<io::Result<Vec<_>>>()?;
    let (mut events, mut input) = (Events::with_capacity(connections.len()), vec![0; READ_BYTES]);
    let (start, grace) = (Instant::now(), GRACE_TIME.min(tally.timeout));
    let mut traffic =
        Traffic { connections, workload, start, end: start + plan.duration, scheduled: 0, turn: 0 };
    (0..traffic.connections.len()).try_for_each(|index| traffic.go_on(index, plan.pace))?;
    loop {
        let now = Instant::now();
        if plan.interrupted.load(Relaxed) || traffic.workload.is_world_replaced {
            traffic.end = traffic.end.min(now);
        }
        let next_due =
            if let Pace::Scheduled(rate) = plan.pace { traffic.send_due(rate, now)? } else { None };
        let is_done = now >= traffic.end
            && next_due.is_none()
            && traffic.connections.iter().all(|it| it.awaited.is_empty());
        if is_done || now >= traffic.end + grace {
            traffic.give_up(plan.pace, now, tally);
            return Ok(now - start);
        }
        let deadline = if now < traffic.end { traffic.end } else { traffic.end + grace };
        // One that is due already waits for a connection to have room.
        let wake = next_due.filter(|it| *it > now).unwrap_or(deadline);
        wait(
            &mut poll,
            &mut events,
            WAIT_TIME_MAX.min(wake.saturating_duration_since(Instant::now())),
        )?;
        for index in events.iter().map(|event| event.token().0) {
            traffic.connections[index].receive(&mut input, traffic.workload, tally)?;
            traffic.go_on(index, plan.pace)?;
        }
    }
}

/// mio would round the time up to a millisecond, which every latency would then include.
fn wait(poll: &mut Poll, events: &mut Events, time: Duration) -> io::Result<()> {
    let is_brief = time < WAIT_TIME_MAX;
    let waited = match is_brief {
        true => rustix::event::poll(
            &mut [PollFd::new(poll.registry(), PollFlags::IN)],
            Timespec::try_from(time).ok().as_ref(),
        )
        .map(drop),
        false => Ok(()),
    };
    match waited
        .map_err(io::Error::from)
        .and_then(|()| poll.poll(events, Some(if is_brief { Duration::ZERO } else { time })))
    {
        Err(error) if error.kind() == ErrorKind::Interrupted => Ok(()),
        outcome => outcome,
    }
}

impl Traffic<'_> {
    /// Sends what waits on a connection, and starts its next round if the last is over.
    fn go_on(&mut self, index: usize, pace: Pace) -> io::Result<()> {
        let (connection, now) = (&mut self.connections[index], Instant::now());
        if let Pace::Rounds(depth) = pace
            && connection.awaited.is_empty()
            && now < self.end
        {
            let depth = depth.next(connection.round.map(|(depth, began)| (depth, now - began)));
            (0..depth).for_each(|_| connection.add(now, self.workload));
            connection.round = Some((depth, now));
        }
        connection.send()
    }

    /// Of the schedule's next request, unless that has ended.
    fn next_due(&self, rate: f64) -> Option<Instant> {
        Some(self.start + Duration::from_secs_f64(self.scheduled as f64 / rate))
            .filter(|it| *it < self.end)
    }

    /// Returns when the next is due.
    fn send_due(&mut self, rate: f64, now: Instant) -> io::Result<Option<Instant>> {
        let mut full = 0;
        while full < self.connections.len() && self.next_due(rate).is_some_and(|it| it <= now) {
            self.turn = (self.turn + 1) % self.connections.len();
            if self.connections[self.turn].unsent.len() >= UNSENT_BYTES_MAX {
                full += 1;
                continue;
            }
            for _ in 0..SHARE_MAX {
                let Some(due) = self.next_due(rate).filter(|it| *it <= now) else { break };
                self.connections[self.turn].add(due, self.workload);
                self.scheduled += 1;
            }
            full = 0;
            self.connections[self.turn].send()?;
        }
        Ok(self.next_due(rate))
    }

    /// What has no reply by now is an error, and has waited at least so long.
    fn give_up(&mut self, pace: Pace, now: Instant, tally: &mut Tally) {
        for (due, method) in self.connections.iter_mut().flat_map(|it| it.awaited.drain(..)) {
            tally.count(method, now - due, Outcome::Unanswered);
        }
        if let Pace::Scheduled(rate) = pace {
            let planned = ((self.end - self.start).as_secs_f64() * rate).ceil() as u64;
            tally.unsent =
                self.next_due(rate).map_or(0, |_| planned.saturating_sub(self.scheduled));
        }
    }
}

impl Connection {
    fn new(stream: std::net::TcpStream, poll: &Poll, index: usize) -> io::Result<Self> {
        stream.set_nonblocking(true)?;
        let mut stream = TcpStream::from_std(stream);
        let interest = Interest::READABLE | Interest::WRITABLE;
        poll.registry().register(&mut stream, Token(index), interest)?;
        let (unsent, partial, awaited, round) = Default::default();
        Ok(Self { stream, unsent, partial, awaited, round })
    }

    fn add(&mut self, due: Instant, workload: &mut Workload) {
        self.awaited.push_back((due, workload.write_request(&mut self.unsent)));
    }

    fn send(&mut self) -> io::Result<()> {
        while !self.unsent.is_empty() {
            match self.stream.write(&self.unsent) {
                Err(error) if error.kind() == ErrorKind::WouldBlock => break,
                written => drop(self.unsent.drain(..written?)),
            }
        }
        Ok(())
    }

    fn receive(
        &mut self,
        input: &mut [u8],
        workload: &mut Workload,
        tally: &mut Tally,
    ) -> Result<()> {
        while !self.awaited.is_empty() {
            let known = self.partial.len();
            match self.stream.read(input) {
                Ok(0) => bail!("the instance closed a connection"),
                Err(error) if error.kind() == ErrorKind::WouldBlock => break,
                read => self.partial.extend_from_slice(&input[..read?]),
            }
            let (now, mut start) = (Instant::now(), 0);
            for end in memchr::memchr_iter(b'\n', &self.partial[known..]).map(|it| known + it) {
                let Some((due, method)) = self.awaited.pop_front() else { break };
                let outcome = workload
                    .read_reply(&self.partial[start..end])
                    .map_or_else(Outcome::Refused, |()| Outcome::Answered);
                tally.count(method, now - due, outcome);
                start = end + 1;
            }
            self.partial.drain(..start);
        }
        Ok(())
    }
}
