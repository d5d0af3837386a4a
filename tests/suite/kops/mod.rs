//! The kops paths, in the kops lab.

mod action;
mod drills;
mod drills_restore;
mod drills_site;
mod init;
mod lab;
mod runbooks;
mod site;
