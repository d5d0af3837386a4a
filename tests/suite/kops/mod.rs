//! The kops paths, in the kops lab.

mod action;
mod init;
mod lab;
mod runbooks;
mod site;
