//! One module for each subcommand.

pub mod approve;
pub mod audit;
pub mod build;
pub mod completions;
pub mod config;
pub mod doctor;
pub mod enable;
pub mod fetch;
pub mod install;
pub mod list;
pub mod log;
pub mod new;
pub mod pack;
pub mod remove;
pub mod run;
pub mod serve;
pub mod test;
pub mod update;
