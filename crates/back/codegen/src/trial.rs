//! Times two variants on a kernel's own launches, and says which is faster.
//!
//! Launches come in pairs, of which each variant gets one. Launches differ, and so does the machine
//! from one moment to the next, so only the pairs that a side wins are counted.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};

/// The rival has to win a pair by this factor, since a change that gains nothing is only a risk.
const MARGIN: f64 = 1.03;
/// A few pairs settle a difference of this factor.
const CLEAR_MARGIN: f64 = 1.4;
/// Wins must exceed losses by so many standard deviations.
const CONFIDENCE: f64 = 2.4;
const MAX_PAIRS: usize = 24;
/// A program may submit many launches at once, and the rival may be much slower.
const MAX_OPEN_PAIRS: usize = 3;

/// Which of two variants.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    Holder,
    Rival,
}

/// The pairs so far. It has no lock, which a `fork` could leave taken.
#[derive(Clone, Default)]
pub struct Trial(Arc<Scores>);

#[derive(Default)]
struct Scores {
    dealt: AtomicUsize,
    /// By pair and side, the bits of the time for each work-item. They are zero until the launch has
    /// ended, and those of a NaN if it was not timed.
    times: [[AtomicU64; 2]; MAX_PAIRS],
}

/// One launch's part in a trial.
pub struct Sample {
    trial: Trial,
    pair: usize,
    pub side: Side,
}

impl Trial {
    /// The holder's and the rival's time in each pair that has ended.
    fn ended(&self) -> impl Iterator<Item = (f64, f64)> + Clone {
        let times = self.0.times.iter().map(|pair| pair.each_ref().map(|it| it.load(Relaxed)));
        let ended = times.filter(|pair| !pair.contains(&0));
        ended.map(|[holder, rival]| (f64::from_bits(holder), f64::from_bits(rival)))
    }

    /// The part of the next launch, unless too many have yet to end. One thread deals at a time.
    pub fn deal(&self) -> Option<Sample> {
        let turn = self.0.dealt.load(Relaxed);
        let limit = MAX_PAIRS.min(self.ended().count() + MAX_OPEN_PAIRS);
        if turn / 2 >= limit {
            return None;
        }
        self.0.dealt.store(turn + 1, Relaxed);
        // This order has no period, which the program's launches might share.
        let side = if turn.count_ones().is_multiple_of(2) { Side::Rival } else { Side::Holder };
        Some(Sample { trial: self.clone(), pair: turn / 2, side })
    }

    /// The faster side, once that is known. In doubt, it is the holder.
    pub fn winner(&self) -> Option<Side> {
        let ended = self.ended();
        let is_over = ended.clone().count() == MAX_PAIRS;
        let pairs: Vec<_> = ended.filter(|(holder, rival)| !(holder + rival).is_nan()).collect();
        let wins_by = |factor: f64| pairs.iter().filter(|it| it.1 * factor < it.0).count();
        let (count, wins) = (pairs.len(), wins_by(MARGIN));

        let lead = (2 * wins) as f64 - count as f64;
        let is_clear = count >= 3 && wins_by(CLEAR_MARGIN) == count;
        let is_likely = count > 0 && lead >= CONFIDENCE * (count as f64).sqrt();
        let saves_time = pairs.iter().map(|(holder, rival)| holder - rival).sum::<f64>() > 0.0;
        if (is_clear || is_likely) && saves_time {
            return Some(Side::Rival);
        }
        let is_hopeless = count >= 2 && wins_by(1.0 / CLEAR_MARGIN) == 0;
        (is_over || is_hopeless || lead <= -3.0).then_some(Side::Holder)
    }
}

impl Sample {
    /// Only the first report counts.
    pub fn report(&self, time: f64) {
        let slot = &self.trial.0.times[self.pair][self.side as usize];
        if slot.load(Relaxed) == 0 {
            slot.store(time.to_bits().max(1), Relaxed);
        }
    }
}

impl Drop for Sample {
    fn drop(&mut self) {
        self.report(f64::NAN);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The winner, and how many launches it took.
    fn hold(mut time: impl FnMut(usize, Side) -> f64) -> (Side, usize) {
        let trial = Trial::default();
        for launch in 0.. {
            if let Some(winner) = trial.winner() {
                return (winner, launch);
            }
            let sample = trial.deal().unwrap();
            sample.report(time(launch, sample.side));
        }
        unreachable!()
    }

    fn rival_takes(factor: f64, side: Side) -> f64 {
        if side == Side::Rival { factor } else { 1.0 }
    }

    #[test]
    fn a_large_difference_takes_few_launches() {
        assert_eq!(hold(|_, side| rival_takes(0.5, side)), (Side::Rival, 6));
        assert_eq!(hold(|_, side| rival_takes(2.0, side)), (Side::Holder, 4));
    }

    #[test]
    fn a_small_gain_is_found_and_none_is_not() {
        assert_eq!(hold(|_, side| rival_takes(0.9, side)).0, Side::Rival);
        assert_eq!(hold(|_, side| rival_takes(0.99, side)).0, Side::Holder);
    }

    #[test]
    fn launches_that_take_turns_at_being_long_favour_no_side() {
        for period in 2..9 {
            for phase in 0..period {
                let length = |launch: usize| if launch % period == phase { 10.0 } else { 1.0 };
                let (winner, _) = hold(|launch, side| length(launch) * rival_takes(1.2, side));
                assert_eq!(winner, Side::Holder, "{phase} of {period}");
            }
        }
    }

    #[test]
    fn few_launches_are_risked_before_any_has_ended() {
        let trial = Trial::default();
        let open: Vec<Sample> = std::iter::from_fn(|| trial.deal()).collect();
        assert_eq!(open.len(), 2 * MAX_OPEN_PAIRS);
    }

    #[test]
    fn launches_that_are_never_timed_end_the_trial() {
        let trial = Trial::default();
        std::iter::from_fn(|| trial.deal()).for_each(drop);
        assert_eq!(trial.winner(), Some(Side::Holder));
    }
}
