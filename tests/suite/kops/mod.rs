//! The kops paths, in the kops lab.

mod lab;
