//! The kops paths, in the kops lab.

mod action;
mod init;
mod drills;
mod drills_restore;
mod drills_site;
mod lab;
mod runbooks;
mod site;
