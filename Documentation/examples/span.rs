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

#[link(name = "pmcyc")]
extern "C" {
    fn pmcyc_clock_new() -> *mut c_void;
    fn pmcyc_open(clock: *mut c_void, flags: c_uint) -> c_int;
    fn pmcyc_source_name(clock: *const c_void) -> *const c_char;
    fn pmcyc_begin(clock: *mut c_void) -> Mark;
    fn pmcyc_end(clock: *mut c_void, mark: Mark) -> Span;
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
        let work = median_ns(clock, || (0..1000).for_each(|i| assert!(std::ptr::read_volatile(&i) < 1000)));
        let source = CStr::from_ptr(pmcyc_source_name(clock)).to_string_lossy();
        println!("loop: {:.0} ns; an empty span: {:.0} ns; source {}", work - empty, empty, source);
        pmcyc_close(clock);
        pmcyc_delete(clock);
    }
    Ok(())
}
