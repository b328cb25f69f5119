//! Runs the linked assembler in worker processes, so that a source which expands without end
//! fails its own program and nothing else.
//!
//! A thread cannot be stopped and a stack overflow takes its whole process, hence a process. A
//! worker does one job at a time, so its CPU time and memory are that job's, whatever the load
//! or the number of cores. Workers start on demand and are reused: a cached run starts none.

use std::{
    env,
    io::{self, Read, Write},
    process::{self, Child, ChildStdin, ChildStdout, ExitCode, Stdio},
    sync::{Mutex, MutexGuard, PoisonError},
    thread::{self, JoinHandle, Thread},
    time::Duration,
};

use cpu_time::ProcessTime;
use retro_workflow::isolation;

/// The argument that makes this binary a worker.
const WORKER_ARGUMENT: &str = "--assembler-worker";

const MAX_CPU_TIME: Duration = Duration::from_millis(1500);
/// Replaces [`MAX_CPU_TIME`], for a very slow computer.
const CPU_SECONDS_VARIABLE: &str = "CARGO_RETRO_ASSEMBLER_SECONDS";
const MAX_MEMORY_MB: usize = 300;
const MAX_STACK_MB: usize = 8;
/// Memory grows by some 20 MB at most in this time.
const CHECK_EVERY: Duration = Duration::from_millis(10);

const EXIT_OUT_OF_TIME: i32 = 10;
const EXIT_OUT_OF_MEMORY: i32 = 11;
const EXIT_PANICKED: i32 = 12;

static IDLE_WORKERS: Mutex<Vec<Worker>> = Mutex::new(Vec::new());
/// In a worker, its CPU clock at the start of the present job.
static JOB_STARTED: Mutex<Option<ProcessTime>> = Mutex::new(None);

/// Does `work` with the assembler supervised, then ends the workers.
pub fn supervise<T>(work: impl FnOnce() -> T) -> T {
    isolation::install(assemble_in_worker);
    let result = work();
    for worker in lock(&IDLE_WORKERS).drain(..) {
        // It has answered every request, so how it ends no longer matters.
        let _ = worker.finish();
    }
    result
}

fn assemble_in_worker(request: &[u8]) -> Result<Vec<u8>, String> {
    let idle = lock(&IDLE_WORKERS).pop();
    let mut worker = idle
        .map_or_else(Worker::start, Ok)
        .map_err(|error| format!("cannot start the assembler's process: {error}"))?;
    match worker.ask(request) {
        Ok(response) => {
            lock(&IDLE_WORKERS).push(worker);
            Ok(response)
        }
        Err(_) => Err(cause_of_death(worker.finish().ok().and_then(|status| status.code()))),
    }
}

fn cause_of_death(exit_code: Option<i32>) -> String {
    match exit_code {
        Some(EXIT_OUT_OF_TIME) => format!(
            "the assembler ran past its limit of {} s of CPU time; look for a huge repeat count, \
             or a macro that expands to itself (on a slow computer, set {CPU_SECONDS_VARIABLE})",
            cpu_time_limit().as_secs_f64()
        ),
        Some(EXIT_OUT_OF_MEMORY) => format!(
            "the assembler ran past its limit of {MAX_MEMORY_MB} MB of memory; look for a huge \
             repeat count, or a macro or define that expands to itself"
        ),
        Some(EXIT_PANICKED) => "the assembler crashed on this source; the manifest can name an \
                                external assembler instead"
            .to_owned(),
        _ => format!(
            "the assembler ran past its limit of {MAX_STACK_MB} MB of stack, or was killed; look \
             for an expression with thousands of terms, or very deep nesting"
        ),
    }
}

fn lock<T>(shared: &Mutex<T>) -> MutexGuard<'_, T> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}

struct Worker {
    process: Child,
    requests: ChildStdin,
    responses: ChildStdout,
}

impl Worker {
    fn start() -> io::Result<Self> {
        let mut process = process::Command::new(env::current_exe()?)
            .arg(WORKER_ARGUMENT)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()?;
        let requests = process.stdin.take().expect("stdin is piped");
        let responses = process.stdout.take().expect("stdout is piped");
        Ok(Self { process, requests, responses })
    }

    fn ask(&mut self, request: &[u8]) -> io::Result<Vec<u8>> {
        send(&mut self.requests, request)?;
        receive(&mut self.responses)
    }

    /// Closing its input is what tells a worker to exit.
    fn finish(mut self) -> io::Result<process::ExitStatus> {
        drop(self.requests);
        self.process.wait()
    }
}

pub fn is_worker() -> bool {
    env::args_os().nth(1).is_some_and(|argument| argument == WORKER_ARGUMENT)
}

/// The worker's side: answers requests until its input closes. It polices itself, so it also
/// stops when the command that started it has been killed.
pub fn serve() -> ExitCode {
    let warden = thread::spawn(enforce_limits);
    let assembler = thread::Builder::new()
        .stack_size(MAX_STACK_MB << 20)
        .spawn(move || answer_requests(warden.thread()));
    match assembler.map(JoinHandle::join) {
        Ok(Ok(Ok(()))) => ExitCode::SUCCESS,
        Ok(Err(_)) => process::exit(EXIT_PANICKED),
        _ => ExitCode::FAILURE,
    }
}

/// One thread reads, assembles and replies, since a small job takes little longer than handing it
/// to another thread would.
fn answer_requests(warden: &Thread) -> io::Result<()> {
    while let Ok(request) = receive(&mut io::stdin()) {
        *lock(&JOB_STARTED) = Some(ProcessTime::try_now()?);
        warden.unpark();
        let response = isolation::serve(&request);
        *lock(&JOB_STARTED) = None;
        send(&mut io::stdout(), &response)?;
    }
    Ok(())
}

fn enforce_limits() {
    let time_limit = cpu_time_limit();
    loop {
        thread::sleep(CHECK_EVERY);
        let Some(spent) = lock(&JOB_STARTED).map(|started| started.elapsed()) else {
            thread::park();
            continue;
        };
        if memory_stats::memory_stats().is_some_and(|used| used.physical_mem > MAX_MEMORY_MB << 20)
        {
            process::exit(EXIT_OUT_OF_MEMORY);
        }
        if spent > time_limit {
            process::exit(EXIT_OUT_OF_TIME);
        }
    }
}

fn cpu_time_limit() -> Duration {
    let seconds = env::var(CPU_SECONDS_VARIABLE).ok().and_then(|text| text.parse().ok());
    seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok()).unwrap_or(MAX_CPU_TIME)
}

/// A message is its length, then its bytes.
fn send(pipe: &mut impl Write, message: &[u8]) -> io::Result<()> {
    pipe.write_all(&message.len().to_le_bytes())?;
    pipe.write_all(message)?;
    pipe.flush()
}

fn receive(pipe: &mut impl Read) -> io::Result<Vec<u8>> {
    let mut length = [0; size_of::<usize>()];
    pipe.read_exact(&mut length)?;
    let mut message = vec![0; usize::from_le_bytes(length)];
    pipe.read_exact(&mut message)?;
    Ok(message)
}
