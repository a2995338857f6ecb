//! The secrets that admit a request.

use std::ops::BitAnd;

use serde::{Deserialize, Serialize};
use subtle::ConstantTimeEq;

const TOKEN_BYTES: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Access {
    ReadOnly,
    Full,
}

/// Deliberately not `Debug`, so that no log line can hold one.
#[derive(Clone, Serialize, Deserialize)]
pub struct Tokens {
    pub token: String,
    pub read_token: String,
}

impl Tokens {
    pub fn generate() -> Result<Self, getrandom::Error> {
        Ok(Self { token: random_secret()?, read_token: random_secret()? })
    }

    pub fn admit(&self, offered: &str) -> Option<Access> {
        if same_secret(offered, &self.token) {
            Some(Access::Full)
        } else {
            same_secret(offered, &self.read_token).then_some(Access::ReadOnly)
        }
    }
}

pub fn random_secret() -> Result<String, getrandom::Error> {
    let mut bytes = [0; TOKEN_BYTES];
    getrandom::fill(&mut bytes).map(|()| hex::encode(bytes))
}

/// The time that this takes depends only on the lengths, which are no secret.
pub fn same_secret(offered: &str, secret: &str) -> bool {
    // `subtle` makes a call for each item that it compares, so it is given large ones.
    let [(offered, offered_rest), (secret, secret_rest)] =
        [offered, secret].map(|text| text.as_bytes().as_chunks());
    let same_chunk = |(a, b): (&_, &_)| u64::from_ne_bytes(*a).ct_eq(&u64::from_ne_bytes(*b));
    let chunks = offered.iter().zip(secret).map(same_chunk);
    offered.len() == secret.len()
        && chunks.fold(offered_rest.ct_eq(secret_rest), BitAnd::bitand).into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_secret_differs_from_its_prefixes_and_from_each_slip() {
        let secret = "0123456789abcdefghij";
        assert!(same_secret(secret, secret));
        for place in 0..secret.len() {
            let slip = format!("{}_{}", &secret[..place], &secret[place + 1..]);
            for other in [&slip, &secret[..place]] {
                assert!(!same_secret(other, secret) && !same_secret(secret, other), "{other}");
            }
        }
        assert!(!same_secret("01234567ghij", secret));
    }
}
