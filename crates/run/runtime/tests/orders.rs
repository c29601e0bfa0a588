//! The parts that have no lock, in every order that a weak memory model allows, as Arm's does.
//!
//! Their own code is compiled here with loom's atomics. Loom fails a test if a cell is read without
//! its write being ordered before that.

#![allow(dead_code, reason = "the runtime uses the rest of each part")]

#[path = "../src/event/blockers.rs"]
mod blockers;
#[path = "../src/dealer.rs"]
mod dealer;
#[path = "../src/pool/news.rs"]
mod news;

use std::rc::Rc;

use loom::cell::Cell;
use loom::sync::atomic as words;
use loom::thread;

/// Runs `work` on two threads, each with its number, and gives their answers.
fn on_both<T: 'static>(work: impl Fn(usize) -> T + 'static) -> [T; 2] {
    let work = Rc::new(work);
    let copy = Rc::clone(&work);
    let other = thread::spawn(move || copy(1));
    [work(0), other.join().unwrap()]
}

#[test]
fn the_hand_that_ends_a_launch_sees_every_unit_done_once() {
    // Threads that steal from each other, and threads that have one share in common.
    for (units, shares) in [(3, 2), (3, 1)] {
        loom::model(move || {
            let dealer = dealer::Dealer::new(0..units, shares);
            let results = Vec::from_iter((0..units).map(|_| Cell::new(0)));
            let ends = on_both(move |thread| {
                let mut hand = dealer.hand(thread);
                for unit in hand.by_ref().flatten() {
                    let result = &results[unit as usize];
                    result.set(result.get() + 1);
                }
                let is_last = hand.finish(1).is_some();
                assert!(!is_last || results.iter().all(|result| result.get() == 1));
                is_last
            });
            assert_ne!(ends[0], ends[1]);
        });
    }
}

#[test]
fn the_thread_that_starts_a_command_sees_what_all_before_it_wrote() {
    loom::model(|| {
        let blockers = blockers::Blockers::new();
        blockers.add();
        let results = [Cell::new(0), Cell::new(0)];
        let starts = on_both(move |thread| {
            results[thread].set(1);
            let is_last = blockers.remove();
            assert!(!is_last || results.iter().all(|result| result.get() == 1));
            is_last
        });
        assert_ne!(starts[0], starts[1]);
    });
}

#[test]
fn a_worker_that_has_heard_of_a_job_finds_it() {
    loom::model(|| {
        let news = news::News::default();
        on_both(move |thread| {
            if thread == 1 {
                news.set_has_openings(true);
                news.announce();
            } else if news.submissions() == 1 {
                assert!(news.has_openings());
            }
        });
    });
}
