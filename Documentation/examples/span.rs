// SPDX-License-Identifier: MIT
//! Times some Rust through libpmcyc.so:
//!
//!     rustc -O -L build/host span.rs && LD_LIBRARY_PATH=build/host ./span
use std::ffi::{c_void, CStr};
use std::os::raw::{c_char, c_int, c_uint};

/// PMCYC_SPOILED: the thread left its CPU.
const SPOILED: c_uint = 3;

#[repr(C)]
struct Mark([u64; 4]);

#[repr(C)]
struct Span {
    cycles: u64,
    ns: f64,
    flags: c_uint,
    reserved: c_uint,
}

#[repr(C)]
struct Stats {
    median: f64,
    low: f64,
    high: f64,
    min: f64,
    p90: f64,
    p99: f64,
    max: f64,
    mean: f64,
}

#[link(name = "pmcyc")]
extern "C" {
    fn pmcyc_clock_new() -> *mut c_void;
    fn pmcyc_open(clock: *mut c_void, flags: c_uint) -> c_int;
    fn pmcyc_source_name(clock: *const c_void) -> *const c_char;
    fn pmcyc_begin(clock: *mut c_void) -> Mark;
    fn pmcyc_end(clock: *mut c_void, mark: Mark) -> Span;
    fn pmcyc_bench_new() -> *mut c_void;
    fn pmcyc_bench_init(bench: *mut c_void, clock: *mut c_void, name: *const c_char);
    fn pmcyc_bench_set_run(bench: *mut c_void, run: extern "C" fn(*mut c_void), data: *mut c_void);
    fn pmcyc_bench_run(bench: *mut c_void) -> c_int;
    fn pmcyc_bench_stats_in(bench: *const c_void, unit: *const c_char) -> *const Stats;
    fn pmcyc_bench_free(bench: *mut c_void);
    fn pmcyc_close(clock: *mut c_void);
    fn pmcyc_delete(structure: *mut c_void);
}

/// The clock must be open.
unsafe fn median_ns(clock: *mut c_void, work: impl Fn()) -> f64 {
    let mut times = Vec::new();
    while times.len() < 1001 {
        let mark = pmcyc_begin(clock);
        work();
        let span = pmcyc_end(clock, mark);
        if span.flags & SPOILED == 0 {
            times.push(span.ns);
        }
    }
    times.sort_by(f64::total_cmp);
    times[500]
}

extern "C" fn count(_data: *mut c_void) {
    (0..1000).for_each(|i| assert!(unsafe { std::ptr::read_volatile(&i) } < 1000));
}

/// Lets the library warm up, choose the repetitions and leave out disturbed samples.
unsafe fn benchmark_ns(clock: *mut c_void, run: extern "C" fn(*mut c_void)) -> std::io::Result<f64> {
    let bench = pmcyc_bench_new();
    assert!(!bench.is_null(), "out of memory");
    pmcyc_bench_init(bench, clock, std::ptr::null());
    pmcyc_bench_set_run(bench, run, std::ptr::null_mut());
    let error = pmcyc_bench_run(bench);
    let median = pmcyc_bench_stats_in(bench, b"ns\0".as_ptr().cast()).as_ref().map(|stats| stats.median);
    pmcyc_bench_free(bench);
    pmcyc_delete(bench);
    median.ok_or_else(|| std::io::Error::from_raw_os_error(-error))
}

fn main() -> std::io::Result<()> {
    unsafe {
        let clock = pmcyc_clock_new();
        assert!(!clock.is_null(), "out of memory");
        let error = pmcyc_open(clock, 0);
        if error != 0 {
            return Err(std::io::Error::from_raw_os_error(-error));
        }
        // A span includes the way out of one call and into the next: take an empty one off.
        let empty = median_ns(clock, || ());
        let work = median_ns(clock, || count(std::ptr::null_mut()));
        let source = CStr::from_ptr(pmcyc_source_name(clock)).to_string_lossy();
        println!("loop: {:.0} ns; an empty span: {:.0} ns; source {}", work - empty, empty, source);
        println!("as a benchmark: {:.0} ns", benchmark_ns(clock, count)?);
        pmcyc_close(clock);
        pmcyc_delete(clock);
    }
    Ok(())
}
