//! The kops paths, in the kops lab.

mod action;
mod current;
mod drills;
mod drills_restore;
mod drills_site;
mod init;
mod lab;
mod modern;
mod runbooks;
mod site;
