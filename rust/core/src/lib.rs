//! The numerics of softcore. Nothing here knows of Python.

pub mod cleaning;
pub mod drift;
pub mod error;
pub mod gp;
pub mod kernel;
pub mod kpca;
pub mod lags;
pub mod linalg;
pub mod lssvr;
pub mod monitor;
pub mod network;
pub mod ols;
pub mod online;
pub mod optimize;
pub mod order;
pub mod parallel;
pub mod pls;
pub mod random;
pub mod scale;
pub mod simd;
pub mod state;
pub mod tape;

pub use error::{Error, Result};
pub use monitor::Monitor;
