//! Reads tables as people save them, and writes them safely.
