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
    sync::{
        Mutex, MutexGuard, PoisonError,
        mpsc::{self, RecvTimeoutError},
    },
    thread,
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

/// Does `work` with the assembler supervised, then ends the workers.
pub fn supervise<T>(work: impl FnOnce() -> T) -> T {
    isolation::install(assemble_in_worker);
    let result = work();
    for worker in idle_workers().drain(..) {
        // It has answered every request, so how it ends no longer matters.
        let _ = worker.finish();
    }
    result
}

fn assemble_in_worker(request: &[u8]) -> Result<Vec<u8>, String> {
    let idle = idle_workers().pop();
    let mut worker = idle
        .map_or_else(Worker::start, Ok)
        .map_err(|error| format!("cannot start the assembler's process: {error}"))?;
    match worker.ask(request) {
        Ok(response) => {
            idle_workers().push(worker);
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

fn idle_workers() -> MutexGuard<'static, Vec<Worker>> {
    IDLE_WORKERS.lock().unwrap_or_else(PoisonError::into_inner)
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
    while let Ok(request) = receive(&mut io::stdin()) {
        let response = assemble_within_limits(request);
        if response.and_then(|response| send(&mut io::stdout(), &response)).is_err() {
            return ExitCode::FAILURE;
        }
    }
    ExitCode::SUCCESS
}

fn assemble_within_limits(request: Vec<u8>) -> io::Result<Vec<u8>> {
    let (started, time_limit) = (ProcessTime::try_now()?, cpu_time_limit());
    let (sender, response) = mpsc::channel();
    thread::Builder::new()
        .stack_size(MAX_STACK_MB << 20)
        .spawn(move || sender.send(isolation::serve(&request)))?;
    loop {
        match response.recv_timeout(CHECK_EVERY) {
            Ok(response) => return Ok(response),
            Err(RecvTimeoutError::Disconnected) => process::exit(EXIT_PANICKED),
            Err(RecvTimeoutError::Timeout) => {}
        }
        if memory_stats::memory_stats().is_some_and(|used| used.physical_mem > MAX_MEMORY_MB << 20)
        {
            process::exit(EXIT_OUT_OF_MEMORY);
        }
        if started.try_elapsed()? > time_limit {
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
