//! Finds the device's function object for each of the host's.
//!
//! Symbols alone cannot do that: they number lambdas, and a pass may have lambdas that the other
//! lacks. So a function object is known by its symbol without those numbers, and by its lines.

use lockstep_llvm::DebugNode;
use rustc_hash::FxHashMap;

use super::Body;
use super::captures::{is_lambda, records_within};
use crate::diagnostic::Location;

/// A name, and some lines.
type Sign = (String, Vec<Location>);

/// What makes two function objects the same, from the surest sign to the least sure.
const SIGNS: [fn(&Body) -> Sign; 3] = [
    |body| (without_numbers(&body.kernel.entry), lambda_places(body.ty)),
    // One pass may capture a lambda that the other does not.
    |body| (without_numbers(&body.kernel.entry), Vec::from_iter(users_place(body.ty))),
    // A kernel may be written twice, once for each pass.
    |body| (body.kernel.name.clone(), Vec::new()),
];

/// For each of the host's, the index of its partner.
pub fn find(host: &[Body], device: &[Body]) -> Vec<Option<usize>> {
    let (mut partners, mut is_taken) = (vec![None; host.len()], vec![false; device.len()]);
    for sign in SIGNS {
        let mut alike = FxHashMap::<_, [Vec<usize>; 2]>::default();
        for index in (0..host.len()).filter(|&index| partners[index].is_none()) {
            alike.entry(sign(&host[index])).or_default()[0].push(index);
        }
        for index in (0..device.len()).filter(|&index| !is_taken[index]) {
            alike.entry(sign(&device[index])).or_default()[1].push(index);
        }
        // Those of one line come in the same order.
        for [ours, theirs] in alike.values().filter(|[ours, theirs]| ours.len() == theirs.len()) {
            for (&ours, &theirs) in ours.iter().zip(theirs) {
                partners[ours] = Some(theirs);
                is_taken[theirs] = true;
            }
        }
    }
    partners
}

/// The line of the outermost part of a function object that the user wrote.
pub fn users_place(body: DebugNode<'_>) -> Option<Location> {
    let place = body.source_frame().map(Location::in_frame).filter(|place| place.is_users);
    place.or_else(|| records_within(body).find_map(users_place))
}

fn lambda_places(record: DebugNode<'_>) -> Vec<Location> {
    let own = record.source_frame().filter(|_| is_lambda(record)).map(Location::in_frame);
    let mut places: Vec<_> = records_within(record).flat_map(lambda_places).chain(own).collect();
    places.sort();
    places
}

/// A lambda is mangled as `UlvE7_`, or as `4$_12`. Leaving out a little more only costs precision.
fn without_numbers(symbol: &str) -> String {
    let (mut plain, mut rest) = (String::new(), symbol);
    let is_digit = |letter: char| letter.is_ascii_digit();
    while let Some(start) = rest.find(is_digit) {
        let (before, tail) = rest.split_at(start);
        let (digits, after) = tail.split_at(tail.find(|it| !is_digit(it)).unwrap_or(tail.len()));
        let counts_lambdas = before.ends_with('E') && after.starts_with('_')
            || before.ends_with("$_")
            || after.starts_with("$_");
        plain.extend([before, if counts_lambdas { "" } else { digits }]);
        rest = after;
    }
    plain + rest
}
