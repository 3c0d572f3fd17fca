//! Forecasts storage load.
