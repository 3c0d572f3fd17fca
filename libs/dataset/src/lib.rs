//! The files that pass between the programs.
