//! Systems on which some calls fail.

use rustix::io::Errno;
use seccompiler::{BpfProgram, SeccompAction, SeccompFilter};

/// Runs `test` where the system call of this number fails, in the processes that it starts too.
pub fn with_failing_call(number: i64, error: Errno, test: impl FnOnce() + Send) {
    let fail = SeccompAction::Errno(error.raw_os_error() as u32);
    let architecture = std::env::consts::ARCH.try_into().unwrap();
    let rules = [(number, vec![])].into();
    let filter = SeccompFilter::new(rules, SeccompAction::Allow, fail, architecture).unwrap();
    // A filter holds for the one thread that applies it.
    std::thread::scope(|scope| {
        scope.spawn(|| {
            seccompiler::apply_filter(&BpfProgram::try_from(filter).unwrap()).unwrap();
            test();
        });
    });
}
