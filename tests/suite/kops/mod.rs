//! The kops paths, in the kops lab.

mod action;
mod lab;
mod runbooks;
mod site;
