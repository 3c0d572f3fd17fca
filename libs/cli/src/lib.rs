//! What the four programs' command lines share.
