//! Tells saturation and headroom from kernel statistics.
