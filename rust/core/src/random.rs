//! Seeded random numbers that are the same on every platform.

use rand::SeedableRng;

pub type Random = rand_chacha::ChaCha8Rng;

/// Independent stream number `stream` of `seed`: give each parallel job its own.
pub fn seeded(seed: u64, stream: u64) -> Random {
    let mut random = Random::seed_from_u64(seed);
    random.set_stream(stream);
    random
}
