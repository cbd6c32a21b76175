//! The rasteriser.

use crate::{Device, DeviceError, Draw, DrawCall, Outcome, Result};

pub(crate) fn draw(_: &Device, draw: &Draw<'_>, _: &[DrawCall]) -> Result<Outcome> {
    let _ = draw.pipeline.fragment().map(|stage| &stage.options);
    Err(DeviceError::Unsupported("the device does not draw".to_owned()))
}
