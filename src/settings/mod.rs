//! What the user asks for: the components, their presets, and the checking of their values.
//!
//! Saved scenes name types by their `type_path`, which is fixed so that modules can move.

mod code;
mod inherit;
mod lamp;
mod markers;
mod options;
mod quality;
mod sky;
mod sun;
mod validate;

pub(crate) use inherit::{InEffect, plugin};
pub use lamp::{LampBudget, LampShadows};
pub use markers::{BevyShadows, CasterMotion, ShadowOnly, TwoSidedCaster};
pub use options::{Adoption, CascadeSelection, FixedBox, ShadowDebug, ShadowFilter, ShadowFit, Splits};
pub use quality::{CameraShadows, ShadowQuality};
pub use sky::SkyShadows;
pub use sun::SunShadows;
pub(crate) use validate::Problem;
#[cfg(feature = "egui")]
pub(crate) use validate::{MAX_ANGULAR_DIAMETER, MAX_CASCADES, MAX_FILTER_WIDTH};

/// The most suns whose shadows this crate draws at once. Further suns keep Bevy's shadows.
pub(crate) const MAX_SUNS: usize = 4;

/// Writes a `with_*` method for each field of a settings struct.
macro_rules! setters {
    ($owner:ty { $($method:ident => $field:ident: $type:ty),* $(,)? }) => {
        impl $owner {
            $(
                #[doc = concat!("Sets [`", stringify!($field), "`](Self::", stringify!($field), ").")]
                #[must_use]
                pub fn $method(mut self, $field: $type) -> Self {
                    self.$field = $field.into();
                    self
                }
            )*
        }
    };
}
pub(crate) use setters;
