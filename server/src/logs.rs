//! Keeps the last lines of the process's stdout and stderr, whoever wrote them.
//!
//! Each descriptor is replaced by a pipe. One thread reads the pipe into the log, and another
//! copies the same bytes to the real descriptor, so a blocked terminal blocks nobody else.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, BufRead, BufReader, PipeReader, Read, Write};
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::{Duration, SystemTime};
use std::{panic, thread};

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::json;
use throng_language::Diagnostic;

pub const LINES_MAX: usize = 5_000;
/// A longer line is kept as several.
const LINE_BYTES_MAX: u64 = 8 << 10;
/// What may wait for a blocked terminal. Later lines reach only the log.
const ECHO_BYTES_MAX: usize = 128 << 20;
/// What a waiting text takes besides its bytes.
const ECHO_OVERHEAD_BYTES: usize = 1 << 10;
/// The terminal's progress is noted each time that it has taken this much.
const ECHO_CHUNK_BYTES: usize = 4 << 10;
/// How long the end of the capture waits for a terminal that takes nothing.
const DRAIN_PATIENCE: Duration = Duration::from_secs(1);

static FORMAT: OnceLock<Format> = OnceLock::new();
static LOG: Mutex<Log> = Mutex::new(Log { lines: VecDeque::new(), next: 0, stdout: None });

struct Log {
    lines: VecDeque<String>,
    /// The number that the next line will have.
    next: u64,
    /// The way to the real stdout, while that is captured.
    stdout: Option<Echo>,
}

/// Passes text on to the thread that writes to the terminal.
#[derive(Clone)]
struct Echo {
    texts: Sender<Vec<u8>>,
    waiting_bytes: Arc<AtomicUsize>,
}

#[derive(Debug, PartialEq, Serialize, JsonSchema)]
pub struct Excerpt {
    lines: Vec<String>,
    /// Pass this as `since` to get what follows.
    next: u64,
    /// Lines after `since` that are no longer kept.
    missed: u64,
}

/// Up to `count` lines: the newest, or the first from line number `since` on.
pub fn excerpt(count: usize, since: Option<u64>) -> Excerpt {
    log().excerpt(count, since)
}

fn log() -> MutexGuard<'static, Log> {
    LOG.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Log {
    fn record(&mut self, line: &str) {
        if self.lines.len() == LINES_MAX {
            self.lines.pop_front();
        }
        self.lines.push_back(line.trim_end_matches(['\r', '\n']).into());
        self.next += 1;
    }

    fn excerpt(&self, count: usize, since: Option<u64>) -> Excerpt {
        let oldest = self.next - self.lines.len() as u64;
        let wanted = since.unwrap_or(self.next.saturating_sub(count as u64).max(oldest));
        let first = wanted.clamp(oldest, self.next);
        let kept = self.lines.iter().skip((first - oldest) as usize);
        let lines: Vec<_> = kept.take(count).cloned().collect();
        Excerpt { next: first + lines.len() as u64, missed: first.saturating_sub(wanted), lines }
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    /// Plain lines
    #[default]
    Text,
    /// One object a line, with a time, a level and a message
    Json,
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Info,
    Warn,
    Error,
}

pub fn set_format(format: Format) {
    FORMAT.set(format).ok();
}

fn is_json() -> bool {
    FORMAT.get() == Some(&Format::Json)
}

fn json_line(level: Level, source: &str, message: &str) -> String {
    let time = humantime::format_rfc3339_millis(SystemTime::now()).to_string();
    format!("{}\n", json!({"time": time, "level": level, "source": source, "message": message}))
}

/// Writes to stderr. Control characters are escaped unless they are `spared`, since the text may be a client's.
fn write(level: Level, text: &str, spared: &[char]) {
    let line =
        if is_json() { json_line(level, "throng", text) } else { escaped(text, spared) + "\n" };
    io::stderr().write_all(line.as_bytes()).ok();
}

pub fn note(text: impl ToString) {
    write(Level::Info, &text.to_string(), &[]);
}

/// For what has failed, though the process goes on.
pub fn warn(text: impl ToString) {
    write(Level::Warn, &text.to_string(), &[]);
}

/// For why the process ends.
pub fn error(text: &str) {
    write(Level::Error, &format!("{}{text}", if is_json() { "" } else { "error: " }), &['\n']);
}

/// Writes a program's errors, each with its source line.
pub fn diagnostics(diagnostics: &[Diagnostic]) {
    diagnostics.iter().for_each(|it| write(Level::Error, &format!("{it}\n"), &['\n']));
}

/// Writes a program's lines to stdout. They are in the log by the time that this returns.
pub fn print(lines: &str) {
    let lines = match is_json() {
        true => lines.lines().map(|it| json_line(Level::Info, "program", it)).collect(),
        false => escaped(lines, &['\n', '\t']),
    };
    let mut log = log();
    let Some(echo) = log.stdout.clone() else {
        drop(log);
        io::stdout().write_all(lines.as_bytes()).ok();
        return;
    };
    for mut rest in lines.split_inclusive('\n') {
        while !rest.is_empty() {
            let (piece, after) = rest.split_at(rest.floor_char_boundary(LINE_BYTES_MAX as usize));
            log.record(piece);
            rest = after;
        }
    }
    echo.send(lines.into_bytes());
}

fn escaped(text: &str, spared: &[char]) -> String {
    let mut plain = String::with_capacity(text.len() + 1);
    for character in text.chars() {
        if character.is_control() && !spared.contains(&character) {
            plain.extend(character.escape_default());
        } else {
            plain.push(character);
        }
    }
    plain
}

impl Echo {
    fn new() -> (Self, Receiver<Vec<u8>>) {
        let (texts, receiver) = mpsc::channel();
        (Self { texts, waiting_bytes: Arc::default() }, receiver)
    }

    fn send(&self, text: Vec<u8>) {
        let bytes = ECHO_OVERHEAD_BYTES + text.len();
        let add = |waiting| Some(waiting + bytes).filter(|it| *it <= ECHO_BYTES_MAX);
        if self.waiting_bytes.fetch_update(Relaxed, Relaxed, add).is_ok() {
            self.texts.send(text).ok();
        }
    }
}

/// While this lives, stdout and stderr also go to the log.
pub struct Capture {
    _stdout: CapturedStream,
    _stderr: CapturedStream,
}

impl Capture {
    pub fn start() -> io::Result<Self> {
        let (stdout, echo) =
            CapturedStream::new(io::stdout().as_fd(), |fd| rustix::stdio::dup2_stdout(fd))?;
        let (stderr, _) =
            CapturedStream::new(io::stderr().as_fd(), |fd| rustix::stdio::dup2_stderr(fd))?;
        // The process may die before a pipe is drained, so a panic goes straight to both places.
        let terminal = stderr.real.clone();
        panic::set_hook(Box::new(move |panic| {
            let backtrace = std::backtrace::Backtrace::capture();
            let name = thread::current().name().unwrap_or("unnamed").to_owned();
            let mut report = format!("thread '{name}' {panic}\n");
            if backtrace.status() == std::backtrace::BacktraceStatus::Captured {
                report += &backtrace.to_string();
            }
            if is_json() {
                report = json_line(Level::Error, "throng", &report);
            }
            report.lines().for_each(|line| log().record(line));
            terminal.as_ref().write_all(report.as_bytes()).ok();
        }));
        log().stdout = Some(echo);
        Ok(Self { _stdout: stdout, _stderr: stderr })
    }
}

impl Drop for Capture {
    fn drop(&mut self) {
        log().stdout = None;
    }
}

type Redirect = fn(BorrowedFd) -> rustix::io::Result<()>;

struct CapturedStream {
    real: Arc<File>,
    redirect: Redirect,
    /// Ticks as lines reach the terminal, and disconnects after the last.
    progress: Receiver<()>,
}

impl CapturedStream {
    fn new(descriptor: BorrowedFd, redirect: Redirect) -> io::Result<(Self, Echo)> {
        let real = Arc::new(File::from(descriptor.try_clone_to_owned()?));
        let (reader, writer) = io::pipe()?;
        let (echo, echoed) = Echo::new();
        let (report, progress) = mpsc::sync_channel(1);
        let (terminal, waiting_bytes, own) =
            (real.clone(), echo.waiting_bytes.clone(), echo.clone());
        thread::Builder::new().name("log".into()).spawn(move || read_lines(reader, &own))?;
        thread::Builder::new().name("echo".into()).spawn(move || {
            for text in echoed {
                for chunk in text.chunks(ECHO_CHUNK_BYTES) {
                    terminal.as_ref().write_all(chunk).ok();
                    report.try_send(()).ok();
                }
                waiting_bytes.fetch_sub(ECHO_OVERHEAD_BYTES + text.len(), Relaxed);
            }
        })?;
        redirect(OwnedFd::from(writer).as_fd())?;
        Ok((Self { real, redirect, progress }, echo))
    }
}

impl Drop for CapturedStream {
    fn drop(&mut self) {
        io::stdout().flush().ok();
        // This closes the pipe's only writer, so its threads finish.
        (self.redirect)(self.real.as_fd()).ok();
        while self.progress.recv_timeout(DRAIN_PATIENCE).is_ok() {}
    }
}

fn read_lines(pipe: PipeReader, echo: &Echo) {
    let mut pipe = BufReader::new(pipe);
    let mut line = Vec::new();
    while let Ok(1..) = pipe.by_ref().take(LINE_BYTES_MAX).read_until(b'\n', &mut line) {
        log().record(&String::from_utf8_lossy(&line));
        echo.send(std::mem::take(&mut line));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_line_is_cut_up_and_a_blocked_terminal_holds_up_nothing() {
        let (reader, mut writer) = io::pipe().unwrap();
        let (echo, blocked_terminal) = Echo::new();
        let two_lines = 2 * (ECHO_OVERHEAD_BYTES + LINE_BYTES_MAX as usize);
        echo.waiting_bytes.store(ECHO_BYTES_MAX - two_lines, Relaxed);
        thread::spawn(move || writer.write_all(&vec![b'x'; 20 * LINE_BYTES_MAX as usize]));
        read_lines(reader, &echo);
        assert_eq!(excerpt(100, None).lines, vec!["x".repeat(LINE_BYTES_MAX as usize); 20]);
        assert_eq!(blocked_terminal.try_iter().count(), 2);
    }

    #[test]
    fn an_excerpt_pages_through_what_is_kept_and_counts_the_rest() {
        let mut log = Log { lines: VecDeque::new(), next: 0, stdout: None };
        (0..LINES_MAX + 10).for_each(|number| log.record(&format!("{number}\n")));
        let excerpt = |lines: &[&str], next, missed| Excerpt {
            lines: lines.iter().map(ToString::to_string).collect(),
            next,
            missed,
        };
        assert_eq!(log.excerpt(2, None), excerpt(&["5008", "5009"], 5010, 0));
        assert_eq!(log.excerpt(2, Some(3)), excerpt(&["10", "11"], 12, 7));
        assert_eq!(log.excerpt(2, Some(12)), excerpt(&["12", "13"], 14, 0));
        assert_eq!(log.excerpt(2, Some(u64::MAX)), excerpt(&[], 5010, 0));
    }
}
