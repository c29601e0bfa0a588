//! The dealer's own code, on words that count how often a cache line moves.

#[path = "../../src/dealer.rs"]
#[allow(dead_code, reason = "the runtime uses the rest")]
mod dealer;
mod words;

use std::ops::Range;

use dealer::{CREW, Dealer};
use words::Census;

#[test]
fn every_unit_is_dealt_once_and_one_hand_ends_all() {
    let cases =
        [(0..1, 4), (3..10, 3), (0..100_003, 5), (0..u64::MAX, 2), (0..9000, 37), (0..300, 256)];
    for (units, threads) in cases {
        let dealer = &Dealer::new(units.clone(), threads);
        let work = |share| {
            let mut hand = dealer.hand(share);
            let pieces: Vec<Range<u64>> = hand.by_ref().collect();
            (pieces, hand.finish(1).is_some())
        };
        let hands: Vec<_> = std::thread::scope(|scope| {
            let threads = Vec::from_iter((0..threads).map(|it| scope.spawn(move || work(it))));
            threads.into_iter().map(|thread| thread.join().unwrap()).collect()
        });
        assert_eq!(hands.iter().filter(|(_, was_last)| *was_last).count(), 1);
        let mut pieces: Vec<_> = hands.into_iter().flat_map(|(pieces, _)| pieces).collect();
        pieces.sort_by_key(|piece| piece.start);
        assert!(pieces.windows(2).all(|pair| pair[0].end == pair[1].start));
        assert_eq!(pieces[0].start..pieces[pieces.len() - 1].end, units);
    }
}

#[test]
fn the_first_share_takes_the_lowest_unit_left() {
    for threads in [4, 37] {
        assert!(Dealer::new(0..1000, threads).hand(0).flatten().eq(0..1000));
    }
}

#[test]
fn any_one_hand_takes_all_that_the_others_leave() {
    for first in 0..37 {
        let dealer = Dealer::new(0..1000, 37);
        let mut hand = dealer.hand(first);
        assert_eq!(hand.by_ref().flatten().count(), 1000);
        assert_eq!(hand.finish(7).map(|timing| timing.total), Some(7));
    }
}

#[test]
fn a_hand_empties_its_own_crew_first() {
    let dealer = Dealer::new(0..64, 64);
    let first: Vec<u64> = dealer.hand(37).flatten().take(CREW).collect();
    assert!(first.iter().all(|unit| (32..48).contains(unit)), "{first:?}");
}

/// Hands take turns at pieces, and every third is half as fast. `--nocapture` shows the counts.
#[test]
fn contention_does_not_grow_with_the_threads() {
    for threads in (1..=8).map(|power| 1 << power) {
        let dealer = Dealer::new(0..32 * threads as u64, threads);
        let mut hands: Vec<_> = (0..threads).map(|it| Some(dealer.hand(it))).collect();
        let mut census = Census::default();
        for round in 0.. {
            let is_due = |thread: &usize| !thread.is_multiple_of(3) || round % 2 == 0;
            for thread in (0..threads).filter(is_due) {
                census.run_as(thread, || {
                    let done = hands[thread].take_if(|hand| hand.next().is_none());
                    done.map(|hand| hand.finish(1));
                });
            }
            if hands.iter().all(Option::is_none) {
                break;
            }
        }
        let (moves, busiest) = (census.moves(), census.most_moves_of_a_line());
        println!("{threads} threads: {moves} moves of cache lines, at most {busiest} of one");
        assert!(0 < moves && moves <= 12 * threads && busiest <= 3 * CREW);
    }
}
