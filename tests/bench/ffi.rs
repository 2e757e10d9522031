// SPDX-License-Identifier: MIT
//! What a call of libpmcyc.so costs from Rust: the least of 15 rounds, loop included.
use std::ffi::c_void;
use std::time::Instant;

#[link(name = "pmcyc")]
extern "C" {
    fn pmcyc_clock_new() -> *mut c_void;
    fn pmcyc_hz(clock: *const c_void) -> u64;
}

fn main() {
    let clock = unsafe { pmcyc_clock_new() };
    let round = |_| {
        let start = Instant::now();
        for _ in 0..1_000_000 {
            unsafe { pmcyc_hz(clock) };
        }
        start.elapsed().as_nanos()
    };
    println!("Rust: {:.1} ns", (0..15).map(round).min().unwrap() as f64 / 1e6);
}
