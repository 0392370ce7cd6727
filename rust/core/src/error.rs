//! The one error type of the core.

/// Each message is a sentence for the user.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum Error {
    /// Data or a parameter that cannot be used; says which, and the fix.
    #[error("{0}")]
    Input(String),
    #[error("The model needs at least {needed} labs, but there are only {got}.")]
    TooFewLabs { needed: usize, got: usize },
    #[error("A covariance matrix is not positive definite: look for extreme values in the data.")]
    NotPositiveDefinite,
    #[error("An eigenvalue problem did not converge: look for extreme values in the data.")]
    NoConvergence,
    #[error("The saved state is damaged: {0}.")]
    DamagedState(String),
    #[error("Interrupted.")]
    Interrupted,
}

pub type Result<T> = std::result::Result<T, Error>;

/// Returns [`Error::Input`] with a formatted message unless the condition holds.
#[macro_export]
macro_rules! ensure {
    ($condition:expr, $($message:tt)+) => {
        match $condition {
            true => {}
            false => return Err($crate::Error::Input(format!($($message)+)).into()),
        }
    };
}
