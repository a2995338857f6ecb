//! Why a routine stopped.

use crate::ir::Site;
use throng_engine::Error;

#[derive(Clone)]
pub struct Trouble {
    pub site: Site,
    pub error: Error,
}
