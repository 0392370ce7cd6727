//! Learned state as bytes: MessagePack, with named fields so that later releases can migrate it.

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{Error, Result};

pub fn to_bytes(state: &impl Serialize) -> Vec<u8> {
    rmp_serde::to_vec_named(state).expect("plain data always serialises")
}

pub fn from_bytes<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    rmp_serde::from_slice(bytes).map_err(|error| Error::DamagedState(error.to_string()))
}
