//! What the inspector looks at, which a game can set.

use bevy::prelude::*;

use crate::inspect::{CascadeStats, ShadowQuestion, ShadowStats};

/// How the inspector shows itself, and what it looks at.
#[derive(Resource, Clone, Debug)]
#[non_exhaustive]
pub struct Inspector {
    /// Whether its own window is open. Closed, it costs only Bevy's render diagnostics, unless the game
    /// draws it with [`show`](Self::show). Default: `true`.
    pub open: bool,
    /// Opens and closes that window. Default: F9.
    pub toggle_key: Option<KeyCode>,
    /// The sun being inspected. Default: the first that has our shadows.
    pub sun: Option<Entity>,
    /// The camera whose maps are shown. Default: the first active 3D camera.
    pub camera: Option<Entity>,
    /// The lamp being inspected. Default: the nearest that has our shadows.
    pub lamp: Option<Entity>,
    /// What to explain, as a click does. It is taken at the end of the frame, open or closed, and the next
    /// frame has the [`ShadowAnswer`], which describes the last frame rendered. Default: `None`.
    pub question: Option<ShadowQuestion>,
}

impl Default for Inspector {
    fn default() -> Self {
        Self {
            open: true,
            toggle_key: Some(KeyCode::F9),
            sun: None,
            camera: None,
            lamp: None,
            question: None,
        }
    }
}

crate::settings::setters!(Inspector { with_open => open: bool, with_toggle_key => toggle_key: impl Into<Option<KeyCode>> });

impl Inspector {
    /// The maps of the chosen sun and camera.
    pub(super) fn cascades<'a>(&self, stats: &'a ShadowStats) -> Vec<&'a CascadeStats> {
        let chosen =
            |cascade: &&CascadeStats| (Some(cascade.sun), Some(cascade.camera)) == (self.sun, self.camera);
        stats.cascades.iter().filter(chosen).collect()
    }
}
