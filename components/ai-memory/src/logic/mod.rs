//! Decisions on plain values, without the host.

pub mod capture;
pub mod marker;
pub mod mirror;
pub mod recall;
pub mod scope;
