//! The models through their public interface.

mod behaviour;
mod growth;
mod reference;

/// Park and Miller's generator, which is easy to repeat in Python: uniform from -0.5 to 0.5.
fn noise(count: usize, mut state: u64) -> Vec<f64> {
    let next = |_| {
        state = state * 48_271 % 2_147_483_647;
        state as f64 / 2_147_483_647.0 - 0.5
    };
    (0..count).map(next).collect()
}
