//! Shuffles between words as they lie in memory and a vector for each word.
//!
//! With a pitch of `n`, `n` vectors in memory order hold `n` words for each lane. Even pitches
//! are halved step by step, which takes `n log n` shuffles of two vectors.

use lockstep_ir::{Builder, Op, Value};

/// These elements of the two vectors, laid end to end.
pub fn shuffle(b: &mut Builder, x: Value, y: Value, picks: impl Iterator<Item = u32>) -> Value {
    let picks: Box<[u32]> = picks.collect();
    match *picks {
        [only] if only < b.ty(x).len => b.extract(x, only),
        _ => b.emit(Op::Shuffle(picks.clone()), b.ty(x).with_len(picks.len() as u32), &[x, y]),
    }
}

/// One vector of these elements of all `sources`, laid end to end.
fn collect(b: &mut Builder, sources: &[Value], pick: impl Fn(u32) -> u32) -> Value {
    let len = b.ty(sources[0]).len;
    let mut result = sources[0];
    let mut placed = false;
    for (&source, index) in sources.iter().zip(0..).skip(1) {
        if (0..len).any(|i| pick(i) / len == index) {
            let element = |i: u32| match pick(i) / len {
                from if from == index => len + pick(i) % len,
                _ if placed => i,
                _ => pick(i) % len,
            };
            result = shuffle(b, result, source, (0..len).map(element));
            placed = true;
        }
    }
    if placed { result } else { shuffle(b, result, result, (0..len).map(pick)) }
}

/// From memory order to a vector for each word.
pub fn by_word(b: &mut Builder, vectors: &[Value]) -> Vec<Value> {
    let (pitch, len) = (vectors.len() as u32, b.ty(vectors[0]).len);
    if pitch == 1 {
        return vectors.to_vec();
    }
    if pitch % 2 == 1 {
        return (0..pitch).map(|word| collect(b, vectors, |lane| lane * pitch + word)).collect();
    }
    let [even, odd] = [0, 1].map(|parity| {
        let pairs = vectors
            .chunks(2)
            .map(|pair| shuffle(b, pair[0], pair[1], (0..len).map(|i| 2 * i + parity)));
        let half: Vec<Value> = pairs.collect();
        by_word(b, &half)
    });
    even.into_iter().zip(odd).flat_map(<[Value; 2]>::from).collect()
}

/// The inverse of [`by_word`].
pub fn in_memory_order(b: &mut Builder, words: &[Value]) -> Vec<Value> {
    let (pitch, len) = (words.len() as u32, b.ty(words[0]).len);
    if pitch == 1 {
        return words.to_vec();
    }
    if pitch % 2 == 1 {
        let source = |flat: u32| flat % pitch * len + flat / pitch;
        return (0..pitch).map(|index| collect(b, words, |i| source(index * len + i))).collect();
    }
    let [even, odd] = [0, 1].map(|parity| {
        let half: Vec<Value> = words.iter().copied().skip(parity).step_by(2).collect();
        in_memory_order(b, &half)
    });
    let mut vectors = Vec::new();
    for (x, y) in even.into_iter().zip(odd) {
        for start in [0, len / 2] {
            vectors.push(shuffle(b, x, y, (0..len).map(|i| start + i / 2 + i % 2 * len)));
        }
    }
    vectors
}

/// One vector of all these equal pieces, whose number is a power of two.
pub fn concatenate(b: &mut Builder, pieces: &[Value]) -> Value {
    if pieces.len() == 1 || !b.ty(pieces[0]).is_vector() {
        return b.build(pieces);
    }
    let (low, high) = pieces.split_at(pieces.len() / 2);
    let (low, high) = (concatenate(b, low), concatenate(b, high));
    let len = b.ty(low).len;
    shuffle(b, low, high, 0..2 * len)
}
