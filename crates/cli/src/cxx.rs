//! `lockstep c++`

use std::ffi::OsString;

use lockstep_frontend::cxx;

use crate::driver::installation;
use crate::error::Error;

pub fn cxx(arguments: &[OsString]) -> Result<(), Error> {
    Ok(cxx::compile(arguments, &installation()?)?)
}
