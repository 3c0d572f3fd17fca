//! Linux block statistics.
